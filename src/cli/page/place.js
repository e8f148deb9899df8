// Keeps the reader's place in each entry of the browser's history, through Back and a reload.
import { byId, withStorage } from "./dom.js";

/** @typedef {{pages: number, open: number[], focus: number, scroll: number}} Place */

/** For where storage is denied. @type {Map<string, Place>} */
const savedPlaces = new Map();

/** The key of the history entry that is drawn. @type {string | null} */
let drawnKey = null;

const inView = (/** @type {string} */ selector) => /** @type {HTMLElement[]} */ ([...byId("view").querySelectorAll(selector)]);

function savePlace() {
  if (drawnKey === null) return;
  const place = {
    pages: Number(inView(".more")[0]?.dataset.pages ?? 1),
    open: inView("details").flatMap((fold, at) => (fold.hasAttribute("open") ? [at] : [])),
    focus: inView("a, button").findIndex((item) => item === document.activeElement),
    scroll: scrollY,
  };
  savedPlaces.set(drawnKey, place);
  withStorage(() => sessionStorage.setItem(`snowball-place-${drawnKey}`, JSON.stringify(place)));
}

/** Call before drawing another page. */
export function leavePlace() {
  savePlace();
  drawnKey = null;
}

/** Call after drawing a page. Says whether the reader has been here before. */
export function returnToPlace() {
  drawnKey = history.state?.key ?? String(Math.random());
  history.replaceState({ key: drawnKey }, "");
  /** @type {Place | null} */
  const place = savedPlaces.get(drawnKey ?? "") ?? withStorage(() => JSON.parse(sessionStorage.getItem(`snowball-place-${drawnKey}`) ?? "null"));
  if (!place) return false;
  for (let page = 1; page < place.pages; page++) inView(".more:not([hidden])")[0]?.click();
  const folds = inView("details");
  for (const at of place.open) folds[at]?.setAttribute("open", "");
  inView("a, button")[place.focus]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
  return true;
}

addEventListener("pagehide", savePlace);
// A phone may end a hidden page without another word.
document.addEventListener("visibilitychange", savePlace);
