// The dialog that writes the dataset or the model.

import { $, count, say } from "./dom.js";
import { request } from "./server.js";
import { connect, edits } from "./state.js";

export function drawExport({ done, unfinished }) {
  say("contents",
    (done ? `${count(done, "finished photo")} will be split into training and validation.` : "No photo is finished yet, so there is nothing to train on.") +
    (unfinished ? `\n${count(unfinished, "photo")} with boxes, but not finished, will be kept apart: a trainer would take unmarked objects for background.` : ""));
}

connect({
  export() {
    say("exported", formats[0].disabled ? "Working…" : "");
    $("exporting").showModal();
  },
});

const formats = [...document.querySelectorAll("[data-format]")];
for (const button of formats) {
  button.onclick = async (event) => {
    if (event.detail > 1) return;
    for (const each of formats) each.disabled = true;
    say("exported", "Working…");
    await edits;
    const reply = await request("export", { format: button.dataset.format }, { slow: true }).catch((error) => error);
    say("exported", reply.message);
    for (const each of formats) each.disabled = false;
    button.focus();
  };
}
