// The galleries: photos, accepted boxes, and proposals to confirm.

import { address, chooseLabel, colour, count, html, percent, place, svg } from "./dom.js";

const TINY = 40; // a crop this many times smaller than its photo needs the sharpest copy
const NAME_END = 9; // characters

function picture(photo, boxes, labels, region) {
  const [width, height] = photo.size;
  const shown = place(region ?? [0, 0, width, height]);
  const closeness = Math.max(width, height) / Math.max(shown.width, shown.height);
  const pixels = closeness > TINY ? Infinity : Math.min(300 * closeness, 2048);
  return svg(
    "svg", { viewBox: Object.values(shown).join(" "), class: region ? "crop" : "whole", "aria-hidden": true },
    svg("image", { href: address(photo, pixels), width, height, preserveAspectRatio: "none" }),
    ...boxes.flatMap((box) => ["halo", "edge"].map((line) => svg("rect", { class: line, "--colour": colour(labels, box.label), ...place(box.xyxy) }))),
  );
}

function crop(box, labels) {
  const [x1, y1, x2, y2] = box.xyxy;
  const [x, y, half] = [(x1 + x2) / 2, (y1 + y2) / 2, 0.62 * Math.max(x2 - x1, y2 - y1)];
  return picture(box.photo, [box], labels, [x - half, y - half, x + half, y + half]);
}

// A long name loses its middle, since names in one folder mostly differ at their end.
function tile(face, { index, name }, xyxy, ...caption) {
  const link = html("a", { class: "file", href: `#photo/${index}/${xyxy}`, title: `Open ${name}` },
    html("span", {}, name.slice(0, -NAME_END)), name.slice(-NAME_END));
  return html("div", { class: "tile" }, face, link, html("div", { class: "caption" }, ...caption));
}

export function photoTile(photo, labels, edit) {
  const { finished, index, boxes, open } = photo;
  const toggle = html("button", {
    class: finished ? "yes" : "", "aria-pressed": finished, "data-key": index,
    title: boxes.length ? "Every object in this photo is marked" : "This photo holds no object",
    onclick: (event) => event.detail < 2 && edit({ do: finished ? "reopen" : "finish", photos: [index] }),
  }, finished ? "✓ Finished" : "Finish");
  // A photo with likely proposals still open is finished in full view, never from its thumbnail.
  const action = open ? html("a", { class: "open", href: `#photo/${index}` }, `${open} to answer`) : toggle;
  const face = html("a", { class: "picture", href: `#photo/${index}`, "aria-label": photo.name }, picture(photo, boxes, labels));
  return tile(face, photo, "", html("span", {}, count(boxes.length, "box", "boxes")), action);
}

export function boxTile(box, labels, edit) {
  const { photo, label, xyxy } = box;
  const about = { photo: photo.index, old: { label, xyxy } };
  const relabel = () => chooseLabel(labels, label, (to) => edit({ do: "change", ...about, label: to, xyxy }));
  return tile(
    html("a", { class: "picture", href: `#photo/${photo.index}/${xyxy}`, "aria-label": `${label} in ${photo.name}` }, crop(box, labels)),
    photo, xyxy,
    labels.length > 1 ? html("button", { class: "relabel", "data-key": [photo.index, xyxy], title: "Relabel this box", onclick: relabel }, label) : html("span", {}, label),
    html("button", {
      class: "quiet delete", title: "Delete this box", "aria-label": "Delete this box",
      onclick: (event) => event.detail < 2 && edit({ do: "remove", ...about }),
    }, "✕"),
  );
}

export function proposalTile(proposal, labels, onclick) {
  const { photo, label, xyxy, answer } = proposal;
  const attributes = { class: "picture", "data-key": [photo.index, label, xyxy], "aria-pressed": answer === "no", "aria-label": `Not a ${label} in ${photo.name}`, onclick };
  const caption = `${labels.length > 1 ? `${label} ` : ""}${percent(proposal.probability)}`;
  const verdict = html("b", {}, { no: "No", yes: "Yes" }[answer] ?? "");
  const element = tile(html("button", attributes, crop(proposal, labels)), photo, xyxy, html("span", {}, caption), verdict);
  element.classList.toggle("wrong", answer === "no");
  return element;
}
