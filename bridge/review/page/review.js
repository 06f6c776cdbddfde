// The frame around the views, and the choice among them.

import { $, count, heading, notify, number, say, set } from "./dom.js";
import { drawExport } from "./exporting.js";
import { drawGallery } from "./gallery.js";
import { markBusy, present } from "./glance.js";
import "./keys.js";
import { drawPanel } from "./panel.js";
import { adopt } from "./selection.js";
import { connect, edit, follow, go, state } from "./state.js";
import { drawWorkbench, editor } from "./workbench.js";

function draw() {
  const { view, photo } = state;
  const opened = adopt(state);
  document.body.dataset.view = view;
  for (const tab of ["ask", "confirm", "photos", "boxes"]) {
    set($(`to-${tab}`), { "aria-current": tab === view || tab === `${view}s` });
  }
  $("undo").disabled = !state.can_undo;
  $("redo").disabled = !state.can_redo;
  $("confident").hidden = !state.confident;
  say("confident", number(state.confident));
  $("begin").hidden = !(view === "photo" && state.ready && !state.asked && !state.wanted && state.images > 1);
  $("enough").hidden = !state.question || state.paying;
  for (const id of ["enough", "onward"]) $(id).href = state.unfinished ? "#photos/unfinished" : "#photos/untouched";
  $("workbench").hidden = !photo;
  $("gallery").hidden = view === "ask" || view === "photo";
  $("pause").hidden = view !== "ask" || Boolean(photo);
  if (photo) drawWorkbench(opened);
  else if (view === "ask") drawPause();
  else drawGallery();
  drawPanel(state);
  drawExport(state);
  markBusy();
}

function drawPause() {
  const { finished, spent, unfinished, done, finishable } = state;
  present("pause");
  $("spinner").hidden = finished;
  $("onward").hidden = !finished || done === finishable;
  say("onward", unfinished ? `Check the ${count(unfinished, "photo")} with boxes` : "Look through the other photos");
  const problem = state.models.find((model) => model.problem)?.problem;
  if (!finished) heading(state.fitting ? "Learning from your boxes…" : "Looking for the next question…", "You can go on drawing in Photos meanwhile.");
  else if (done === finishable) heading("Every photo is finished", state.found ? "Export the dataset and the model." : "None of them holds an object, so there is no dataset or model to make.");
  else heading(spent || Math.round(state.left) ? "The limit on questions is reached" : "No more questions", problem ?? "Only finished photos are used for training. Check each one, and draw what the model missed.");
}

function takeBack(what) {
  edit({ do: what }, (next) => state.view === "photo" && next.touched !== state.photo.index && go("photo", next.touched));
}

connect({
  undo: () => takeBack("undo"),
  redo: () => takeBack("redo"),
  dismiss: () => notify(""),
  help: () => $("helping").showModal(),
});
new ResizeObserver(() => set(document.body, { "--top": `${$("top").offsetHeight}px` })).observe($("top"));
follow({ editor, draw });
