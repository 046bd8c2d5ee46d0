// Everything from data goes in through `append`, which makes text of it, never markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.filter((child) => child || child === 0);

export function el(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  for (const [name, value] of Object.entries(style ?? {})) node.style.setProperty(name, value);
  node.append(...present(children));
  return node;
}

export const put = (node, ...children) => node.replaceChildren(...present(children));
export const span = (className, ...children) => el("span", { className }, ...children);
export const quiet = (text) => el("p", { className: "quiet" }, text);
export const link = (text, onclick) => el("button", { type: "button", className: "link", onclick }, text);
export const option = (value, label = value) => el("option", { value }, label);

export const fixed = (value) => (value < -0.004 ? "−" : "") + Math.abs(value).toFixed(2);
export const signed = (value) => (value < -0.004 ? "" : "+") + fixed(value);
export const figure = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export function fill(select, options) {
  const chosen = select.value;
  select.replaceChildren(...options);
  if (options.some(({ value }) => value === chosen)) select.value = chosen;
}

// Buttons that turn the pages of a long list. Returns the function that says which page is shown.
export function pager(box, noun, turnTo) {
  let page;
  const step = (sign, ariaLabel, way) => {
    const button = el("button", { type: "button", ariaLabel }, sign);
    // A disabled button would drop the keyboard's focus.
    button.onclick = () => button.ariaDisabled === "true" || turnTo(page.start + way * page.size);
    return button;
  };
  const [back, on] = [step("‹", `Previous ${noun}s`, -1), step("›", `Next ${noun}s`, 1)];
  const label = el("span", { role: "status" });
  box.append(back, label, on);
  return (shown) => {
    const { start, size, count, end = Math.min(start + size, count) } = (page = shown);
    const isWhole = start === 0 && end === count;
    label.textContent = (isWhole ? "" : `${figure(start + 1)}–${figure(end)} of `) + counted(count, noun);
    back.hidden = on.hidden = isWhole;
    back.ariaDisabled = start === 0;
    on.ariaDisabled = end === count;
  };
}
