import { element, find } from "./dom.js";
import { css, inkOf } from "./theme.js";

/**
 * List the colours with their counts. Pressing entries picks their rows out.
 * @param {Coloring} coloring
 * @param {(marks: Uint8Array | null) => void} pick
 */
export function showLegend({ names, colors, codes }, pick) {
  const counts = colors.map(() => 0);
  for (const code of codes) counts[code]++;
  const picked = new Uint8Array(colors.length);

  find("#legend").replaceChildren(
    ...names.map((name, code) => {
      const dot = element("i");
      dot.style.background = css(inkOf(colors[code]));
      const entry = element(
        "button",
        { title: name, ariaPressed: "false" },
        dot,
        element("span", {}, name),
        element("small", {}, counts[code].toLocaleString()),
      );
      entry.style.setProperty("--share", String(counts[code] / Math.max(...counts)));
      entry.addEventListener("click", () => {
        entry.ariaPressed = String(Boolean((picked[code] ^= 1)));
        pick(picked.includes(1) ? codes.map((each) => picked[each]) : null);
      });
      return element("li", {}, entry);
    }),
  );
}
