import { ask, giveUpWaiting } from "./api.js";
import { $, counted, el, put } from "./dom.js";
import { followDisk } from "./draft.js";
import { refreshDraft } from "./editor.js";
import { refreshEffect } from "./effect.js";
import { refreshHeat, setUpHeat } from "./heat.js";
import { refreshRanking, setUpRanking } from "./ranking.js";
import { refreshRules, setUpRules } from "./rules.js";
import { setUpSituation, situation } from "./situation.js";
import { setUpWhy } from "./why.js";

const POLL = 1000;
const PATIENCE = 10_000;

let state;
// The status that the views were last drawn for; null after an outage.
let drawn = null;

function refreshViews(delay) {
  $("why").ariaBusy = true;
  for (const refresh of [refreshRanking, refreshHeat]) refresh(delay);
}

async function load() {
  state = await ask("state");
  for (const setUp of [setUpSituation, setUpRanking, setUpWhy, setUpHeat, setUpRules]) setUp(state);
  put($("table-notes"), ...state.notes.map((note) => el("li", {}, note)));
  for (const refresh of [refreshViews, refreshRules, refreshDraft]) refresh();
}

function warn(message) {
  $("alert").hidden = !message;
  if ($("alert").textContent !== (message ?? "")) put($("alert"), message);
}

async function follow() {
  try {
    const { user } = situation();
    const status = await ask("status", { user }, AbortSignal.timeout(PATIENCE));
    await followDisk(status);
    if (status.version !== drawn?.version) await load();
    else if (user === drawn.user && status.own_rows !== drawn.own_rows) refreshViews();
    drawn = { ...status, user };
    const rules = Object.values(state.kinds).reduce((sum, count) => sum + count, 0);
    const facts = [counted(rules, "rule"), counted(status.rows, state.has_ratings ? "rating" : "choice"), state.method];
    $("about").textContent = [status.file.name, ...facts, `version ${status.version}`].join(" · ");
    warn(status.error && `The file is broken, so the last good rules are still in use. Mend it in the editor below.\n${status.error}`);
  } catch (error) {
    drawn = null;
    giveUpWaiting();
    warn(`${error.message} The page keeps trying, and keeps your draft.`);
  }
  setTimeout(follow, POLL);
}

addEventListener("unanswered", () => (drawn = null));
$("situation").oninput = () => {
  if (!state) return;
  refreshViews(150);
  refreshEffect(400);
};
for (const form of document.forms) form.onsubmit = (event) => event.preventDefault();
follow();
