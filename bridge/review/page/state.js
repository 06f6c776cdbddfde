// The server holds the state. Each request returns what the current view needs, to be drawn.

import { $, address, notify, preload } from "./dom.js";
import { awaited, markBusy } from "./glance.js";
import { query } from "./route.js";
import { request } from "./server.js";

export let state = null;
export let edits = Promise.resolve();
let editor, draw, turn = 0, timer;

export function follow(page) {
  ({ editor, draw } = page);
  addEventListener("hashchange", () => {
    editor.commit();
    turn += 1;
    awaited.view = true;
    if (!awaited.edits) notify("");
    markBusy();
    edits.then(refresh);
  });
  addEventListener("beforeunload", (event) => (awaited.edits || editor.nudged) && event.preventDefault());
  document.addEventListener("visibilitychange", refresh);
  refresh();
}

// Gives each button, by its id, an action that runs once there is a state.
export function connect(actions) {
  for (const [id, action] of Object.entries(actions)) $(id).onclick = (event) => void (state && action(event));
}

// A box is never drawn, and so never answered, before its photo is there.
async function show(next, started) {
  if (next.photo && next.photo.index !== editor.photo?.index) {
    await preload(address(next.photo)).catch(() => notify(`${next.photo.name} can no longer be shown.`));
  }
  if (started !== turn || editor.busy) return;
  [state, awaited.view] = [next, false];
  if (state.view === "ask" && state.start !== null) return location.replace(`#photo/${state.start}`);
  draw();
  for (const photo of state.upcoming) preload(address(photo)).catch(() => {});
}

async function refresh() {
  clearTimeout(timer);
  const started = turn;
  if (!awaited.edits && !document.hidden) {
    await request(`state?${query()}`).then((next) => show(next, started), (error) => error.gone || notify(error.message));
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, state && (state.question || state.finished || state.view !== "ask") ? 700 : 150);
}

// Edits go out one at a time, each with the revision that it builds on.
export function edit(body, then = () => {}) {
  editor.commit();
  awaited.edits += 1;
  markBusy();
  const started = ++turn;
  edits = edits.then(async () => {
    try {
      const next = await request(`edit?${query()}`, { ...body, revision: state.revision });
      state.revision = next.revision;
      notify("");
      await show(next, started);
      flash(body.do === "answer" ? Object.values(body.answers)[0] : body.do);
      then(next);
    } catch (error) {
      notify(error.message);
      draw();
    }
    awaited.edits -= 1;
    markBusy();
    if (!awaited.edits) {
      clearTimeout(timer);
      timer = setTimeout(refresh, $("notice").hidden ? 300 : 0);
    }
  });
}

function flash(what) {
  if (!["yes", "no", "skip", "finish"].includes(what)) return;
  $("stage").dataset.flash = what;
  setTimeout(() => delete $("stage").dataset.flash, 120);
}
