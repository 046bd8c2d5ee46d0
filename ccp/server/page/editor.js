// The problems of the draft, and the ways into it.

import { ask, view } from "./api.js";
import { draftText, goTo, mark, parts, type } from "./code.js";
import { $, counted, el, link, put } from "./dom.js";
import { refreshEffect } from "./effect.js";

const area = $("draft");
let isPartial = false;
const question = () => (area.readOnly ? null : { text: draftText() });
const refreshProblems = view("check", $("problems"), question, (found) => found && draw(found));

function draw({ problems, count, is_partial }) {
  isPartial = is_partial;
  const [checked, lines] = [draftText(), problems.length ? draftText().split("\n") : []];
  const rows = problems.map((problem) => row(problem, checked, parts(lines[problem.line - 1], problem)[1]));
  const more = count > problems.length && el("li", {}, `and ${counted(count - problems.length, "more problem")}`);
  const rest = el("li", { className: "quiet" }, "The changed lines are checked; the whole file follows.");
  put($("problems"), ...rows, more, is_partial ? rest : !count && el("li", { className: "fine" }, "No problems."));
  mark(problems);
}

function row(problem, checked, faulty) {
  const { severity, line, column, message, hint, fix } = problem;
  // What is typed next replaces a selection, so only a word that must go is selected.
  const show = () => goTo(fix && !fix.endsWith(faulty) && draftText() === checked ? problem : { line, column });
  const mend = () => draftText() === checked && (goTo(problem), type(fix));
  return el(
    "li",
    { className: severity },
    line > 0 && link(`line ${line}`, show),
    ` ${severity}: ${message}${hint && ` (${hint})`} `,
    fix && link(`Change to ${fix}`, mend),
  );
}

export function refreshDraft(delay) {
  refreshProblems(delay);
  refreshEffect(delay && 3 * delay);
}

export async function editServedLine(line) {
  goTo({ line: await ask("locate", { line, text: draftText() }).catch(() => line) });
}

area.addEventListener("input", () => refreshDraft(200));
// Working out the effect checks the whole draft too.
$("effect").addEventListener("drawn", () => (isPartial || $("problems").ariaBusy === "true") && refreshProblems());
area.addEventListener("replaced", () => refreshDraft());
for (const button of document.querySelectorAll("[data-insert]")) button.onclick = () => type(button.dataset.insert);
