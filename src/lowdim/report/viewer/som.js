import { data, integersOf } from "./data.js";
import { counted, element } from "./dom.js";
import { css, inkOf, lightness, parsed, themed } from "./theme.js";

/** @typedef {[Rgb, number][]} Fill a cell's colours, each with its share */

const [HITS, SHARES] = ["hits", "label shares"];
/** @type {Record<string, string>} */
const MEANINGS = {
  "U-matrix": "Yellow cells differ most from those around them, and part the groups.",
  [HITS]: "Yellow cells hold the most rows.",
  [SHARES]: "Each cell is divided as its rows are among the colours below.",
};

/** @type {(layer: string) => string} */
export const meaningOf = (layer) =>
  `${MEANINGS[layer] ?? "Yellow cells are highest in this."} Click a framed cell to open its own map.`;

/** The cells of a self-organising map, and the child maps of its crowded neurons. */
export class Som {
  /**
   * @param {SomSpec} spec
   * @param {Uint32Array} neurons
   * @param {Uint32Array} childNeurons
   */
  constructor(spec, neurons, childNeurons) {
    this.spec = spec;
    this.neurons = neurons;
    this.childNeurons = childNeurons;
    this.side = 1 / Math.max(spec.rows, spec.columns);
    const [first, ...planes] = spec.layers.map(([name]) => name);
    this.layers = [first, HITS, SHARES, ...planes];
    /** @type {Fill[]} */
    this.fills = [];
  }

  /** @param {SomSpec} spec */
  static async of(spec) {
    return new Som(spec, await integersOf(spec.neurons, 2), await integersOf(spec.childNeurons, 2));
  }

  /**
   * Of the first level or, given a neuron, of its child map.
   * @param {string} layer
   * @param {Coloring} coloring
   * @param {number | null} parent
   */
  cells(layer, coloring, parent = null) {
    const grid = parent === null ? this.spec : this.spec.children[parent];
    const counts = Array.from({ length: grid.rows * grid.columns }, () =>
      coloring.colors.map(() => 0),
    );
    this.neurons.forEach((neuron, row) => {
      if (parent === null) counts[neuron][coloring.codes[row]]++;
      else if (neuron === parent) counts[this.childNeurons[row]][coloring.codes[row]]++;
    });
    const hits = counts.map((some) => some.reduce((sum, count) => sum + count));
    const most = Math.max(...hits, 1);
    const values =
      grid.layers.find(([name]) => name === layer)?.[1] ??
      hits.map((count) => 100 * Math.sqrt(count / most));
    /** @type {Fill[]} */
    const fills = counts.map((some, at) =>
      layer === SHARES
        ? some.map((count, code) => [inkOf(coloring.colors[code]), count / (hits[at] || 1)])
        : [[parsed(data.ramp[Math.round((values[at] / 100) * (data.ramp.length - 1))]), 1]],
    );
    return { grid, hits, fills };
  }

  /**
   * The neuron at a place on the map, or null.
   * @param {Pair} place
   */
  neuronAt([x, y]) {
    const { rows, columns } = this.spec;
    const [across, down] = [Math.floor(x / this.side), rows - 1 - Math.floor(y / this.side)];
    return across >= 0 && across < columns && down >= 0 && down < rows
      ? down * columns + across
      : null;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("./camera.js").Camera} camera
   */
  draw(context, camera) {
    const { rows, columns, children } = this.spec;
    const size = this.side * camera.scale - 1;
    context.strokeStyle = themed("soft");
    this.fills.forEach((fill, neuron) => {
      const [left, top] = camera.toPixel(
        (neuron % columns) * this.side,
        (rows - Math.floor(neuron / columns)) * this.side,
      );
      let done = 0;
      for (const [color, share] of fill) {
        context.fillStyle = css(color, 0.45); // the dots must show on it
        context.fillRect(left + done * size, top, share * size, size);
        done += share;
      }
      if (neuron in children) context.strokeRect(left + 0.5, top + 0.5, size - 1, size - 1);
    });
  }

  /**
   * A neuron's child map, as a button for each of its cells.
   * @param {number} parent
   * @param {string} layer
   * @param {Coloring} coloring
   * @param {number | null} chosen
   * @param {(cell: number | null) => void} choose
   */
  childMap(parent, layer, coloring, chosen, choose) {
    const { grid, hits, fills } = this.cells(layer, coloring, parent);
    const buttons = fills.map((fill, cell) => {
      let done = 0;
      const stripes = fill.map(
        ([color, share]) => `${css(color)} ${100 * done}% ${100 * (done += share)}%`,
      );
      const button = element(
        "button",
        {
          ariaLabel: `Cell ${cell + 1}: ${counted(hits[cell], "row")}`,
          ariaPressed: String(cell === chosen),
          disabled: !hits[cell],
          onclick: () => choose(cell === chosen ? null : cell),
        },
        hits[cell] ? String(hits[cell]) : "",
      );
      const [main] = fill.reduce((one, other) => (other[1] > one[1] ? other : one));
      button.style.background = done
        ? `linear-gradient(90deg, ${stripes.join(", ")})`
        : "var(--line)";
      button.style.color = lightness(main) > 0.55 ? "#000" : "#fff";
      button.style.opacity = chosen === null || cell === chosen ? "1" : "0.35";
      return button;
    });
    const cells = element("div", { id: "child" }, ...buttons);
    cells.style.gridTemplateColumns = `repeat(${grid.columns}, 1fr)`;
    return element("section", {}, element("h3", {}, `Child map of neuron ${parent}`), cells);
  }
}
