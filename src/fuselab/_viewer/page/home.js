// The home screen: the stacks of a card, and the recent work.

import { $, counted, element, fill, onSubmit } from "./dom.js";
import { showFault } from "./messages.js";
import { ask, run } from "./server.js";
import { change, state, watch } from "./state.js";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
let listed, doomed;

// Leaves the home screen only if the work ends with another stack open.
export async function open(path, body) {
  const before = state.server.stack?.id;
  change({ home: true, dismissed: [] });
  await run(path, body).catch(showFault);
  const { stack } = state.server;
  if (stack && stack.id !== before) change({ home: false });
}

function opener(path, body) {
  return () => (change({ messages: [] }), open(path, body));
}

function cardRow({ title, files, outcome }, number) {
  const onclick = opener("open_from_card", { number });
  return element(
    "li",
    {},
    element("b", {}, title),
    element("small", {}, outcome ?? counted(files, "file")),
    element("button", { className: "slow", onclick }, "Open"),
  );
}

function recentTile(work) {
  const { id, title, frames, opened, hasThumbnail } = work;
  const isOpen = () => state.server.stack?.work === id;
  const onclick = () => (isOpen() ? change({ home: false }) : opener("open_recent", { id })());
  const picture = hasThumbnail
    ? element("img", { src: `api/thumbnails/${id}`, alt: "" })
    : element("span", { className: "blank" }, "Not stacked yet");
  return element(
    "li",
    {},
    element("button", { className: "work slow", onclick, title }, picture, element("b", {}, title)),
    element("small", {}, `${frames} frames`, element("br"), DATE.format(1000 * opened)),
    element("button", { className: "slow", onclick: () => askToDelete(work) }, "Delete…"),
  );
}

function askToDelete(work) {
  doomed = work;
  $("delete-title").textContent = work.title;
  $("delete-what").textContent = work.holdsStrokes
    ? "Its strokes and fuselab's copies of its frames will be gone for good."
    : "It will leave this list. Its retouch file stays beside its output.";
  $("delete-dialog").showModal();
}

async function listRecent() {
  const { recent } = await ask("recent");
  fill($("recent"), recent, recentTile);
  $("recent-part").hidden = !recent.length;
  change();
}

function render() {
  const { stack, card, job, progress } = state.server;
  const atHome = state.home || !stack;
  $("welcome").hidden = !atHome;
  for (const part of document.querySelectorAll(".editing")) part.hidden = atHome;
  $("back").hidden = !(atHome && stack);
  $("back").textContent = `Back to ${stack?.title}`;
  document.title = atHome ? "fuselab" : `${stack.title} – fuselab`;
  $("card-part").hidden = !card.length;
  fill($("card"), card, cardRow);
  const moment = atHome && `${job} ${Boolean(progress)}`;
  const isStale = moment && moment !== listed;
  listed = moment;
  if (isStale) listRecent().catch(showFault);
}

export function setUpHome() {
  $("home").onclick = () => change({ home: true });
  $("back").onclick = () => change({ home: false });
  $("run-card").onclick = () => (change({ home: true }), ask("run_card", {}).catch(showFault));
  onSubmit($("delete-dialog"), async () => {
    await ask("delete_recent", { id: doomed.id });
    await listRecent();
  });
  watch(render);
}
