// The user and the context that every view is about.

import { $, counted, el, option } from "./dom.js";

const SHOWN = 6;
let fields = [];

export function situation() {
  const chosen = fields.filter(({ select }) => select.value);
  return {
    user: $("user").value,
    context: Object.fromEntries(chosen.map(({ name, select }) => [name, select.value])),
    rated: $("rated").checked,
  };
}

export function setUpSituation({ users, contexts }) {
  const before = new Map(Object.entries(situation().context));
  for (const { label } of fields) label.remove();
  fields = contexts.map(({ name, choices }) => {
    const options = choices.map(({ value, label }) => option(value, label));
    const select = el("select", {}, option("", "unknown"), ...options);
    if (choices.some(({ value }) => value === before.get(name))) select.value = before.get(name);
    return { name, select, label: el("label", {}, name, select) };
  });
  const labels = fields.map(({ label }) => label);
  const rest = labels.splice(SHOWN);
  $("contexts").append(...labels);
  $("more").hidden = !rest.length;
  $("more").querySelector("summary").textContent = counted(rest.length, "more context");
  $("more").querySelector("div").append(...rest);
  $("users").replaceChildren(...users.map((user) => option(user)));
}
