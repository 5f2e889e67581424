/** Turns the mouse, fingers and keys into moves of the camera, and says where the user points. */
function followGestures(canvas, camera, moved, pointAt) {
  const pressed = new Map();

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, [event.offsetX, event.offsetY]);
    pointAt(event.offsetX, event.offsetY);
  });
  for (const ending of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(ending, (event) => pressed.delete(event.pointerId));
  }
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "mouse") pointAt(NaN, NaN);
  });

  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!pressed.has(pointerId)) return pointAt(x, y);
    const [lastX, lastY] = pressed.get(pointerId);
    pressed.set(pointerId, [x, y]);
    camera.pan((x - lastX) / pressed.size, (y - lastY) / pressed.size);
    const pivot = [...pressed].find(([id]) => id !== pointerId)?.[1];
    if (pivot) {
      const apart = (across, down) => Math.hypot(across - pivot[0], down - pivot[1]) || 1;
      camera.zoomBy(apart(x, y) / apart(lastX, lastY), (x + pivot[0]) / 2, (y + pivot[1]) / 2);
    }
    moved();
  });

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    camera.zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), event.offsetX, event.offsetY);
    moved();
  }, { passive: false });

  const actions = {
    ArrowLeft: () => camera.pan(60, 0),
    ArrowRight: () => camera.pan(-60, 0),
    ArrowUp: () => camera.pan(0, 60),
    ArrowDown: () => camera.pan(0, -60),
    "+": () => camera.zoomBy(1.5),
    "=": () => camera.zoomBy(1.5),
    "-": () => camera.zoomBy(1 / 1.5),
    0: () => camera.reset(),
  };
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
    moved();
  });
  for (const [button, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["reset", "0"]]) {
    document.getElementById(button).addEventListener("click", () => {
      actions[key]();
      moved();
    });
  }
}
