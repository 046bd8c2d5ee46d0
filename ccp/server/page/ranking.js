import { view } from "./api.js";
import { $, el, fixed, put, span } from "./dom.js";
import { remember, remembered, showNotes, situation } from "./situation.js";
import { explain, explained, followRanking } from "./why.js";

const STEP = 10;
let state;
let n = STEP;

export function setUpRanking(loaded) {
  state = loaded;
  $("rated").checked = remembered("rated") ? remembered("rated") === "yes" : state.repeats;
  $("rated").parentElement.hidden = !state.has_items;
  $("stand-ins").hidden = state.has_items;
}

const question = () => ({ ...situation(), n, rated: $("rated").checked });
export const refreshRanking = view("ranking", $("ranking"), question, draw, () => settle({ items: [] }));

function draw(found) {
  const { items } = found;
  // Lifts take the list beyond the scale of ratings, and then it is in order of their sum.
  const isLifted = !state.has_ratings || items.some(({ lift }) => lift);
  const totals = items.map(({ total }) => total);
  const [low, high] = isLifted ? [Math.min(0, ...totals), Math.max(...totals)] : state.scale;
  const rows = items.map(({ item, title, about, rating, total, reason }) => {
    const shown = isLifted ? total : rating;
    const button = el(
      "button",
      { type: "button", value: item, title: about, onclick: () => (explain(item), markChosen()) },
      span("name", el("b", {}, title ?? item), span("about", [title && item, about].filter(Boolean).join(" · "))),
      span("meter", el("i", { style: { width: `${(100 * (shown - low)) / (high - low) || 0}%` } })),
      span("number", fixed(shown)),
      span("reason", reason),
      isLifted && rating !== null && span("rating", `rating ${fixed(rating)}`),
    );
    return el("li", {}, button);
  });
  put($("ranking"), ...rows);
  $("ranking-order").hidden = !(isLifted && state.has_ratings);
  settle(found);
}

function settle(found) {
  $("ranking-more").hidden = !found.has_more;
  showNotes(found);
  followRanking(found.items[0]?.item);
  markChosen();
}

function markChosen() {
  for (const button of $("ranking").querySelectorAll("button")) button.ariaPressed = button.value === explained();
}

$("item").addEventListener("change", markChosen);
$("ranking-more").onclick = () => ((n += STEP), refreshRanking());
$("rated").oninput = () => {
  remember("rated", $("rated").checked ? "yes" : "no");
  refreshRanking();
};
