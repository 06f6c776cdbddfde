// One photo, with its question or its proposals, and what can be done with its boxes.

import { $, chooseLabel, colour, count, heading, labelButtons, number, percent, refill, report, say } from "./dom.js";
import { Editor } from "./editor.js";
import { LONG_LOOK, present, seen } from "./glance.js";
import { active, dropDraft, followProposals, itemOf, keepDraft, keyOf, ofKind, shown } from "./selection.js";
import { answerAbout, connect, edit, go, redraw, route, state } from "./state.js";

let warned = null; // the proposals that the user was told of, on trying to finish
let close = true; // whether questions are shown close up

export const editor = new Editor($("canvas"), { drawn, moved, selected: drawActions, style });
const asked = () => (active()?.kind === "box" ? null : active());
const likely = () => ofKind("proposal").filter((item) => item.likely);

export function drawWorkbench(opened) {
  const { photo, view } = state;
  if (photo.problem) heading("This photo cannot be shown", `${photo.problem}. It is left out; the arrows go on.`);
  else if (view === "ask") drawQuestion(ofKind("question")[0]);
  else drawInstructions();
  present(`${shown.subject} ${shown.arrivals}`);
  if (opened) {
    const { rest } = route();
    const wanted = (item) => (rest === "asked" ? item.asked : `${item.saved.xyxy}` === rest);
    shown.selected = view === "photo" ? shown.items.find(wanted) : null;
    editor.open((view === "ask" ? close : rest !== "asked") ? active()?.xyxy : undefined);
  }
  editor.draw();
  say("name", photo.name);
  $("name").title = photo.name;
  drawActions();
}

function drawQuestion({ label, probability, another }) {
  const odds = probability === null ? "" : `${percent(probability)} likely. `;
  const advice = another ? "Say no if it is an object that has a box already."
    : state.paying ? "If the box fits badly, drag its sides before you say yes."
    : "Questions have stopped paying: drawing the rest is now quicker.";
  heading(`Is this ${another ? "another" : /^[aeiou]/i.test(label) ? "an" : "a"} ${label}?`, odds + advice);
}

function drawInstructions() {
  const { photo, labels, wanted } = state;
  const things = labels.length > 3 ? "object" : labels.join(" and ");
  const first = `Proposals begin after ${count(wanted, "more box", "more boxes")}${labels.length > 1 ? " of one label" : ""}.`;
  const next = photo.searching ? "Looking for more… " : ofKind("proposal").length ? "Click a dashed box to answer it. " : "";
  if (photo.finished) heading("This photo is finished", photo.boxes.length ? "You can still fix its boxes." : "It counts as background.");
  else if (wanted) heading(`Draw a box around each ${things}`, first);
  else heading(`Is every ${things} marked?`, `${next}Draw what is missing, then finish the photo.`);
}

function drawActions() {
  const { view, photo, labels } = state;
  if (!photo) return;
  const [whole, boxes, together] = [view === "photo" && Boolean(shown.photo), ofKind("box").length, likely().length];
  const visible = {
    skip: view === "ask", open: view === "ask", previous: view === "photo" && state.images > 1,
    next: view === "photo" && state.images > 1, finish: whole, tally: whole, every: together, renew: shown.outdated,
    no: shown.items.length > boxes, yes: shown.items.length > boxes, copy: whole && photo.source,
    editing: shown.photo, labels: labels.length > 1, relabel: labels.length > 1,
  };
  for (const [id, shows] of Object.entries(visible)) $(id).hidden = !shows;
  $("no").disabled = $("yes").disabled = !asked();
  $("remove").disabled = !shown.selected;
  $("relabel").disabled = !active();
  $("every").lastChild.textContent = `Yes to all ${number(together)} dashed`;
  $("copy").title = `Add the ${count(photo.source?.boxes.length ?? 0, "box", "boxes")} of ${photo.source?.name} (V)`;
  $("finish").className = photo.finished ? "quiet" : together || photo.searching || !boxes ? "" : "yes";
  $("finish").firstChild.textContent = boxes || photo.finished ? "F" : "0";
  $("finish").lastChild.textContent = photo.finished ? "Reopen" : boxes ? "All marked: finish" : "None here: finish";
  say("count", number(boxes + together));
  say("counted", together ? `in all: ${number(boxes)} marked, ${number(together)} proposed` : "marked");
  refill($("labels"), [labels, shown.label], () => labelButtons(labels, shown.label, drawNext));
}

// An item's colour and caption.
function style({ kind, label, probability }) {
  const named = state.labels.length > 1 ? label : "";
  if (kind === "box") return [colour(state.labels, label), named];
  return [named && kind === "proposal" ? colour(state.labels, label) : "var(--ask)", kind === "proposal" && probability ? `${named} ${percent(probability)}` : named];
}

export function drawNext(label) {
  shown.label = label;
  report(`The next box will be labelled ${label}.${active() ? " To relabel this one, press L." : ""}`);
  drawActions();
}

function drawn(xyxy) {
  const item = itemOf({ label: shown.label, xyxy }, "box");
  shown.items.push(item);
  edit({ do: "add", photo: shown.photo.index, ...item.saved });
  return item;
}

// A question's box is only saved by a yes. Any other is saved, or accepted, by being moved.
function moved(item) {
  const { photo } = shown;
  if (item.kind === "question") {
    keepDraft(item);
    return redraw();
  }
  if (keyOf(photo, item) === item.key) return;
  const { label, xyxy, saved } = item;
  const body = item.kind === "box" ? { do: "change", photo: photo.index, old: saved, label, xyxy } : { do: "answer", answers: [answerAbout(item, "yes")] };
  dropDraft(item);
  Object.assign(item, itemOf({ label, xyxy }, "box"));
  editor.draw();
  edit(body);
}

function answer(word, items) {
  editor.commit();
  const open = items.filter((item) => item.kind !== "box"); // a nudge has just accepted any other
  if (!open.length) return;
  editor.select(null);
  edit({ do: "answer", answers: open.map((item) => answerAbout(item, word)) }, () => open.forEach(dropDraft));
}

// Boxes beyond a close view have not been seen, so the whole photo comes first.
function acceptAll(event) {
  if (editor.view.zoom > 1) {
    editor.frame();
    shown.arrivals += 1;
    redraw();
  }
  if (seen(event, LONG_LOOK)) answer("yes", likely());
  else report("Not accepted yet: look at all the dashed boxes first.", true);
}

// A photo without boxes has a key of its own, so that no stray F makes it background.
export function finishByKey(key) {
  if (state.view === "ask" && shown.photo) return key === "f" && $("open").click();
  if ($("finish").closest("[hidden]")) return;
  const expected = $("finish").firstChild.textContent;
  if (key === expected.toLowerCase()) $("finish").click();
  else report(expected === "0" ? "Not finished: this photo has no box. If it holds no object, press 0." : "This photo has boxes. F finishes it.", true);
}

function finish(event) {
  const { index, finished } = shown.photo;
  if (!seen(event, LONG_LOOK)) return report("Not finished: look at the photo first.", true);
  const open = finished ? [] : ofKind("proposal");
  const signature = `${open.map((item) => item.key)}`;
  if (open.length && (warned !== signature || event.detail > 1)) {
    if (event.detail < 2) warned = signature;
    editor.frame();
    return report(`Not finished: ${count(open.length, "proposal has", "proposals have")} no answer. Finish again to leave ${open.length > 1 ? "them" : "it"} out.`, true);
  }
  const asking = route().rest === "asked";
  edit({ do: finished ? "reopen" : "finish", photos: [index] }, (next) => {
    if (finished || next.images === 1 || next.photo?.index !== index) return;
    const begin = !next.wanted && !next.asked && !next.finished;
    location.hash = asking || begin || next.photo.onward === null ? "ask" : `photo/${next.photo.onward}`;
  });
}

connect({
  yes: (event) => seen(event) && answer("yes", [asked()]),
  no: (event) => seen(event) && answer("no", [asked()]),
  skip: (event) => seen(event) && answer("skip", ofKind("question")),
  every: (event) => event.detail < 2 && acceptAll(event),
  finish,
  remove(event) {
    editor.commit();
    const item = shown.selected;
    if (item.kind !== "box") return seen(event) && answer("no", [item]);
    shown.items = shown.items.filter((each) => each !== item);
    editor.select(null);
    edit({ do: "remove", photo: shown.photo.index, old: item.saved });
  },
  relabel() {
    const { key } = active();
    chooseLabel(state.labels, active().label, (label) => {
      const item = shown.items.find((each) => each.key === key);
      if (item) moved(Object.assign(item, { label }));
      else report("Not relabelled: that box is gone.", true);
    });
  },
  renew: () => followProposals() && redraw(),
  copy: (event) => seen(event) && edit({ do: "copy", source: shown.photo.source.index, photo: shown.photo.index }),
  draw: (event) => event.detail < 2 && editor.insert(),
  closer: () => editor.zoom(1.5),
  farther: () => editor.zoom(1 / 1.5),
  zoom() {
    const closer = editor.view.zoom === 1;
    if (state.view === "ask") close = closer;
    editor.frame(closer ? active()?.xyxy : undefined);
  },
  open: () => go("photo", state.photo.index, "asked"),
  previous: () => go("photo", state.photo.previous ?? state.photo.index),
  next: () => go("photo", state.photo.next ?? state.photo.index),
});
