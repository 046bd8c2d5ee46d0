// One prediction: its contributions as a waterfall, and the reordered list.

import { $, counted, el, signed, span } from "./dom.js";

const LIST_ROWS = 7;

export function showWhy(result, scale, goToRule) {
  $("why-title").textContent = result ? `Why ${result.rating.toFixed(2)} for ${result.item}` : "Why";
  $("why-about").textContent = result ? about(result) : "";
  if (!result) return $("why").replaceChildren();
  const { list, rules, misses } = result.explanation;
  const parts = [waterfall(steps(result), result.rating, scale, goToRule)];
  if (result.method === "reorder" && rules.length) {
    parts.push(el("h3", {}, "Rules that order the list"), ruleLinks(rules, goToRule));
  }
  if (list.length > 1) parts.push(...reordered(list));
  else if (misses.length) parts.push(el("h3", {}, "Nearest misses"), ruleLinks(misses, goToRule));
  $("why").replaceChildren(...parts);
}

function about({ interval, most_likely, baseline }) {
  if (!interval) return baseline ? `a baseline: ${baseline}` : "from its neighbours in the list";
  return `most likely ${most_likely}; 80% in ${interval.map((end) => end.toFixed(1)).join(" to ")}`;
}

function steps({ method, explanation: { contributions } }) {
  if (method === "reorder") return contributions;
  const of = (...kinds) => contributions.filter(({ kind }) => kinds.includes(kind));
  const past = of("rating");
  const amount = past.reduce((sum, part) => sum + part.amount, 0);
  const history = past.length ? [{ label: counted(past.length, "past rating"), amount }] : [];
  return [...of("mean", "rule"), ...history, ...of("clipping")];
}

function waterfall(parts, rating, scale, goToRule) {
  let sum = 0;
  const bars = parts.map((part) => ({ ...part, from: sum, to: (sum += part.amount) }));
  bars.push({ kind: "total", label: "rating", amount: rating, from: 0, to: rating });
  const ends = [...scale, ...bars.map(({ to }) => to)];
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const at = (value) => (100 * (Math.max(low, value) - low)) / (high - low);
  const rows = bars.map(({ kind, label, amount, line, from, to }) => {
    const whole = kind === "mean" || kind === "total";
    const [left, right] = [whole ? 0 : at(from), at(to)].sort((a, b) => a - b);
    const bar = el("i", {
      className: whole ? kind : amount < 0 ? "down" : "up",
      style: { left: `${left}%`, width: `${right - left}%` },
    });
    const name = line ? ruleLink(label, line, goToRule) : span("label", label);
    const number = span("number", whole ? amount.toFixed(2) : signed(amount));
    return el("li", { className: kind ?? "" }, name, span("track", bar), number);
  });
  return el("ul", { className: "waterfall" }, ...rows);
}

function ruleLink(text, line, goToRule) {
  const properties = { type: "button", className: "label link", title: `line ${line}: ${text}` };
  return el("button", { ...properties, onclick: () => goToRule(line) }, text);
}

function ruleLinks(uses, goToRule) {
  const rows = uses.map(({ rule, line, why_not }) =>
    el("li", {}, ruleLink(rule, line, goToRule), why_not && span("quiet", why_not.join("; "))),
  );
  return el("ul", { className: "links" }, ...rows);
}

function reordered(list) {
  const asked = list.findIndex((entry) => entry.asked);
  const weight = (place) => (place === asked ? Infinity : Math.abs(list[place].weight));
  const places = [...list.keys()]
    .sort((a, b) => weight(b) - weight(a) || Math.abs(a - asked) - Math.abs(b - asked))
    .slice(0, LIST_ROWS)
    .sort((a, b) => a - b);
  const head = ["item", "context", "rated", "score", "weight", "adds"];
  const rows = places.map((place) => {
    const { item, context, rating, score, weight, contribution, neighbour } = list[place];
    // What the query names comes first, since little fits.
    const where = Object.entries(context)
      .sort(([a], [b]) => Object.hasOwn(list[asked].context, b) - Object.hasOwn(list[asked].context, a))
      .map(([name, values]) => `${name}=${values.join("|")}`);
    const share = neighbour ? [weight.toFixed(2), signed(contribution)] : ["", ""];
    const shown = place === asked ? "asked now" : where.join(" ");
    const cells = [item, shown, +rating.toFixed(2), signed(score), ...share];
    const className = place === asked ? "asked" : neighbour ? "" : "quiet";
    return el("tr", { className, title: where.join(" ") }, ...cells.map((cell) => el("td", {}, cell)));
  });
  const part = list.length > LIST_ROWS ? `: the ${LIST_ROWS - 1} of ${list.length - 1} that weigh most` : "";
  const header = el("tr", {}, ...head.map((name) => el("th", { scope: "col" }, name)));
  return [el("h3", {}, `The reordered list${part}`), el("table", { className: "list" }, header, ...rows)];
}
