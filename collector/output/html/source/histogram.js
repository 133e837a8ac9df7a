// Histograms of durations. Those of one table share an axis, so that rows can be compared.

import { element } from "./dom.js";
import { counted, duration, percent } from "./format.js";
import { explainOnHover } from "./tooltip.js";

/** The powers of two that cover them all. @param {(Histogram | null)[]} histograms */
export function sharedAxis(histograms) {
  const known = histograms.filter((histogram) => histogram !== null);
  const low = Math.min(...known.map(({ first }) => first));
  const high = Math.max(...known.map(({ first, counts }) => first + counts.length));
  return known.length ? Array.from({ length: Math.max(high - low, 8) }, (_, i) => low + i) : [];
}

/** @param {Histogram} histogram @param {number[]} axis @param {string} colour @param {string} noun */
export function histogramChart({ first, counts, median, max }, axis, colour, noun) {
  const peak = Math.max(...counts);
  const total = counts.reduce((sum, each) => sum + each, 0);
  const chart = element("div", "histogram", ...axis.map((power) => {
    const inBucket = counts[power - first] ?? 0;
    const bar = element("i", "");
    Object.assign(bar.style, { height: inBucket ? `max(${(100 * inBucket) / peak}%, 2px)` : "0", background: colour });
    const bucket = element("span", "", bar);
    explainOnHover(bucket, () => [
      element("h3", "", `${duration(power ? 2 ** power : 0)} to ${duration(2 ** (power + 1))}`),
      `${counted(inBucket, noun)} (${percent(inBucket, total)})`,
    ]);
    return bucket;
  }));
  chart.role = "img";
  chart.ariaLabel = `${counted(total, noun)}: median ${duration(median)}, longest ${duration(max)}`;
  return chart;
}

/** With a title, its percentiles and its axis. @param {string} title @param {Histogram} histogram @param {number[]} axis @param {string} colour @param {string} noun */
export function histogramFigure(title, histogram, axis, colour, noun) {
  const chart = histogramChart(histogram, axis, colour, noun);
  chart.classList.add("large");
  const ends = [0, 0.5, 1].map((share) => element("span", "", duration(2 ** (axis[0] + share * axis.length))));
  return element("div", "",
    element("h3", "", title),
    element("p", "note", `median ${duration(histogram.median)}, p99 ${duration(histogram.p99)}, longest ${duration(histogram.max)}`),
    chart,
    element("div", "axis note", ...ends));
}
