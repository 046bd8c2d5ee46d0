import { $, ask, el, signed, soon, span } from "./dom.js";
import { situation } from "./situation.js";

const draft = $("draft");
let served = { file: "rules.ccp", text: "" };
let before = [];

// A text area turns every line ending into \n.
const isEdited = () => draft.value !== served.text.replace(/\r\n?/g, "\n");

export function setUpEditor(state) {
  if (!isEdited()) draft.value = state.text;
  served = state;
}

export function compareWith(ranking) {
  before = ranking;
  $("before").replaceChildren(...ranking.map((entry) => row(entry)));
  return checkDraft();
}

async function checkDraft() {
  $("reset").disabled = !isEdited();
  const found = await ask("draft", { ...situation(), text: draft.value });
  if (!found) return;
  const problems = found.problems.map(problem);
  $("problems").replaceChildren(...(problems.length ? problems : [el("li", { className: "fine" }, "No problems.")]));
  const after = found.ranking?.map((entry, place) => row(entry, change(entry, place)));
  $("after").replaceChildren(...(after ?? [span("quiet", "Mend the errors to see it.")]));
}

function change({ item, rating }, place) {
  const was = before.findIndex((entry) => entry.item === item);
  if (was < 0) return span("badge up", "new");
  const gain = rating - before[was].rating;
  const moved = was === place ? "" : `${was > place ? "▲" : "▼"}${Math.abs(was - place)}`;
  const text = [moved, Math.abs(gain) < 0.005 ? "" : signed(gain)].join(" ").trim();
  return text ? span(`badge ${(was - place || gain) > 0 ? "up" : "down"}`, text) : null;
}

const row = ({ item, rating }, badge) => el("li", {}, span("name", item), badge, span("number", rating.toFixed(2)));

function problem({ severity, line, column, message, hint }) {
  const onclick = () => editLine(line, column);
  const place = line ? el("button", { type: "button", className: "link", onclick }, `line ${line}`) : null;
  return el("li", { className: severity }, place, ` ${severity}: ${message}`, hint ? ` (${hint})` : null);
}

export function editLine(line, column = 1) {
  const lines = draft.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  draft.focus();
  draft.setSelectionRange(start + column - 1, start + (lines[line - 1] ?? "").length);
  draft.scrollTop = (line - 4) * parseFloat(getComputedStyle(draft).lineHeight);
}

draft.oninput = soon(checkDraft);

for (const button of document.querySelectorAll("[data-insert]")) {
  button.onclick = () => {
    draft.focus();
    // Unlike setRangeText, this keeps the browser's undo history.
    document.execCommand("insertText", false, button.dataset.insert);
  };
}

$("reset").onclick = () => {
  if (!confirm("Discard the draft?")) return;
  draft.value = served.text;
  checkDraft();
};

let downloaded = null;

$("download").onclick = () => {
  downloaded = draft.value;
  const href = URL.createObjectURL(new Blob([draft.value], { type: "application/octet-stream" }));
  el("a", { href, download: served.file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
};

addEventListener("beforeunload", (event) => {
  if (isEdited() && draft.value !== downloaded) event.preventDefault();
});
