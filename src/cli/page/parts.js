// How a decision or a file looks wherever it is named.
import { codeIsGone } from "./catalogue.js";
import { address, element, rendered } from "./dom.js";

/** @import { AnnotatedFile, Entry, Note } from "./catalogue.js" */

/** @param {Entry} entry */
export function titleLink(entry) {
  return element("a", { href: address("decision", { id: entry.id }), "data-item": "" }, rendered(entry.title));
}

/** @param {AnnotatedFile} file */
export function fileLink({ path, form }) {
  const name = form === "folder" ? `${path || "."}/` : path;
  return element("a", { href: address("file", { name: path }), "data-item": "" }, element("code", {}, name));
}

/** @param {string} html */
export function prose(html) {
  return html && element("div.prose", {}, rendered(html));
}

/** @param {Entry} entry */
export function badge(entry) {
  return element(`span.badge.${entry.status}`, {}, entry.status);
}

/** @param {Entry} entry @param {(Node | string | false)[]} more */
export function metaLine(entry, ...more) {
  const facts = [entry.date?.slice(0, 10), entry.author, ...more].filter(Boolean);
  return element(
    "p.meta",
    {},
    badge(entry),
    entry.kind !== "decision" && element("span.badge.quiet", {}, entry.kind),
    codeIsGone(entry) && element("span.badge.caution", {}, "code gone"),
    facts.map((fact) => element("span", {}, fact)),
  );
}

/** @param {{start: number, end: number}} lines */
export function lineNumbers({ start, end }) {
  return end > start ? `${start}-${end}` : String(start);
}

/** What has become of a note's code, if anything. @param {Note} note */
export function codeState({ state, start, file }) {
  if (state === "gone") return "its code is gone";
  if (state === "changed") return "changed since";
  if (file.form === "deleted") return "the file is gone";
  return state === "file" && start > 0 ? "code was deleted here" : "";
}
