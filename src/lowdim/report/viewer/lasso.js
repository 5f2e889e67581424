/**
 * Which points lie within a closed path.
 * @param {Float32Array} points
 * @param {Pair[]} path
 */
export function enclosed(points, path) {
  // Each band of heights lists the edges that cross it, so a point meets only a few.
  const heights = path.map(([, y]) => y);
  const [low, high] = [Math.min(...heights), Math.max(...heights)];
  /** @type {(y: number) => number} */
  const bandOf = (y) => Math.floor(((y - low) / (high - low || 1)) * 255);
  const bands = Array.from({ length: 256 }, () => /** @type {number[][]} */ ([]));
  path.forEach((from, at) => {
    const to = path[(at + 1) % path.length];
    const last = bandOf(Math.max(from[1], to[1]));
    for (let band = bandOf(Math.min(from[1], to[1])); band <= last; band++)
      bands[band].push([...from, ...to]);
  });

  const inside = new Uint8Array(points.length / 2);
  for (let row = 0; row < inside.length; row++) {
    const x = points[2 * row];
    const y = points[2 * row + 1];
    if (y < low || y > high) continue;
    for (const [x0, y0, x1, y1] of bands[bandOf(y)]) {
      if (y0 > y !== y1 > y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0)) inside[row] ^= 1;
    }
  }
  return inside;
}
