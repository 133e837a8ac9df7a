// The report's tables: OpenMP regions, locks, other waits, and the threads' time.

import { button, element, part } from "./dom.js";
import { count, duration, marked, percent } from "./format.js";
import { histogramChart, histogramFigure, sharedAxis } from "./histogram.js";
import { longest, longestWaitFor, samePlace } from "./lookup.js";
import { callerName, siteName, stackList } from "./names.js";
import { CATEGORIES, categoryColour, swatch } from "./palette.js";
import { SortableTable } from "./sortable.js";
import { explainOnHover } from "./tooltip.js";

/** @typedef {import("./view.js").View} View */

const WAIT_COLOUR = "var(--lock)";
const HOLD_COLOUR = "var(--running)";
const OTHER_COLOUR = "var(--muted)";
const SITE_FRAMES = 6;

/** @param {Run} run @param {string} title @param {Site[]} sites @param {number} total */
function siteList(run, title, sites, total) {
  return sites.length > 0 && element("div", "", element("h3", "", title), ...sites.map(({ stack, ns, preempted, asleep, io }) =>
    element("div", "entry",
      element("p", "", `${duration(ns)} (${percent(ns, total)})`, !stack && ", with no stack",
        ...Object.entries({ preempted, asleep, "in I/O": io }).map(([state, away]) =>
          away > ns / 10 && element("span", "caution", `, ${state} for ${percent(away, ns)} of it`))),
      stackList(run, stack, SITE_FRAMES))));
}

/** @param {View} view @param {number} wait or -1 @param {number | null} lit @param {Histogram | null} all the row's waits */
function timelineLink(view, wait, lit, all) {
  const visit = () => {
    view.light(lit);
    if (wait >= 0) view.visitWait(wait);
    view.reveal();
  };
  return (wait >= 0 || lit !== null) && button("link", visit, wait < 0 ? "Light it on the timeline"
    : `Show ${view.run.waits.length[wait] >= (all?.max ?? 0) ? "the longest" : "a"} wait on the timeline`);
}

/** @param {string} title @param {"median" | "p99" | "max"} field @returns {import("./sortable.js").Column<{waits: Histogram | null}>} */
const waitColumn = (title, field) => ({
  title,
  key: ({ waits }) => waits?.[field],
  cell: ({ waits }) => (waits ? duration(waits[field]) : "–"),
});

/** @param {View} view */
function showParallelRegions(view) {
  const { run } = view;
  part("#openmp").hidden = run.openmp.total === 0;
  /** @param {ParallelRegion} region */
  const details = ({ object }) => [timelineLink(view, longestWaitFor(run, object), object, null)];
  new SortableTable(run.openmp, [
    { title: "Region", left: true, key: (region) => region.name, cell: (region) => region.name },
    { title: "Count", key: (region) => region.count, cell: (region) => count(region.count) },
    { title: "Total", key: (region) => region.total, cell: (region) => duration(region.total) },
    { title: "Threads", key: (region) => region.threads, cell: (region) => count(region.threads) },
    { title: "Imbalance", key: ({ barriers, team }) => barriers / team, cell: ({ barriers, team }) => percent(barriers, team) },
  ], "Total", details).appendTo(part("#openmp"), "");
}

/** @param {View} view */
function showLocks(view) {
  const { run } = view;
  const axis = sharedAxis(run.locks.rows.flatMap(({ waits, holds }) => [waits, holds]));
  /** @param {LockRow} lock */
  const details = (lock) => [
    timelineLink(view, longestWaitFor(run, lock.object), lock.object, lock.waits),
    lock.handOver > 0 && element("p", "", `Hand-over: for ${percent(lock.handOver, lock.wait)} of the waiting, the lock was free and the waiter not yet running.`),
    lock.unknown > 0 && element("p", "", `For ${percent(lock.unknown, lock.wait)} of the waiting, no holder was seen.`),
    element("div", "columns",
      lock.waits && histogramFigure("Waits", lock.waits, axis, WAIT_COLOUR, "wait"),
      lock.holds && histogramFigure(lock.holdEstimated ? "Holds, from a sample" : "Holds", lock.holds, axis, HOLD_COLOUR, "hold")),
    element("div", "columns",
      siteList(run, "Who waited", lock.waiters, lock.wait),
      siteList(run, "Who held it meanwhile", lock.holders, lock.wait)),
  ];
  new SortableTable(run.locks, [
    { title: "Lock", left: true, key: (lock) => lock.name, cell: (lock) => lock.name + (lock.locks > 1 ? ` ×${count(lock.locks)}` : "") },
    { title: "Kind", left: true, key: (lock) => lock.kind, cell: (lock) => lock.kind },
    { title: "Acquired", key: (lock) => lock.acquisitions, cell: (lock) => (lock.acquisitions === null ? null : marked(count(lock.acquisitions), lock.acquisitionsEstimated)) },
    { title: "Contended", key: (lock) => lock.contentions, cell: (lock) => marked(count(lock.contentions), lock.sampled) },
    { title: "Waited", key: (lock) => lock.wait, cell: (lock) => marked(duration(lock.wait), lock.sampled) },
    waitColumn("Median", "median"),
    waitColumn("p99", "p99"),
    waitColumn("Longest", "max"),
    { title: "Waits", left: true, minor: true, cell: (lock) => (lock.waits ? histogramChart(lock.waits, axis, WAIT_COLOUR, "wait") : "") },
    { title: "Held", key: (lock) => lock.hold, cell: (lock) => (lock.hold === null ? null : marked(duration(lock.hold), lock.holdEstimated)) },
    { title: "Holds", left: true, minor: true, cell: (lock) => (lock.holds ? histogramChart(lock.holds, axis, HOLD_COLOUR, "hold") : "") },
  ], "Waited", details).appendTo(part("#locks"), "No lock was taken.");
}

/** @param {Run} run @param {number} stack */
function siteCell(run, stack) {
  const caller = callerName(run, stack);
  return element("span", "", siteName(run, stack) || "unknown", caller && element("span", "note", ` from ${caller}`));
}

/** Such rows sort below the others. @param {WaitRow} site */
const isIdle = (site) => CATEGORIES[site.category].key === "idle";

/** @param {View} view */
function showWaitSites(view) {
  const { run } = view;
  const axis = sharedAxis(run.waitSites.rows.map(({ waits }) => waits));
  /** @param {WaitRow} site */
  const details = (site) => [
    timelineLink(view, longest(run.waits.length, [0, run.waits.rows], (i) =>
      run.waits.call[i] === site.call && samePlace(run, run.waits.stack[i], site.stack)), null, site.waits),
    element("div", "columns",
      element("div", "", element("h3", "", "Where"), stackList(run, site.stack)),
      siteList(run, "Who ended them", site.wakers, site.wait),
      site.waits && histogramFigure("Waits", site.waits, axis, OTHER_COLOUR, "wait")),
  ];
  new SortableTable(run.waitSites, [
    { title: "Call site", left: true, key: (site) => siteName(run, site.stack), cell: ({ stack }) => siteCell(run, stack) },
    { title: "Call", left: true, key: (site) => run.calls[site.call], cell: (site) => element("span", "", swatch(site.category), run.calls[site.call], isIdle(site) && element("span", "note", " idle")) },
    { title: "Count", key: (site) => site.count, cell: (site) => marked(count(site.count), site.estimated) },
    { title: "Waited", key: (site) => (isIdle(site) ? -1 / site.wait : site.wait), cell: (site) => marked(duration(site.wait), site.estimated) },
    waitColumn("Median", "median"),
    waitColumn("p99", "p99"),
    waitColumn("Longest", "max"),
    { title: "Waits", left: true, minor: true, cell: (site) => (site.waits ? histogramChart(site.waits, axis, OTHER_COLOUR, "wait") : "") },
  ], "Waited", details).appendTo(part("#waits"), "No thread waited for anything else.");
}

/** @param {Pool} pool */
function timeBar({ ns, lifetime, estimated }) {
  const bar = element("div", "bar", ...ns.map((each, category) => {
    const piece = element("span", "");
    Object.assign(piece.style, { width: `${(100 * each) / lifetime}%`, background: categoryColour(category) });
    return piece;
  }));
  explainOnHover(bar, () => ns.map((each, category) => each > 0 &&
    element("p", "", swatch(category), `${CATEGORIES[category].name}: ${marked(duration(each), estimated)} (${percent(each, lifetime)})`)));
  return bar;
}

/** @param {string} title @param {string[]} keys of categories @returns {import("./sortable.js").Column<Pool>} */
function timeColumn(title, keys) {
  /** @param {Pool} pool */
  const key = ({ ns }) => ns.reduce((sum, each, category) => sum + (keys.includes(CATEGORIES[category].key) ? each : 0), 0);
  return { title, key, cell: (pool) => marked(duration(key(pool)), pool.estimated) };
}

/** @param {Run} run */
function showPools(run) {
  new SortableTable(run.pools, [
    { title: "Threads", left: true, key: (pool) => pool.name, cell: (pool) => pool.name },
    { title: "Count", key: (pool) => pool.threads, cell: (pool) => count(pool.threads) },
    timeColumn("Running", ["running", "spinning"]),
    timeColumn("Preempted", ["preempted"]),
    timeColumn("On locks", ["lock"]),
    timeColumn("Otherwise blocked", ["sync", "io", "sleep", "unexplained", "weft"]),
    timeColumn("Idle", ["idle"]),
    { title: "Share of their lives", left: true, cell: timeBar },
  ], "Running").appendTo(part("#threads"), "No thread was recorded.");
}

/** @param {View} view */
export function showTables(view) {
  showParallelRegions(view);
  showLocks(view);
  showWaitSites(view);
  showPools(view.run);
}
