import { overlap } from "./names.js";
import { css, themed } from "./theme.js";

const THUMBNAIL = 28; // pixels
const SPACING = 54;

/**
 * In each square of a grid that moves with the map, the image of the row nearest to its middle.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./view.js").View} view
 * @param {import("./thumbnails.js").Thumbnails} images
 * @param {import("./names.js").Box[]} taken
 */
export function drawThumbnails(
  context,
  { camera, points, selection, coloring, inks },
  images,
  taken,
) {
  const side = 2 ** (Math.ceil(2 * Math.log2(SPACING / camera.scale)) / 2);
  const [[left, top], [right, bottom]] = [
    camera.toMap(0, 0),
    camera.toMap(camera.width, camera.height),
  ];
  /** @type {Map<number, Pair>} */
  const best = new Map();
  const step = Math.ceil(
    (selection?.rows.length ?? points.length / 2) / (40_000 * camera.zoom ** 2),
  );
  for (let row = 0; row < points.length / 2; row += step) {
    const [x, y] = [points[2 * row], points[2 * row + 1]];
    if (x < left || x > right || y < bottom || y > top || (selection && !selection.marks[row]))
      continue;
    const square = Math.floor(x / side) * 2 ** 20 + Math.floor(y / side);
    const off = Math.hypot(((x / side) % 1) - 0.5, ((y / side) % 1) - 0.5);
    if (off < (best.get(square)?.[1] ?? 1)) best.set(square, [row, off]);
  }

  const scale = THUMBNAIL / Math.max(images.spec.width, images.spec.height);
  const [width, height] = [images.spec.width * scale, images.spec.height * scale];
  context.lineWidth = 3;
  for (const [row] of [...best.values()].toSorted((one, other) => one[1] - other[1])) {
    const [x, y] = camera.toPixel(points[2 * row], points[2 * row + 1]);
    const box = {
      left: x - width / 2 - 3,
      top: y - height / 2 - 3,
      right: x + width / 2 + 3,
      bottom: y + height / 2 + 3,
    };
    if (taken.some((other) => overlap(box, other))) continue;
    taken.push(box);
    context.strokeStyle = css(inks[coloring.codes[row]]);
    context.strokeRect(x - width / 2, y - height / 2, width, height);
    context.drawImage(images.picture([row]), x - width / 2, y - height / 2, width, height);
  }
}

/**
 * A ring around a row, and a line to each of its true neighbours.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./view.js").View} view
 * @param {number} row
 * @param {number[]} neighbors
 */
export function drawFocus(context, { camera, points }, row, neighbors) {
  const [here, ...others] = [row, ...neighbors].map((at) =>
    camera.toPixel(points[2 * at], points[2 * at + 1]),
  );
  context.strokeStyle = themed("ink");
  context.lineWidth = 1.25;
  context.beginPath();
  for (const [x, y] of others) {
    context.moveTo(...here);
    context.lineTo(x, y);
    context.moveTo(x + 4, y);
    context.arc(x, y, 4, 0, 2 * Math.PI);
  }
  context.stroke();
  context.lineWidth = 2.5;
  context.beginPath();
  context.arc(...here, 7, 0, 2 * Math.PI);
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./view.js").View} view
 */
export function drawLasso(context, { camera, path }) {
  context.strokeStyle = themed("accent");
  context.lineWidth = 1.5;
  context.beginPath();
  for (const corner of path) context.lineTo(...camera.toPixel(...corner));
  context.closePath();
  context.stroke();
}
