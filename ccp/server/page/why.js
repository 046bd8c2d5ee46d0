// One item: its contributions as a waterfall, and the past ratings that count most.

import { suggest, view } from "./api.js";
import { $, el, figure, fixed, link, put, quiet, signed, span } from "./dom.js";
import { goToRule } from "./rules.js";
import { remember, remembered, situation } from "./situation.js";

let state;
let leader;

export const setUpWhy = (loaded) => (state = loaded);
export const explained = () => remembered("item") || leader;

export function explain(item) {
  remember("item", item);
  $("item").value = item;
  refreshWhy();
}

// Until an item is chosen, the first of the ranking is explained.
export function followRanking(first) {
  leader = first;
  refreshWhy();
}

const question = () => (explained() ? { ...situation(), item: explained() } : null);
const untitled = () => put($("why-title"), "Why");
export const refreshWhy = view("why", $("why"), question, draw, untitled);

function draw(result) {
  if (!result) return untitled(), put($("why"));
  const { item, title, steps, barred_by, orders = [], misses = [], list = [], tastes = [], past } = result;
  put($("why-title"), `Why ${steps.length ? `${fixed(steps.at(-1).amount)} for` : "not"} ${title ?? item}`);
  put(
    $("why"),
    barred_by && el("p", { className: "note" }, `It is kept out of lists: ${barred_by}`),
    waterfall(steps),
    state.has_ratings && quiet(about(result)),
    ...tasteRows(tastes.filter(([, effect]) => Math.abs(effect) >= 0.005)),
    ...ruleLinks("Rules that order the list", orders),
    ...(past ? pastRatings(list, past) : ruleLinks("Nearest misses", misses)),
  );
}

function about({ interval, most_likely, baseline }) {
  if (!interval) return baseline ? `The rating is a baseline: ${baseline}.` : "The rating comes from its neighbours in the list.";
  return `The most likely rating is ${most_likely}; 80% fall in ${interval.map((end) => end.toFixed(1)).join(" to ")}.`;
}

function waterfall(steps) {
  let sum = 0;
  const bars = steps.map((step) => ({ ...step, from: sum, to: step.kind === "total" ? sum : (sum += step.amount) }));
  const ends = [...(state.has_ratings ? state.scale : [0]), ...bars.map(({ to }) => to)];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const at = (value) => (100 * (Math.max(low, value) - low)) / (high - low) || 0;
  const rows = bars.map(({ kind, label, amount, line, from, to }) => {
    const isWhole = kind === "mean" || kind === "total";
    const [left, right] = [isWhole ? at(0) : at(from), at(to)].sort((a, b) => a - b);
    const bar = el("i", {
      className: isWhole ? kind : amount < 0 ? "down" : "up",
      style: { left: `${left}%`, width: `${right - left}%` },
    });
    const name = line ? ruleLink(label, line) : span("label", label);
    return el("li", { className: kind }, name, span("track", bar), span("number", (isWhole ? fixed : signed)(amount)));
  });
  return el("ul", { className: "waterfall" }, ...rows);
}

function ruleLink(text, line) {
  const properties = { className: "label link", title: `line ${line}: ${text}` };
  return Object.assign(link(text, () => goToRule(line)), properties);
}

function ruleLinks(heading, uses) {
  const rows = uses.map(({ rule, line, why_not }) => el("li", {}, ruleLink(rule, line), span("quiet", why_not.join("; "))));
  return rows.length ? [el("h3", {}, heading), el("ul", { className: "links" }, ...rows)] : [];
}

function tasteRows(tastes) {
  const rows = tastes.map(([name, effect]) => el("li", { title: name }, span("name", name), span("number", signed(effect))));
  return rows.length ? [el("h3", {}, "The tastes that count most in the past ratings"), el("ul", { className: "rows" }, ...rows)] : [];
}

function pastRatings(list, past) {
  const head = ["item", "context", "rated", "score", "weight", "adds"];
  const now = list.find(({ asked }) => asked).context;
  const rows = list.map(({ item, title, context, rating, score, weight, contribution, asked, neighbour }) => {
    // What the query names comes first, since little fits.
    const where = Object.entries(context)
      .sort(([a], [b]) => Object.hasOwn(now, b) - Object.hasOwn(now, a))
      .map(([name, values]) => `${name}=${values.join("|")}`)
      .join(" ");
    const share = neighbour ? [fixed(weight), signed(contribution)] : ["", ""];
    const cells = [title ?? item, asked ? "asked now" : where, +rating.toFixed(2), signed(score), ...share];
    const className = asked ? "asked" : neighbour ? "" : "quiet";
    return el("tr", { className }, ...cells.map((cell) => el("td", { title: cell }, cell)));
  });
  const part = past >= list.length ? `: the ${list.length - 1} of ${figure(past)} that weigh most` : "";
  const header = el("tr", {}, ...head.map((name) => el("th", { scope: "col" }, name)));
  return [el("h3", {}, `Past ratings, reordered by the rules${part}`), el("table", { className: "list" }, header, ...rows)];
}

$("item").value = remembered("item");
$("item").onchange = () => explain($("item").value.trim());
suggest($("item"), "item");
