const FADED = [140, 146, 156, 0.06];

/**
 * Draws the points into pixels itself, so the page needs no WebGL. A pixel takes the mean colour
 * of the dots on it, so no label hides another by being drawn last.
 */
export class Painter {
  density = 1;
  image = new ImageData(1, 1);
  sums = new Float32Array(4);

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./camera.js").Camera} camera
   */
  constructor(canvas, camera) {
    this.canvas = canvas;
    this.camera = camera;
  }

  resize() {
    this.density = Math.min(devicePixelRatio, 2);
    this.canvas.width = Math.max(1, Math.round(this.camera.width * this.density));
    this.canvas.height = Math.max(1, Math.round(this.camera.height * this.density));
    this.image = new ImageData(this.canvas.width, this.canvas.height);
    this.sums = new Float32Array(this.image.data.length);
  }

  /**
   * The radius of a dot, in pixels, when the map has this many.
   * @param {number} count
   */
  radius(count) {
    const { width, height, zoom } = this.camera;
    return Math.min(Math.max(0.2 * Math.sqrt((width * height * zoom) / count), 0.5), 4.5);
  }

  /**
   * Row i has the colour `inks[codes[i]]`. Where there is a `selection`, other rows fade.
   * @param {Float32Array} points
   * @param {Uint8Array} codes
   * @param {Rgb[]} inks
   * @param {{ marks: Uint8Array, rows: Uint32Array } | null} selection
   * @param {Float32Array | null} backdrop
   */
  paint(points, codes, inks, selection, backdrop) {
    const palette = Float32Array.from([...inks.flatMap((ink) => [...ink, 1]), ...FADED]);
    const radius = this.radius(codes.length);
    const stressed = selection ? Math.max(radius, this.radius(6 * selection.rows.length)) : radius;
    this.sums.fill(0);
    if (backdrop)
      this.#dots(backdrop, palette, this.radius(backdrop.length / 2), () => inks.length);
    if (selection)
      this.#dots(points, palette, radius, (row) => (selection.marks[row] ? -1 : inks.length));
    this.#dots(points, palette, stressed, (row) =>
      !selection || selection.marks[row] ? codes[row] : -1,
    );

    const { sums, image } = this;
    const pixels = image.data;
    pixels.fill(0);
    for (let at = 0; at < sums.length; at += 4) {
      const weight = sums[at + 3];
      if (!weight) continue;
      for (let part = 0; part < 3; part++) pixels[at + part] = sums[at + part] / weight;
      pixels[at + 3] = 255 * (1 - Math.exp(-1.8 * weight));
    }
    this.canvas.getContext("2d")?.putImageData(image, 0, 0);
  }

  /**
   * @param {Float32Array} points
   * @param {Float32Array} palette red, green, blue and weight of each code
   * @param {number} radius
   * @param {(row: number) => number} codeOf -1 to leave a row out
   */
  #dots(points, palette, radius, codeOf) {
    const { sums, density, camera } = this;
    const { width, height } = this.image;
    const scale = camera.scale * density;
    const [left, top] = camera.origin.map((pixel) => pixel * density);
    const reach = radius * density + 0.5;
    // Fading must outweigh numbers, or a crowd of faded dots would still be solid.
    const faint = Math.min(1, (camera.zoom * width * height) / points.length / 6);
    for (let row = 0; row < points.length / 2; row++) {
      const x = left + points[2 * row] * scale;
      const y = top - points[2 * row + 1] * scale;
      if (x < -reach || y < -reach || x > width + reach || y > height + reach) continue;
      const ink = 4 * codeOf(row);
      if (ink < 0) continue;
      const strength = palette[ink + 3] < 1 ? palette[ink + 3] * faint : 1;
      const right = Math.min(width - 1, x + reach);
      const bottom = Math.min(height - 1, y + reach);
      for (let down = Math.max(0, Math.ceil(y - reach)); down <= bottom; down++) {
        for (let across = Math.max(0, Math.ceil(x - reach)); across <= right; across++) {
          const inside = reach - Math.sqrt((across - x) * (across - x) + (down - y) * (down - y));
          if (inside <= 0) continue;
          const weight = Math.min(inside, 1) * strength;
          const at = 4 * (down * width + across);
          sums[at] += weight * palette[ink];
          sums[at + 1] += weight * palette[ink + 1];
          sums[at + 2] += weight * palette[ink + 2];
          sums[at + 3] += weight;
        }
      }
    }
  }
}
