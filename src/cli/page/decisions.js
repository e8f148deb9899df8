// The list of decisions, and one decision in full.
import { catalogue, entries, folded, searchWords } from "./catalogue.js";
import { chainOf, graph } from "./chains.js";
import { address, counted, element, paged } from "./dom.js";
import { metaLine, titleLink } from "./parts.js";

/** @import { Entry } from "./catalogue.js" */

/** @param {Entry[]} found @param {URLSearchParams} query */
export function decisionsView(found, query) {
  const words = searchWords(query);
  const titled = words.length ? found.filter((entry) => words.every((word) => folded(entry.title).includes(word))) : [];
  const ranked = [...new Set([...titled, ...found])];
  const total = counted(catalogue.decisions.length, "decision");
  return {
    count: found.length === catalogue.decisions.length ? total : `${found.length.toLocaleString("en")} of ${total}`,
    nodes: paged(element("ol.stack", {}), ranked, (entry) => [summary(entry)]),
  };
}

/** @param {Entry} entry */
function summary(entry) {
  const [first, ...others] = entry.files;
  const path = entry.files.length > 0 && element("code", {}, catalogue.files[first].path, others.length > 0 && ` +${others.length}`);
  const options = entry.rejected.map(({ option }) => option).join(", ");
  return element(
    "li.card.stack.row.summary",
    {},
    element("h3", {}, titleLink(entry)),
    entry.why && element("p.clamped", {}, entry.why),
    options && element("ul.options", {}, element("li.clamped", {}, options)),
    metaLine(entry, path),
  );
}

/** @param {string} heading @param {Node | false | ""} content */
function section(heading, content) {
  return content && element("section.stack", {}, element("h3.kicker", {}, heading), content);
}

/** @param {string} name @param {Node[][]} rows */
function listOf(name, rows) {
  return rows.length > 0 && element(name, {}, rows.map((row) => element("li", {}, row)));
}

/** @param {Entry} entry */
function ending({ ended_by: by, status }) {
  if (!by) return null;
  const successor = entries.get(by.id);
  const words = status === "retired" || !successor ? [`Retired: ${by.why || by.title}`] : ["Superseded by ", titleLink(successor)];
  return element(`p.ending.${status}`, {}, words);
}

/** A link to each place in the file that the entry explains. @param {Entry} entry @param {number} index */
function places(entry, index) {
  const { path, notes } = catalogue.files[index];
  const own = notes.filter(([decision]) => catalogue.decisions[decision] === entry);
  if (!own.length) return [[element("code.faint", {}, path || ".")]];
  return own.map(([, start, end, state]) => {
    const lines = state === "file" ? "" : `:${start}${end > start ? `-${end}` : ""}`;
    const href = address("file", { name: path, line: state === "file" ? "" : String(start) });
    const link = element("a", { href, "data-item": "" }, element("code", {}, path + lines));
    return state === "changed" ? [link, element("span.faint", {}, " edited since")] : [link];
  });
}

/** @param {URLSearchParams} query */
export function decisionPage(query) {
  const entry = entries.get(query.get("id") ?? "");
  if (!entry) return { title: "Not found", nodes: [element("p.empty", {}, "This log has no such decision.")] };
  const options = entry.rejected.map(({ option, reason }) => [element("b", {}, option), element("p", {}, reason)]);
  const chain = chainOf(entry);
  const article = element(
    "article.card.stack",
    {},
    element("header.stack", {}, element("h2", {}, entry.title), metaLine(entry, element("code", {}, entry.id.slice(0, 8)))),
    ending(entry),
    section("Context", entry.context && element("p.prose", {}, entry.context)),
    section("Why", entry.why && element("p.prose", {}, entry.why)),
    section("Rejected", listOf("ul.options.stack", options)),
    section("Supersession", chain.length > 1 && graph(chain, entry)),
  );
  const facts = element(
    "aside.card.stack",
    {},
    section("Where", listOf("ul", entry.files.flatMap((index) => places(entry, index)))),
    section("Commits", listOf("ul", entry.commits.map((id) => [element("code", {}, id)]))),
    section("Tags", entry.tags.length > 0 && element("p.meta", {}, entry.tags.map((tag) => element("span", {}, tag)))),
    section("Imported from", entry.document !== null && element("code", {}, entry.document)),
  );
  return { title: entry.title, nodes: [element("div.detail", {}, article, facts.hasChildNodes() && facts)] };
}
