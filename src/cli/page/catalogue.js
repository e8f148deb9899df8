// The data that src/review/site.rs wrote into the page, and searching it.
import { byId } from "./dom.js";

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {"decision" | "observation" | "lesson"} kind
 * @property {"active" | "proposed" | "rejected" | "superseded" | "retired"} status
 * @property {string | null} date
 * @property {string} title
 * @property {string} why
 * @property {string} context
 * @property {{option: string, reason: string}[]} rejected
 * @property {string[]} tags
 * @property {string | null} author
 * @property {string | null} document The file it was imported from.
 * @property {string[]} supersedes
 * @property {{id: string, title: string, why: string} | null} ended_by
 * @property {string[]} commits
 * @property {number[]} files Indexes into the catalogue's files.
 */

/** @typedef {[decision: number, start: number, end: number, state: "exact" | "changed" | "file"]} Note */
/** @typedef {{path: string, source: string | null, notes: Note[]}} AnnotatedFile */

/** @type {{project: string, revision: string, decisions: Entry[], files: AnnotatedFile[]}} */
export const catalogue = JSON.parse(byId("catalogue").textContent);

export const entries = new Map(catalogue.decisions.map((entry) => [entry.id, entry]));

/** Blind to letter case and accents. @param {string} text */
export function folded(text) {
  return text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");
}

/** Made at the first search, which keeps it out of the time to open the page. @type {string[] | undefined} */
let haystacks;

/** @param {Entry} entry */
function haystack(entry) {
  const options = entry.rejected.flatMap(({ option, reason }) => [option, reason]);
  return folded([entry.title, entry.why, entry.context, entry.author, ...options, ...entry.tags].join("\n"));
}

/** @param {URLSearchParams} query @returns {(file: AnnotatedFile) => boolean} */
export function pathFilter(query) {
  const part = (query.get("path") ?? "").trim().replace(/^\.\//, "").toLowerCase();
  return (file) => file.path.toLowerCase().includes(part);
}

/** The entries that pass the filters, newest first. @param {URLSearchParams} query */
export function matching(query) {
  const [status, kind] = [query.get("status"), query.get("kind")];
  const words = searchWords(query);
  const wanted = query.get("path")?.trim() ? catalogue.files.map(pathFilter(query)) : null;
  const texts = words.length ? (haystacks ??= catalogue.decisions.map(haystack)) : [];
  return catalogue.decisions.filter(
    (entry, index) =>
      (!status || entry.status === status) &&
      (!kind || entry.kind === kind) &&
      (!wanted || entry.files.some((file) => wanted[file])) &&
      words.every((word) => texts[index].includes(word) || (word.length >= 6 && entry.id.startsWith(word))),
  );
}

/** @param {URLSearchParams} query */
export function searchWords(query) {
  return folded(query.get("q") ?? "").split(/\s+/).filter(Boolean);
}
