// What `ccp diff` says of the served rules and the draft.

import { view } from "./api.js";
import { draftText, goTo } from "./code.js";
import { $, counted, el, figure, link, put, quiet, sentence, span } from "./dom.js";
import { isEdited } from "./draft.js";
import { contextText, situation } from "./situation.js";

const MOVERS = 5;

const question = () => ($("draft").readOnly ? null : { ...situation(), text: draftText() });
export const refreshEffect = view("effect", $("effect"), question, (found) => found && draw(found));

function draw(found) {
  put($("effect"), ...parts(found));
  $("effect").dispatchEvent(new Event("drawn"));
}

const lineLink = (line) => link(`line ${line}`, () => goTo({ line }));
const heading = (text) => el("h3", {}, text);
const note = (...children) => el("p", { className: "note" }, ...children);

function parts(found) {
  if (found.count === 0 && !isEdited()) return [quiet("Edit a rule to see what rises and falls, and for how many users.")];
  if (found.refusal) return [quiet(sentence(`Nothing to compare yet: ${found.refusal}`))];
  if (!found.count) return [quiet("The draft means the same as the served rules.")];
  const { summary, count, changes, in_sections, effect } = found;
  const more = count > changes.length && el("li", { className: "quiet" }, `and ${figure(count - changes.length)} more`);
  return [
    effect && el("p", { className: "headline" }, reach(effect)),
    ...in_sections.map(({ line, user }) =>
      note("The new rule in ", lineLink(line), ` is in the section of user ${user}, and counts for no one else. Under [everyone], it would count for all.`),
    ),
    heading(summary.join("; ")),
    el("ul", { className: "changes" }, ...changes.map(change), more),
    ...(effect ? lists(effect) : []),
  ];
}

function reach({ n, users, known_users, changed }) {
  if (!known_users) return `A new user's top ${n} ${changed ? "changes" : "stays the same"}.`;
  const sample = users < known_users ? `, a sample of ${figure(known_users)}` : "";
  return `The top ${n} changes for ${figure(changed)} of ${counted(users, "user")}${sample}.`;
}

function change({ kind, section, line, rule, summary }) {
  const text = el("code", { title: rule }, section === "everyone" ? rule : `[${section}] ${rule}`);
  return el("li", {}, span("tag", kind), text, line && lineLink(line), summary && span("quiet", summary));
}

function lists({ n, contexts, gained, lost, chosen, notes, known_users }) {
  const { user, context } = situation();
  const whose = [user.trim() ? `user ${user}` : "a new user", contextText(context)].filter(Boolean).join(", with ");
  const changed = contexts.filter((entry) => entry.changed);
  const movers = [["Rise most", gained], ["Fall most", lost]].filter(([, items]) => known_users && items.length);
  const out = chosen.filter((entry) => (entry.new ?? Infinity) > n);
  const isSame = chosen.every((entry) => entry.old === entry.new);
  return [
    known_users > 0 && changed.length > 0 && heading("Lists that change"),
    known_users > 0 && rows(changed.map((entry) => [contextText(entry.context) || "with no context", span("number", figure(entry.changed))])),
    el("div", { className: "movers" }, ...movers.map(([title, items]) => el("div", {}, heading(`${title}, in lists`), rows(items.slice(0, MOVERS).map(inLists))))),
    heading(`For ${whose}`),
    isSame ? quiet("This list stays the same.") : Object.assign(rows(chosen.slice(0, chosen.length - out.length).map(inRank)), { id: "chosen" }),
    out.length > 0 && quiet(`Out of the top ${n}: ${out.map(({ item, title }) => title ?? item).join(", ")}.`),
    ...notes.map((text) => quiet(sentence(text))),
  ];
}

const rows = (entries) => el("ul", { className: "rows" }, ...entries.map(([name, ...rest]) => el("li", {}, span("name", name), ...rest)));
const badge = (isUp, text) => span(`badge ${isUp ? "up" : "down"}`, text);
const inLists = (entry) => [entry.title ?? entry.item, badge(entry.new > entry.old, `${entry.old} → ${entry.new}`)];

function inRank({ item, title, old, new: now }) {
  const move = old === null ? "new" : `${now < old ? "▲" : "▼"} from ${old}`;
  return [el("span", {}, span("place", now), title ?? item), old !== now && badge(now < (old ?? Infinity), move)];
}
