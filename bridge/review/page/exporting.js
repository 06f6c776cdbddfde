// The dialog that writes the dataset or the model.

import { $, count, say } from "./dom.js";
import { request } from "./server.js";
import { connect, edits, state } from "./state.js";

let working = false;

export function drawExport({ done, unfinished, found }) {
  const split = done ? `${count(done, "finished photo")} will be split into training and validation.` : "No photo is finished yet, so there is nothing to train on.";
  const apart = unfinished ? `\n${count(unfinished, "photo")} with boxes, but not finished, will be kept apart: a trainer would take unmarked objects for background.` : "";
  say("contents", found ? split + apart : "No photo has a box, so there is nothing to export.");
  for (const each of formats) each.disabled = working || !found;
}

function tell(text, failed = false) {
  say("exported", text);
  $("exported").classList.toggle("refused", failed);
  drawExport(state);
}

connect({
  export() {
    tell(working ? "Working…" : "");
    $("exporting").showModal();
  },
});

const formats = [...document.querySelectorAll("[data-format]")];
for (const button of formats) {
  button.onclick = async (event) => {
    if (event.detail > 1) return;
    working = true;
    tell("Working…");
    await edits;
    const reply = await request("export", { format: button.dataset.format }, { slow: true }).catch((error) => error);
    working = false;
    tell(reply.message, reply instanceof Error);
    button.focus();
  };
}
