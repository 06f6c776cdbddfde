// The server holds all state. Each request returns the whole of it, and `show` draws that.
// Names only ever reach the page through textContent.

const KEYS = {
  y: "yes", arrowright: "yes", n: "no", arrowleft: "no", s: "skip", arrowdown: "skip",
  u: "undo", backspace: "undo", z: "zoom",
};
const $ = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");

let state = null;
let busy = false;
let zoomed = true;
let turn = 0;
let noticeTimer, pollTimer;
let thumbnails = new Map();

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function place(rect, [x1, y1, x2, y2]) {
  return set(rect, { x: x1, y: y1, width: x2 - x1, height: y2 - y1 });
}

function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 8000);
}

async function request(path, body) {
  const options = body && {
    method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The review has stopped. Run the same command again to resume.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

async function loadPhoto(index) {
  const photo = new Image();
  photo.src = `images/${index}`;
  await photo.decode();
  return photo;
}

// A small box is shown with its surroundings, at a third of the view or more.
function frame({ size: [width, height], xyxy: [x1, y1, x2, y2] }) {
  const share = Math.max((x2 - x1) / width, (y2 - y1) / height);
  const scale = zoomed ? Math.min(1, Math.max(3 * share, 0.05)) : 1;
  const [w, h] = [width * scale, height * scale];
  const start = (centre, side, limit) => Math.min(Math.max(centre - side / 2, 0), limit - side);
  return [start((x1 + x2) / 2, w, width), start((y1 + y2) / 2, h, height), w, h];
}

function drawQuestion() {
  const { question, label, finished } = state;
  $("view").toggleAttribute("hidden", !question);
  $("about").hidden = $("hint").hidden = !question;
  $("ending").hidden = !finished;
  for (const id of ["yes", "no", "skip", "zoom"]) $(id).disabled = !question;
  $("undo").disabled = !state.asked;
  document.body.dataset.question = question ? question.id : "";
  if (!question) {
    $("question").textContent = finished ? "All done" : "Scoring images…";
    $("ending").textContent =
      `${count(state.found)} found with ${count(state.asked)} questions. ` +
      "Every answer is saved. Choose a format to export the dataset.";
    return;
  }
  const [width, height] = question.size;
  const [x1, y1, x2, y2] = question.xyxy;
  $("question").textContent = `Is this ${/^[aeiou]/i.test(label) ? "an" : "a"} ${label}?`;
  $("name").textContent = $("name").title = question.name;
  const percent = Math.max(1, Math.min(99, Math.round(100 * question.probability)));
  $("chance").textContent = question.probability === null ? "From an earlier run" : `${percent}% likely`;
  set($("view"), { viewBox: frame(question).join(" ") });
  set($("photo"), { href: `images/${question.image}`, width, height });
  set($("shade"), { d: `M0 0H${width}V${height}H0Z M${x1} ${y1}H${x2}V${y2}H${x1}Z` });
  place($("outline"), question.xyxy);
  place($("box"), question.xyxy);
  $("marked").replaceChildren(
    ...question.accepted.map((box) => place(document.createElementNS($("view").namespaceURI, "rect"), box)),
  );
}

function thumbnail({ image, name, size, xyxy: [x1, y1, x2, y2] }) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 128, height: 160, title: name });
  loadPhoto(image).then((photo) => {
    const [w, h] = [x2 - x1, y2 - y1];
    const stored = photo.naturalWidth / size[0];
    const fit = Math.min(canvas.width / w, canvas.height / h);
    canvas.getContext("2d").drawImage(
      photo, x1 * stored, y1 * stored, w * stored, h * stored,
      (canvas.width - w * fit) / 2, (canvas.height - h * fit) / 2, w * fit, h * fit,
    );
  }, () => {});
  return canvas;
}

function drawProgress() {
  const { found, left, asked, budget, scored, images, curve, recent, failures } = state;
  $("found").textContent = count(found);
  $("left").textContent = scored ? `≈ ${count(Math.round(left))}` : "…";
  $("share").value = found && found / (found + left);
  $("asked").textContent = budget === null ? count(asked) : `${count(asked)} of ${count(budget)}`;
  $("scored").textContent =
    scored < images ? `Scoring: ${count(scored)} of ${count(images)} images` : `Images scored: ${count(images)}`;
  $("pace").textContent = recent.length ? `Yes to ${recent.filter(Boolean).length} of the last ${recent.length}` : "No answers yet";
  const points = curve.map(([x, y]) => `${(100 * x) / (asked || 1)},${100 - (100 * y) / (found || 1)}`).join(" ");
  set($("line"), { points });
  set($("area"), { points: `${points} 100,100` });

  thumbnails = new Map(state.latest.map((box) => {
    const key = `${box.image} ${box.xyxy}`;
    return [key, thumbnails.get(key) ?? thumbnail(box)];
  }));
  $("gallery").replaceChildren(...thumbnails.values());

  $("failures").hidden = !failures.length;
  $("failures").firstChild.textContent = `Images that could not be read: ${count(failures.length)}`;
  $("failures").lastChild.replaceChildren(
    ...failures.map((text) => Object.assign(document.createElement("li"), { textContent: text })),
  );
}

// A box is never drawn, and so never answered, before its photo is there.
async function show(next) {
  if (next.question && next.question.image !== state?.question?.image) {
    await loadPhoto(next.question.image).catch(() => notify("This photo can no longer be read; skip it."));
  }
  state = next;
  drawQuestion();
  drawProgress();
}

function pollLater() {
  clearTimeout(pollTimer);
  const waiting = state && !state.question && !state.finished;
  if (waiting || state?.scored < state?.images) pollTimer = setTimeout(poll, state.question ? 700 : 100);
}

async function poll() {
  const started = turn;
  try {
    const next = await request("state");
    if (started === turn && !busy) await show(next);
    pollLater();
  } catch (error) {
    if (state?.question) return notify(error.message);
    $("question").textContent = "The review cannot go on";
    Object.assign($("ending"), { textContent: error.message, hidden: false });
  }
}

async function act(action) {
  if (action === "zoom") {
    zoomed = !zoomed;
    set($("zoom"), { "aria-pressed": zoomed });
    return drawQuestion();
  }
  if (busy) return;
  busy = true;
  turn += 1;
  $("stage").dataset.flash = action;
  try {
    await show(await request("answer", { answer: action, id: state.question?.id }));
  } catch (error) {
    notify(error.message);
  }
  busy = false;
  setTimeout(() => delete $("stage").dataset.flash, 90);
  pollLater();
}

for (const action of new Set(Object.values(KEYS))) {
  $(action).disabled = true;
  $(action).addEventListener("click", () => act(action));
}

document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) $(action).click();
});

for (const button of $("exports").children) {
  button.addEventListener("click", async () => {
    button.disabled = true;
    await request("export", { format: button.dataset.format })
      .then((reply) => notify(reply.message), (error) => notify(error.message));
    button.disabled = false;
  });
}

poll();
