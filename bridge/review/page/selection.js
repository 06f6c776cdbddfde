// The one owner of the boxes on show, the selected one, and the label of the next box.
// An item is {key, kind, label, xyxy, saved}; its kind is "box", "proposal" or "question".
// `saved` is the box as the server knows it, by which every edit names it.

export const shown = {
  photo: null, items: [], selected: null, label: null,
  newest: null, // the box that was just drawn, whose sides can be dragged at once
  outdated: false, // whether a refit has other proposals than those on show
  arrivals: 0, // how often proposals were added
};
// Proposals change with the user's own edits, and never by a refit alone.
let following = true, revision = null;

export const keyOf = (photo, { label, xyxy }) => JSON.stringify([photo.index, label, xyxy]);
export const ofKind = (kind) => shown.items.filter((item) => item.kind === kind);
export const active = () => shown.selected ?? ofKind("question")[0];
export const followProposals = () => (following = true);

export function itemOf(box, kind) {
  const saved = { label: box.label, xyxy: box.xyxy };
  const key = keyOf(shown.photo, saved);
  const draft = kind === "box" ? null : JSON.parse(sessionStorage.getItem(key)) ?? box.fixed;
  return { ...box, saved, key, kind, ...draft };
}

// A corrected question is saved only by a yes. Until then it outlasts other views and a reload.
export const keepDraft = ({ key, label, xyxy }) => sessionStorage.setItem(key, JSON.stringify({ label, xyxy }));
export const dropDraft = ({ key }) => sessionStorage.removeItem(key);

function overlap([a, b, c, d], [e, f, g, h]) {
  const shared = Math.max(Math.min(c, g) - Math.max(a, e), 0) * Math.max(Math.min(d, h) - Math.max(b, f), 0);
  return shared / ((c - a) * (d - b) + (g - e) * (h - f) - shared);
}

function proposalsToShow(state, opened) {
  const [before, held] = [opened ? [] : ofKind("proposal"), shown.selected];
  const known = new Set(before.map((item) => item.key));
  let latest = state.photo.proposals.map((proposal) => itemOf(proposal, "proposal"));
  if (held?.kind === "proposal" && !state.photo.finished) {
    const answered = state.photo.boxes.some((box) => overlap(box.xyxy, held.xyxy) > 0.7);
    if (!answered) latest = [held, ...latest.filter((item) => overlap(item.saved.xyxy, held.saved.xyxy) <= 0.5)];
  }
  const news = latest.some((item) => !known.has(item.key));
  following ||= !before.length || state.revision !== revision;
  shown.outdated = !following && (news || latest.length !== before.length);
  if (!following) return before;
  following = state.photo.searching;
  shown.arrivals += news;
  return latest;
}

// Takes in the server's state. Returns whether this is another photo, view or question than before.
export function adopt(state) {
  const { photo, question, view } = state;
  const subject = question ? keyOf(photo, question) : `${view} ${photo?.index}`;
  const opened = subject !== shown.subject;
  if (opened) shown.selected = shown.newest = null;
  Object.assign(shown, { subject, photo: photo && !photo.problem ? photo : null, outdated: false });
  shown.label ??= state.labels[0];
  const proposed = !shown.photo ? [] : question ? [itemOf(question, "question")] : proposalsToShow(state, opened);
  shown.items = [...(shown.photo?.boxes ?? []).map((box) => itemOf(box, "box")), ...proposed];
  for (const role of ["selected", "newest"]) shown[role] = shown.items.find((item) => item.key === shown[role]?.key);
  revision = state.revision;
  return opened;
}
