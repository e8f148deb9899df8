// Ties the address, the filters and the keys to the views.
import { catalogue, withId } from "./catalogue.js";
import { chainsView } from "./chains.js";
import { decisionPage, decisionsView } from "./decisions.js";
import { address, byId, element, withStorage } from "./dom.js";
import { filePage, filesView } from "./files.js";
import { leavePlace, returnToPlace } from "./place.js";
import { completions, matching } from "./search.js";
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

function route() {
  const [name, search] = location.hash.slice(1).split(/\?(.*)/);
  if (withId(name).length) return { name: "decision", query: new URLSearchParams({ id: name }) };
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
  show((VIEWS.get(name) ?? decisionsView)(matching(query), query));
  const paths = completions(query.get("path") ?? "");
  byId("paths").replaceChildren(...paths.map((value) => element("option", { value })));
}

/** Counts the navigations, so that a file that loads late does not replace a later page. */
let navigations = 0;

async function navigate() {
  const { name, query } = route();
  const page = PAGES.get(name);
  const number = ++navigations;
  const cameFromView = view.contains(document.activeElement);
  leavePlace();
  if (page) {
    const drawn = await page(query);
    if (number !== navigations) return;
    show(drawn);
  } else {
    for (const field of fields) field.value = query.get(field.name) ?? "";
    drawList();
  }
  if (page || cameFromView) view.focus({ preventScroll: true });
  if (returnToPlace()) return;
  if (page || cameFromView) scrollTo(0, 0);
  view.querySelector(`.line[data-number="${Number(query.get("line"))}"]`)?.scrollIntoView();
  const label = view.querySelector("[aria-expanded=true]");
  if (label instanceof HTMLElement) label.focus({ preventScroll: true });
}

/** Moves the focus to the next or the previous result. @param {1 | -1} direction */
function step(direction) {
  const all = /** @type {HTMLElement[]} */ ([...view.querySelectorAll("[data-item], .more:not([hidden])")]);
  const items = all.filter((item) => !item.closest("details:not([open])"));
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

byId("skip").addEventListener("click", () => view.focus());
byId("theme").addEventListener("click", () => {
  const now = document.documentElement.dataset.theme;
  const next = now === "dark" ? "light" : now === "light" ? "auto" : "dark";
  setTheme(next);
  withStorage(() => localStorage.setItem("snowball-theme", next));
});
setTheme(withStorage(() => localStorage.getItem("snowball-theme")) ?? "auto");
form.addEventListener("input", () => {
  history.replaceState(history.state, "", address(route().name, filters()));
  drawList();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
addEventListener("keydown", press);
await navigate();
