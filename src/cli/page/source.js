// A file's text. Each line with decisions is marked, and opens a list of its own right under itself.
import { inForce, notesOf, withId } from "./catalogue.js";
import { ending } from "./decisions.js";
import { address, counted, element, plain } from "./dom.js";
import { codeState, lineNumbers, metaLine, titleLink } from "./parts.js";

/** @import { AnnotatedFile, Entry, Note } from "./catalogue.js" */

/** Consecutive lines that have the same notes. @typedef {{start: number, end: number, notes: Note[]}} Run */

/** @param {Note} note */
function holds(note) {
  return inForce(note.entry) && note.state !== "gone";
}

/**
 * In force first; then as `why` has them: narrow before broad, decisions before observations, newer first.
 * @param {Note[]} all The file's.
 * @returns {(a: Note, b: Note) => number}
 */
function byBearing(all) {
  /** @type {Map<Entry, number>} */
  const sizes = new Map();
  for (const { entry, start, end } of all) sizes.set(entry, (sizes.get(entry) ?? 0) + end - start + 1);
  return (a, b) =>
    Number(holds(b)) - Number(holds(a)) ||
    Number(a.state === "file") - Number(b.state === "file") ||
    (sizes.get(a.entry) ?? 0) - (sizes.get(b.entry) ?? 0) ||
    a.entry.kind.localeCompare(b.entry.kind) ||
    (b.entry.date ?? "").localeCompare(a.entry.date ?? "");
}

/** @param {Note[]} notes @param {number} length */
function runsOf(notes, length) {
  /** @type {Note[][]} */
  const onLine = Array.from({ length }, () => []);
  for (const note of [...notes].sort(byBearing(notes))) {
    for (const own of onLine.slice(note.start - 1, note.end)) {
      if (!own.some(({ entry }) => entry === note.entry)) own.push(note);
    }
  }
  /** @type {Run[]} */
  const runs = [];
  onLine.forEach((own, at) => {
    const last = runs.at(-1);
    if (last?.notes.length === own.length && own.every((note, nth) => note === last.notes[nth])) last.end = at + 1;
    else runs.push({ start: at + 1, end: at + 1, notes: own });
  });
  return runs;
}

/** One decision in a list of those on some line or file. @param {Note} note */
export function noteItem(note) {
  const { entry, start, end } = note;
  const place = start > 0 && `${end > start ? "lines" : "line"} ${lineNumbers(note)}`;
  const changed = note.state === "changed" ? "This code has changed since, so the reason may be stale." : "";
  const said = changed || codeState(note).replace(/^./, (first) => first.toUpperCase());
  return element(
    `li.stack.note.${entry.status}`,
    {},
    titleLink(entry),
    said && element("p.code-state", {}, said),
    entry.why && element("p.clamped", {}, plain(entry.why)),
    entry.status === "superseded" && ending(entry),
    metaLine(entry, place),
  );
}

/** What stands in the margin beside a run: its first decision, and how many it has. @param {Run} run */
function label(run) {
  const [first] = run.notes;
  const said = holds(first) ? codeState(first) : codeState(first) || first.entry.status;
  const lines = `${run.end > run.start ? "Lines" : "Line"} ${lineNumbers(run)}`;
  const number = run.notes.length;
  return element(
    "button.label",
    { type: "button", "data-item": "", "aria-expanded": "false" },
    element("span.spoken", {}, `${lines}, `),
    element("span.badge", {}, String(number)),
    element("span.spoken", {}, number === 1 ? " decision: " : " decisions, first: "),
    element("span.words", {}, said && element("i", {}, `${said}: `), plain(first.entry.title)),
  );
}

/** @param {AnnotatedFile} file @param {string} text @param {URLSearchParams} query */
export function annotated(file, text, query) {
  const texts = text.replace(/\n$/, "").split("\n");
  const lines = texts.map((line, at) => element("div.line", { "data-number": String(at + 1) }, element("span", {}, line)));
  const notes = notesOf(file).filter(({ start }) => start > 0);
  const source = element("div.card.source", {});
  /** @type {{number: number, panel: Element, button: HTMLElement} | null} */
  let opened = null;

  /** @param {Entry | undefined} entry */
  const light = (entry) => {
    for (const line of source.querySelectorAll(".lit")) line.classList.remove("lit");
    for (const { start, end } of notes.filter((note) => note.entry === entry)) {
      for (const line of lines.slice(start - 1, end)) line.classList.add("lit");
    }
  };

  const close = () => {
    opened?.panel.remove();
    opened?.button.setAttribute("aria-expanded", "false");
    opened = null;
  };

  /** @param {number} number @param {Run} run @param {HTMLElement} button */
  const open = (number, run, button) => {
    const items = run.notes.map((note) => {
      const item = noteItem(note);
      for (const event of ["mouseenter", "focusin"]) item.addEventListener(event, () => light(note.entry));
      return item;
    });
    const heading = element("h3.kicker", {}, `Line ${number}: ${counted(items.length, "decision")}`);
    const panel = element("div.panel.stack", {}, heading, element("ol.stack", {}, items));
    lines[number - 1].after(panel);
    button.setAttribute("aria-expanded", "true");
    opened = { number, panel, button };
  };

  /** @param {number} number @param {Run} run @param {HTMLElement} button */
  const toggle = (number, run, button) => {
    const line = lines[number - 1];
    const wasOpen = opened?.number === number;
    const top = line.getBoundingClientRect().top;
    close();
    if (!wasOpen) open(number, run, button);
    light(wasOpen ? undefined : run.notes[0].entry);
    // Closing a list further up must not move the line from under the pointer.
    scrollBy(0, line.getBoundingClientRect().top - top);
    history.replaceState(history.state, "", address("file", { name: file.path, line: wasOpen ? "" : String(number) }));
    opened?.panel.querySelector("li")?.scrollIntoView({ block: "nearest" });
  };

  const asked = Number(query.get("line"));
  for (const run of runsOf(notes, lines.length)) {
    const own = lines.slice(run.start - 1, run.end);
    const block = element("div.run", {}, element("div.code", {}, own));
    source.append(block);
    if (!run.notes.length) continue;
    const [first] = run.notes;
    const button = label(run);
    const tone = holds(first) ? (first.state === "changed" ? "caution" : "active") : "quiet";
    block.classList.add("marked", tone);
    block.prepend(button);
    button.addEventListener("click", () => {
      // The label of a long run follows the reader down it.
      const beside = own.findIndex((line) => line.getBoundingClientRect().bottom > button.getBoundingClientRect().top + 4);
      toggle(opened?.button === button ? opened.number : run.start + Math.max(beside, 0), run, button);
    });
    block.addEventListener("click", ({ target }) => {
      const line = target instanceof Element && target.closest(".line");
      // Selecting code is not a click on it.
      if (line && !getSelection()?.toString()) toggle(Number(line.getAttribute("data-number")), run, button);
    });
    if (run.start <= asked && asked <= run.end) open(asked, run, button);
  }
  source.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape" || !opened) return;
    const { button } = opened;
    button.click();
    button.focus();
  });
  light(withId(query.get("id") ?? "")[0]);
  return source;
}
