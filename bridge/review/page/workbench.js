// One photo, with its question or its proposals, and what can be done with its boxes.

import { $, colour, count, heading, html, notify, percent, refill, say } from "./dom.js";
import { Editor } from "./editor.js";
import { awaited, present, seen, shownAt } from "./glance.js";
import { go, route } from "./route.js";
import { connect, edit, state } from "./state.js";

let label = null; // of new boxes
let warned = null; // when the photo was shown that the user was asked not to finish yet
let close = true; // whether questions are shown close up

export const editor = new Editor($("canvas"), { drawn, moved, selected: drawActions });
const keyOf = ({ label, xyxy }) => JSON.stringify([label, xyxy]);
const asked = () => (editor.selected?.kind === "proposal" ? editor.selected : editor.question);
const dashed = () => editor.items.filter((item) => item.kind === "proposal");
const doubts = () => editor.items.filter((item) => item.likely);

export function drawWorkbench() {
  const { view, photo, labels, wanted } = state;
  label ??= labels[0];
  const question = view === "ask" ? state.question : null;
  const items = photo.boxes.map((box) => itemOf(box, "box"));
  if (question) {
    const { label, xyxy } = editor.question?.id === question.id ? editor.question : question;
    items.push(itemOf({ ...question, label, xyxy }, "question"));
    const odds = question.probability === null ? "" : `${percent(question.probability)} likely. `;
    const advice = state.paying ? "If the box fits badly, drag its sides before you say yes." : "Questions have stopped paying: drawing the rest is now quicker.";
    heading(`Is this ${/^[aeiou]/i.test(label) ? "an" : "a"} ${label}?`, odds + advice);
  } else {
    items.push(...photo.proposals.map((proposal) => itemOf(proposal, "proposal")));
    const things = labels.length > 3 ? "object" : labels.join(" and ");
    if (photo.finished) heading("This photo is finished", photo.boxes.length ? "You can still fix its boxes." : "It counts as background.");
    else if (wanted) heading(`Draw a box around each ${things}`, `Questions begin after ${count(wanted, "more box", "more boxes")}${labels.length > 1 ? " of one label" : ""}. If there is none here, finish the photo.`);
    else heading(`Is every ${things} marked?`, `${photo.proposals.length ? "Dashed boxes are proposals: click one to answer it. " : ""}Draw what is missing, then finish the photo.`);
  }
  editor.show(photo, items);
  if (present(question ? question.id : `photo ${photo.index}`)) {
    const sought = question ? null : items.find((item) => `${item.xyxy}` === route().rest);
    editor.select(sought);
    editor.frame(close ? (question ?? sought)?.xyxy : undefined);
  }
  say("name", photo.name);
  $("name").title = photo.name;
  drawActions();
}

function drawActions() {
  const { view, photo, labels } = state;
  if (!photo) return;
  for (const id of ["skip", "open"]) $(id).hidden = view !== "ask";
  for (const id of ["previous", "next"]) $(id).hidden = view === "ask";
  for (const id of ["no", "yes"]) $(id).hidden = Boolean(state.wanted) && !dashed().length;
  const together = editor.active ? 0 : dashed().length;
  $("no").disabled = !asked();
  $("yes").disabled = !asked() && !together;
  $("yes").lastChild.textContent = together > 1 ? `Yes to all ${together}` : "Yes";
  $("remove").disabled = !editor.selected;
  $("finish").className = view === "ask" || photo.finished ? "quiet" : doubts().length || !photo.boxes.length ? "" : "yes";
  $("finish").lastChild.textContent = photo.finished ? "Reopen" : photo.boxes.length ? "All marked: finish" : "None here: finish";
  const current = editor.active?.label ?? label;
  $("labels").hidden = labels.length < 2;
  refill($("labels"), [labels, current], () => labels.map((each, position) => html(
    "button", { "aria-pressed": each === current, "--colour": colour(labels, each), onclick: () => relabel(each) },
    html("i"), each, position < 9 ? html("kbd", {}, position + 1) : "",
  )));
}

function itemOf({ label, xyxy, id, probability, likely }, kind) {
  const named = state.labels.length > 1 ? label : "";
  const caption = kind === "proposal" ? `${named} ${percent(probability)}` : named;
  const saved = { label, xyxy };
  return { ...saved, saved, kind, id, likely, caption, key: id ?? keyOf(saved), colour: colour(state.labels, label) };
}

// It is not selected: the next drag or choice of label is meant for the next object.
function drawn(xyxy) {
  const item = itemOf({ label, xyxy }, "box");
  editor.items.push(item);
  editor.select(null);
  edit({ do: "add", photo: editor.photo.index, label, xyxy });
  return item;
}

// A question's box is only saved by a yes. Any other is saved, or accepted, by being moved.
function moved(item) {
  const [old, { label, xyxy }] = [item.saved, item];
  if (item.kind === "question") return drawWorkbench();
  if (keyOf(old) === keyOf(item)) return;
  const body = item.kind === "proposal" ? { do: "answer", answers: { [item.id]: "yes" } } : { do: "change", old };
  Object.assign(item, itemOf({ label, xyxy }, "box"));
  editor.draw();
  edit({ ...body, photo: editor.photo.index, label, xyxy });
}

function answer(word, item = asked()) {
  editor.commit();
  if (!editor.active && word === "yes") {
    return edit({ do: "answer", answers: Object.fromEntries(dashed().map(({ id }) => [id, word])) });
  }
  if (!item || item.kind === "box") return;
  const fixed = word === "yes" ? { label: item.label, xyxy: item.xyxy } : {};
  edit({ do: "answer", answers: { [item.id]: word }, ...fixed });
}

export function relabel(to) {
  label = to;
  const item = editor.active;
  if (item) moved(Object.assign(item, { label }));
  drawActions();
}

function warningBeforeFinish() {
  const open = doubts().length;
  if (open) return `This photo has ${count(open, "likely box", "likely boxes")} without an answer. Finish again to leave ${open > 1 ? "them" : "it"} out.`;
  return state.view === "ask" && editor.view.zoom > 1 ? "Here is the whole photo. Finish again if everything in it is marked." : "";
}

connect({
  yes: (event) => seen(event) && answer("yes"),
  no: (event) => seen(event) && answer("no"),
  skip: (event) => seen(event) && answer("skip"),
  finish(event) {
    const { photo, view } = state;
    if (!seen(event)) return;
    const warning = warningBeforeFinish();
    if (warning && (warned !== shownAt || event.detail > 1)) {
      if (event.detail < 2) warned = shownAt;
      editor.frame();
      return notify(warning);
    }
    edit({ do: photo.finished ? "reopen" : "finish", photos: [photo.index] }, (next) => {
      if (view !== "photo" || photo.finished) return;
      const begin = !next.wanted && !next.asked && !next.finished;
      location.hash = begin || next.photo.onward === null ? "ask" : `photo/${next.photo.onward}`;
    });
  },
  remove() {
    editor.commit();
    const item = editor.selected;
    if (item.kind !== "box") return awaited.edits || answer("no", item);
    editor.items = editor.items.filter((each) => each !== item);
    editor.select(null);
    edit({ do: "remove", photo: editor.photo.index, old: item.saved });
  },
  draw: (event) => event.detail < 2 && editor.insert(),
  closer: () => editor.zoom(1.5),
  farther: () => editor.zoom(1 / 1.5),
  zoom() {
    close = editor.view.zoom === 1;
    editor.frame(close ? editor.active?.xyxy : undefined);
  },
  open: () => go("photo", state.photo.index),
  previous: () => go("photo", (state.photo.index || state.images) - 1),
  next: () => go("photo", (state.photo.index + 1) % state.images),
});
