// The keyboard. Most keys press a button.

import { $ } from "./dom.js";
import { shown } from "./selection.js";
import { state } from "./state.js";
import { drawNext, editor, finishByKey } from "./workbench.js";

const KEYS = {
  y: "yes", n: "no", s: "skip", u: "undo", r: "redo", z: "zoom", b: "draw", o: "open", x: "export",
  h: "help", "?": "help", "+": "closer", "=": "closer", "-": "farther", delete: "remove", backspace: "remove",
  m: "every", l: "relabel", v: "copy", d: "renew",
  q: "to-ask", c: "to-confirm", p: "to-photos", a: "to-boxes",
};
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

// A Latin letter means itself wherever its key lies. On other layouts, the key's place counts.
function nameOf({ key, code }) {
  if (/^[ -~]$/.test(key) && !/^Digit/.test(code)) return key.toLowerCase();
  if (key in KEYS) return key;
  return (/^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? key).toLowerCase();
}

function arrow([right, down], event) {
  if (shown.selected) editor.nudge(right, down, event.shiftKey, event.repeat);
  else if (event.shiftKey && shown.photo) editor.pan(60 * right, 60 * down);
  else if (!right) return false;
  else if (!event.repeat) $(state.view === "ask" ? (right > 0 ? "yes" : "no") : right > 0 ? "next" : "previous").click();
  return true;
}

// Acts on a key, and says whether it was one of ours.
function pressed(key, event) {
  if (editor.gesture) return key === "escape" && !editor.abandon();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return false;
    if (!event.repeat) $(key === "y" || event.shiftKey ? "redo" : "undo").click();
    return true;
  }
  if (key in ARROWS) return Boolean(state.photo) && arrow(ARROWS[key], event);
  const id = key === "m" && state.view === "confirm" ? "all" : KEYS[key];
  if (event.repeat && id !== "closer" && id !== "farther") return Boolean(id);
  if (id) $(id).closest("[hidden]") || $(id).click();
  else if (!shown.photo) return false;
  else if (key === "f" || key === "0") finishByKey(key);
  else if (key === "e") editor.selectNext(event.shiftKey ? -1 : 1);
  else if (key === "escape") editor.select(null);
  else if (/^[1-9]$/.test(key) && state.labels[key - 1]) drawNext(state.labels[key - 1]);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  // A held Enter or space would click the focused button again and again.
  if (event.repeat && event.target.closest("button, a") && ["Enter", " "].includes(event.key)) return event.preventDefault();
  if ($("relabelling").open) return $("choices").children[parseInt(nameOf(event)) - 1]?.click();
  if (!state || event.altKey || document.querySelector("dialog[open]")) return;
  if (pressed(nameOf(event), event)) event.preventDefault();
});
