// A photo with boxes that can be drawn, moved and resized, by pointer or by keyboard.

import { address, clamp, place, refill, report, set, svg } from "./dom.js";
import { active, ofKind, shown } from "./selection.js";

// In screen pixels: how far a click may stray, and from how far a side can be taken hold of.
const MOUSE = { stray: 4, reach: 8 }, FINGER = { stray: 10, reach: 20 };
// In screen pixels: a drawn box with a side under `thin`, or none of `long`, is a slip of the hand.
// So is one that starts on another's side and is under `beside`, which was meant to move that side.
const SLIP = { thin: 6, long: 12, beside: 16 };
const MARGIN = 12; // so that a side on the photo's border can be taken hold of
const CLOSEST = 24; // screen pixels for one of the photo's
const CAPTIONED = 8; // with more boxes, colours alone tell the labels
const LEAST = 2; // the shortest side of a box, in the photo's pixels
const CURSORS = { 0: "ew", 2: "ew", 1: "ns", 3: "ns", "0,1": "nwse", "2,3": "nwse", "2,1": "nesw", "0,3": "nesw" };

const leeway = (event) => (event.pointerType === "touch" ? FINGER : MOUSE);

export class Editor {
  // `hooks`: drawn(xyxy), which returns the new item, moved(item) and selected() tell what the user did.
  // style(item) gives a colour and a caption.
  constructor(canvas, hooks) {
    Object.assign(this, { canvas, hooks, pointers: new Map() });
    this.picture = svg("g");
    this.layer = svg("g");
    this.guides = svg("g");
    canvas.append(this.picture, this.layer, this.guides);
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.drag(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", (event) => this.abandon(event));
    canvas.addEventListener("pointerleave", () => this.guides.replaceChildren());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (shown.photo) this.zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode ? 16 : 1), -100, 100) / 400), this.at(event));
    }, { passive: false });
    new ResizeObserver(() => this.draw()).observe(canvas.parentNode);
  }

  // Whether the user is in the middle of an edit, which news from the server must not disturb.
  get busy() { return Boolean(this.gesture || this.nudged); }

  // The photo's pixels for one of the screen's, when all of it is in view.
  get fit() {
    const { clientWidth, clientHeight } = this.canvas.parentNode;
    return Math.max(shown.photo.size[0] / (clientWidth - 2 * MARGIN), shown.photo.size[1] / (clientHeight - 2 * MARGIN));
  }

  open(xyxy) {
    this.detail = 2048;
    if (shown.photo) this.frame(xyxy);
  }

  select(item, newest = null) {
    this.commit();
    Object.assign(shown, { selected: item, newest });
    this.draw();
    this.hooks.selected();
  }

  selectNext(step) {
    const order = [...shown.items].sort((a, b) => (b.kind === "question") - (a.kind === "question") || a.xyxy[0] - b.xyxy[0]);
    const at = order.indexOf(shown.selected);
    this.select(order.at(at < 0 ? Math.min(step, 0) : (at + step) % order.length));
    if (shown.selected && this.view.zoom > 1) this.frame(shown.selected.xyxy);
  }

  // A small box is shown with its surroundings, at a third of the view, whatever the photo's shape.
  frame(xyxy) {
    const { clientWidth, clientHeight } = this.canvas.parentNode;
    const [x1, y1, x2, y2] = xyxy ?? [0, 0, ...shown.photo.size];
    const unit = 3 * Math.max((x2 - x1) / clientWidth, (y2 - y1) / clientHeight);
    this.view = { x: (x1 + x2) / 2, y: (y1 + y2) / 2, zoom: 1 };
    this.zoom(this.fit / unit);
  }

  zoom(factor, [x, y] = [this.view.x, this.view.y]) {
    const zoom = clamp(this.view.zoom * factor, 1, Math.max(CLOSEST * this.fit, 2));
    const kept = this.view.zoom / zoom;
    this.view = { x: x + (this.view.x - x) * kept, y: y + (this.view.y - y) * kept, zoom };
    this.draw();
  }

  pan(right, down) {
    this.view.x += right * this.unit;
    this.view.y += down * this.unit;
    this.draw();
  }

  // A box in the middle of the view, selected so that it can be put in its place.
  insert() {
    const half = Math.min(...shown.photo.size) / this.view.zoom / 8;
    this.select(this.hooks.drawn(this.tidy([this.view.x - half, this.view.y - half, this.view.x + half, this.view.y + half])));
  }

  // Keys move a box in small steps. It is saved once they rest.
  nudge(right, down, resize, fast) {
    const step = Math.max(this.unit * (fast ? 8 : 2), 0.5);
    const item = shown.selected;
    const [dx, dy] = [right * step, down * step];
    item.xyxy = resize ? this.resized(item.xyxy, [2, 3], dx, dy) : this.shifted(item.xyxy, dx, dy);
    clearTimeout(this.nudged?.timer);
    this.nudged = { item, timer: setTimeout(() => this.commit(), 400) };
    this.draw();
  }

  commit() {
    if (!this.nudged) return;
    const { item, timer } = this.nudged;
    clearTimeout(timer);
    this.nudged = null;
    this.hooks.moved(item);
  }

  press(event) {
    if (!shown.photo) return;
    this.commit();
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event);
    const from = this.at(event);
    if (this.pointers.size > 1 || event.button) {
      this.restore();
      this.gesture = { kind: "pan" };
      return;
    }
    const { item, sides } = this.held(from, event);
    this.gesture = { kind: item ? "edit" : "draw", from, start: event, item, sides, before: item?.xyxy };
  }

  // What a drag from this point would move: a side of the newest box, or any part of the active one.
  held(point, event) {
    for (const item of event.shiftKey ? [] : [shown.newest, active()]) {
      const sides = item && this.grip(item.xyxy, point, event);
      if (sides && (sides.length || item === active())) return { item, sides };
    }
    return {};
  }

  slipped([x1, y1, x2, y2], from, event) {
    const [short, long] = [x2 - x1, y2 - y1].sort((a, b) => a - b).map((side) => side / this.unit);
    const beside = long > 2 * short && shown.items.some((item) => this.grip(item.xyxy, from, event)?.length);
    return short < Math.max(beside ? SLIP.beside : SLIP.thin, LEAST / this.unit) || long < SLIP.long;
  }

  drag(event) {
    if (!shown.photo) return;
    const [gesture, to] = [this.gesture, this.at(event)];
    if (!gesture) return this.hover(event, to);
    if (!this.pointers.has(event.pointerId)) return;
    if (gesture.kind === "pan") return this.follow(event);
    this.pointers.set(event.pointerId, event); // in case a second finger makes this a pinch
    const { start, from, item, sides, before } = gesture;
    gesture.moved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > leeway(event).stray;
    if (!gesture.moved) return;
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    if (gesture.kind === "draw") gesture.xyxy = this.tidy([...from, ...to]);
    else item.xyxy = sides.length ? this.resized(before, sides, dx, dy) : this.shifted(before, dx, dy);
    this.guides.replaceChildren();
    this.draw();
  }

  // One pointer pans, and two also pinch.
  follow(event) {
    const last = this.pointers.get(event.pointerId);
    const other = [...this.pointers.values()].find((each) => each !== last);
    const apart = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    this.pointers.set(event.pointerId, event);
    if (other) {
      const between = { clientX: (last.clientX + other.clientX) / 2, clientY: (last.clientY + other.clientY) / 2 };
      this.zoom(apart(event) / apart(last), this.at(between));
    }
    this.pan((last.clientX - event.clientX) / this.pointers.size, (last.clientY - event.clientY) / this.pointers.size);
  }

  release(event) {
    this.pointers.delete(event.pointerId);
    if (!this.gesture || this.pointers.size) return;
    const { kind, moved, item, xyxy, from } = this.gesture;
    this.gesture = null;
    if (kind === "pan") return;
    if (!moved) return this.select(this.under(from, event));
    if (kind === "edit") this.hooks.moved(item);
    else if (!this.slipped(xyxy, from, event)) this.select(null, this.hooks.drawn(xyxy));
    else this.refuse(from, event);
    this.draw();
  }

  // A drag too small for a box was meant for the box under it, or needs a closer view.
  refuse(point, event) {
    this.select(this.under(point, event));
    if (!shown.selected) this.zoom(3, point);
    report(`No box was added: that was too small. ${shown.selected ? "Drag the selected box or its sides." : "Draw it in this closer view; Z shows the whole photo."}`, true);
  }

  abandon(event) {
    if (event) this.pointers.delete(event.pointerId);
    this.restore();
    this.gesture = null;
    this.draw();
  }

  restore() {
    if (this.gesture?.kind === "edit") this.gesture.item.xyxy = this.gesture.before;
  }

  hover(event, [x, y]) {
    const { sides } = this.held([x, y], event);
    this.canvas.style.cursor = !sides ? "" : sides.length ? `${CURSORS[sides]}-resize` : "move";
    const [width, height] = shown.photo.size;
    const lines = [{ x1: x, x2: x, y1: 0, y2: height }, { x1: 0, x2: width, y1: y, y2: y }];
    const inside = !sides && x > 0 && y > 0 && x < width && y < height;
    this.guides.replaceChildren(...(inside ? lines : []).map((line) => svg("line", { class: "guide", ...line })));
  }

  // The sides of a box that a point takes hold of: none for its inside, and null for a miss.
  grip(xyxy, point, event) {
    const reach = this.unit * leeway(event).reach;
    const sides = [];
    for (const axis of [0, 1]) {
      const [low, high, at] = [xyxy[axis], xyxy[axis + 2], point[axis]];
      const inward = Math.min(reach, (high - low) / 4);
      if (at < low - reach || at > high + reach) return null;
      if (at < low + inward) sides.push(axis);
      else if (at > high - inward) sides.push(axis + 2);
    }
    return sides;
  }

  // The smallest box at a point. Another click goes on to the next larger, and then lets go.
  under(point, event) {
    const area = ({ xyxy: [x1, y1, x2, y2] }) => (x2 - x1) * (y2 - y1);
    const hits = shown.items.filter((item) => this.grip(item.xyxy, point, event)).sort((a, b) => area(a) - area(b));
    return hits[hits.indexOf(shown.selected) + 1];
  }

  at(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.canvas.getScreenCTM().inverse());
    return [x, y];
  }

  tidy([x1, y1, x2, y2]) {
    const ordered = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
    return ordered.map((value, side) => clamp(Math.round(10 * value) / 10, 0, shown.photo.size[side % 2]));
  }

  shifted([x1, y1, x2, y2], right, down) {
    const [dx, dy] = [clamp(right, -x1, shown.photo.size[0] - x2), clamp(down, -y1, shown.photo.size[1] - y2)];
    return this.tidy([x1 + dx, y1 + dy, x2 + dx, y2 + dy]);
  }

  resized(xyxy, sides, ...by) {
    const moved = (value, side) =>
      side < 2 ? Math.min(value + by[side], xyxy[side + 2] - LEAST) : Math.max(value + by[side - 2], xyxy[side - 2] + LEAST);
    return this.tidy(xyxy.map((value, side) => (sides.includes(side) ? moved(value, side) : value)));
  }

  draw() {
    const { clientWidth, clientHeight } = this.canvas.parentNode;
    this.canvas.style.visibility = shown.photo ? "" : "hidden";
    if (!shown.photo || !clientWidth) return;
    const [width, height] = shown.photo.size;
    const unit = this.fit / this.view.zoom;
    const [across, down] = [clientWidth * unit, clientHeight * unit];
    const within = (centre, side, limit) => {
      const slack = Math.max(limit / 2 + MARGIN * unit - side / 2, 0);
      return clamp(centre, limit / 2 - slack, limit / 2 + slack);
    };
    Object.assign(this.view, { x: within(this.view.x, across, width), y: within(this.view.y, down, height) });
    this.unit = unit;
    set(this.canvas, { viewBox: [this.view.x - across / 2, this.view.y - down / 2, across, down].join(" ") });
    this.detail = Math.max(this.detail, Math.max(width, height) / unit / 1.5);
    this.paint();

    const parts = shown.items.map((item) => this.outline(item));
    for (const { xyxy: [x1, y1, x2, y2] } of ofKind("question")) {
      const d = `M0 0H${width}V${height}H0Z M${x1} ${y1}H${x2}V${y2}H${x1}Z`;
      parts.unshift(svg("path", { class: "shade", "fill-rule": "evenodd", d }));
    }
    if (this.gesture?.xyxy) parts.push(this.outline({ kind: "box", xyxy: this.gesture.xyxy, label: shown.label }));
    for (const item of [active(), shown.newest]) if (item) parts.push(...this.handles(item.xyxy));
    this.layer.replaceChildren(...parts);
  }

  // The usual copy stays beneath a sharper one, so the photo is never blank while that loads.
  paint() {
    const [width, height] = shown.photo.size;
    const copies = new Set([address(shown.photo), address(shown.photo, this.detail)]);
    refill(this.picture, [...copies], () => [...copies].map((href) => svg("image", { href, width, height, preserveAspectRatio: "none" })));
  }

  outline(item) {
    const [unit, [colour, caption]] = [this.unit, this.hooks.style(item)];
    const marks = [item.kind, item === shown.selected && "selected", item.likely === false && "unlikely"];
    const group = svg(
      "g", { class: marks.filter(Boolean).join(" "), "--colour": colour },
      svg("rect", { class: "halo", ...place(item.xyxy) }), svg("rect", { class: "edge", ...place(item.xyxy) }),
    );
    if (caption && (item === shown.selected || (item.kind === "box" && shown.items.length <= CAPTIONED))) {
      const [x, y] = [item.xyxy[0] + 6 * unit, item.xyxy[1] + 17 * unit];
      group.append(svg("text", { x, y, "font-size": 13 * unit, "stroke-width": 3 * unit }, caption));
    }
    return group;
  }

  handles([x1, y1, x2, y2]) {
    const half = Math.min(3.5 * this.unit, Math.max(x2 - x1, y2 - y1) / 8); // so as not to hide a small object
    const points = [x1, (x1 + x2) / 2, x2].flatMap((x) => [y1, (y1 + y2) / 2, y2].map((y) => [x, y]));
    points.splice(4, 1);
    return points.map(([x, y]) => svg("rect", { class: "handle", ...place([x - half, y - half, x + half, y + half]) }));
  }
}
