// Supersession, drawn as git draws history: newest on top, with a lane for each line of descent.
import { catalogue, entries, inForce } from "./catalogue.js";
import { counted, element, paged, plain, shape } from "./dom.js";
import { metaLine, titleLink } from "./parts.js";

/** @import { Entry } from "./catalogue.js" */

/** How far below the top of its row a dot stands. A row is as tall as its title needs. */
const DOT = 20;
const WIDEST_LANE = 22;
const WIDEST_GRAPH = 110;

/** @type {Map<Entry, Entry[]>} */
const earlierOnes = new Map(catalogue.decisions.map((entry) => [entry, []]));
/** @type {Map<Entry, Entry[]>} */
const successors = new Map(catalogue.decisions.map((entry) => [entry, []]));

/** @param {Entry | undefined} earlier @param {Entry | undefined} later */
function connect(earlier, later) {
  if (!earlier || !later || earlier === later || predecessors(later).includes(earlier)) return;
  predecessors(later).push(earlier);
  successors.get(earlier)?.push(later);
}

for (const entry of catalogue.decisions) {
  for (const id of entry.supersedes) connect(entries.get(id), entry);
  connect(entry, entries.get(entry.ended_by?.id ?? ""));
}

/** @param {Entry} entry */
function predecessors(entry) {
  return earlierOnes.get(entry) ?? [];
}

/** Where the lines of supersession from a decision end: in force, or retired in their turn. @param {Entry} entry */
export function lastSuccessors(entry) {
  const reached = new Set([entry]);
  for (const member of reached) {
    if (member.status !== "superseded") continue;
    // A proposal, or a successor that was turned down or backed out, takes no decision's place.
    const adopted = successors.get(member)?.filter(({ status }) => ["active", "superseded", "retired"].includes(status));
    adopted?.forEach((later) => reached.add(later));
  }
  return [...reached].filter(({ status }) => status !== "superseded");
}

/** All that supersession connects the entry to, each before those it supersedes. @param {Entry} entry */
export function chainOf(entry) {
  const members = new Set([entry]);
  for (const member of members) {
    for (const other of [...predecessors(member), ...(successors.get(member) ?? [])]) members.add(other);
  }
  const newest = [...members].sort((a, b) => (b.date ?? "").localeCompare(a.date ?? "") || a.id.localeCompare(b.id));
  const ordered = new Set(newest.filter((member) => !successors.get(member)?.length));
  for (const member of ordered) {
    for (const earlier of predecessors(member)) {
      if (successors.get(earlier)?.every((later) => ordered.has(later))) ordered.add(earlier);
    }
  }
  // Files edited by hand can form a cycle, whose members come last.
  return [...new Set([...ordered, ...newest])];
}

/**
 * For each row: the lane of its dot, and the lanes that arrive at it, leave it and pass it by.
 * @param {Entry[]} chain
 */
function layOut(chain) {
  /** The entry that each lane leads down to. @type {(Entry | null)[]} */
  const awaited = [];
  const freeLane = () => (awaited.includes(null) ? awaited.indexOf(null) : awaited.push(null) - 1);
  const rows = chain.map((entry) => {
    const arriving = [...awaited.keys()].filter((at) => awaited[at] === entry);
    const passing = [...awaited.keys()].filter((at) => awaited[at] !== null && awaited[at] !== entry);
    const lane = arriving[0] ?? freeLane();
    for (const at of arriving) awaited[at] = null;
    const leaving = predecessors(entry).map((earlier, nth) => {
      const via = nth ? freeLane() : lane;
      awaited[via] = earlier;
      return via;
    });
    return { entry, lane, arriving, leaving, passing };
  });
  return { rows, lanes: awaited.length };
}

/** @param {ReturnType<typeof layOut>["rows"][number]} row @param {number} lanes */
function picture({ entry, lane, arriving, leaving, passing }, lanes) {
  const laneWidth = Math.min(WIDEST_LANE, WIDEST_GRAPH / lanes);
  const x = (/** @type {number} */ at) => WIDEST_LANE / 2 + at * laneWidth;
  const down = (/** @type {number} */ at, /** @type {number} */ from) => shape("line", { x1: x(at), x2: x(at), y1: from, y2: "100%" });
  const dot = x(lane);
  const below = DOT + 10;
  const svg = shape("svg", { "aria-hidden": "true" });
  for (const at of passing) svg.append(down(at, 0));
  for (const at of arriving) svg.append(shape("path", { d: `M${x(at)} 0Q${x(at)} ${DOT} ${dot} ${DOT}` }));
  for (const at of leaving) {
    const arrow = `M${dot - 4} ${below + 5}L${dot} ${below}L${dot + 4} ${below + 5}`;
    const curve = `M${dot} ${below}C${dot} ${below + 20} ${x(at)} ${below + 6} ${x(at)} ${below + 24}`;
    svg.append(shape("path", { d: arrow + curve }), down(at, below + 24));
  }
  svg.append(shape("circle", { class: entry.status, cx: dot, cy: DOT, r: 5.5 }));
  return element("div.lanes", { style: `width: ${x(lanes - 1) + WIDEST_LANE / 2}px` }, svg);
}

/** @param {Entry[]} chain @param {Entry} [current] */
export function graph(chain, current) {
  const { rows, lanes } = layOut(chain);
  const items = rows.map((row) => {
    const earlier = predecessors(row.entry).map(({ title }) => plain(title));
    const spoken = earlier.length > 0 && element("span.spoken", {}, `Supersedes: ${earlier.join("; ")}`);
    const words = element("div", {}, titleLink(row.entry), metaLine({ ...row.entry, author: null }), spoken);
    return element("li.row", { "aria-current": row.entry === current && "true" }, picture(row, lanes), words);
  });
  const hasRivals = chain.some((entry) => (successors.get(entry) ?? []).filter(inForce).length > 1);
  const warning = hasRivals && element("p.ending.caution", {}, "One decision here has several successors in force.");
  return element("div.stack", {}, warning, element("ol.chain", {}, items));
}

/** @param {Entry[]} found */
export function chainsView(found) {
  /** @type {Set<Entry>} */
  const seen = new Set();
  /** @type {Entry[][]} */
  const chains = [];
  for (const entry of found) {
    if (seen.has(entry) || !(predecessors(entry).length || successors.get(entry)?.length)) continue;
    const chain = chainOf(entry);
    chain.forEach((member) => seen.add(member));
    if (chain.length > 1) chains.push(chain);
  }
  return {
    count: `${counted(chains.length, "chain")}. An arrow points from a decision to the one that superseded it.`,
    nodes: paged(element("ol.stack", {}), chains, (chain) => [element("li.card", {}, graph(chain))]),
  };
}
