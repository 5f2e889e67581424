import { Camera } from "./camera.js";
import { data, pointsOf } from "./data.js";
import { find, isPressed, wiped } from "./dom.js";
import { Names } from "./names.js";
import { drawFocus, drawLasso, drawThumbnails } from "./overlay.js";
import { Painter } from "./painter.js";
import { Som } from "./som.js";
import { inkOf } from "./theme.js";

const MOVE_MILLISECONDS = 700;

/** The picture: everything that is drawn, and what it is drawn from. */
export class View {
  camera = new Camera();
  painter = new Painter(find("#points"), this.camera);
  names = new Names();
  layout = data.layouts[0];
  points = new Float32Array();
  /** @type {Float32Array | null} */ backdrop = null;
  /** @type {Som | null} */ som = null;
  /** @type {Coloring} */
  coloring = {
    title: "nothing",
    names: [],
    colors: ["#2b83c6"],
    part: -1,
    codes: new Uint8Array(data.rows),
  };
  /** @type {{ marks: Uint8Array, rows: Uint32Array } | null} */ selection = null;
  /** @type {number | null} */ focus = null;
  /** @type {number | null} */ hovered = null;
  /** @type {Pair[]} */ path = [];
  #moving = 0;
  #frame = 0;
  #stale = true;
  #window = "";
  #isCropped = false;
  #covered = document.createElement("canvas"); // the thumbnails, which hovering must not redo

  /** @param {import("./rows.js").Rows} rows */
  constructor(rows) {
    this.rows = rows;
  }

  get inks() {
    return this.coloring.colors.map(inkOf);
  }

  resize() {
    const { clientWidth, clientHeight } = find("main");
    const window = `${innerWidth} ${innerHeight}`;
    // A clicked point stays under the pointer. A selection may lie anywhere, so all is refitted.
    if (window === this.#window && (this.focus !== null || this.#isCropped))
      this.camera.crop(clientWidth, clientHeight);
    else [this.camera.width, this.camera.height] = [clientWidth, clientHeight];
    if (this.focus !== null) {
      // Unless the panel would cover it.
      const [x, y] = this.camera.toPixel(
        this.points[2 * this.focus],
        this.points[2 * this.focus + 1],
      );
      this.camera.pan(Math.min(0, clientWidth - 20 - x), Math.min(0, clientHeight - 20 - y));
    }
    [this.#window, this.#isCropped] = [window, this.focus !== null];
    this.painter.resize();
    this.#paint();
  }

  /**
   * Move the points to where another method puts them.
   * @param {LayoutSpec} layout
   */
  async moveTo(layout) {
    const [from, fromExtent, to] = [this.points, this.camera.extent, await pointsOf(layout.points)];
    this.backdrop = layout.backdrop === null ? null : await pointsOf(layout.backdrop);
    this.som = layout.som ? await Som.of(layout.som) : null;
    this.layout = layout;
    const start = (this.#moving = performance.now());
    const isSudden = !from.length || matchMedia("(prefers-reduced-motion)").matches;
    for (let done = 0; done < 1;) {
      // oxlint-disable-next-line no-await-in-loop
      if (!isSudden) await new Promise(requestAnimationFrame);
      if (this.#moving !== start) return; // another move has taken over
      done = isSudden ? 1 : Math.min((performance.now() - start) / MOVE_MILLISECONDS, 1);
      const eased = done * done * (3 - 2 * done);
      this.points = done < 1 ? to.map((end, at) => from[at] + (end - from[at]) * eased) : to;
      this.camera.extent = /** @type {Pair} */ (
        fromExtent.map((side, at) => side + (layout.extent[at] - side) * eased)
      );
      this.camera.reset();
      if (!isSudden) this.#paint();
    }
    this.#moving = 0;
  }

  /** With `all` false, only the marks on top of the map have changed. */
  redraw(all = true) {
    this.#stale ||= all;
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#stale) this.#paint();
      else this.#mark();
    });
  }

  #paint() {
    this.#stale = false;
    const { camera, rows } = this;
    const under = wiped(find("#under"));
    if (!this.#moving) this.som?.draw(under, camera);
    this.painter.paint(this.points, this.coloring.codes, this.inks, this.selection, this.backdrop);
    const taken = this.names.place(
      camera,
      !this.#moving && isPressed(find("#show-names")) ? this.layout.spots : [],
    );
    const over = wiped(find("#over"));
    if (rows.images && !this.#moving && isPressed(find("#show-images")))
      drawThumbnails(over, this, rows.images, taken);
    [this.#covered.width, this.#covered.height] = [over.canvas.width || 1, over.canvas.height || 1];
    if (rows.images && over.canvas.width && over.canvas.height)
      this.#covered.getContext("2d")?.drawImage(over.canvas, 0, 0);
    this.#mark();
  }

  #mark() {
    const over = wiped(find("#over"));
    over.drawImage(this.#covered, 0, 0, this.camera.width, this.camera.height);
    if (this.focus !== null) drawFocus(over, this, this.focus, this.rows.nearest(this.focus));
    if (this.hovered !== null) drawFocus(over, this, this.hovered, []);
    drawLasso(over, this);
  }
}
