// Decisions by month, under a chart of how many were made when.
import { address, counted, element, paged } from "./dom.js";
import { badge, titleLink } from "./parts.js";

/** @import { Entry } from "./catalogue.js" */

const MONTH = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const STATUSES = ["active", "proposed", "superseded", "retired", "reverted", "rejected"];
/** A bar has to be wide enough for a finger. */
const BAR_WIDTH = 28;

/** Months since the year 0. @param {Entry} entry */
function monthOf(entry) {
  const date = new Date(entry.date ?? NaN);
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
}

/** @param {number} month */
function monthName(month) {
  return Number.isNaN(month) ? "Undated" : MONTH.format(Date.UTC(Math.floor(month / 12), month % 12));
}

/** @param {Entry[]} dated Newest first. @param {URLSearchParams} query */
function chart(dated, query) {
  const last = monthOf(dated[0]);
  const months = Math.max(6, last - monthOf(dated[dated.length - 1]) + 1);
  const step = Math.ceil(months / Math.floor((Math.min(innerWidth, 1100) - 64) / BAR_WIDTH));
  /** Newest first. @type {Entry[][]} */
  const periods = Array.from({ length: Math.ceil(months / step) }, () => []);
  for (const entry of dated) periods[Math.floor((last - monthOf(entry)) / step)].push(entry);
  const tallest = Math.max(...periods.map((period) => period.length));
  const bars = periods.map((period, nth) => {
    if (!period.length) return element("span", {});
    const end = last - nth * step;
    const title = `${step > 1 ? `${monthName(end - step + 1)} to ` : ""}${monthName(end)}: ${counted(period.length, "decision")}`;
    const parts = STATUSES.map((status) => {
      const share = period.filter((entry) => entry.status === status).length / tallest;
      return share > 0 && element(`i.${status}`, { style: `height: ${share * 100}%` });
    });
    const href = address("timeline", { ...Object.fromEntries(query), until: String(end) });
    return element("a", { href, title, "aria-label": title, "aria-current": query.get("until") === String(end) && "true" }, parts);
  });
  const ends = [last - periods.length * step + 1, last].map((month) => element("span", {}, monthName(month)));
  const legend = element("p.meta", {}, STATUSES.filter((status) => dated.some((entry) => entry.status === status)).map((status) => element(`span.badge.${status}`, {}, status)));
  return element("div.card.stack", {}, legend, element("div.bars", {}, bars.reverse()), element("p.meta.axis", {}, ends));
}

/** @param {Entry[]} found @param {URLSearchParams} query */
export function timelineView(found, query) {
  const dated = found.filter((entry) => entry.date);
  const until = Number(query.get("until") ?? Infinity);
  const listed = found.filter((entry) => !entry.date || monthOf(entry) <= until);
  const list = paged(element("div.stack.timeline", {}), listed, (entry, index) => {
    const day = element("time", {}, entry.date && DAY.format(new Date(entry.date)));
    const moment = element(`p.row.moment.${entry.status}`, {}, day, titleLink(entry), entry.status !== "active" && badge(entry));
    const sameMonth = index > 0 && Object.is(monthOf(listed[index - 1]), monthOf(entry));
    return sameMonth ? [moment] : [element("h2", {}, monthName(monthOf(entry))), moment];
  });
  return {
    count: `${counted(found.length, "decision")}. Choose a bar to list from there back.`,
    nodes: dated.length ? [chart(dated, query), ...list] : list,
  };
}
