// Asking the server. What a box shows is always the answer to the question as it stands now.

import { el, put, sentence } from "./dom.js";

export const NO_ANSWER = "The server does not answer.";

let outage = new AbortController();

export async function ask(name, body = {}, signal = outage.signal) {
  let response, answer;
  try {
    response = await fetch(`workbench/${name}`, { method: "POST", body: JSON.stringify(body), signal });
    answer = await response.text();
  } catch {
    dispatchEvent(new Event("unanswered"));
    throw new Error(NO_ANSWER);
  }
  const isJson = response.headers.get("content-type")?.includes("json");
  if (response.ok) return JSON.parse(answer);
  throw new Error(sentence(isJson ? JSON.parse(answer).detail : `${response.status} ${response.statusText}`));
}

export function giveUpWaiting() {
  outage.abort();
  outage = new AbortController();
}

// Returns `refresh(delay)`. The box is dimmed until `draw` has the answer, and a failure takes the
// place of what it showed. One request runs at a time. Without a question, `draw` gets null.
export function view(name, box, question, draw, failed = () => {}) {
  let turn = 0;
  let timer = null;
  let isAsking = false;

  async function run() {
    if (isAsking) return;
    const [asked, body] = [turn, question()];
    isAsking = true;
    const [result] = await Promise.allSettled([body && ask(name, body)]);
    isAsking = false;
    if (asked !== turn) return timer || run();
    box.ariaBusy = false;
    if (result.status === "fulfilled") return draw(result.value);
    put(box, el(box.matches("ol, ul") ? "li" : "p", { className: "error" }, result.reason.message));
    failed();
  }

  return (delay = 0) => {
    turn += 1;
    box.ariaBusy = true;
    clearTimeout(timer);
    timer = setTimeout(() => ((timer = null), run()), delay);
  };
}

let lists = 0;

// Offers the column's values that match what is typed; without a column, the users.
export function suggest(input, column = "") {
  const list = el("datalist", { id: `suggested-${lists++}` });
  const draw = (found) => put(list, ...found.map(({ value, label }) => el("option", { value }, label)));
  const refresh = view("values", list, () => ({ column, search: input.value }), draw);
  input.after(list);
  input.setAttribute("list", list.id);
  input.addEventListener("focus", () => refresh());
  input.addEventListener("input", () => refresh(100));
}
