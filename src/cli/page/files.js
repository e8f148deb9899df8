// The files that decisions explain, and one file with its decisions in the margin.
import { catalogue, inForce, isWithin, notesOf } from "./catalogue.js";
import { address, counted, element, paged } from "./dom.js";
import { fileLink } from "./parts.js";
import { filesNamed, targetOf } from "./search.js";
import { annotated, noteItem } from "./source.js";

/** @import { AnnotatedFile, Entry, Note } from "./catalogue.js" */

/** @param {AnnotatedFile} file */
function entriesIn(file) {
  return [...new Set(notesOf(file).map(({ entry }) => entry))];
}

/** @param {Entry[]} found @param {URLSearchParams} query */
export function filesView(found, query) {
  const wanted = new Set(found);
  const folder = targetOf(query)?.path ?? "";
  const byName = filesNamed(query);
  // A search that names files is for those, and not for all others that share their decisions.
  const files = byName.length ? byName : catalogue.files.filter(({ path }) => isWithin(path, folder));
  const rows = files
    .map((file) => ({ file, number: entriesIn(file).filter((entry) => wanted.has(entry)).length }))
    .filter(({ number }) => number > 0);
  return {
    count: counted(rows.length, "file"),
    nodes: paged(element("ol.card.stack.files", {}), rows, ({ file, number }) => {
      const about = `${file.form === "deleted" ? "deleted, " : ""}${counted(number, "decision")}`;
      return [element("li.row", {}, fileLink(file), element("span.faint", {}, about))];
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

/** Each decision once, those in force first. @param {Note[]} notes */
function noteList(notes) {
  const each = new Map(notes.map((note) => [note.entry, { ...note, start: 0, end: 0 }]));
  const sorted = [...each.values()].sort((a, b) => Number(inForce(b.entry)) - Number(inForce(a.entry)));
  return element("ol.stack", {}, sorted.map(noteItem));
}

/** @param {Note[]} notes @param {string} about */
function fold(notes, about) {
  const number = new Set(notes.map(({ entry }) => entry)).size;
  return number ? [element("details.card.notes", {}, element("summary", {}, `${counted(number, "decision")} ${about}`), noteList(notes))] : [];
}

const WITHOUT_TEXT = {
  file: "The file's text is not part of this log.",
  folder: "They are about the folder as a whole.",
  deleted: "The file is gone.",
  unreadable: "The clone that wrote this log could not read the file.",
};

/** @param {URLSearchParams} query */
export async function filePage(query) {
  const file = catalogue.files.find(({ path }) => path === (query.get("name") ?? ""));
  if (!file) return { title: "Not found", nodes: [element("p.empty", {}, "This log has no such file.")] };
  const text = file.source === null ? null : await load(file.source);
  const notes = notesOf(file);
  const title = file.path || ".";
  const heading = element("h2", {}, element("code", {}, title));
  const all = element("a", { href: address("decisions", { path: title }) }, counted(entriesIn(file).length, "decision"));
  if (text === null) {
    return { title, nodes: [heading, element("p.faint", {}, all, ". ", WITHOUT_TEXT[file.form]), element("div.card", {}, noteList(notes))] };
  }
  const folders = catalogue.files.filter(({ path, form }) => form === "folder" && isWithin(file.path, path));
  const hint = notes.some(({ start }) => start > 0) && " Choose a marked line to see its own.";
  const nodes = [
    heading,
    element("p.faint", {}, all, ".", hint),
    ...fold(notes.filter(({ start, state }) => start === 0 && state === "file"), "on the file as a whole"),
    ...fold(folders.flatMap(notesOf), "on its folders"),
    ...fold(notes.filter(({ state }) => state === "gone"), "whose code here is gone"),
    annotated(file, text, query),
  ];
  return { title, nodes };
}
