// The text area, with line numbers and marks. It holds a page of a long file: browsers lay out
// all of a text area at each keystroke.

import { $, el, pager, put, span } from "./dom.js";

const PAGE = 2000;
const area = $("draft");
let above = { text: "", count: 0 };
let below = { text: "", count: 0 };
let problems = [];

export const draftText = () => above.text + area.value + below.text;

const lineHeight = () => parseFloat(getComputedStyle(area).lineHeight);
const showPage = pager($("code-page"), "line", (start) => turnTo(draftText(), start));

// Shows the page that has the line at this index.
function turnTo(text, index) {
  const lines = text.split("\n");
  const start = PAGE * Math.floor(Math.min(index, lines.length - 1) / PAGE);
  const [before, after] = [lines.slice(0, start), lines.slice(start + PAGE)];
  above = { text: before.map((line) => `${line}\n`).join(""), count: before.length };
  below = { text: after.map((line) => `\n${line}`).join(""), count: after.length };
  area.value = lines.slice(start, start + PAGE).join("\n");
  area.setSelectionRange(0, 0);
  area.scrollTo(0, 0);
  mark();
}

export function replaceAll(text) {
  const { selectionStart, selectionEnd, scrollTop } = area;
  problems = [];
  turnTo(text, above.count);
  area.setSelectionRange(selectionStart, selectionEnd);
  area.scrollTop = scrollTop;
}

// A line in three parts. The server counts characters, and JavaScript halves of some.
export function parts(text = "", { column = 1, length = 0 }) {
  const [characters, cuts] = [[...text], [0, column - 1, column - 1 + length, Infinity]];
  return [0, 1, 2].map((part) => characters.slice(cuts[part], cuts[part + 1]).join(""));
}

export function mark(found = problems) {
  problems = found;
  const [height, lines] = [lineHeight(), area.value.split("\n")];
  const first = Math.floor(area.scrollTop / height);
  const inView = lines.slice(first, first + 1 + Math.ceil(area.clientHeight / height)).map((text, step) => {
    const line = above.count + first + step + 1;
    const top = `${(first + step) * height - area.scrollTop}px`;
    return { text, line, top, own: problems.filter((problem) => problem.line === line) };
  });
  const number = ({ line, top, own }) =>
    el("div", { className: own.map(({ severity }) => severity).join(" "), style: { top } }, line);
  const marks = ({ text, top, own }) =>
    own.map((problem) => {
      const [before, faulty] = parts(text, problem);
      return el("div", { style: { top, left: `${-area.scrollLeft}px` } }, before, span(problem.severity, faulty || " "));
    });
  put($("numbers"), ...inView.map(number));
  put($("marks"), ...inView.flatMap(marks));
  const count = above.count + lines.length + below.count;
  $("code").style.setProperty("--digits", Math.max(2, `${count}`.length));
  $("code-page").hidden = !(above.count || below.count);
  showPage({ start: above.count, size: PAGE, count, end: count - below.count });
}

// Selects `length` characters, or else only puts the caret there, and brings the place into view.
export function goTo(place) {
  const isShown = place.line > above.count && place.line <= above.count + area.value.split("\n").length;
  if (!isShown) turnTo(draftText(), place.line - 1);
  const [lines, index] = [area.value.split("\n"), place.line - 1 - above.count];
  const [before, selected] = parts(lines[index], place);
  const start = lines.slice(0, index).reduce((sum, line) => sum + line.length + 1, before.length);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start + selected.length);
  const ruler = new OffscreenCanvas(1, 1).getContext("2d");
  const { fontSize, fontFamily } = getComputedStyle(area);
  ruler.font = `${fontSize} ${fontFamily}`;
  area.scrollTo(ruler.measureText(before).width - area.clientWidth / 2, (index - 4) * lineHeight());
  $("code").scrollIntoView({ block: "nearest" });
}

// Unlike setRangeText, this keeps the browser's undo history.
export function type(typed) {
  area.focus();
  document.execCommand("insertText", false, typed);
}

area.onscroll = () => mark();
area.addEventListener("input", () => mark([]));
new ResizeObserver(() => mark()).observe(area);
