import { $, ask, counted, soon, warn } from "./dom.js";
import { compareWith, setUpEditor } from "./editor.js";
import { setUpHeat, showHeat } from "./heat.js";
import { markChosen, showRanking } from "./ranking.js";
import { goToRule, setUpRules, showRules } from "./rules.js";
import { setUpSituation, situation } from "./situation.js";
import { showWhy } from "./why.js";

let state = null;
let chosen = null;
let trouble = null;

async function choose(item) {
  markChosen(item);
  if (item === undefined) return showWhy(null);
  const result = await ask("why", { ...situation(), item });
  if (result) showWhy(result, state.scale, goToRule);
}

async function refresh() {
  warn(trouble);
  showHeat();
  const ranking = await ask("ranking", situation());
  if (!ranking) return;
  showRanking(ranking, state.scale, (item) => choose((chosen = item)));
  choose(ranking.some(({ item }) => item === chosen) ? chosen : ranking[0]?.item);
  compareWith(ranking);
}

async function load() {
  const loaded = await ask("state");
  if (!loaded) return;
  state = loaded;
  const facts = [counted(state.rules, "rule"), counted(state.ratings, "rating"), state.method];
  $("about").textContent = [state.file, ...facts, `version ${state.version}`].join(" · ");
  for (const setUp of [setUpSituation, setUpHeat, setUpRules, setUpEditor]) setUp(state);
  await Promise.all([showRules(), refresh()]);
}

async function follow() {
  let now = "The server does not answer.";
  try {
    const { version, error } = await (await fetch("health")).json();
    now = error && `The file is broken, so the last good rules are still in use.\n${error}`;
    if (version !== state?.version) await load();
  } finally {
    if (now !== trouble) warn((trouble = now));
    setTimeout(follow, 1000);
  }
}

$("situation").oninput = $("rated").oninput = soon(refresh, 120);
for (const form of document.forms) form.onsubmit = (event) => event.preventDefault();
follow();
