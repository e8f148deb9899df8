// The search and the filters.
import { catalogue, filesOf, inForce, isWithin, notesOf, withId } from "./catalogue.js";
import { plain } from "./dom.js";

/** @import { AnnotatedFile, Entry, Note } from "./catalogue.js" */

/** Blind to letter case and accents. @param {string} text */
export function folded(text) {
  return text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
}

/** @param {URLSearchParams} query */
export function searchWords(query) {
  return folded(query.get("q") ?? "").split(/\s+/).filter(Boolean);
}

/** @param {string} text Folded. @param {string[]} words */
export function hasAll(text, words) {
  return words.every((word) => text.includes(word));
}

/** Made at the first search, which keeps it out of the time to open the page. @type {string[] | undefined} */
let haystacks;

/** @param {Entry} entry */
function haystack(entry) {
  const options = entry.rejected.flatMap(({ option, reason }) => [option, reason]);
  const prose = plain([entry.title, entry.why, entry.context, ...options].join("\n"));
  const paths = filesOf(entry).map(({ path }) => path);
  return folded([prose, entry.author, entry.document, ...entry.tags, ...paths].join("\n"));
}

const NUMBERED = /^(?:adr|rfc|pep|kep)?[-_\s#]*(\d+)$/i;

/** An imported document's number, from a tag or from the name of its file or folder. @param {Entry} entry */
export function documentNumber(entry) {
  if (entry.document === null) return null;
  const tagged = entry.tags.map((tag) => /^\D/.test(tag) && NUMBERED.exec(tag)).find(Boolean);
  const name = entry.document.replace(/\/(readme|index)\.\w+$/i, "").split("/").at(-1) ?? "";
  // A name that starts with a date has no number.
  const number = tagged || /^[a-z]*[-_ ]?(?!\d{4}-\d\d-\d\d|\d{8})(\d+)/i.exec(name);
  return number ? Number(number[1]) : null;
}

/** The decisions that a search names outright, by id or by number. @param {URLSearchParams} query */
export function named(query) {
  const text = (query.get("q") ?? "").trim();
  const number = NUMBERED.exec(text);
  const numbered = number ? catalogue.decisions.filter((entry) => documentNumber(entry) === Number(number[1])) : [];
  return new Set([...numbered, ...withId(text)]);
}

/**
 * The path filter, read as `why` reads a target: a file or folder from the root, perhaps with lines.
 * @param {URLSearchParams} query
 */
export function targetOf(query) {
  const text = (query.get("path") ?? "").trim();
  if (!text) return null;
  const isFile = catalogue.files.some(({ path }) => path === text);
  const lines = isFile ? null : /^(.*?)[:#]L?(\d+)(?:[-,]L?(\d+)|:\d+)?$/i.exec(text);
  const parts = (lines?.[1] ?? text).split("/").filter((part) => part !== "" && part !== ".");
  return { path: parts.join("/"), start: Number(lines?.[2] ?? 0), end: Number(lines?.[3] ?? lines?.[2] ?? Infinity) };
}

/** The notes that `why --all` gives for a target. @param {{path: string, start: number, end: number}} target */
function notesAt({ path, start, end }) {
  const within = catalogue.files.filter((file) => isWithin(file.path, path));
  const above = catalogue.files.filter((file) => file.form === "folder" && isWithin(path, file.path));
  /** @param {Note} note */
  const isOnLines = (note) => (note.start === 0 ? start === 0 || note.state === "file" : note.start <= end && start <= note.end);
  return [...within, ...above].flatMap(notesOf).filter(isOnLines);
}

/** The entries that pass the filters, newest first. @param {URLSearchParams} query */
export function matching(query) {
  const status = query.get("status");
  const kind = query.get("kind");
  const words = searchWords(query);
  const target = targetOf(query);
  const notes = target && notesAt(target).filter(({ state }) => status !== "in-force" || state !== "gone");
  const atTarget = notes && new Set(notes.map(({ entry }) => entry));
  const outright = named(query);
  const texts = words.length ? (haystacks ??= catalogue.decisions.map(haystack)) : [];
  return catalogue.decisions.filter(
    (entry, index) =>
      (!status || (status === "in-force" ? inForce(entry) : entry.status === status)) &&
      (!kind || entry.kind === kind) &&
      (!atTarget || atTarget.has(entry)) &&
      (outright.has(entry) || hasAll(texts[index], words)),
  );
}

/** The files whose paths have the words, those with them in their own name first. @param {URLSearchParams} query */
export function filesNamed(query) {
  const words = searchWords(query);
  const target = targetOf(query);
  if (!words.length) return [];
  const found = catalogue.files.filter(({ path }) => isWithin(path, target?.path ?? "") && hasAll(folded(path), words));
  /** @param {AnnotatedFile} file */
  const rank = ({ path }) => {
    const name = folded(path.slice(path.lastIndexOf("/") + 1));
    return Number(name !== words[0]) + Number(!hasAll(name, words));
  };
  return found.sort((a, b) => rank(a) - rank(b));
}

/** What a half-typed path may go on as, one folder at a time. @param {string} typed */
export function completions(typed) {
  const start = typed.trim().replace(/^\.?\//, "");
  const next = catalogue.files
    .filter(({ path }) => path.startsWith(start))
    .map(({ path }) => path.slice(0, path.indexOf("/", start.length) + 1 || undefined));
  return [...new Set(next)].filter((path) => path !== start).slice(0, 50);
}
