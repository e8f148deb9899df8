// Supersession, drawn as git draws history: newest on top, with a lane for each line of descent.
import { catalogue, entries } from "./catalogue.js";
import { counted, element, paged, shape } from "./dom.js";
import { metaLine, titleLink } from "./parts.js";

/** @import { Entry } from "./catalogue.js" */

const ROW_HEIGHT = 60;
const LANE_WIDTH = 22;

// A successor names the wording that it knew, which may since have been replaced.
for (const { id, ended_by: by } of catalogue.decisions) {
  const named = by && entries.get(by.id)?.supersedes;
  if (named && !named.includes(id)) named.push(id);
}

/** @param {Entry} entry */
function predecessors(entry) {
  return entry.supersedes.flatMap((id) => entries.get(id) ?? []);
}

/** @type {Map<Entry, Entry[]>} */
const successors = new Map(catalogue.decisions.map((entry) => [entry, []]));
for (const entry of catalogue.decisions) {
  for (const earlier of predecessors(entry)) successors.get(earlier)?.push(entry);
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

/** Gives each entry a lane, and each edge a lane that no dot stands in. @param {Entry[]} chain */
function layOut(chain) {
  /** The entry that each lane leads down to. @type {(Entry | null)[]} */
  const awaited = [];
  const freeLane = () => (awaited.includes(null) ? awaited.indexOf(null) : awaited.push(null) - 1);
  /** @type {{row: number, via: number, to: Entry}[]} */
  const edges = [];
  const lanes = chain.map((entry, row) => {
    const lane = awaited.includes(entry) ? awaited.indexOf(entry) : freeLane();
    awaited.forEach((other, at) => (awaited[at] = other === entry ? null : other));
    predecessors(entry).forEach((to, nth) => {
      const via = nth ? freeLane() : lane;
      awaited[via] = to;
      edges.push({ row, via, to });
    });
    return lane;
  });
  return { lanes, edges, width: awaited.length };
}

/** @param {Entry[]} chain @param {Entry} [current] */
export function graph(chain, current) {
  const { lanes, edges, width } = layOut(chain);
  const rows = new Map(chain.map((entry, row) => [entry, row]));
  const x = (/** @type {number} */ lane) => (lane + 0.5) * LANE_WIDTH;
  const y = (/** @type {number} */ row) => (row + 0.5) * ROW_HEIGHT;
  const picture = shape("svg", { width: width * LANE_WIDTH, height: chain.length * ROW_HEIGHT, "aria-hidden": "true" });
  for (const { row, via, to } of edges) {
    const last = rows.get(to) ?? row;
    const [from, lane, end] = [x(lanes[row]), x(via), x(lanes[last])];
    const [top, upper, lower, bottom] = [y(row) + 10, y(row + 0.55), y(last - 0.45), y(last)];
    const arrow = `M${from - 4} ${top + 5}L${from} ${top}L${from + 4} ${top + 5}`;
    const leave = `M${from} ${top}C${from} ${upper} ${lane} ${top + 8} ${lane} ${upper}`;
    picture.append(shape("path", { d: `${arrow}${leave}V${lower}Q${lane} ${bottom} ${end} ${bottom}` }));
  }
  const items = chain.map((entry, row) => {
    picture.append(shape("circle", { class: entry.status, cx: x(lanes[row]), cy: y(row), r: 5.5 }));
    const earlier = predecessors(entry).map(({ title }) => title);
    const title = earlier.length ? `${entry.title}\nSupersedes: ${earlier.join("; ")}` : entry.title;
    const item = element("li.row", { title, "aria-current": entry === current && "true" }, titleLink(entry), metaLine({ ...entry, author: null }));
    item.style.height = `${ROW_HEIGHT}px`;
    return item;
  });
  const hasRivals = chain.some((entry) => (successors.get(entry) ?? []).filter(inForce).length > 1);
  const warning = hasRivals && element("p.ending.caution", {}, "One decision here has several successors in force.");
  return element("div.stack", {}, warning, element("div.chain", {}, picture, element("ol", {}, items)));
}

/** @param {Entry} entry */
export function inForce(entry) {
  return entry.status === "active" || entry.status === "proposed";
}

/** @param {Entry[]} found */
export function chainsView(found) {
  /** @type {Set<Entry>} */
  const seen = new Set();
  /** @type {Entry[][]} */
  const chains = [];
  for (const entry of found) {
    if (seen.has(entry) || !(entry.supersedes.length || successors.get(entry)?.length)) continue;
    const chain = chainOf(entry);
    chain.forEach((member) => seen.add(member));
    if (chain.length > 1) chains.push(chain);
  }
  return {
    count: `${counted(chains.length, "chain")}. An arrow points from a decision to the one that superseded it.`,
    nodes: paged(element("ol.stack", {}), chains, (chain) => [element("li.card", {}, graph(chain))]),
  };
}
