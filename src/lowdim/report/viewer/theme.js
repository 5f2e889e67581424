export const darkMode = matchMedia("(prefers-color-scheme: dark)");

/** @type {(name: string) => string} */
export const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** @type {(color: Rgb) => number} */
export const lightness = ([red, green, blue]) => (0.3 * red + 0.59 * green + 0.11 * blue) / 255;

/** @type {(color: string) => Rgb} */
export const parsed = (color) =>
  /** @type {Rgb} */ ([1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16)));

/**
 * On dark paper, dark colours are lifted until they show.
 * @param {string} color
 */
export function inkOf(color) {
  const rgb = parsed(color);
  const lift = darkMode.matches ? Math.max(0, 0.5 - lightness(rgb)) * 0.8 : 0;
  return /** @type {Rgb} */ (rgb.map((part) => Math.round(part + (255 - part) * lift)));
}

/** @type {(color: Rgb, opacity?: number) => string} */
export const css = (color, opacity = 1) => `rgb(${color.join(" ")} / ${opacity})`;
