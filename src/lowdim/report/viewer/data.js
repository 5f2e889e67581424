import { find } from "./dom.js";

/** @type {PageData} */
export const data = JSON.parse(find("#data").textContent);

/** @param {string} piece */
function inflated(piece) {
  const letters = atob(piece);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).blob();
}

/** @param {Part} part */
export async function bytesOf(part) {
  const pieces = find(`#part-${part}`).textContent.split(" ").filter(Boolean);
  return new Uint8Array(await new Blob(await Promise.all(pieces.map(inflated))).arrayBuffer());
}

/**
 * They are stored as all the lowest bytes, then all the next, and so on.
 * @param {Part} part
 * @param {number} size in bytes
 */
export async function integersOf(part, size) {
  const bytes = await bytesOf(part);
  const integers = new Uint32Array(bytes.length / size);
  for (let plane = 0; plane < size; plane++) {
    const first = plane * integers.length;
    for (let at = 0; at < integers.length; at++) integers[at] |= bytes[first + at] << (8 * plane);
  }
  return integers;
}

/**
 * Each point's x and y, from 0 to 1.
 * @param {Part} part
 */
export async function pointsOf(part) {
  const points = new Float32Array(await integersOf(part, 2));
  for (let at = 0; at < points.length; at++) points[at] /= 0xffff;
  return points;
}

/** @type {(spec: ColoringSpec) => Promise<Coloring>} */
export const coloringOf = async (spec) => ({ ...spec, codes: await bytesOf(spec.part) });

/** A string for each row, kept as one, which a search can run through at once. */
export class Lines {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.starts = new Uint32Array(data.rows + 1);
    for (let row = 0; row < data.rows; row++)
      this.starts[row + 1] = text.indexOf("\n", this.starts[row]) + 1;
  }

  /** @param {Part} part */
  static async of(part) {
    return new Lines(new TextDecoder("utf-8", { ignoreBOM: true }).decode(await bytesOf(part)));
  }

  /** @param {number} row */
  at(row) {
    return this.text.slice(this.starts[row], this.starts[row + 1] - 1);
  }

  /**
   * Set `marks[row]` for each row in which the global `pattern` is found.
   * @param {RegExp} pattern
   * @param {Uint8Array} marks
   */
  mark(pattern, marks) {
    pattern.lastIndex = 0;
    for (
      let row = 0, match;
      (match = pattern.exec(this.text));
      pattern.lastIndex = this.starts[row + 1]
    ) {
      while (this.starts[row + 1] <= match.index) row++;
      marks[row] = 1;
    }
  }
}
