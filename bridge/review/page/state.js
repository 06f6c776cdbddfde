// The server holds the state. Each request returns what the current view needs, to be drawn.

import { $, address, notify, preload, report } from "./dom.js";
import { awaited, markBusy } from "./glance.js";
import { shown } from "./selection.js";
import { request } from "./server.js";

export let state = null;
export let edits = Promise.resolve();
let editor, draw, turn = 0, timer;

// The address says what is shown:
// ask, confirm, photo/INDEX[/BOX or "asked"], photos[/FILTER[/PAGE]], boxes[/LABEL NUMBER[/PAGE]].
export function route() {
  const [view, which = "", rest = ""] = location.hash.slice(1).split("/");
  return { view: ["confirm", "photo", "photos", "boxes"].includes(view) ? view : "ask", which, rest };
}

export const go = (...parts) => (location.hash = parts.join("/"));
const query = () => new URLSearchParams(route());

export function follow(page) {
  ({ editor, draw } = page);
  addEventListener("hashchange", () => {
    editor.commit();
    turn += 1;
    awaited.view = true;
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

export const redraw = () => draw();

// An answer names its proposal as the user saw it, and for a yes any correction.
export function answerAbout({ photo, probability, label, xyxy, saved = { label, xyxy } }, answer) {
  return { photo: photo.index, ...saved, probability, answer, ...(answer === "yes" && { fixed: { label, xyxy } }) };
}

// A box is never drawn, and so never answered, before its photo is there.
async function show(next, started) {
  const { photo } = next;
  if (photo && !photo.problem && photo.index !== shown.photo?.index) {
    await preload(address(photo)).catch(() => (photo.problem = `${photo.name} cannot be read`));
  }
  if (started !== turn || editor.busy) return;
  [state, awaited.view] = [next, false];
  if (state.view === "ask" && state.start !== null) return location.replace(`#photo/${state.start}`);
  if (!location.hash && state.images === 1) return location.replace("#photo/0");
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
  timer = setTimeout(refresh, state && !state.photo?.searching && (state.question || state.finished || state.view !== "ask") ? 700 : 150);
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
      report(next.said);
      await show(next, started);
      then(next);
    } catch (error) {
      report("");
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
