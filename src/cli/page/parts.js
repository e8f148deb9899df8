// How a decision looks wherever it is named.
import { address, element } from "./dom.js";

/** @import { Entry } from "./catalogue.js" */

/** @param {Entry} entry */
export function titleLink(entry) {
  return element("a", { href: address("decision", { id: entry.id }), "data-item": "" }, entry.title);
}

/** @param {Entry} entry */
export function badge(entry) {
  return element(`span.badge.${entry.status}`, {}, entry.status);
}

/** @param {Entry} entry */
export function kindBadge(entry) {
  return entry.kind !== "decision" && element("span.badge.quiet", {}, entry.kind);
}

/** @param {Entry} entry @param {(Node | string | false)[]} more */
export function metaLine(entry, ...more) {
  const facts = [entry.date?.slice(0, 10), entry.author, ...more].filter(Boolean);
  return element("p.meta", {}, badge(entry), kindBadge(entry), facts.map((fact) => element("span", {}, fact)));
}
