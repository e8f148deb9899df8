// Ties the address, the filters and the keys to the views. The address holds all the state.
import { catalogue, matching } from "./catalogue.js";
import { chainsView } from "./chains.js";
import { decisionPage, decisionsView } from "./decisions.js";
import { address, byId } from "./dom.js";
import { filePage, filesView } from "./files.js";
import { timelineView } from "./timeline.js";

/** @typedef {{nodes: Node[], count?: string, title?: string}} Drawn */

/** @type {Map<string, (found: import("./catalogue.js").Entry[], query: URLSearchParams) => Drawn>} */
const VIEWS = new Map(Object.entries({ decisions: decisionsView, timeline: timelineView, chains: chainsView, files: filesView }));
/** @type {Map<string, (query: URLSearchParams) => Drawn | Promise<Drawn>>} */
const PAGES = new Map(Object.entries({ decision: decisionPage, file: filePage }));

const view = byId("view");
const form = /** @type {HTMLFormElement} */ (byId("filters"));
const fields = /** @type {HTMLInputElement[]} */ ([...form.elements]);
const filters = () => Object.fromEntries(fields.map(({ name, value }) => [name, value]));

/** The list that was last left, so that going back finds it as it was. */
let kept = { hash: "#", scroll: 0, focus: /** @type {Element | null} */ (null), drawn: /** @type {Drawn | null} */ (null) };

function route() {
  const [name, search] = location.hash.slice(1).split(/\?(.*)/);
  return { name: VIEWS.has(name) || PAGES.has(name) ? name : "decisions", query: new URLSearchParams(search) };
}

/** @param {Drawn} drawn */
function show({ nodes, count, title }) {
  const { name } = route();
  form.hidden = PAGES.has(name);
  document.title = `${title ?? "Decision log"} · ${catalogue.project}`;
  byId("count").textContent = count ?? "";
  view.replaceChildren(...nodes);
  for (const link of document.querySelectorAll("nav a")) {
    const target = link.getAttribute("data-view") ?? "";
    link.setAttribute("href", address(target, filters()));
    link.ariaCurrent = target.startsWith(name) ? "page" : null;
  }
}

function drawList() {
  const { name, query } = route();
  const drawn = (VIEWS.get(name) ?? decisionsView)(matching(query), query);
  kept = { hash: location.hash, scroll: 0, focus: null, drawn };
  show(drawn);
}

async function navigate() {
  const [{ name, query }, hash] = [route(), location.hash];
  const page = PAGES.get(name);
  if (page) {
    if (!form.hidden) kept = { ...kept, scroll: scrollY, focus: document.activeElement };
    const drawn = await page(query);
    if (hash !== location.hash) return;
    show(drawn);
    view.focus({ preventScroll: true });
    scrollTo(0, 0);
    view.querySelector(`.line[data-number="${Number(query.get("line"))}"]`)?.scrollIntoView();
    return;
  }
  for (const field of fields) field.value = query.get(field.name) ?? "";
  if (kept.drawn && kept.hash === hash) {
    show(kept.drawn);
    scrollTo(0, kept.scroll);
    if (kept.focus instanceof HTMLElement) kept.focus.focus({ preventScroll: true });
  } else {
    const fromList = view.contains(document.activeElement);
    drawList();
    if (fromList) view.focus({ preventScroll: true });
  }
}

/** Moves the focus to the next or the previous result. @param {1 | -1} direction */
function step(direction) {
  const items = /** @type {HTMLElement[]} */ ([...view.querySelectorAll("[data-item], .more:not([hidden])")]);
  items[items.findIndex((item) => item === document.activeElement) + direction]?.focus();
}

/** @param {KeyboardEvent} event */
async function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (fields.some((field) => field === event.target)) {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) {
      event.preventDefault();
      step(1);
    }
  } else if (event.key === "j" || event.key === "k") {
    step(event.key === "j" ? 1 : -1);
  } else if (event.key === "/") {
    event.preventDefault();
    if (form.hidden) {
      history.pushState(null, "", address("decisions", filters()));
      await navigate();
    }
    fields[0].focus();
    fields[0].select();
  }
}

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = `Theme: ${theme}`;
}

/** Browsers may deny storage to a page on disk. @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The theme then lasts until the page is closed.
  }
}

byId("project").textContent = catalogue.project;
byId("revision").textContent = `As of commit ${catalogue.revision}.`;
byId("skip").addEventListener("click", () => view.focus());
byId("theme").addEventListener("click", () => {
  const now = document.documentElement.dataset.theme;
  const next = now === "dark" ? "light" : now === "light" ? "auto" : "dark";
  setTheme(next);
  withStorage((storage) => storage.setItem("snowball-theme", next));
});
withStorage((storage) => setTheme(storage.getItem("snowball-theme") ?? "auto"));
form.addEventListener("input", () => {
  history.replaceState(null, "", address(route().name, filters()));
  drawList();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
addEventListener("keydown", press);
await navigate();
