// Keeps a key or click from acting on something that the user has not seen yet.

// Nobody can judge a picture in less time, so an earlier key or click was meant for the one before.
const GLANCE = 180, DOUBLE_CLICK = 500;
// The same for a whole photo or many boxes. It is longer than the gap in a doubled key press.
export const LONG_LOOK = 700;

// The edits that are not saved yet, and whether another view is about to be drawn.
export const awaited = { edits: 0, view: false };
export let shownAt = 0;
let subject = null;

// Notes that there is something new to look at.
export function present(what) {
  if (what === subject) return false;
  [subject, shownAt] = [what, performance.now()];
  markBusy();
  for (const look of [GLANCE, LONG_LOOK]) setTimeout(markBusy, look + 10);
  return true;
}

export function seen(event, look = GLANCE) {
  return !awaited.edits && !awaited.view && performance.now() - shownAt > Math.max(look, event.detail > 1 ? DOUBLE_CLICK : 0);
}

export function markBusy() {
  document.body.ariaBusy = !seen({});
  document.body.dataset.seen = seen({}, LONG_LOOK);
}
