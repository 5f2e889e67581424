/**
 * Draws the points into pixels itself, so the page needs no WebGL. A pixel takes the mean colour
 * of the dots on it, so no label hides another by being drawn last.
 */
class Painter {
  constructor(canvas, points) {
    this.canvas = canvas;
    this.points = points;
  }

  resize(width, height) {
    this.density = Math.min(devicePixelRatio, 2);
    this.canvas.width = Math.max(1, Math.round(width * this.density));
    this.canvas.height = Math.max(1, Math.round(height * this.density));
    this.image = new ImageData(this.canvas.width, this.canvas.height);
    this.sums = new Float32Array(this.image.data.length);
  }

  /** Row i has the colour `inks[codes[i]]`: red, green and blue from 0 to 255, and a weight. */
  paint(camera, codes, inks) {
    const { points, sums, density, image } = this;
    const { width, height, data } = image;
    const scale = camera.scale * density;
    const [left, top] = camera.origin.map((pixel) => pixel * density);
    const room = Math.sqrt((camera.width * camera.height) / codes.length);
    const radius = density * Math.min(Math.max(0.22 * room * Math.sqrt(camera.zoom), 0.5), 4.5);
    const reach = radius + 0.5;

    sums.fill(0);
    for (let row = 0; row < codes.length; row++) {
      const x = left + points[2 * row] * scale;
      const y = top - points[2 * row + 1] * scale;
      if (x < -reach || y < -reach || x > width + reach || y > height + reach) continue;
      const ink = inks[codes[row]];
      const right = Math.min(width - 1, x + reach);
      const bottom = Math.min(height - 1, y + reach);
      for (let down = Math.max(0, Math.ceil(y - reach)); down <= bottom; down++) {
        for (let across = Math.max(0, Math.ceil(x - reach)); across <= right; across++) {
          const inside = reach - Math.sqrt((across - x) ** 2 + (down - y) ** 2);
          if (inside <= 0) continue;
          const weight = Math.min(inside, 1) * ink[3];
          const at = 4 * (down * width + across);
          sums[at] += weight * ink[0];
          sums[at + 1] += weight * ink[1];
          sums[at + 2] += weight * ink[2];
          sums[at + 3] += weight;
        }
      }
    }

    data.fill(0);
    for (let at = 0; at < sums.length; at += 4) {
      const weight = sums[at + 3];
      if (!weight) continue;
      for (let part = 0; part < 3; part++) data[at + part] = sums[at + part] / weight;
      data[at + 3] = 255 * (1 - Math.exp(-1.8 * weight));
    }
    this.canvas.getContext("2d").putImageData(image, 0, 0);
  }
}
