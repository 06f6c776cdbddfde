// The views that list many things: photos, accepted boxes, and proposals to confirm.

import { $, count, heading, html, number, refill, say } from "./dom.js";
import { LONG_LOOK, present, seen, shownAt } from "./glance.js";
import { answerAbout, connect, edit, go, route, state } from "./state.js";
import { boxTile, photoTile, proposalTile } from "./tiles.js";

const FILTERS = { all: "All", unfinished: "With boxes, to finish", untouched: "Without boxes", finished: "Finished" };
const scrolled = new Map(); // for each page of a list, how far
let place = null;
let batch = null; // the proposals on offer in "confirm", which stay until they are answered or left

export function drawGallery() {
  const { view, labels, listing } = state;
  const filters = { photos: FILTERS, boxes: labels.length > 1 ? { all: "All", ...labels } : {}, confirm: {} }[view];
  const chosen = route().which || "all";
  const order = Object.keys(filters).sort((a, b) => (b === "all") - (a === "all"));
  refill($("filters"), [view, filters, chosen], () => order.map((name) =>
    html("button", { "data-key": name, "aria-pressed": name === chosen, onclick: () => go(view, name) }, filters[name])));
  for (const id of ["back", "page", "forward"]) $(id).hidden = listing.pages < 2;
  say("page", `Page ${listing.page + 1} of ${number(listing.pages)}`);
  $("back").disabled = !listing.page;
  $("forward").disabled = listing.page + 1 >= listing.pages;
  if (view === "confirm") return drawBatch();

  const { items, total } = listing;
  refill($("tiles"), [view, items], () => items.map((item) => (view === "photos" ? photoTile : boxTile)(item, labels, edit)));
  place = `${view} ${chosen} ${listing.page} ${view === "photos" ? items.map((each) => each.index) : ""}`;
  if (present(place)) $("tiles").scrollTop = scrolled.get(place) ?? 0;
  const open = view === "photos" && chosen !== "all" ? items.filter((photo) => !photo.finished && !photo.open) : [];
  const claim = chosen === "untouched" ? "None in any" : "All marked";
  offer(open.length, `${claim}: finish these ${open.length}`, { do: "finish", photos: open.map((photo) => photo.index) });
  if (view === "photos") heading(count(total, "photo"), "Finish a photo once every object in it is marked. One without boxes then counts as background.");
  else heading(count(total, "box", "boxes"), "Click one to fix it in its photo.");
}

// One button acts on all the tiles, but only once the last of them has been on screen.
function offer(wanted, text, body) {
  const tiles = $("tiles");
  const update = () => {
    if (!tiles.clientHeight) return;
    scrolled.set(place, tiles.scrollTop);
    if (tiles.scrollHeight - tiles.scrollTop - tiles.clientHeight < 30) tiles.seenWhole = shownAt;
    say("all", tiles.seenWhole === shownAt ? text : "See the rest ↓");
  };
  $("all").hidden = !wanted;
  $("all").onclick = (event) => {
    if (tiles.seenWhole !== shownAt) tiles.scrollBy(0, 0.85 * tiles.clientHeight);
    else if (event.detail < 2 && seen(event, LONG_LOOK)) edit(body);
  };
  tiles.onscroll = update;
  update();
}

// A click on a tile is saved at once: first as a no, then as a yes, then as a no again.
function toggle(item) {
  const word = item.answer === "no" ? "yes" : "no";
  const removal = { do: "remove", photo: item.photo.index, old: { label: item.label, xyxy: item.xyxy } };
  const body = item.answer === "yes" ? removal : { do: "answer", answers: [answerAbout(item, word)] };
  item.answer = word;
  batch.revision += 1; // if the edit fails, the revisions differ and the batch is drawn anew
  edit(body);
  drawTiles();
}

function drawTiles() {
  const { items } = batch;
  refill($("tiles"), items, () => items.map((item) => proposalTile(item, state.labels, (event) => event.detail < 2 && toggle(item))));
}

function drawBatch() {
  if (!batch?.items.length || batch.revision !== state.revision) {
    batch = { items: structuredClone(state.listing.items), revision: state.revision };
  }
  const { items } = batch;
  place = `confirm ${items.map((each) => each.xyxy)}`;
  drawTiles();
  if (present(place)) $("tiles").scrollTop = 0;
  say("confident", number(items.length));
  $("confident").hidden = !items.length;
  const answers = items.filter((item) => !item.answer).map((item) => answerAbout(item, "yes"));
  const rest = answers.length < items.length ? "the other " : "";
  offer(items.length, answers.length ? `Yes to ${rest}${answers.length} (M)` : "Show the next (M)", { do: "answer", answers });
  if (items.length) heading("Are these right?", "Click the wrong ones, then confirm the rest at once.");
  else heading("No confident proposals yet", "They appear here as the model improves.");
}

const turnPage = (by) => go(state.view, route().which || "all", state.listing.page + by);

connect({ back: () => turnPage(-1), forward: () => turnPage(1) });
addEventListener("hashchange", () => (batch = null));
