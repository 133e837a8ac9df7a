// Draws dense data a pixel column at a time. Each column shows the true share of every state in
// its stretch of time, so a million segments cost no more to show than to add up.

import { segmentsIn } from "./lookup.js";
import { CATEGORIES } from "./palette.js";

/** @typedef {import("./palette.js").Colour} Colour */
/** @typedef {{from: number, span: number}} Stretch */

/** A state with this much of a column gets a pixel, even if it would round to none. */
const VISIBLE_SHARE = 0.01;

export class Bitmap {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.canvas = new OffscreenCanvas(width, height);
    /** For each category, how much of each column it covers. */
    this.layers = CATEGORIES.map(() => new Float32Array(width));
    /** Above 0 where a column holds merged segments, and where it is lit. */
    this.merged = new Float32Array(width);
    this.bright = new Float32Array(width);
  }

  clearColumns() {
    for (const layer of [...this.layers, this.merged, this.bright]) layer.fill(0);
  }

  /**
   * Adds `weight` to the columns between two positions, in proportion at the edges.
   * @param {Float32Array} layer @param {number} left @param {number} right @param {number} weight
   */
  cover(layer, left, right, weight) {
    const start = Math.max(left, 0);
    const stop = Math.min(right, this.width);
    for (let x = Math.floor(start); x < stop; x++) layer[x] += weight * (Math.min(stop, x + 1) - Math.max(start, x));
  }

  /** @param {Run} run @param {Track} track @param {Stretch} stretch @param {Float32Array} [layer] takes all categories */
  addTrack(run, track, { from, span }, layer) {
    const { count, category, length } = run.segments;
    const scale = this.width / span;
    const [first, end] = segmentsIn(run, track, from, from + span);
    for (let i = first; i < end; i++) {
      const left = (run.segmentBegin[i] - from) * scale;
      const right = left + length[i] * scale;
      if (count[i] === 1) {
        this.cover(layer ?? this.layers[category[i]], left, right, 1);
        continue;
      }
      if (!layer) this.cover(this.merged, left, right, 1);
      for (let each = 0; each < CATEGORIES.length; each++) {
        const share = run.mixes.share[run.segmentMix[i] + each];
        if (share) this.cover(layer ?? this.layers[each], left, right, share / 1000);
      }
    }
  }

  /** @param {number} x @param {number} top @param {number} bottom @param {number} pixel */
  column(x, top, bottom, pixel) {
    const end = Math.min(bottom, this.height);
    for (let y = Math.max(top, 0); y < end; y++) this.pixels[y * this.width + x] = pixel;
  }

  /**
   * Stacks the layers from the bottom of a band up.
   * @param {number} top @param {number} height @param {Colour[]} colours
   * @param {number} full the coverage that fills the band; 0 to fill it with whatever there is
   * @param {boolean} fade all that is not bright
   */
  stack(top, height, colours, full, fade) {
    const { layers } = this;
    for (let x = 0; x < this.width; x++) {
      let total = 0;
      for (let each = 0; each < layers.length; each++) total += layers[each][x];
      if (total === 0) continue;
      const scale = Math.max(height / Math.max(full, total), 1 / total);
      const faded = fade && this.bright[x] === 0;
      const bottom = top + height;
      for (let each = layers.length - 1, below = total, y = bottom - Math.round(total * scale); each >= 0; each--) {
        const amount = layers[each][x];
        if (amount === 0) continue;
        below -= amount;
        const edge = Math.min(Math.max(bottom - Math.round(below * scale), y + Number(amount > total * VISIBLE_SHARE)), bottom);
        this.column(x, y, edge, faded ? colours[each].faded : colours[each].pixel);
        y = edge;
      }
    }
  }

  /**
   * Draws a bar where a layer covers anything.
   * @param {Float32Array} layer @param {number} top @param {number} height @param {Colour} colour @param {boolean} dotted
   */
  underline(layer, top, height, colour, dotted) {
    for (let x = 0; x < this.width; x += dotted ? 3 : 1) if (layer[x] > 0) this.column(x, top, top + height, colour.pixel);
  }

  /** Whether this pixel has the colour at full strength. @param {number} x @param {number} y @param {Colour} colour */
  shows(x, y, colour) {
    return this.pixels[Math.floor(y) * this.width + Math.floor(x)] === colour.pixel;
  }

  /** Copies it over what the context has. @param {CanvasRenderingContext2D} context */
  copyTo(context) {
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.canvas, 0, 0);
  }
}

/** Sizes and clears a canvas, to be drawn on in CSS pixels. @param {HTMLElement} node @param {number} width @param {number} height */
export function clearedContext(node, width, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (node);
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
