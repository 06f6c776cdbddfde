// The side panel: how far the work has come, and how good the model is.

import { $, count, html, number, refill, say } from "./dom.js";

function describe({ label, boxes, problem, quality }, { models, images, scored }) {
  const name = models.length > 1 ? `${label}: ` : "";
  if (problem) return name + problem;
  if (!boxes) return name + (images === 1 && scored ? "It proposes what looks like your boxes." : "Not fitted yet. Draw a few boxes to teach it.");
  const fitted = `${name}Fitted on ${count(boxes, "box", "boxes")}.`;
  if (!quality) return `${fitted} Too few photos yet to tell how good it is.`;
  const { found, objects, false_alarms } = quality;
  return `${fitted} In photos left out, it finds ${found} of ${objects}, with ${count(false_alarms, "false alarm")}.`;
}

export function drawPanel(state) {
  const { found, left, asked, budget, scored, images, recent, failures, models, done, finishable, unfinished } = state;
  $("fault").hidden = !state.fault;
  say("fault", `The questions have stopped: ${state.fault}. You can still draw and export.`);
  say("found", number(found));
  say("left", scored && !state.wanted ? `≈ ${number(Math.round(left))}` : "…");
  say("left-caption", state.finished && Math.round(left) ? "beyond the limit" : "left to ask about");
  say("done", `${number(done)} of ${number(finishable)}`);
  $("share").value = done / (finishable || 1);
  say("unfinished", unfinished ? `${count(unfinished, "photo")} with boxes to check and finish` : "");
  say("asked", budget === null ? number(asked) : `${number(asked)} of ${number(budget)}`);
  say("pace", recent.length ? `Yes to ${recent.filter(Boolean).length} of the last ${recent.length}` : "No answers yet");

  const lines = models.length ? models.map((model) => describe(model, state)) : ["The proposals come from the detector that you gave."];
  refill($("quality"), lines, () => lines.map((line) => html("p", {}, line)));
  say("scored", state.fitting ? "Learning from your boxes…" : `Searched ${number(scored)} of ${count(images, "photo")}.`);

  $("failures").hidden = !failures.length;
  $("failures").firstChild.textContent = `${count(state.failed, "photo")} left out`;
  refill($("failures").lastChild, failures, () => failures.map((text) => html("li", {}, text)));
}
