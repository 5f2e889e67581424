import { download } from "./csv.js";
import { counted, element, find } from "./dom.js";
import { traitsOf } from "./traits.js";

const LISTED = 100;

/** @type {(title: string, ...children: Node[]) => HTMLElement} */
const section = (title, ...children) =>
  element("section", {}, element("h3", {}, title), ...children);

/** @type {(title: string, actions: Record<string, () => void>) => HTMLElement} */
const heading = (title, actions) =>
  element(
    "header",
    {},
    element("h2", {}, title),
    ...Object.entries(actions).map(([name, onclick]) => element("button", { onclick }, name)),
  );

/** @type {(shares: number[][]) => HTMLElement} */
function histogram([inside, outside]) {
  const bars = inside.map((share, at) => {
    const bar = element("i");
    bar.style.setProperty("--inside", `${100 * share}%`);
    bar.style.setProperty("--outside", `${100 * outside[at]}%`);
    return bar;
  });
  return element(
    "div",
    { className: "histogram", title: "Selected in colour, the rest in grey" },
    ...bars,
  );
}

/** The panel beside the map: one row and its neighbours, or the selection. */
export class Details {
  /**
   * @param {import("./rows.js").Rows} rows
   * @param {(row: number | null) => void} focus
   * @param {() => void} clear
   */
  constructor(rows, focus, clear) {
    this.rows = rows;
    this.focus = focus;
    this.clear = clear;
  }

  /** @param {Node[]} children none to close it */
  #show(children) {
    const panel = find("#details");
    const hadFocus = panel.contains(document.activeElement);
    panel.replaceChildren(...children);
    panel.hidden = !children.length;
    if (hadFocus) (panel.querySelector("button") ?? find("#points")).focus({ preventScroll: true });
  }

  /** @param {number} row */
  #link(row) {
    return element(
      "button",
      { className: "link", onclick: () => this.focus(row) },
      this.rows.title(row),
    );
  }

  close() {
    this.#show([]);
  }

  /** @param {number} row */
  showRow(row) {
    const { rows } = this;
    const nearest = rows
      .nearest(row)
      .map((other) =>
        element(
          "li",
          {},
          this.#link(other),
          ...(rows.images ? [rows.images.picture([other])] : []),
          element("small", {}, rows.cells(other).slice(1).filter(Boolean).join(" \u00b7 ")),
        ),
      );
    this.#show([
      heading(rows.title(row), { Close: () => this.focus(null) }),
      element("section", {}, ...rows.fields(row)),
      ...(nearest.length
        ? [section("Nearest in the data", element("ol", { id: "nearest" }, ...nearest))]
        : []),
    ]);
  }

  /**
   * @param {{ marks: Uint8Array, rows: Uint32Array }} selection
   * @param {Node[]} more
   */
  showSelection({ marks, rows: chosen }, more) {
    const { rows } = this;
    if (!chosen.length)
      return this.#show([heading("No row matches", { Clear: this.clear }), ...more]);
    const traits = traitsOf(rows, marks, chosen.length).map(({ phrase, evidence, shares }) =>
      element(
        "li",
        {},
        element("span", {}, phrase),
        element("small", {}, evidence),
        ...(shares ? [histogram(shares)] : []),
      ),
    );
    const header = element("tr", {}, ...rows.header.map((name) => element("th", {}, name)));
    const lines = Array.from(chosen.subarray(0, LISTED), (row) =>
      element(
        "tr",
        {},
        element("td", {}, this.#link(row)),
        ...rows
          .cells(row)
          .slice(1)
          .map((cell) => element("td", { title: cell }, cell)),
      ),
    );
    this.#show([
      heading(counted(chosen.length, "row"), {
        "Export CSV": () => download(rows, chosen),
        Clear: this.clear,
      }),
      ...more,
      ...(rows.images ? [section("Their mean", rows.images.picture(chosen))] : []),
      ...(traits.length
        ? [section("What sets them apart", element("ul", { id: "traits" }, ...traits))]
        : []),
      section(
        chosen.length > LISTED ? `The first ${LISTED}` : "Rows",
        element(
          "div",
          { className: "rows" },
          element("table", {}, element("thead", {}, header), element("tbody", {}, ...lines)),
        ),
      ),
    ]);
  }
}

/** @type {(pixel: number, size: number, room: number) => string} */
const beside = (pixel, size, room) =>
  `${pixel + 14 + size < room ? pixel + 14 : Math.max(pixel - 14 - size, 0)}px`;

/**
 * The card that follows the pointer.
 * @param {import("./view.js").View} view
 */
export function showCard({ hovered: row, rows, points, camera, coloring }) {
  const card = find("#card");
  card.hidden = row === null;
  if (row === null) return;
  const isListed = rows.columns.slice(0, 10).some(({ name }) => name === coloring.title);
  const color = element(
    "p",
    { className: "field" },
    element("span", {}, coloring.title),
    coloring.names[coloring.codes[row]] ?? "",
  );
  card.replaceChildren(
    element("strong", {}, rows.title(row)),
    ...(isListed || !coloring.names.length ? [] : [color]),
    ...rows.fields(row, 10),
  );
  const [left, top] = camera.toPixel(points[2 * row], points[2 * row + 1]);
  card.style.left = beside(left, card.offsetWidth, camera.width);
  card.style.top = beside(top, card.offsetHeight, camera.height);
}
