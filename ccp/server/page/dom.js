// Everything from data goes in through `append`, which makes text of it, never markup.

export const $ = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  for (const [name, value] of Object.entries(style ?? {})) node.style.setProperty(name, value);
  node.append(...children.filter((child) => child != null));
  return node;
}

export const span = (className, ...children) => el("span", { className }, ...children);
export const option = (value, label = value) => el("option", { value }, label);
export const signed = (value) => (value < -0.004 ? "−" : "+") + Math.abs(value).toFixed(2);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function fill(select, options) {
  const chosen = select.value;
  select.replaceChildren(...options);
  if (options.some(({ value }) => value === chosen)) select.value = chosen;
}

export function warn(message) {
  $("alert").hidden = !message;
  $("alert").textContent = message ?? "";
}

export function soon(action, delay = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
}

const latest = {};

// Resolves to null if the request failed, or if a newer one for this view has overtaken it.
export async function ask(view, body = {}) {
  const turn = (latest[view] = Symbol());
  try {
    const response = await fetch(`workbench/${view}`, { method: "POST", body: JSON.stringify(body) });
    const answer = await response.json();
    if (latest[view] !== turn) return null;
    if (response.ok) return answer;
    warn(answer.detail);
  } catch {
    warn("The server does not answer.");
  }
  return null;
}
