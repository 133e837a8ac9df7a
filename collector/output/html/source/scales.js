// The ruler, and the overview of the whole run above it.

import { Bitmap, clearedContext } from "./bitmap.js";
import { element, fill, part } from "./dom.js";
import { duration, instant } from "./format.js";

const TICK_PIXELS = 120;

/** Returns the times of its ticks. @param {import("./view.js").View} view */
export function drawRuler(view) {
  const least = Math.max(TICK_PIXELS * view.nsPerPixel, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const ticks = [];
  for (let time = Math.ceil(view.from / step) * step; time < view.to; time += step) ticks.push(time);
  fill(part("#ruler"), ...ticks.map((time) => {
    const tick = element("span", "", instant(time, step, view.to));
    tick.style.left = `${Math.round(view.xOf(time))}px`;
    return tick;
  }));

  const range = part("#range");
  fill(range, element("b", "", duration(view.span)), `from ${instant(view.from, step / 100, view.to)}`);
  Object.assign(range.dataset, { from: view.from, to: view.to });
  Object.assign(part("#overview-window").style, {
    left: `${(100 * (view.from - view.run.from)) / view.whole}%`,
    width: `${(100 * view.span) / view.whole}%`,
  });
  return ticks;
}

/** The states of all threads together. @param {import("./view.js").View} view @param {import("./palette.js").Palette} palette */
export function drawOverview({ run, width, whole }, palette) {
  const height = part("#overview").clientHeight;
  const bitmap = new Bitmap(width, height);
  for (const track of run.allTracks) if (track.kind === "states") bitmap.addTrack(run, track, { from: run.from, span: whole });
  bitmap.stack(0, height, palette.states, 0, false);
  bitmap.copyTo(clearedContext(part("#overview canvas"), width, height));
}
