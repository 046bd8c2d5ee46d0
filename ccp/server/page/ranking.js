import { $, el, span } from "./dom.js";

export function showRanking(ranking, [low, high], choose) {
  const rows = ranking.map(({ item, rating, reason }) => {
    const share = Math.min(1, Math.max(0, (rating - low) / (high - low)));
    const button = el(
      "button",
      { type: "button", value: item, onclick: () => choose(item) },
      span("name", item),
      span("meter", el("i", { style: { width: `${100 * share}%` } })),
      span("number", rating.toFixed(2)),
      span("reason", reason),
    );
    return el("li", {}, button);
  });
  $("ranking").replaceChildren(...(rows.length ? rows : [span("quiet", "No item to rank.")]));
}

export function markChosen(item) {
  for (const button of $("ranking").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.value === item);
  }
}
