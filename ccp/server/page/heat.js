import { $, ask, el, fill, option, signed } from "./dom.js";
import { situation } from "./situation.js";

export function setUpHeat({ contexts, attributes }) {
  fill($("heat-attribute"), attributes.map((name) => option(name)));
  fill($("heat-by"), contexts.map(({ name }) => option(name)));
  $("heat-by").parentElement.hidden = !contexts.length;
  $("heat-card").hidden = !attributes.length;
}

export async function showHeat() {
  const [by, attribute] = [$("heat-by").value, $("heat-attribute").value];
  const map = attribute && (await ask("heat", { ...situation(), by, attribute }));
  if (!map) return;
  const most = Math.max(0.3, ...map.scores.flat().map(Math.abs));
  const cell = (score) =>
    el(
      "td",
      { className: score < 0 ? "down" : "up", style: { "--heat": `${(70 * Math.abs(score)) / most}%` } },
      Math.abs(score) < 0.005 ? "·" : signed(score),
    );
  const columns = ["any", ...map.columns.slice(1)];
  const header = el("tr", {}, el("td"), ...columns.map((name) => el("th", { scope: "col" }, name)));
  const rows = map.rows.map((name, row) =>
    el("tr", {}, el("th", { scope: "row" }, by ? `${by} ${name}` : "always"), ...map.scores[row].map(cell)),
  );
  $("heat").replaceChildren(el("table", { style: { "--share": `${100 / columns.length}%` } }, header, ...rows));
}

$("heat-by").onchange = $("heat-attribute").onchange = showHeat;
