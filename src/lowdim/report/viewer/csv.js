import { data } from "./data.js";
import { element } from "./dom.js";

const FORMULA = new RegExp(data.formula, "u");
const HARMLESS = new RegExp(data.harmless, "u");

/**
 * A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
 * @param {string} cell
 */
function quoted(cell) {
  const isFormula = FORMULA.test(cell) && !HARMLESS.test(cell);
  return `"${isFormula ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

/** @param {string[]} cells */
function csvLine(cells) {
  return `${cells.map(quoted).join(",")}\r\n`;
}

/**
 * @param {import("./rows.js").Rows} rows
 * @param {Uint32Array} chosen
 */
export function download(rows, chosen) {
  // The mark at the start tells Excel that this is UTF-8.
  const text = `\ufeff${csvLine(rows.header)}${Array.from(chosen, (row) => csvLine(rows.cells(row))).join("")}`;
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: "selection.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
