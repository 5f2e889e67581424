import { coloringOf, data } from "./data.js";
import { Details, showCard } from "./details.js";
import { element, find, isPressed } from "./dom.js";
import { followGestures } from "./gestures.js";
import { enclosed } from "./lasso.js";
import { showLegend } from "./legend.js";
import { Rows } from "./rows.js";
import { meaningOf } from "./som.js";
import { darkMode } from "./theme.js";
import { View } from "./view.js";

const rows = new Rows();
const view = new View(rows);
const details = new Details(rows, focusOn, clearAll);
/** The selection is the rows that every one of these lets through. @type {Map<string, Uint8Array>} */
const filters = new Map();
/** @type {{ neuron: number, cell: number | null } | null} */
let opened = null;

/** @type {(name: string, marks: Uint8Array | null) => void} */
function filter(name, marks) {
  if (marks) filters.set(name, marks);
  else filters.delete(name);
  const all = filters.size
    ? [...filters.values()].reduce((one, other) => one.map((mark, row) => mark & other[row]))
    : null;
  view.selection = all && {
    marks: all,
    rows: new Uint32Array(all.length).map((_, row) => row).filter((row) => all[row]),
  };
  view.redraw();
  focusOn(null);
}

/** @param {number | null} row */
function focusOn(row) {
  view.focus = row;
  view.redraw(false);
  if (row !== null) return details.showRow(row);
  if (!view.selection) return details.close();
  const { som, coloring } = view;
  const { neuron, cell } = opened ?? { neuron: -1, cell: null };
  const hasChild = som && neuron in som.spec.children;
  details.showSelection(
    view.selection,
    hasChild
      ? [
          som.childMap(neuron, find("#layer").value, coloring, cell, (chosen) =>
            openNeuron(neuron, chosen),
          ),
        ]
      : [],
  );
}

/** @type {(neuron: number | null, cell: number | null) => void} */
function openNeuron(neuron, cell) {
  const { som } = view;
  opened = neuron === null ? null : { neuron, cell };
  /** @type {(_: unknown, row: number) => number} */
  const holds = (_, row) =>
    Number(som?.neurons[row] === neuron && (cell === null || som.childNeurons[row] === cell));
  filter("neuron", opened && new Uint8Array(data.rows).map(holds));
}

function clearAll() {
  filters.clear();
  [opened, view.path, find("#search").value] = [null, [], ""];
  recolor();
}

const colorings = () =>
  [...data.colorings, data.regions, view.layout.kept].filter((each) => each !== undefined);

async function colorBy() {
  const place = find("#coloring").selectedIndex;
  const coloring = place < 0 ? view.coloring : await coloringOf(colorings()[place]);
  if (place !== find("#coloring").selectedIndex) return; // the user has moved on
  view.coloring = coloring;
  recolor();
}

function recolor() {
  showLegend(view.coloring, (marks) => filter("legend", marks));
  fillCells();
  // What was picked under another colouring stays picked, to be seen in the new colours.
  const picked = filters.get("legend");
  if (picked)
    filter(
      "picked earlier",
      filters.get("picked earlier")?.map((mark, row) => mark & picked[row]) ?? picked,
    );
  filter("legend", null);
}

function fillCells() {
  find("#layer-choice").hidden = find("#layer-help").hidden = !view.som;
  if (!view.som) return;
  view.som.fills = view.som.cells(find("#layer").value, view.coloring).fills;
  find("#layer-help").textContent = meaningOf(find("#layer").value);
}

/** @param {number} place */
async function showMethod(place) {
  document
    .querySelectorAll("#methods button")
    .forEach((button, at) => (button.ariaPressed = String(at === place)));
  const isOpen = Boolean(document.querySelector("details[open]:not([hidden])"));
  document
    .querySelectorAll("details")
    .forEach((trust, at) => Object.assign(trust, { hidden: at !== place, open: isOpen }));
  filters.delete("neuron");
  [opened, view.path] = [null, []];
  await view.moveTo(data.layouts[place]);
  find("#layer").replaceChildren(...(view.som?.layers ?? []).map((name) => new Option(name, name)));
  if (view.coloring.part < 0 || colorings()[find("#coloring").selectedIndex] === view.layout.kept)
    return colorBy();
  fillCells();
  filter("neuron", null);
}

/** @type {import("./gestures.js").Listener} */
const listener = {
  moved() {
    listener.hover(null);
    view.redraw();
  },
  hover(pixel) {
    view.hovered =
      pixel && view.camera.nearest(view.points, pixel, 14, view.selection?.marks ?? null);
    showCard(view);
    view.redraw(false);
  },
  click(pixel, reach) {
    const neuron = view.som?.neuronAt(view.camera.toMap(...pixel)) ?? null;
    if (neuron !== null && neuron !== opened?.neuron) return openNeuron(neuron, null);
    focusOn(view.camera.nearest(view.points, pixel, reach, view.selection?.marks ?? null));
  },
  lasso(path, done) {
    view.path = path;
    if (done) filter("lasso", enclosed(view.points, path));
    else listener.hover(null);
  },
};

function connect() {
  if (data.layouts.length > 1) {
    find("#methods").append(
      ...data.layouts.map(({ title }, at) =>
        element("button", { onclick: () => showMethod(at) }, title),
      ),
    );
  }
  find("#methods").hidden = data.layouts.length < 2;
  find("#show-names").hidden = !data.levels.length;
  find("#show-images").hidden = !data.images;
  find("#search").hidden = data.neighbors == null;
  for (const toggle of ["#lasso", "#show-names", "#show-images"].map(find)) {
    toggle.addEventListener("click", () => {
      toggle.ariaPressed = String(!isPressed(toggle));
      find("#points").classList.toggle("lasso", isPressed(find("#lasso")));
      view.redraw();
    });
  }
  const choices = colorings();
  find("#coloring").append(...choices.map(({ title }) => new Option(title)));
  // Groups make a better first picture than a number does.
  find("#coloring").selectedIndex = Math.max(
    choices.findIndex(({ role }) => role !== "number" && role !== "date"),
    Math.min(0, choices.length - 1),
  );
  find("#coloring").addEventListener("change", colorBy);
  find("#layer").addEventListener("change", () => {
    fillCells();
    view.redraw();
    focusOn(view.focus);
  });
  darkMode.addEventListener("change", recolor);
  document.addEventListener(
    "keydown",
    ({ key }) => key === "Escape" && (view.focus === null ? clearAll() : focusOn(null)),
  );
  followGestures(find("#points"), view.camera, listener);
}

function search() {
  const query = find("#search").value.trim();
  filter("search", query ? rows.matching(query) : null);
}

connect();
await showMethod(0);
view.resize();
new ResizeObserver(() => view.resize()).observe(find("main"));
document.body.dataset.drawn = String(performance.now());

await rows.load();
let typing = 0;
find("#search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, 150);
});
search();
document.body.dataset.ready = String(performance.now());
