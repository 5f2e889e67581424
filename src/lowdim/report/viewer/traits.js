import { data } from "./data.js";

/** @typedef {{ phrase: string, evidence: string, score: number, shares?: number[][] }} Trait */

const SAMPLED = 3000;
const BINS = 24;
const WORD =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]{2}|\p{L}[\p{L}\p{M}]{2,}/gu;

/** @type {(values: number[]) => number} */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
/** @type {(share: number) => string} */
const percent = (share) => `${Math.round(100 * share)}%`;
/** @type {(value: number) => string} */
const rounded = (value) => value.toLocaleString(undefined, { maximumSignificantDigits: 4 });

/**
 * What sets the selected rows apart from the others, the most telling first.
 * @param {import("./rows.js").Rows} rows
 * @param {Uint8Array} marks
 * @param {number} count of the marks
 */
export function traitsOf(rows, marks, count) {
  /** @type {number[][]} */
  const sides = [[], []];
  const [seen, steps] = [
    [0, 0],
    [data.rows - count, count].map((size) => Math.ceil(size / SAMPLED)),
  ];
  marks.forEach((mark, row) => seen[mark]++ % steps[mark] || sides[mark].push(row));
  if (!sides[0].length) return [];

  const found = rows.columns.flatMap(({ name, role, lines }) => {
    const [outside, inside] = sides.map((side) => side.map((row) => lines.at(row)));
    if (role === "number") return highOrLow(name, inside, outside);
    if (role === "id" || role === "date") return [];
    return commoner(inside, outside, (cell) => (cell ? [`${name}: ${cell}`] : [])).slice(0, 2);
  });
  const best = found.toSorted((one, other) => other.score - one.score).slice(0, 6);
  const { texts } = rows;
  if (!texts) return best;
  const [outside, inside] = sides.map((side) => side.map((row) => texts.at(row)));
  return [
    ...best,
    ...commoner(inside, outside, (text) => text.toLowerCase().match(WORD) ?? []).slice(0, 8),
  ];
}

/** @type {(name: string, inside: string[], outside: string[]) => Trait[]} */
function highOrLow(name, inside, outside) {
  const [here, there] = [inside, outside].map((cells) =>
    cells.map(parseFloat).filter(Number.isFinite),
  );
  const [ours, theirs] = [mean(here), mean(there)];
  const spread = Math.sqrt(
    (mean(here.map((x) => (x - ours) ** 2)) + mean(there.map((x) => (x - theirs) ** 2))) / 2,
  );
  const effect = (ours - theirs) / spread;
  if (!(Math.abs(effect) > 0.3)) return [];
  const evidence = `${rounded(ours)} against ${rounded(theirs)}`;
  return [
    {
      phrase: `${effect > 0 ? "high" : "low"} ${name}`,
      evidence,
      score: Math.min(Math.abs(effect), 5),
      shares: histograms([here, there]),
    },
  ];
}

/** @type {(sides: number[][]) => number[][]} */
function histograms(sides) {
  const all = sides.flat().toSorted((one, other) => one - other);
  const [low, high] = [0.01, 0.99].map((share) => all[Math.floor(share * all.length)]);
  return sides.map((values) => {
    const counts = Array.from({ length: BINS }, () => 0);
    for (const value of values)
      counts[
        Math.max(0, Math.min(BINS - 1, Math.floor((BINS * (value - low)) / (high - low || 1))))
      ]++;
    return counts.map((count) => count / Math.max(...counts));
  });
}

/** @type {(inside: string[], outside: string[], phrasesOf: (cell: string) => string[]) => Trait[]} */
function commoner(inside, outside, phrasesOf) {
  const [here, there] = [inside, outside].map((cells) => {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const cell of cells)
      for (const phrase of new Set(phrasesOf(cell)))
        counts.set(phrase, (counts.get(phrase) ?? 0) + 1);
    return counts;
  });
  return [...here]
    .filter(([, count]) => count >= Math.min(2, inside.length))
    .map(([phrase, count]) => {
      const [ours, theirs] = [count / inside.length, (there.get(phrase) ?? 0) / outside.length];
      const evidence = `${percent(ours)} against ${percent(theirs)}`;
      return { phrase, evidence, score: ours * Math.log(ours / (theirs + 0.01)) * (1 - theirs) };
    })
    .filter(({ score }) => score > 0.03)
    .toSorted((one, other) => other.score - one.score);
}
