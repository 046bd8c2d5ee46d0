import { $, ask, counted, el, fill, option, soon, span } from "./dom.js";
import { editLine } from "./editor.js";

export function setUpRules({ contexts, attributes }) {
  const any = (names) => [option("", "any"), ...names.map((name) => option(name))];
  fill($("filter-context"), any(contexts.map(({ name }) => name)));
  fill($("filter-attribute"), any(attributes));
}

export async function showRules(line) {
  const found = await ask("rules", {
    line,
    search: $("search").value,
    user: $("filter-user").value,
    context: $("filter-context").value,
    attribute: $("filter-attribute").value,
  });
  if (!found) return;
  const part = found.count > found.rules.length ? `the first ${found.rules.length} of ` : "";
  $("rules-count").textContent = `${part}${counted(found.count, "rule")}, strongest first`;
  $("rules").replaceChildren(...found.rules.map(row));
}

function row({ line, rule, reading, comment }) {
  const edit = el("button", { type: "button", className: "link", onclick: () => editLine(line) }, `edit line ${line}`);
  const remark = comment.replace(/\[mined \w+\]$/, "");
  return el(
    "li",
    { id: `rule-${line}`, tabIndex: -1 },
    el("div", {}, el("p", {}, reading), el("code", { title: rule }, rule)),
    span("aside", edit, span("quiet", remark)),
  );
}

export async function goToRule(line) {
  $("filters").reset();
  await showRules(line);
  $(`rule-${line}`)?.focus();
}

$("filters").oninput = soon(showRules, 150);
