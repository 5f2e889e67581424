/** Where the map lies on the screen. The points fill the box from (0, 0) to `extent`, y upwards. */
export class Camera {
  width = 1;
  height = 1;
  zoom = 1;
  x = 0;
  y = 0;
  /** @type {Pair} */ extent = [1, 1];

  /**
   * When a panel opens or closes, the map stays where it is on the screen.
   * @type {(width: number, height: number) => void}
   */
  crop(width, height) {
    const { scale } = this;
    this.pan((this.width - width) / 2, (this.height - height) / 2);
    [this.width, this.height] = [width, height];
    this.zoom *= scale / this.scale;
  }

  reset() {
    this.zoom = 1;
    [this.x, this.y] = this.extent.map((side) => side / 2);
  }

  /** Pixels to a unit of the map. */
  get scale() {
    const [across, up] = this.extent.map((side) => Math.max(side, 0.1));
    return 0.9 * this.zoom * Math.min(this.width / across, this.height / up);
  }

  /** The pixel of the map's (0, 0). */
  get origin() {
    return [this.width / 2 - this.x * this.scale, this.height / 2 + this.y * this.scale];
  }

  /** @type {(x: number, y: number) => Pair} */
  toPixel(x, y) {
    const { scale } = this;
    return [this.width / 2 + (x - this.x) * scale, this.height / 2 - (y - this.y) * scale];
  }

  /** @type {(left: number, top: number) => Pair} */
  toMap(left, top) {
    const { scale } = this;
    return [this.x + (left - this.width / 2) / scale, this.y - (top - this.height / 2) / scale];
  }

  /** @type {(right: number, down: number) => void} */
  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
  }

  /**
   * Whatever is under the pixel (x, y) stays there.
   * @param {number} factor
   */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const [right, down] = [x - this.width / 2, y - this.height / 2];
    this.pan(-right, -down);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.25), 2000);
    this.pan(right, down);
  }

  /**
   * The row nearest to a pixel and within `reach` of it, of those that are `shown`, or null.
   * @param {Float32Array} points
   * @param {Pair} pixel
   * @param {number} reach
   * @param {Uint8Array | null} shown
   */
  nearest(points, pixel, reach, shown) {
    const [x, y] = this.toMap(...pixel);
    let best = null;
    for (let row = 0, least = (reach / this.scale) ** 2; row < points.length / 2; row++) {
      const squared = (points[2 * row] - x) ** 2 + (points[2 * row + 1] - y) ** 2;
      if (squared < least && (!shown || shown[row])) [best, least] = [row, squared];
    }
    return best;
  }
}
