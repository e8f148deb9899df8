// The data that src/cli/site/html.rs wrote into the page, and how its parts refer to each other.
import { byId } from "./dom.js";

/**
 * The title, the reasons and the options are HTML.
 * @typedef {object} Entry
 * @property {string} id
 * @property {string[]} earlier The ids of its earlier wordings.
 * @property {"decision" | "observation" | "lesson"} kind
 * @property {"active" | "proposed" | "rejected" | "superseded" | "retired" | "reverted"} status
 * @property {string | null} date
 * @property {string} title
 * @property {string} why
 * @property {string} context
 * @property {{option: string, reason: string}[]} rejected
 * @property {string[]} tags
 * @property {string | null} author
 * @property {string | null} document The file it was imported from.
 * @property {string[]} supersedes
 * @property {{id: string, why: string} | null} ended_by
 * @property {string[]} commits
 */

/** @typedef {"exact" | "changed" | "file" | "gone"} State */

/**
 * @typedef {object} AnnotatedFile
 * @property {string} path
 * @property {string | null} source
 * @property {"file" | "folder" | "deleted" | "unreadable"} form
 * @property {[decision: number, start: number, end: number, state: State][]} notes
 * @property {number[]} lost
 */

/**
 * Where a decision lies. `start` and `end` are 0 if it is on no particular lines.
 * @typedef {{entry: Entry, file: AnnotatedFile, start: number, end: number, state: State}} Note
 */

/** @type {{project: string, decisions: Entry[], files: AnnotatedFile[]}} */
export const catalogue = JSON.parse(byId("catalogue").textContent);

/** By every id that a decision has had. @type {Map<string, Entry>} */
export const entries = new Map();
for (const entry of catalogue.decisions) {
  for (const id of [...entry.earlier, entry.id]) entries.set(id, entry);
}

/** @type {Map<Entry | AnnotatedFile, Note[]>} */
const notes = new Map([...catalogue.decisions, ...catalogue.files].map((owner) => [owner, []]));
for (const file of catalogue.files) {
  const lostState = file.form === "unreadable" ? "file" : "gone";
  const lost = file.lost.map((index) => /** @type {const} */ ([index, 0, 0, lostState]));
  for (const [index, start, end, state] of [...file.notes, ...lost]) {
    const note = { entry: catalogue.decisions[index], file, start, end, state };
    notesOf(note.entry).push(note);
    notesOf(file).push(note);
  }
}

/** @param {Entry | AnnotatedFile} owner */
export function notesOf(owner) {
  return notes.get(owner) ?? [];
}

/** @param {Entry} entry */
export function filesOf(entry) {
  return [...new Set(notesOf(entry).map(({ file }) => file))];
}

/** Whether it had code, and none of that is left. @param {Entry} entry */
export function codeIsGone(entry) {
  return notesOf(entry).length > 0 && notesOf(entry).every(({ state }) => state === "gone");
}

/** @param {Entry} entry */
export function inForce(entry) {
  return (entry.status === "active" || entry.status === "proposed") && !codeIsGone(entry);
}

/** Whether `path` is `folder` or lies under it. @param {string} path @param {string} folder */
export function isWithin(path, folder) {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** The decisions that have, or had, an id that starts so. @param {string} prefix */
export function withId(prefix) {
  const start = prefix.trim().toLowerCase();
  if (!/^[0-9a-f]{4,}$/.test(start)) return [];
  return [...new Set([...entries].filter(([id]) => id.startsWith(start)).map(([, entry]) => entry))];
}
