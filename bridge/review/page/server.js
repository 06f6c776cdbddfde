// Requests, and what the user is told when the server is slow or gone.

import { $, say } from "./dom.js";

const PATIENCE = 2500;
const STOPPED = "The review has stopped. Your work is saved: run the same command again, and open the address that it prints.";
const MOVED = "This page is from an earlier run. Your work is saved: open the address that dpm review printed last.";
const STALLED = "The server is not answering. Still waiting…";

function tell(text) {
  say("connection", text);
  $("connection").hidden = !text;
}

export async function request(path, body, { slow = false } = {}) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const timer = slow ? null : setTimeout(() => tell(STALLED), PATIENCE);
  const response = await fetch(path, options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  clearTimeout(timer);
  const gone = !response || response.status === 403;
  tell(gone ? (response ? MOVED : STOPPED) : "");
  if (gone) throw Object.assign(new Error("That was not saved."), { gone });
  if (!response.ok || !reply) throw new Error(reply?.error ?? "The server failed; see the terminal.");
  return reply;
}
