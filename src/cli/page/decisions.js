// The list of decisions, and one decision in full.
import { catalogue, codeIsGone, entries, filesOf, notesOf, withId } from "./catalogue.js";
import { chainOf, graph, lastSuccessors } from "./chains.js";
import { address, counted, element, paged, plain, rendered } from "./dom.js";
import { codeState, fileLink, lineNumbers, metaLine, prose, titleLink } from "./parts.js";
import { documentNumber, filesNamed, folded, hasAll, named, searchWords } from "./search.js";

/** @import { AnnotatedFile, Entry } from "./catalogue.js" */

/** More files or places than these are folded away. */
const MOST_FILES = 8;
const MOST_FILES_NAMED = 4;

/** @param {Entry[]} found @param {URLSearchParams} query */
export function decisionsView(found, query) {
  const words = searchWords(query);
  const outright = named(query);
  const titled = words.length ? found.filter((entry) => hasAll(folded(plain(entry.title)), words)) : [];
  const ranked = [...new Set([...found.filter((entry) => outright.has(entry)), ...titled, ...found])];
  const total = counted(catalogue.decisions.length, "decision");
  const list = paged(element("ol.stack", {}), ranked, (entry) => [summary(entry)]);
  return {
    count: found.length === catalogue.decisions.length ? total : `${found.length.toLocaleString("en")} of ${total}`,
    nodes: [...matchingFiles(query), ...list],
  };
}

/** @param {URLSearchParams} query */
function matchingFiles(query) {
  const files = filesNamed(query);
  if (!files.length) return [];
  const links = files.slice(0, MOST_FILES_NAMED).map(fileLink);
  // Enter in the search field is for the first decision.
  links.forEach((link) => link.removeAttribute("data-item"));
  const more = files.length > links.length && element("a", { href: address("files", query) }, `all ${files.length}`);
  return [element("p.named-files", {}, element("span.faint", {}, "Files:"), links, more)];
}

/** @param {Entry} entry */
function summary(entry) {
  const [first, ...others] = filesOf(entry);
  const path = first ? element("code", {}, first.path || ".", others.length > 0 && ` +${others.length}`) : false;
  const options = entry.rejected.map(({ option }) => plain(option)).join(", ");
  const number = documentNumber(entry);
  return element(
    "li.card.stack.row.summary",
    {},
    element("h2", {}, titleLink(entry)),
    entry.why && element("p.clamped", {}, plain(entry.why)),
    options && element("ul.options", {}, element("li.clamped", {}, options)),
    metaLine(entry, number !== null && `no. ${number}`, path),
  );
}

/** @param {string} heading @param {Node | false | ""} content */
function section(heading, content) {
  return content && element("section.stack", {}, element("h3.kicker", {}, heading), content);
}

/** How a decision ended, and what holds in its place today. @param {Entry} entry */
export function ending(entry) {
  const box = (/** @type {(Node | string | false)[]} */ ...content) => element(`div.stack.ending.${entry.status}`, {}, content);
  if (entry.status === "retired") return box(element("b", {}, "Retired"), prose(entry.ended_by?.why ?? ""));
  if (entry.status === "reverted") return box("Its commit was reverted.");
  if (entry.status !== "superseded") return null;
  const next = entries.get(entry.ended_by?.id ?? "");
  const last = lastSuccessors(entry);
  const today = last.filter(({ status }) => status === "active");
  const links = (/** @type {Entry[]} */ some) => some.flatMap((one, nth) => [nth > 0 && " and ", titleLink(one)]);
  if (!last.length) return box(element("p", {}, next ? ["Superseded by ", titleLink(next)] : "Superseded by a decision that is not in this log."));
  const outcome = today.length
    ? element("p", {}, "Superseded. What holds today: ", links(today))
    : element("p", {}, "Superseded by ", links(last), ", since retired. Nothing holds in its place.");
  return box(outcome, next !== undefined && !last.includes(next) && element("p", {}, "First superseded by ", titleLink(next)));
}

/** The file, with a link to each run of lines that the entry explains. @param {Entry} entry @param {AnnotatedFile} file */
function places(entry, file) {
  const own = notesOf(entry).filter((note) => note.file === file);
  const rows = [...new Set(own.map(codeState))].sort().map((said) => {
    const onLines = own.filter((note) => codeState(note) === said && note.start > 0);
    const links = onLines.map((note) => {
      const href = address("file", { name: file.path, line: String(note.start), id: entry.id.slice(0, 8) });
      return element("a", { href, "data-item": "", "aria-label": `${file.path}:${lineNumbers(note)}` }, lineNumbers(note));
    });
    return (said || links.length > 0) && element("p.meta.lines", {}, said && element("span.badge.caution", {}, said), links);
  });
  return element("li", {}, fileLink(file), rows);
}

/** @param {Entry} entry */
function where(entry) {
  const files = filesOf(entry);
  const list = (/** @type {AnnotatedFile[]} */ some) => element("ul.stack", {}, some.map((file) => places(entry, file)));
  const rest = files.slice(MOST_FILES);
  const more = rest.length > 0 && element("details", {}, element("summary", {}, counted(rest.length, "more file")), list(rest));
  return files.length > 0 && element("div.stack", {}, list(files.slice(0, MOST_FILES)), more);
}

/** @param {URLSearchParams} query */
export function decisionPage(query) {
  const found = withId(query.get("id") ?? "");
  if (!found.length) return { title: "Not found", nodes: [element("p.empty", {}, "This log has no such decision.")] };
  if (found.length > 1) {
    return { count: "Several decisions have an id that starts so.", nodes: [element("ol.stack", {}, found.map(summary))] };
  }
  const [entry] = found;
  const options = entry.rejected.map(({ option, reason }) => element("li", {}, element("b", {}, rendered(option)), prose(reason)));
  const chain = chainOf(entry);
  const article = element(
    "article.card.stack",
    {},
    element("header.stack", {}, element("h2", {}, rendered(entry.title)), metaLine(entry, element("code", {}, entry.id.slice(0, 8)))),
    ending(entry),
    codeIsGone(entry) && element("p.ending.caution", {}, "The code that this decision was about is gone."),
    section("Context", prose(entry.context)),
    section("Why", prose(entry.why)),
    section("Rejected", options.length > 0 && element("ul.options.stack", {}, options)),
    section("Supersession", chain.length > 1 && graph(chain, entry)),
  );
  const commits = entry.commits.map((id) => element("li", {}, element("code", {}, id)));
  const facts = element(
    "div.card.stack.facts",
    {},
    section("Where", where(entry)),
    section("Commits", commits.length > 0 && element("ul", {}, commits)),
    section("Tags", entry.tags.length > 0 && element("p.meta", {}, entry.tags.map((tag) => element("span", {}, tag)))),
    section("Imported from", entry.document !== null && element("code", {}, entry.document)),
  );
  return { title: plain(entry.title), nodes: [element("div.detail", {}, article, facts.hasChildNodes() && facts)] };
}
