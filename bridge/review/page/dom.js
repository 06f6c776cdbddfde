// Small helpers. Names and labels only ever reach the page as text nodes or attribute values.

const COLOURS = ["#ff6ee0", "#5cd6ff", "#ff9f5a", "#b79cff", "#ffffff", "#3ddc97", "#d4f05a", "#ff8585"];
const SIDES = [400, 1024, 2048, 8192];

export const $ = (id) => document.getElementById(id);
export const number = (n) => n.toLocaleString("en");
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const percent = (p) => `${Math.max(1, Math.min(99, Math.round(100 * p)))}%`;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const colour = (labels, label) => COLOURS[Math.max(labels.indexOf(label), 0) % COLOURS.length];
export const place = ([x1, y1, x2, y2]) => ({ x: x1, y: y1, width: x2 - x1, height: y2 - y1 });

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  return element;
}

function fill(element, attributes, children) {
  set(element, attributes).append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export function heading(title, hint = "") {
  say("title", title);
  say("hint", hint);
}

// Says what an action did, or why it did nothing.
export function report(text, refused = false) {
  say("said", text);
  $("said").classList.toggle("refused", refused);
}

// An error, which stays until it is dismissed.
export function notify(text) {
  say("message", text);
  $("notice").hidden = !text;
}

// Rebuild an element only if what it shows has changed. The keyboard's focus follows `data-key`,
// and so never passes to another box's button.
export function refill(element, content, build) {
  const signature = JSON.stringify(content);
  if (element.signature === signature) return;
  element.signature = signature;
  const focus = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...build());
  [...element.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focus)?.focus();
}

export const labelButtons = (labels, current, chosen) => labels.map((each, position) => html(
  "button", { "data-key": each, "aria-pressed": each === current, "--colour": colour(labels, each), onclick: () => chosen(each) },
  html("i"), each, position < 9 ? html("kbd", {}, position + 1) : "",
));

// Asks for one box's new label. Nothing changes until one is chosen.
export function chooseLabel(labels, current, chosen) {
  $("choices").replaceChildren(...labelButtons(labels, current, (label) => label !== current && chosen(label)));
  $("relabelling").showModal();
}

// The address of a copy of the photo whose longer side has at least this many pixels.
export function address({ index, size }, pixels = 2048) {
  const side = SIDES.find((each) => each >= Math.min(pixels, Math.max(...size))) ?? SIDES.at(-1);
  return `images/${index}/${side}`;
}

export function preload(url) {
  return Object.assign(new Image(), { src: url }).decode();
}
