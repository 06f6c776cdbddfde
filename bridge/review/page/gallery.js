// The views that list many things: photos, accepted boxes, and proposals to confirm.

import { $, count, heading, html, number, refill, say } from "./dom.js";
import { present, seen, shownAt } from "./glance.js";
import { go, route } from "./route.js";
import { connect, edit, state } from "./state.js";
import { boxTile, photoTile, proposalTile } from "./tiles.js";

const FILTERS = { all: "All", unfinished: "With boxes, to finish", untouched: "Without boxes", finished: "Finished" };

let batch = null; // the proposals on offer in "confirm", which stay until they are answered or left

export function drawGallery() {
  const { view, labels, listing } = state;
  const filters = { photos: FILTERS, boxes: labels.length > 1 ? { all: "All", ...labels } : {}, confirm: {} }[view];
  const chosen = route().which || "all";
  const order = Object.keys(filters).sort((a, b) => (b === "all") - (a === "all"));
  refill($("filters"), [view, filters, chosen], () => order.map((name) =>
    html("button", { "aria-pressed": name === chosen, onclick: () => go(view, name) }, filters[name])));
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

const turnPage = (by) => go(state.view, route().which || "all", state.listing.page + by);

connect({ back: () => turnPage(-1), forward: () => turnPage(1) });
addEventListener("hashchange", () => (batch = null));
