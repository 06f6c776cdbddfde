// The server holds the state. Each request returns what the current view needs, and `draw` shows it.

import { $, address, colour, count, html, number, percent, preload, refill, say, set } from "./dom.js";
import { Editor } from "./editor.js";
import { drawPanel } from "./panel.js";
import { request } from "./server.js";
import { boxTile, photoTile, proposalTile } from "./tiles.js";

const KEYS = {
  y: "yes", n: "no", s: "skip", f: "finish", u: "undo", r: "redo", z: "zoom", b: "draw", o: "open", x: "export",
  h: "help", "?": "help", "+": "closer", "=": "closer", "-": "farther", delete: "remove",
  q: "to-ask", c: "to-confirm", p: "to-photos", a: "to-boxes",
};
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const FILTERS = { all: "All", unfinished: "With boxes, to finish", untouched: "Without boxes", finished: "Finished" };
// Nobody can judge a picture in less time, so an earlier key or click was meant for the one before.
const GLANCE = 180, DOUBLE_CLICK = 500;
const LIKELY = 0.5;

let state = null;
let label = null; // of new boxes
let batch = null; // the proposals on offer in "confirm", which stay until they are answered
let subject = null, shownAt = 0;
let warned = null; // the subject that the user was asked not to finish yet
let close = true; // whether questions are shown close up
let travelling = false; // to a view that has not been drawn yet
let edits = Promise.resolve(), unsaved = 0, turn = 0, timer;

const editor = new Editor($("canvas"), { drawn, moved, selected: () => drawActions() });
const keyOf = ({ label, xyxy }) => JSON.stringify([label, xyxy]);

// Routes: ask, confirm, photo/INDEX[/BOX], photos[/FILTER[/PAGE]], boxes[/LABEL NUMBER[/PAGE]].
function route() {
  const [view, which = "", rest = ""] = location.hash.slice(1).split("/");
  return { view: ["confirm", "photo", "photos", "boxes"].includes(view) ? view : "ask", which, rest };
}

function query() {
  const { view, which, rest } = route();
  return new URLSearchParams({ view, which, page: view === "photo" ? 0 : rest });
}

function notify(text) {
  say("message", text);
  $("notice").hidden = !text;
}

// A box is never drawn, and so never answered, before its photo is there.
async function show(next, started) {
  if (next.photo && next.photo.index !== editor.photo?.index) {
    await preload(address(next.photo)).catch(() => notify(`${next.photo.name} can no longer be shown.`));
  }
  if (started !== turn || editor.busy) return;
  [state, travelling] = [next, false];
  label ??= state.labels[0];
  if (state.view === "ask" && state.start !== null) return location.replace(`#photo/${state.start}`);
  draw();
  for (const photo of state.upcoming) preload(address(photo)).catch(() => {});
}

async function refresh() {
  clearTimeout(timer);
  const started = turn;
  if (!unsaved && !document.hidden) {
    await request(`state?${query()}`).then((next) => show(next, started), (error) => error.gone || notify(error.message));
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, state && (state.question || state.finished || state.view !== "ask") ? 700 : 150);
}

// Edits go out one at a time, each with the revision that it builds on.
function edit(body, then = () => {}) {
  editor.commit();
  unsaved += 1;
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
    unsaved -= 1;
    markBusy();
    if (!unsaved) {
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

function seen(event) {
  return !unsaved && !travelling && performance.now() - shownAt > (event.detail > 1 ? DOUBLE_CLICK : GLANCE);
}

function markBusy() {
  document.body.ariaBusy = !seen({});
}

function drawn(xyxy) {
  const item = itemOf({ label, xyxy }, "box");
  editor.items.push(item);
  editor.select(item);
  edit({ do: "add", photo: editor.photo.index, label, xyxy });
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

function itemOf({ label, xyxy, id, probability }, kind) {
  const named = state.labels.length > 1 ? label : "";
  const caption = kind === "proposal" ? `${named} ${percent(probability)}` : named;
  const saved = { label, xyxy };
  return { ...saved, saved, kind, id, probability, caption, key: id ?? keyOf(saved), colour: colour(state.labels, label) };
}

const asked = () => (editor.selected?.kind === "proposal" ? editor.selected : editor.question);
const dashed = () => editor.items.filter((item) => item.kind === "proposal");
const doubts = () => editor.items.filter((item) => item.kind !== "box" && item.probability >= LIKELY);

function answer(word, item = asked()) {
  editor.commit();
  if (!editor.active && word === "yes") {
    return edit({ do: "answer", answers: Object.fromEntries(dashed().map(({ id }) => [id, word])) });
  }
  if (!item || item.kind === "box") return;
  const fixed = word === "yes" ? { label: item.label, xyxy: item.xyxy } : {};
  edit({ do: "answer", answers: { [item.id]: word }, ...fixed });
}

function relabel(to) {
  label = to;
  const item = editor.active;
  if (item) moved(Object.assign(item, { label }));
  drawActions();
}

function heading(title, hint = "") {
  say("title", title);
  say("hint", hint);
}

function draw() {
  const { view, photo } = state;
  document.body.dataset.view = view;
  for (const tab of ["ask", "confirm", "photos", "boxes"]) {
    set($(`to-${tab}`), { "aria-current": tab === view || tab === `${view}s` });
  }
  $("undo").disabled = !state.can_undo;
  $("redo").disabled = !state.can_redo;
  $("confident").hidden = !state.confident;
  say("confident", state.confident > 99 ? "99+" : number(state.confident));
  $("begin").hidden = !(view === "photo" && state.ready && !state.asked && !state.wanted);
  $("workbench").hidden = !photo;
  $("gallery").hidden = view === "ask" || view === "photo";
  $("pause").hidden = view !== "ask" || Boolean(photo);
  if (view !== "confirm") batch = null;
  if (photo) drawWorkbench();
  else if (view === "ask") drawPause();
  else drawGallery();
  drawPanel(state);
  markBusy();
}

// Notes that there is something new to look at.
function present(what) {
  if (what === subject) return false;
  warned = null;
  [subject, shownAt] = [what, performance.now()];
  markBusy();
  setTimeout(markBusy, GLANCE + 10);
  return true;
}

function drawWorkbench() {
  const { view, photo, labels, wanted } = state;
  const question = view === "ask" ? state.question : null;
  const items = photo.boxes.map((box) => itemOf(box, "box"));
  if (question) {
    const { label, xyxy } = editor.question?.id === question.id ? editor.question : question;
    items.push(itemOf({ ...question, label, xyxy }, "question"));
    const odds = question.probability === null ? "" : `${percent(question.probability)} likely. `;
    heading(`Is this ${/^[aeiou]/i.test(label) ? "an" : "a"} ${label}?`, `${odds}If the box fits badly, drag its sides before you say yes.`);
  } else {
    items.push(...photo.proposals.map((proposal) => itemOf(proposal, "proposal")));
    const things = labels.length > 3 ? "object" : labels.join(" and ");
    if (photo.finished) heading("This photo is finished", photo.boxes.length ? "You can still fix its boxes." : "It counts as background.");
    else if (wanted) heading(`Draw a box around each ${things}`, `Questions begin after ${count(wanted, "more box", "more boxes")}. If there is none here, finish the photo.`);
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
  const together = editor.active ? 0 : dashed().length;
  $("no").disabled = !asked();
  $("yes").disabled = !asked() && !together;
  $("yes").lastChild.textContent = together > 1 ? `Yes to all ${together}` : "Yes";
  $("remove").disabled = !editor.selected;
  $("finish").className = view === "ask" || photo.finished ? "quiet" : doubts().length ? "" : "yes";
  $("finish").lastChild.textContent = photo.finished ? "Reopen" : photo.boxes.length ? "All marked: finish" : "None here: finish";
  const current = editor.active?.label ?? label;
  $("labels").hidden = labels.length < 2;
  refill($("labels"), [labels, current], () => labels.map((each, position) => html(
    "button", { "aria-pressed": each === current, "--colour": colour(labels, each), onclick: () => relabel(each) },
    html("i"), each, position < 9 ? html("kbd", {}, position + 1) : "",
  )));
}

function drawPause() {
  const { finished, spent, unfinished, done, images } = state;
  present("pause");
  $("spinner").hidden = finished;
  $("onward").hidden = !finished || done === images;
  say("onward", unfinished ? `Check the ${count(unfinished, "photo")} with boxes` : "Look through the other photos");
  $("onward").href = unfinished ? "#photos/unfinished" : "#photos/untouched";
  const problem = state.models.find((model) => model.problem)?.problem;
  if (!finished) heading(state.fitting ? "Learning from your boxes…" : "Looking for the next question…", "You can go on drawing in Photos meanwhile.");
  else if (done === images) heading("Every photo is finished", "Export the dataset and the model.");
  else heading(spent || Math.round(state.left) ? "The limit on questions is reached" : "No more questions", problem ?? "Only finished photos are used for training. Check each one, and draw what the model missed.");
}

function drawGallery() {
  const { view, labels, listing } = state;
  const filters = { photos: FILTERS, boxes: labels.length > 1 ? { all: "All", ...labels } : {}, confirm: {} }[view];
  const chosen = route().which || "all";
  const order = Object.keys(filters).sort((a, b) => (b === "all") - (a === "all"));
  refill($("filters"), [view, filters, chosen], () => order.map((name) =>
    html("button", { "aria-pressed": name === chosen, onclick: () => (location.hash = `${view}/${name}`) }, filters[name])));
  for (const id of ["back", "page", "forward"]) $(id).hidden = listing.pages < 2;
  say("page", `Page ${listing.page + 1} of ${number(listing.pages)}`);
  $("back").disabled = !listing.page;
  $("forward").disabled = listing.page + 1 >= listing.pages;
  if (view === "confirm") return drawBatch();

  const { items, total } = listing;
  if (present(`${view} ${chosen} ${listing.page} ${view === "photos" ? items.map((each) => each.index) : ""}`)) $("tiles").scrollTop = 0;
  refill($("tiles"), [view, items], () => items.map((item) => (view === "photos" ? photoTile : boxTile)(item, labels, edit)));
  const open = view === "photos" && chosen !== "all" ? items.filter((photo) => !photo.finished && !photo.doubts) : [];
  const claim = chosen === "untouched" ? "None in any" : "All marked";
  offer(open.length, `${claim}: finish these ${open.length}`, { do: "finish", photos: open.map((photo) => photo.index) });
  if (view === "photos") heading(count(total, "photo"), "Finish a photo once every object in it is marked. One without boxes then counts as background.");
  else heading(count(total, "box", "boxes"), "Click one to fix it in its photo.");
}

// One button acts on all the tiles, but only once the last of them has been on screen.
function offer(wanted, text, body) {
  const tiles = $("tiles");
  const update = () => {
    if (tiles.scrollHeight - tiles.scrollTop - tiles.clientHeight < 30) tiles.seenWhole = shownAt;
    say("all", tiles.seenWhole === shownAt ? text : "See the rest ↓");
  };
  $("all").hidden = !wanted;
  $("all").onclick = (event) => {
    if (!seen(event)) return;
    if (tiles.seenWhole !== shownAt) tiles.scrollBy(0, 0.85 * tiles.clientHeight);
    else if (event.detail < 2) edit(body);
  };
  tiles.onscroll = update;
  update();
}

function drawBatch() {
  if (!batch?.items.length || batch.revision !== state.revision) {
    batch = { items: state.listing.items, revision: state.revision, wrong: new Set() };
  }
  const { items, wrong } = batch;
  if (present(`confirm ${items.map((each) => each.id)}`)) $("tiles").scrollTop = 0;
  refill($("tiles"), [items, [...wrong]], () => items.map((item) => proposalTile(item, state.labels, wrong, drawBatch)));
  const answers = Object.fromEntries(items.map(({ id }) => [id, wrong.has(id) ? "no" : "yes"]));
  offer(items.length, `Yes to ${items.length - wrong.size}${wrong.size ? `, no to ${wrong.size}` : ""}`, { do: "answer", answers });
  if (items.length) heading("Are these right?", "Click the wrong ones, then confirm the rest at once.");
  else heading("No confident proposals yet", "They appear here as the model improves.");
}

const go = (index) => (location.hash = `photo/${index}`);
const turnPage = (by) => (location.hash = `${state.view}/${route().which || "all"}/${state.listing.page + by}`);

function takeBack(what) {
  edit({ do: what }, (next) => state.view === "photo" && next.touched !== state.photo.index && go(next.touched));
}

const ACTIONS = {
  yes: (event) => seen(event) && answer("yes"),
  no: (event) => seen(event) && answer("no"),
  skip: (event) => seen(event) && answer("skip"),
  finish(event) {
    const { photo, view } = state;
    if (!seen(event)) return;
    if (doubts().length && (warned !== subject || event.detail > 1)) {
      if (event.detail < 2) warned = subject;
      return notify(`This photo has ${count(doubts().length, "likely box", "likely boxes")} without an answer. Finish again to leave ${doubts().length > 1 ? "them" : "it"} out.`);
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
    if (item.kind !== "box") return unsaved || answer("no", item);
    editor.items = editor.items.filter((each) => each !== item);
    editor.select(null);
    edit({ do: "remove", photo: editor.photo.index, old: item.saved });
  },
  undo: () => takeBack("undo"),
  redo: () => takeBack("redo"),
  draw: (event) => event.detail < 2 && drawn(editor.middle()),
  closer: () => editor.zoom(1.5),
  farther: () => editor.zoom(1 / 1.5),
  zoom() {
    close = editor.view.zoom === 1;
    editor.frame(close ? editor.active?.xyxy : undefined);
  },
  open: () => go(state.photo.index),
  previous: () => go((state.photo.index || state.images) - 1),
  next: () => go((state.photo.index + 1) % state.images),
  back: () => turnPage(-1),
  forward: () => turnPage(1),
  dismiss: () => notify(""),
  help: () => $("helping").showModal(),
  export: () => $("exporting").showModal(),
};
for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = (event) => void (state && action(event));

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

// A Latin letter means itself wherever its key lies. On other layouts, the key's place counts.
function nameOf({ key, code }) {
  if (/^[ -~]$/.test(key) && !/^Digit/.test(code)) return key.toLowerCase();
  if (key in KEYS) return key;
  return (/^(?:Key|Digit)(.)$/.exec(code)?.[1] ?? key).toLowerCase();
}

function arrow([right, down], event) {
  if (editor.selected) editor.nudge(right, down, event.shiftKey, event.repeat);
  else if (event.shiftKey) editor.pan(60 * right, 60 * down);
  else if (!right) return false;
  else if (!event.repeat) $(state.view === "ask" ? (right > 0 ? "yes" : "no") : right > 0 ? "next" : "previous").click();
  return true;
}

// Acts on a key, and says whether it was one of ours.
function pressed(key, event) {
  const editing = Boolean(state.photo);
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" && key !== "y") return false;
    if (!event.repeat) $(key === "y" || event.shiftKey ? "redo" : "undo").click();
    return true;
  }
  if (key in ARROWS) return editing && arrow(ARROWS[key], event);
  const id = key === "backspace" ? (editing && editor.selected ? "remove" : "undo") : KEYS[key];
  if (event.repeat && id !== "closer" && id !== "farther") return Boolean(id);
  if (key === "y" && state.view === "confirm") $("all").hidden || $("all").click();
  else if (id) $(id).closest("[hidden]") || $(id).click();
  else if (!editing) return false;
  else if (key === "e") editor.selectNext(event.shiftKey ? -1 : 1);
  else if (key === "escape") editor.gesture ? editor.abandon() : editor.select(null);
  else if (/^[1-9]$/.test(key) && state.labels[key - 1]) relabel(state.labels[key - 1]);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  // A held Enter or space would click the focused button again and again.
  if (event.repeat && event.target.closest("button, a") && ["Enter", " "].includes(event.key)) return event.preventDefault();
  if (!state || event.altKey || event.target.closest("select") || document.querySelector("dialog[open]")) return;
  if (pressed(nameOf(event), event)) event.preventDefault();
});

addEventListener("hashchange", () => {
  editor.commit();
  turn += 1;
  travelling = true;
  if (!unsaved) notify("");
  markBusy();
  edits.then(refresh);
});
addEventListener("beforeunload", (event) => (unsaved || editor.nudged) && event.preventDefault());
document.addEventListener("visibilitychange", refresh);
new ResizeObserver(() => set(document.body, { "--top": `${$("top").offsetHeight}px` })).observe($("top"));
refresh();
