import { find, isPressed } from "./dom.js";

/**
 * @typedef {object} Listener
 * @property {() => void} moved the camera has
 * @property {(pixel: Pair | null) => void} hover
 * @property {(pixel: Pair, reach: number) => void} click
 * @property {(path: Pair[], done: boolean) => void} lasso in the map's units
 */

const STILL = 4; // pixels that a click may wander

/**
 * Turns the mouse, fingers and keys into moves of the camera, and says where the user points.
 * @param {HTMLCanvasElement} canvas
 * @param {import("./camera.js").Camera} camera
 * @param {Listener} listener
 */
export function followGestures(canvas, camera, listener) {
  /** @type {Map<number, Pair>} */
  const pressed = new Map();
  /** @type {Pair[] | null} */
  let path = null;
  let travelled = 0;

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, [event.offsetX, event.offsetY]);
    travelled = pressed.size > 1 ? Infinity : 0;
    const draws = pressed.size === 1 && (event.shiftKey || isPressed(find("#lasso")));
    path = draws ? [camera.toMap(event.offsetX, event.offsetY)] : null;
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!pressed.delete(event.pointerId)) return;
    if (travelled < STILL) listener.click([event.offsetX, event.offsetY], 14);
    else if (path) listener.lasso(path, true);
    path = null;
  });
  canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => listener.hover(null));

  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    const last = pressed.get(pointerId);
    if (!last) return listener.hover([x, y]);
    pressed.set(pointerId, [x, y]);
    travelled += Math.hypot(x - last[0], y - last[1]);
    if (path) {
      path.push(camera.toMap(x, y));
      return travelled < STILL ? undefined : listener.lasso(path, false);
    }
    camera.pan((x - last[0]) / pressed.size, (y - last[1]) / pressed.size);
    const pivot = [...pressed].find(([id]) => id !== pointerId)?.[1];
    if (pivot) {
      const [now, before] = [[x, y], last].map(
        (at) => Math.hypot(at[0] - pivot[0], at[1] - pivot[1]) || 1,
      );
      camera.zoomBy(now / before, (x + pivot[0]) / 2, (y + pivot[1]) / 2);
    }
    listener.moved();
  });

  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      camera.zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), event.offsetX, event.offsetY);
      listener.moved();
    },
    { passive: false },
  );

  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowLeft: () => camera.pan(60, 0),
    ArrowRight: () => camera.pan(-60, 0),
    ArrowUp: () => camera.pan(0, 60),
    ArrowDown: () => camera.pan(0, -60),
    "+": () => camera.zoomBy(1.5),
    "=": () => camera.zoomBy(1.5),
    "-": () => camera.zoomBy(1 / 1.5),
    0: () => camera.reset(),
    Enter: () => listener.click([camera.width / 2, camera.height / 2], Infinity),
  };
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
    listener.moved();
  });
  for (const [button, key] of [
    ["zoom-in", "+"],
    ["zoom-out", "-"],
    ["reset", "0"],
  ]) {
    find(`#${button}`).addEventListener("click", () => {
      actions[key]();
      listener.moved();
    });
  }
}
