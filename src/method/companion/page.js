// Follows the screen, sends clicks, and says only what the server has confirmed.
import { fitCard, showWhole } from "./mockup.js";

/**
 * @typedef {{question: string, option: string, position: number | null, note: string, current: boolean, in_doubt: boolean}} Answer
 * @typedef {{key: string, version: string, title: string, html: string | null, answer: Answer | null}} State
 */

const POLL_MILLISECONDS = 500;
const PATIENCE_MILLISECONDS = 30_000;
const ENDED = "The companion has stopped. Carry on in the conversation.";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const note = /** @type {HTMLInputElement} */ (byId("note"));
const keep = /** @type {HTMLInputElement} */ (byId("keep"));
const dialog = /** @type {HTMLDialogElement} */ (byId("enlarged"));

/** @type {State | undefined} */
let state;
/** Why nothing can be chosen now. */
let outage = "";
/** Why the last click was not recorded. It stays until the next click or question. */
let failure = "";
let sending = false;
/** Requests are made one at a time, so that a slow reply cannot undo a later one. */
let queue = Promise.resolve();

/** @param {() => Promise<void>} task */
function inTurn(task) {
  queue = queue.then(task);
  return queue;
}

/** A reason that is typed and not yet recorded. @param {string} key @param {string | null} [text] */
function draft(key, text) {
  try {
    if (text === null) sessionStorage.removeItem(key);
    else if (text !== undefined) sessionStorage.setItem(key, text);
    return sessionStorage.getItem(key);
  } catch {
    // The browser denies storage, so the reason lasts only until a reload.
    return null;
  }
}

/** @param {string} html The server's, in which all of the screen's text is escaped. */
function drawScreen(html) {
  dialog.close();
  byId("screen").innerHTML = html;
  document.querySelectorAll(".choose").forEach((button, position) => {
    button.addEventListener("click", () => choose(position));
  });
  for (const figure of document.querySelectorAll("figure")) {
    const frame = /** @type {HTMLIFrameElement} */ (figure.querySelector("iframe"));
    frame.addEventListener("load", () => fitCard(frame));
    figure.querySelector("button")?.addEventListener("click", () => enlarge(frame));
  }
}

/** @param {HTMLIFrameElement} small */
function enlarge(small) {
  const frame = /** @type {HTMLIFrameElement} */ (small.cloneNode());
  const stage = byId("stage");
  frame.removeAttribute("style");
  frame.addEventListener("load", () => showWhole(frame, stage.clientWidth, stage.clientHeight));
  byId("enlarged-title").textContent = small.title;
  dialog.showModal();
  stage.replaceChildren(frame);
}

function hasUnsavedReason() {
  return Boolean(state?.answer?.current) && note.value.trim() !== state?.answer?.note;
}

function statusText() {
  const answer = state?.answer;
  if (sending) return "Recording…";
  if (!answer) return "";
  if (!answer.current) {
    const asked = answer.question === state?.title ? "before this screen changed" : `for “${answer.question}”`;
    return `You chose “${answer.option}” ${asked}. ${keep.checked ? "That choice stays." : "Choosing here replaces that."}`;
  }
  if (failure) return `Your earlier choice of “${answer.option}” stands.`;
  if (hasUnsavedReason()) return `You chose “${answer.option}”. This reason is not saved yet.`;
  return `Recorded: ${answer.option}${answer.note ? ", with your reason" : ""}. You can go back to the conversation.`;
}

/** A screen reader announces every change. @param {string} id @param {string} text */
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function drawStatus() {
  const answer = state?.answer;
  const cards = document.querySelectorAll("article");
  cards.forEach((card, position) => {
    const isChosen = position === answer?.position;
    card.classList.toggle("chosen", isChosen && answer.current);
    card.classList.toggle("earlier", isChosen && !answer.current);
  });
  for (const button of document.querySelectorAll(".choose, #save")) button.toggleAttribute("disabled", outage !== "");
  byId("reason").hidden = cards.length === 0;
  byId("doubt").hidden = !answer?.in_doubt;
  byId("save").hidden = !hasUnsavedReason();
  say("problem", [failure, outage].filter(Boolean).join(" "));
  say("status", statusText());
  byId("status").classList.toggle("recorded", statusText().startsWith("Recorded"));
}

/** @param {State} next */
function adopt(next) {
  if (next.key !== state?.key) {
    // A click that failed because the question had changed must still say so.
    if (!sending) failure = "";
    note.value = draft(next.key) ?? (next.answer?.current ? next.answer.note : "");
    scrollTo(0, 0);
  } else if (state.answer?.current && note.value === state.answer.note) {
    // Nothing new is typed, so the field follows what is recorded for this very screen.
    note.value = next.answer?.current ? next.answer.note : "";
  }
  if (next.html !== null) {
    keep.checked = false;
    document.title = next.title;
    drawScreen(next.html);
  }
  state = next;
}

async function refresh() {
  try {
    const response = await fetch(`screen?has=${state?.version}`, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
    if (response.ok) adopt(await response.json());
    if (response.status === 422) outage = `The agent has to mend this screen: ${await response.text()}`;
    else outage = response.ok ? "" : ENDED;
  } catch {
    outage = ENDED;
  }
}

/** @param {number} option */
function choose(option) {
  if (!state) return;
  const { key, version, answer } = state;
  const typed = note.value;
  // A reason for one option is no reason for the next.
  const isLeftOver = answer?.current && answer.position !== option && typed === answer.note;
  const body = JSON.stringify({ version, option, note: isLeftOver ? "" : typed, keep_earlier: keep.checked });
  sending = true;
  failure = "";
  drawStatus();
  inTurn(async () => {
    try {
      const response = await fetch("choice", { method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
      failure = response.ok ? "" : `Not recorded: ${await response.text()}`;
    } catch {
      failure = "Not recorded: your click did not reach the companion.";
    }
    await refresh();
    if (!failure && note.value === typed && state?.key === key && state.answer?.current) {
      // As it was stored, with any secret taken out.
      note.value = state.answer.note;
      draft(key, null);
    }
    sending = false;
    drawStatus();
  });
}

async function poll() {
  await inTurn(refresh);
  drawStatus();
  setTimeout(poll, POLL_MILLISECONDS * (outage === ENDED ? 4 : 1));
}

note.addEventListener("input", () => {
  if (state) draft(state.key, note.value);
  drawStatus();
});
keep.addEventListener("change", drawStatus);
byId("reason").addEventListener("submit", (event) => {
  event.preventDefault();
  const position = state?.answer?.position;
  if (hasUnsavedReason() && typeof position === "number") choose(position);
});
byId("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => byId("stage").replaceChildren());

// Only a new width matters. A phone's keyboard changes the height, and a scroll bar the width.
let fittedWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width === fittedWidth) return;
  fittedWidth = contentRect.width;
  requestAnimationFrame(() => byId("screen").querySelectorAll("iframe").forEach(fitCard));
}).observe(byId("screen"));
poll();
