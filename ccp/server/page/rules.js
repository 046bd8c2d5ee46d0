import { suggest, view } from "./api.js";
import { $, el, fill, link, option, pager, put, span } from "./dom.js";
import { editServedLine } from "./editor.js";

const KINDS = { constraint: "constraints", rule: "ratings", theme: "themes", ranking: "ranking", link: "links" };
let place = {};

export function setUpRules({ contexts, attributes, kinds, in_rules }) {
  const any = (names) => [option("", "any"), ...names.filter((name) => in_rules.includes(name)).map((name) => option(name))];
  const found = Object.entries(KINDS).filter(([kind]) => kinds[kind]);
  fill($("filter-context"), any(contexts.map(({ name }) => name)));
  fill($("filter-attribute"), any(attributes));
  fill($("filter-kind"), [option("", "any"), ...found.map(([kind, name]) => option(kind, name))]);
  for (const select of $("filters").querySelectorAll("select")) select.parentElement.hidden = select.length < (select === $("filter-kind") ? 3 : 2) && !select.value;
}

const question = () => ({
  ...place,
  search: $("search").value,
  user: $("filter-user").value,
  by: $("filter-context").value,
  attribute: $("filter-attribute").value,
  kind: $("filter-kind").value,
});
export const refreshRules = view("rules", $("rules"), question, draw);
const showPage = pager($("rules-page"), "rule", (offset) => ((place = { offset }), refreshRules()));

function draw({ rules, page }) {
  put($("rules"), ...rules.map(row));
  showPage(page);
  $("rules").scrollTop = 0;
  $(`rule-${place.line}`)?.focus();
  place = { offset: page.start };
}

function row({ line, kind, rule, reading, remark }) {
  return el(
    "li",
    { id: `rule-${line}`, tabIndex: -1 },
    el("p", {}, kind !== "rule" && span(`tag ${kind}`, kind), reading),
    link(`edit line ${line}`, () => editServedLine(line)),
    el("code", { title: rule }, rule),
    remark && span("remark", remark),
  );
}

export function goToRule(line) {
  $("filters").reset();
  place = { line };
  refreshRules();
}

$("filters").oninput = () => ((place = {}), refreshRules(150));
suggest($("filter-user"));
