/** Where the map lies on the screen. The points fill the box from (0, 0) to `extent`, y upwards. */
class Camera {
  constructor(points) {
    this.extent = [0, 0];
    points.forEach((value, at) => (this.extent[at % 2] = Math.max(this.extent[at % 2], value)));
    this.width = this.height = 1;
    this.reset();
  }

  reset() {
    this.zoom = 1;
    [this.x, this.y] = this.extent.map((side) => side / 2);
  }

  /** Pixels to a unit of the map. */
  get scale() {
    const [across, up] = this.extent.map((side) => Math.max(side, 0.1));
    return 0.92 * this.zoom * Math.min(this.width / across, this.height / up);
  }

  /** The pixel of the map's (0, 0). */
  get origin() {
    return [this.width / 2 - this.x * this.scale, this.height / 2 + this.y * this.scale];
  }

  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
  }

  /** Whatever is under the pixel (x, y) stays there. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const [right, down] = [x - this.width / 2, y - this.height / 2];
    this.pan(-right, -down);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.25), 1e5);
    this.pan(right, down);
  }

  /** The row nearest to a pixel and within `reach` of it, of those that are `shown`, or null. */
  nearest(points, x, y, reach, shown) {
    const { scale, origin } = this;
    let best = null;
    for (let row = 0, least = reach ** 2; row < points.length / 2; row++) {
      const left = origin[0] + points[2 * row] * scale;
      const top = origin[1] - points[2 * row + 1] * scale;
      const squared = (left - x) ** 2 + (top - y) ** 2;
      if (squared < least && shown(row)) [best, least] = [{ row, left, top }, squared];
    }
    return best;
  }
}
