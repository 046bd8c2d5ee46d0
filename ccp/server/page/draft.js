// The draft, the file that it began from, and the file as it is on disk now.

import { ask, view } from "./api.js";
import { draftText, goTo, replaceAll } from "./code.js";
import { $, counted, el, put } from "./dom.js";
import { forget, hasFailed, isKept, keep, recall } from "./storage.js";

const area = $("draft");
let [file, base, disk] = [null, null, null];
let storing;

const key = () => `ccp draft ${file.key}`;
export const isEdited = () => base !== null && draftText() !== base.text;
const isBehind = () => isEdited() && base.version !== disk.version;

export async function followDisk(status) {
  if (status.file.key === file?.key && status.on_disk === disk.version) return;
  disk = await ask("file");
  const isFirst = !file;
  file = status.file;
  const kept = isFirst && recall(key());
  if (kept) begin(kept.base, kept.text);
  if (!isEdited() || draftText() === disk.text) begin(disk, disk.text);
  else if (base.text === disk.text) base = disk;
  area.readOnly = false;
  $("save").hidden = !file.editable;
  $("download").classList.toggle("primary", !file.editable);
  settle();
  refreshDifference();
}

function begin(from, text) {
  base = from;
  if (text === draftText()) return;
  replaceAll(text);
  area.dispatchEvent(new Event("replaced"));
}

function store() {
  storing = clearTimeout(storing);
  if (isEdited()) keep(key(), base, draftText());
  else forget(key());
}

function settle(message) {
  store();
  showState(message);
}

function showState(message) {
  $("behind").hidden = !isBehind();
  $("discard").disabled = !isEdited();
  $("save").disabled = !isEdited() || isBehind();
  const where = hasFailed() ? "cannot be kept in this browser, so download it before you leave" : "is kept in this browser";
  const usual = isEdited() ? `The draft ${where}. The service answers from the file.` : `This is ${file.name} as it is on disk.`;
  put($("draft-state"), message ?? usual);
}

const failed = (what) => (error) => settle(el("span", { className: "error" }, `${what} ${error.message}`));

const refreshDifference = view(
  "difference",
  $("difference"),
  () => (isBehind() ? { base: base.text } : null),
  (lines) => put($("difference"), ...(lines ?? []).map((line) => el({ "+": "ins", "-": "del" }[line[0]] ?? "span", {}, line))),
);

async function keepBoth() {
  const text = draftText();
  const merged = await ask("merge", { base: base.text, text });
  if (draftText() !== text) return keepBoth();
  begin((disk = merged.base), merged.text);
  const conflicts = `Both changed ${counted(merged.conflicts, "place")}; choose between the marked versions.`;
  settle(merged.conflicts ? conflicts : "The draft now has both changes.");
  const marked = merged.text.split("\n").findIndex((line) => line.startsWith("<<<<<<<"));
  if (marked >= 0) goTo({ line: marked + 1 });
  else area.focus();
}

async function save() {
  if ($("save").hidden || $("save").disabled) return;
  base = disk = await ask("save", { text: draftText(), version: base.version });
  area.focus();
  settle(`Saved ${file.name}.`);
}

area.addEventListener("input", () => {
  // Undoing the last edit of an outdated draft leaves no draft, so the file takes its place.
  if (!isEdited() && base.version !== disk.version) begin(disk, disk.text);
  showState();
  // Storing a large file at each keystroke would slow the typing.
  clearTimeout(storing);
  storing = setTimeout(settle, 300);
});
area.onkeydown = (event) => {
  if (!file?.editable || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  $("save").click();
};
$("save").onclick = () => save().catch(failed("Not saved."));
$("keep-both").onclick = () => keepBoth().catch(failed("Not merged."));

$("discard").onclick = () => {
  if (!confirm("Discard the draft?")) return;
  begin(disk, disk.text);
  settle();
  area.focus();
};

$("download").onclick = () => {
  if (isBehind() && !confirm("This draft lacks what has changed on disk. Download it all the same?")) return;
  const content = new Blob([draftText().replaceAll("\n", base.line_end)], { type: "application/octet-stream" });
  const href = URL.createObjectURL(content);
  el("a", { href, download: file.name.replace(/\.gz$/, "") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
};

addEventListener("visibilitychange", () => storing && store());
addEventListener("beforeunload", (event) => {
  if (storing) store();
  if (isEdited() && !isKept(key())) event.preventDefault();
});
