// The files that decisions explain, and one file with its decisions in the margin.
import { catalogue, pathFilter } from "./catalogue.js";
import { inForce } from "./chains.js";
import { address, counted, element, paged } from "./dom.js";
import { badge, kindBadge, titleLink } from "./parts.js";

/** @import { AnnotatedFile, Entry, Note } from "./catalogue.js" */

/** @param {AnnotatedFile} file */
function entriesIn(file) {
  return [...new Set(file.notes.map(([index]) => catalogue.decisions[index]))];
}

/** @param {Entry[]} found @param {URLSearchParams} query */
export function filesView(found, query) {
  const wanted = new Set(found);
  const rows = catalogue.files
    .filter(pathFilter(query))
    .map((file) => ({ path: file.path, number: entriesIn(file).filter((entry) => wanted.has(entry)).length }))
    .filter(({ number }) => number > 0);
  return {
    count: counted(rows.length, "file"),
    nodes: paged(element("ol.card.stack.files", {}), rows, ({ path, number }) => {
      const link = element("a", { href: address("file", { name: path }), "data-item": "" }, element("code", {}, path));
      return [element("li.row", {}, link, element("span.faint", {}, counted(number, "decision")))];
    }),
  };
}

/**
 * A page opened from disk may not fetch, but may load a script: each source is one that
 * announces its text in an event.
 * @param {string} source
 * @returns {Promise<string | null>}
 */
function load(source) {
  return new Promise((resolve) => {
    const script = element("script", { src: source });
    script.addEventListener("source", (event) => resolve(/** @type {CustomEvent<string>} */ (event).detail));
    for (const outcome of ["load", "error"]) {
      script.addEventListener(outcome, () => {
        script.remove();
        resolve(null);
      });
    }
    document.head.append(script);
  });
}

/** @param {Note} note @param {boolean} repeated @param {HTMLElement[]} lines Those it explains. */
function marginNote([index, start, end, state], repeated, lines) {
  const entry = catalogue.decisions[index];
  const place = state === "file" ? "this file" : end > start ? `lines ${start}-${end}` : `line ${start}`;
  const note = element(
    `aside.note.stack.row.${entry.status}`,
    {},
    titleLink(entry),
    !repeated && entry.why && element("p.clamped", {}, entry.why),
    element("p.meta", {}, entry.status !== "active" && badge(entry), kindBadge(entry), place, state === "changed" && ", edited since"),
  );
  for (const [event, lit] of Object.entries({ mouseenter: true, focusin: true, mouseleave: false, focusout: false })) {
    note.addEventListener(event, () => lines.forEach((line) => line.classList.toggle("lit", lit)));
  }
  return note;
}

/** @param {AnnotatedFile} file @param {string} text */
function annotated(file, text) {
  const texts = text.replace(/\n$/, "").split("\n");
  const lines = texts.map((line, at) => element("div.line", { "data-number": String(at + 1) }, element("span", {}, line)));
  const source = element("div.card.source", {}, lines);
  const seen = new Set();
  for (const note of file.notes) {
    const [index, start, end, state] = note;
    const entry = catalogue.decisions[index];
    const own = state === "file" ? [] : lines.slice(start - 1, end);
    for (const line of own) {
      if (inForce(entry) || !line.classList.contains("marked")) line.className = `line marked ${entry.status}`;
    }
    source.insertBefore(marginNote(note, seen.has(index), own), lines[Math.max(start - 1, 0)] ?? null);
    seen.add(index);
  }
  return source;
}

/** @param {URLSearchParams} query */
export async function filePage(query) {
  const file = catalogue.files.find(({ path }) => path === query.get("name"));
  if (!file) return { title: "Not found", nodes: [element("p.empty", {}, "This log has no such file.")] };
  const text = file.source === null ? null : await load(file.source);
  const about = counted(entriesIn(file).length, "decision") + (text === null ? ". The file's text is not part of this log." : "");
  const body =
    text === null
      ? element("ol.card.stack.files", {}, entriesIn(file).map((entry) => element("li.row", {}, titleLink(entry), badge(entry))))
      : annotated(file, text);
  return { title: file.path, nodes: [element("h2", {}, element("code", {}, file.path)), element("p.faint", {}, about), body] };
}
