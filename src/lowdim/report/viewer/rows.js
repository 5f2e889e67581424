import { bytesOf, data, integersOf, Lines } from "./data.js";
import { element } from "./dom.js";
import { Thumbnails } from "./thumbnails.js";

/** What the page knows of each row. It is unpacked after the first picture is up. */
export class Rows {
  /** @type {Lines | null} */ ids = null;
  /** @type {Lines | null} */ texts = null;
  /** @type {Thumbnails | null} */ images = null;
  /** @type {{ name: string, role: string, lines: Lines }[]} */ columns = [];
  neighbors = new Uint32Array();

  async load() {
    if (data.ids != null) this.ids = await Lines.of(data.ids);
    if (data.texts != null) this.texts = await Lines.of(data.texts);
    this.columns = await Promise.all(
      data.columns.map(async (each) => ({ ...each, lines: await Lines.of(each.part) })),
    );
    if (data.neighbors != null) this.neighbors = await integersOf(data.neighbors, 4);
    if (data.images) this.images = new Thumbnails(data.images, await bytesOf(data.images.part));
  }

  /** @param {number} row */
  id(row) {
    return this.ids?.at(row) ?? String(row + 1);
  }

  /** @param {number} row */
  title(row) {
    return this.ids?.at(row) || `Row ${row + 1}`;
  }

  /** @param {number} row */
  nearest(row) {
    const count = this.neighbors.length / data.rows;
    return [...this.neighbors.subarray(row * count, (row + 1) * count)];
  }

  get header() {
    const names = this.columns.map(({ name }) => name);
    /** @type {(name: string) => string} */
    const free = (name) => (names.includes(name) ? free(`${name}_`) : name);
    return [free("id"), ...names, ...(this.texts ? [free("text")] : [])];
  }

  /** @param {number} row */
  cells(row) {
    return [
      this.id(row),
      ...this.columns.map(({ lines }) => lines.at(row)),
      ...(this.texts ? [this.texts.at(row)] : []),
    ];
  }

  /**
   * The row's image, its first `most` columns and its text.
   * @param {number} row
   */
  fields(row, most = Infinity) {
    const filled = this.columns.filter(({ lines }) => lines.at(row)).slice(0, most);
    return [
      ...(this.images ? [this.images.picture([row])] : []),
      ...filled.map(({ name, lines }) =>
        element("p", { className: "field" }, element("span", {}, name), lines.at(row)),
      ),
      ...(this.texts ? [element("p", { className: "field text" }, this.texts.at(row))] : []),
    ];
  }

  /**
   * The rows in whose fields every word or "quoted phrase" of the query begins a word.
   * @param {string} query
   */
  matching(query) {
    const found = new Uint8Array(data.rows).fill(1);
    for (const [typed, phrase] of query.normalize().matchAll(/"([^"]+)"|\S+/g)) {
      const word = phrase ?? typed;
      // Else "male" would find "female". Scripts without spaces have no such beginnings.
      const start = /^[a-z]/i.test(word) ? "(?<![a-z\\xc0-\\u024f])" : "";
      const pattern = new RegExp(start + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
      const marks = new Uint8Array(data.rows);
      for (const lines of [this.ids, this.texts, ...this.columns.map((each) => each.lines)])
        lines?.mark(pattern, marks);
      if (!this.ids && /^\d+$/.test(word)) marks[Number(word) - 1] = 1;
      for (let row = 0; row < data.rows; row++) found[row] &= marks[row];
    }
    return found;
  }
}
