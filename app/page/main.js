// Keeps the page and the job in step.

import { moveSlider, showFilters } from "./controls.js";
import { showNextPictures } from "./pictures.js";

const POLL_MS = 250;
const byId = (id) => document.getElementById(id);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).hidden = !text;
}

// Requests go one at a time. Of those that wait for the same target, only the newest is sent.
const waiting = new Map();
let sending = false;
let sent = 0;
let refused = false;

async function send(target, action, fields) {
  waiting.delete(target);
  waiting.set(target, [action, fields]);
  if (sending) return;
  sending = true;
  for (const [key, [path, body]] of waiting) {
    waiting.delete(key);
    const response = await fetch(path, { method: "POST", body: new URLSearchParams(body) }).catch(() => null);
    say("refusal", response?.ok ? "" : ((await response?.text()) ?? "The job does not answer."));
    refused ||= !response?.ok;
    ++sent;
  }
  sending = false;
}

const set = (filter, key, value) => send(`${filter}.${key}`, "set", { filter, key, value });

const recent = [];
function showProgress(progress) {
  recent.push(progress);
  if (recent.length > 9) recent.shift();
  const seconds = progress.seconds - recent[0].seconds;
  if (seconds > 0.5) byId("fps").textContent = ((progress.frames - recent[0].frames) / seconds).toFixed(0);
  const milliseconds = (time) => (1000 * time).toFixed(time < 0.01 ? 1 : 0);
  if (progress.latency) byId("latency").textContent = `${progress.latency.map(milliseconds).join(" / ")} ms`;
  byId("no-signal").hidden = !progress.no_signal;
  byId("drops").textContent = progress.dropped ?? 0;
}

function showState(state) {
  showFilters(state.filters, set, refused);
  refused = false;
  byId("file").textContent = state.file || "No INI file to save to";
  byId("save").disabled = !(state.file && state.unsaved);
  byId("seek").hidden = !state.can_seek && !state.progress.fraction;
  byId("seek").disabled = !state.can_seek;
  if (!byId("seek").matches(":active")) moveSlider(byId("seek"), state.progress.fraction ?? 0);
}

async function pollState() {
  await new Promise(requestAnimationFrame);
  const sentBefore = sent;
  const state = await (await fetch("state")).json();
  byId("ended").hidden = true;
  say("reload-error", state.reload_error);
  showProgress(state.progress);
  // An answer from before the last edit would move its slider back.
  if (!sending && sent === sentBefore) showState(state);
  await sleep(POLL_MS);
}

async function repeat(work, onFailure) {
  for (;;) {
    await work().catch((error) => {
      onFailure(error);
      return sleep(1000);
    });
  }
}

byId("views").onchange = (event) => (byId("stage").dataset.view = event.target.value);
byId("split").oninput = (event) => byId("stage").style.setProperty("--split", `${event.target.value}%`);
byId("seek").oninput = (event) => {
  moveSlider(event.target, event.target.value);
  send("seek", "seek", { fraction: event.target.value });
};
byId("save").onclick = () => send("save", "save", {});
byId("refusal").onclick = () => say("refusal", "");

repeat(pollState, () => (byId("ended").hidden = false));
// A TypeError is fetch's way of saying that nobody answers, which the other loop reports.
repeat(showNextPictures, (error) => error instanceof TypeError || say("refusal", error.message));
