import { data } from "./data.js";
import { element, find } from "./dom.js";

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

const FINER_FROM = [0, 2.2, 5]; // zoom
const NUDGES = [
  [0, 0],
  [0, -0.6],
  [0, 0.6],
  [0, -1.15],
  [0, 1.15],
  [-0.4, 0],
  [0.4, 0],
];

/** @type {(one: Box, other: Box) => boolean} */
export const overlap = (one, other) =>
  one.left < other.right &&
  other.left < one.right &&
  one.top < other.bottom &&
  other.top < one.bottom;

/** The regions' names, finer as the camera zooms in. Larger regions choose their place first. */
export class Names {
  levels = data.levels.map((names) => names.map((name) => element("span", {}, name)));

  /**
   * @param {import("./camera.js").Camera} camera
   * @param {Pair[][]} spots of each level's regions; none to show no names
   * @returns {Box[]} what is now covered
   */
  place(camera, spots) {
    const level = Math.min(
      FINER_FROM.findLastIndex((zoom) => camera.zoom >= zoom),
      spots.length - 1,
    );
    const inView = (spots[level] ?? [])
      .map((spot, at) => ({ pixel: camera.toPixel(...spot), tag: this.levels[level][at] }))
      .filter(({ pixel: [x, y] }) => x > 0 && y > 0 && x < camera.width && y < camera.height);
    find("#names").replaceChildren(...inView.map(({ tag }) => tag));
    const sizes = inView.map(({ tag }) => [tag.offsetWidth + 2, tag.offsetHeight + 2]);

    const { offsetLeft, offsetTop } = find("nav");
    /** @type {Box[]} */
    const taken = [
      { left: offsetLeft, top: offsetTop, right: camera.width, bottom: camera.height },
    ];
    inView.forEach(({ pixel: [x, y], tag }, at) => {
      const [width, height] = sizes[at];
      const box = NUDGES.map(([across, down]) => {
        const left = Math.max(0, Math.min(x + (across - 0.5) * width, camera.width - width));
        const top = Math.max(0, Math.min(y + (down - 0.5) * height, camera.height - height));
        return { left, top, right: left + width, bottom: top + height };
      }).find((place) => !taken.some((other) => overlap(place, other)));
      if (!box) return tag.remove();
      tag.style.transform = `translate(${Math.round(box.left)}px, ${Math.round(box.top)}px)`;
      taken.push(box);
    });
    return taken;
  }
}
