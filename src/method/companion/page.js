/**
 * @typedef {{kind: "prose" | "drawback" | "code" | "mockup", text: string}} Part
 * @typedef {{title: string, parts: Part[]}} Section
 * @typedef {{version: string, question: Section, options: Section[]}} Screen
 */

const POLL_MILLISECONDS = 500;
const ENDED = "The companion has stopped. Carry on in the conversation.";
// The sandbox forbids new tabs, so a link does nothing and the mock-up stays in view.
const MOCKUP_HEAD =
  "<!doctype html><base target=_blank><style>body { font: 14px system-ui, sans-serif }</style>";

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const note = /** @type {HTMLInputElement} */ (byId("note"));

/** @type {Screen | undefined} */
let shown;
/** Why the last click was not recorded. */
let refusal = "";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} text
 */
function element(tag, text = "") {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

/**
 * @param {Part} part
 * @param {string} owner
 */
function drawPart({ kind, text }, owner) {
  if (kind !== "mockup") {
    return Object.assign(element(kind === "code" ? "pre" : "p", text), { className: kind });
  }
  const frame = element("iframe");
  // Sharing the origin lets this page measure the frame. The frame itself runs no scripts.
  frame.setAttribute("sandbox", "allow-same-origin");
  frame.title = `Mock-up: ${owner}`;
  frame.srcdoc = MOCKUP_HEAD + text;
  frame.addEventListener("load", () => fit(frame));
  return frame;
}

/** @param {HTMLIFrameElement} frame */
function fit(frame) {
  frame.style.height = "";
  frame.style.height = `${frame.contentDocument?.documentElement.scrollHeight ?? 0}px`;
}

/**
 * @param {Section} section
 * @param {"h1" | "h2"} heading
 */
function drawSection({ title, parts }, heading) {
  return [element(heading, title), ...parts.map((part) => drawPart(part, title))];
}

/** @param {Screen} screen */
function draw(screen) {
  if (screen.question.title !== shown?.question.title) {
    note.value = refusal = "";
  }
  shown = screen;
  document.title = screen.question.title;
  byId("question").replaceChildren(...drawSection(screen.question, "h1"));
  byId("reason").hidden = screen.options.length === 0;
  const cards = screen.options.map((option) => {
    const card = element("article");
    const button = element("button", `Choose “${option.title}”`);
    button.addEventListener("click", () => choose(screen.version, option.title));
    card.append(...drawSection(option, "h2"), button);
    return card;
  });
  byId("options").replaceChildren(...cards);
}

/**
 * @param {string} text
 * @param {boolean} isProblem
 */
function say(text, isProblem) {
  const status = byId("status");
  status.classList.toggle("problem", isProblem);
  // A screen reader announces every change.
  if (status.textContent !== text) status.textContent = text;
}

/**
 * @param {string} version
 * @param {string} option
 */
async function choose(version, option) {
  const body = JSON.stringify({ version, option, note: note.value });
  try {
    const response = await fetch("choice", { method: "POST", body });
    refusal = response.ok ? "" : `Not recorded: ${await response.text()}`;
    // A reason for one option is no reason for the next.
    if (response.ok) note.value = "";
    await refresh();
  } catch {
    say(ENDED, true);
  }
}

async function refresh() {
  const response = await fetch("screen");
  if (!response.ok) return say(await response.text(), true);
  /** @type {{screen: Screen, chosen: string | null}} */
  const { screen, chosen } = await response.json();
  if (screen.version !== shown?.version) draw(screen);
  document.querySelectorAll("article").forEach((card, index) => {
    card.classList.toggle("chosen", screen.options[index].title === chosen);
  });
  const recorded = chosen ? `Recorded: ${chosen}. You can go back to the conversation.` : "";
  say(refusal || recorded, refusal !== "");
}

async function poll() {
  const reachable = await refresh().then(
    () => true,
    () => false,
  );
  if (!reachable) say(ENDED, true);
  document.querySelectorAll("button").forEach((button) => (button.disabled = !reachable));
  setTimeout(poll, POLL_MILLISECONDS * (reachable ? 1 : 10));
}

addEventListener("resize", () => document.querySelectorAll("iframe").forEach(fit));
poll();
