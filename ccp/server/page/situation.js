// The user and the context that every view is about. They are kept in the address.

import { suggest } from "./api.js";
import { $, counted, el, option, put } from "./dom.js";

const SHOWN = 6;
const address = new URLSearchParams(location.search);
let fields = [];

export function situation() {
  const context = fields.map(({ name, control }) => [name, control.value.trim() || null]);
  return { user: $("user").value, context: Object.fromEntries(context) };
}

export const contextText = (context) =>
  Object.entries(context)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");

export const remembered = (name) => address.get(name) ?? "";

export function remember(name, value) {
  if (value) address.set(name, value);
  else address.delete(name);
  history.replaceState(null, "", `${location.pathname}${address.size ? "?" : ""}${address}${location.hash}`);
}

export function setUpSituation({ contexts }) {
  for (const { label } of fields) label.remove();
  fields = contexts.map(field);
  const labels = fields.map(({ label }) => label);
  const rest = labels.splice(SHOWN);
  $("contexts").append(...labels);
  $("more").hidden = !rest.length;
  $("more").open ||= fields.slice(SHOWN).some(({ control }) => control.value);
  $("more").querySelector("summary").textContent = counted(rest.length, "more context");
  $("more").querySelector("div").append(...rest);
}

function field({ name, menu, is_quantity }) {
  const key = `context.${name}`;
  const values = menu && new Set([...menu, remembered(key)].filter(Boolean));
  const control = values
    ? el("select", {}, option("", "unknown"), ...[...values].map((value) => option(value)))
    : el("input", { placeholder: "unknown", autocomplete: "off" });
  control.value = remembered(key);
  control.oninput = () => remember(key, control.value);
  const label = el("label", {}, is_quantity ? `${name} (a number)` : name, control);
  if (!menu && !is_quantity) suggest(control, name);
  return { name, control, label };
}

// `own` is what the tables say of the user, which applies where nothing is chosen.
export function showNotes({ notes = [], own = {} }) {
  put($("notes"), ...notes.map((note) => el("li", {}, note)));
  for (const { name, control } of fields) {
    const blank = Object.hasOwn(own, name) ? `${own[name]} (the user's)` : "unknown";
    if (control.options) control.options[0].text = blank;
    else control.placeholder = blank;
  }
}

$("user").value = remembered("user");
$("user").oninput = () => remember("user", $("user").value);
suggest($("user"));
