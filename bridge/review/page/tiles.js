// The galleries: photos, accepted boxes, and proposals to confirm.

import { address, colour, count, html, percent, place, svg } from "./dom.js";

function picture(photo, boxes, labels, region) {
  const [width, height] = photo.size;
  const shown = place(region ?? [0, 0, width, height]);
  const pixels = (300 * Math.max(width, height)) / Math.max(shown.width, shown.height);
  return svg(
    "svg", { viewBox: Object.values(shown).join(" "), class: region ? "crop" : "whole", "aria-hidden": true },
    svg("image", { href: address(photo, Math.min(pixels, 2048)), width, height, preserveAspectRatio: "none" }),
    ...boxes.map((box) => svg("rect", { class: "edge", "--colour": colour(labels, box.label), ...place(box.xyxy) })),
  );
}

function crop(box, labels) {
  const [x1, y1, x2, y2] = box.xyxy;
  const [x, y, half] = [(x1 + x2) / 2, (y1 + y2) / 2, 0.62 * Math.max(x2 - x1, y2 - y1)];
  return picture(box.photo, [box], labels, [x - half, y - half, x + half, y + half]);
}

const tile = (face, ...caption) => html("div", { class: "tile" }, face, html("div", { class: "caption" }, ...caption));

export function photoLink(photo, labels) {
  const attributes = { class: "picture", href: `#photo/${photo.index}`, title: photo.name, "aria-label": photo.name };
  return html("a", attributes, picture(photo, photo.boxes, labels));
}

export function photoTile(photo, labels, edit) {
  const { finished, index, boxes, doubts } = photo;
  const marked = html("span", {}, count(boxes.length, "box", "boxes"));
  // A photo with likely proposals still open is finished in full view, never from its thumbnail.
  if (doubts) return tile(photoLink(photo, labels), marked, html("a", { class: "doubts", href: `#photo/${index}` }, `${doubts} to answer`));
  const toggle = html("button", {
    class: finished ? "yes" : "", "aria-pressed": finished,
    title: boxes.length ? "Every object in this photo is marked" : "This photo holds no object",
    onclick: (event) => event.detail < 2 && edit({ do: finished ? "reopen" : "finish", photos: [index] }),
  }, finished ? "✓ Finished" : "Finish");
  return tile(photoLink(photo, labels), marked, toggle);
}

export function boxTile(box, labels, edit) {
  const { photo, label, xyxy } = box;
  const about = { photo: photo.index, old: { label, xyxy } };
  const href = `#photo/${photo.index}/${xyxy}`;
  const choice = html(
    "select", { "aria-label": "Label", onchange: () => edit({ do: "change", ...about, label: choice.value, xyxy }) },
    ...labels.map((each) => html("option", { value: each }, each)),
  );
  choice.value = label;
  return tile(
    html("a", { class: "picture", href, title: photo.name, "aria-label": `${label} in ${photo.name}` }, crop(box, labels)),
    labels.length > 1 ? choice : html("span", {}, photo.name),
    html("button", {
      class: "quiet", title: "Delete this box", "aria-label": "Delete this box",
      onclick: (event) => event.detail < 2 && edit({ do: "remove", ...about }),
    }, "✕"),
  );
}

// `wrong` is the set of the proposals that the user has struck out.
export function proposalTile(proposal, labels, wrong, changed) {
  const struck = wrong.has(proposal.id);
  const face = html("button", {
    class: "picture", title: proposal.photo.name, "aria-pressed": !struck,
    "aria-label": `${proposal.label} in ${proposal.photo.name}`,
    onclick: () => {
      wrong[struck ? "delete" : "add"](proposal.id);
      changed();
    },
  }, crop(proposal, labels));
  const caption = `${labels.length > 1 ? `${proposal.label} ` : ""}${percent(proposal.probability)}`;
  const element = tile(face, html("span", {}, caption), html("b", {}, struck ? "No" : "Yes"));
  element.classList.toggle("wrong", struck);
  return element;
}
