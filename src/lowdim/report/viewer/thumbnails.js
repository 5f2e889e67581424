import { element } from "./dom.js";
import { darkMode } from "./theme.js";

const AVERAGED = 500;

export class Thumbnails {
  /**
   * @param {ImagesSpec} spec
   * @param {Uint8Array} pixels
   */
  constructor(spec, pixels) {
    this.spec = spec;
    this.pixels = pixels;
  }

  /**
   * A canvas with the mean of these rows' images.
   * @param {ArrayLike<number>} rows
   */
  picture(rows) {
    const { width, height, channels, ink } = this.spec;
    const size = width * height * channels;
    const step = Math.ceil(rows.length / AVERAGED);
    const mean = new Float32Array(size);
    for (let place = 0; place < rows.length; place += step) {
      for (let at = 0; at < size; at++)
        mean[at] += this.pixels[rows[place] * size + at] / Math.ceil(rows.length / step);
    }
    const image = new ImageData(width, height);
    for (let pixel = 0; pixel < width * height; pixel++) {
      for (let part = 0; part < 3; part++) {
        const value = mean[pixel * channels + (part % channels)];
        image.data[4 * pixel + part] = ink && !darkMode.matches ? 255 - value : value;
      }
      image.data[4 * pixel + 3] = 255;
    }
    const canvas = element("canvas", { width, height, className: "thumbnail" });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas;
  }
}
