import { view } from "./api.js";
import { $, el, fill, option, pager, put, signed } from "./dom.js";
import { situation } from "./situation.js";

let state;
let offsets = {};

export function setUpHeat(loaded) {
  const { contexts, attributes, has_ratings, has_lifts } = (state = loaded);
  const measures = [has_ratings && option("", "ratings"), has_lifts && option("lift", "lists")].filter(Boolean);
  fill($("heat-attribute"), attributes.map((name) => option(name)));
  fill($("heat-by"), contexts.filter(({ on_map }) => on_map).map(({ name }) => option(name)));
  fill($("heat-measure"), measures);
  $("heat-by").parentElement.hidden = !$("heat-by").length;
  $("heat-measure").parentElement.hidden = measures.length < 2;
  $("heat-card").hidden = !(attributes.length && measures.length);
}

function question() {
  const [attribute, by, lift] = [$("heat-attribute").value, $("heat-by").value, !!$("heat-measure").value];
  return $("heat-card").hidden ? null : { ...situation(), ...offsets, attribute, by, lift, search: $("heat-search").value };
}

export const refreshHeat = view("heat", $("heat"), question, (map) => map && draw(map));

const turn = (name) => (offset) => ((offsets[name] = offset), refreshHeat());
const pagers = [
  ["heat-rows", "row_page", pager($("heat-rows"), "row", turn("offset"))],
  ["heat-columns", "column_page", pager($("heat-columns"), "column", turn("by_offset"))],
];

function draw(map) {
  const { attribute, by, lift } = question();
  const orders = state.method === "reorder";
  const most = Math.max(orders ? 2 : 0.3, ...map.scores.flat().map(Math.abs));
  const text = (score) => (orders ? `${score < 0 ? "▼" : "▲"} ${+Math.abs(score).toFixed(2)}` : signed(score));
  const cell = (score) =>
    el(
      "td",
      { className: score < 0 ? "down" : "up", style: { "--heat": `${(65 * Math.abs(score)) / most}%` } },
      Math.abs(score) < 0.005 ? "·" : text(score),
    );
  const header = el("tr", {}, el("td"), ...map.columns.map(({ label }) => el("th", { scope: "col" }, label)));
  const rows = map.rows.map(({ label }, row) => el("tr", {}, el("th", { scope: "row" }, label), ...map.scores[row].map(cell)));
  const properties = { ariaLabel: by ? `${attribute} by ${by}` : attribute, style: { "--share": `${75 / map.columns.length}%` } };
  put($("heat"), el("table", properties, header, ...rows));
  for (const [id, name, show] of pagers) {
    show(map[name]);
    $(id).hidden = map[name].count <= map[name].size;
  }
  $("heat-search").parentElement.hidden = $("heat-rows").hidden && !$("heat-search").value && !$("heat-search").matches(":focus");
  const meaning = lift
    ? "The lift that [ranking] gives an item with only this value, before any history"
    : orders
      ? "Steps up or down the reordered list for an item with only this value. They are not rating points"
      : "The points that the rules add for an item with only this value";
  put($("heat-meaning"), `${meaning}. The user and the other contexts are as chosen above.`);
}

$("heat-search").oninput = () => ((offsets.offset = 0), refreshHeat(150));
$("heat-controls").onchange = () => {
  [offsets, $("heat-search").value] = [{}, ""];
  refreshHeat();
};
