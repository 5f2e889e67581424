// Text from the data reaches the page only through append() and Option(), so it stays text.
const find = (selector) => document.querySelector(selector);
const unpack = (packed) => Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const data = JSON.parse(find("#data").textContent);
const points = new Float32Array(unpack(data.points).buffer);
const plain = { names: [], colors: ["#2b83c6"], codes: new Uint8Array(points.length / 2) };
const colorings = data.colorings.map((each) => ({ ...each, codes: unpack(each.codes) }));
const camera = new Camera(points);
const painter = new Painter(find("canvas"), points);
const FADED = [140, 146, 156, 0.05];

let coloring = plain;
let frame = 0;
const picked = new Set();
const isPicked = (code) => !picked.size || picked.has(code);

function redraw() {
  find("#card").hidden = find("#ring").hidden = true;
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    const ink = (color) => [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16)).concat(1);
    const inks = coloring.colors.map((color, code) => (isPicked(code) ? ink(color) : FADED));
    painter.paint(camera, coloring.codes, inks);
  });
}

function colorBy(chosen) {
  coloring = chosen;
  picked.clear();
  const counts = chosen.names.map(() => 0);
  for (const code of chosen.codes) counts[code]++;
  find("#legend").replaceChildren(...chosen.names.map((name, code) => {
    const dot = element("i");
    dot.style.background = chosen.colors[code];
    const entry = element("button", dot, element("span", name), element("small", counts[code].toLocaleString()));
    entry.title = name;
    entry.setAttribute("aria-pressed", false);
    entry.addEventListener("click", () => {
      if (!picked.delete(code)) picked.add(code);
      entry.setAttribute("aria-pressed", picked.has(code));
      redraw();
    });
    return element("li", entry);
  }));
  redraw();
}

function showCard(x, y) {
  const hit = camera.nearest(points, x, y, 14, (row) => isPicked(coloring.codes[row]));
  const [card, ring] = [find("#card"), find("#ring")];
  card.hidden = ring.hidden = !hit;
  if (!hit) return;
  const lines = data.fields
    .filter(([, values]) => values[hit.row])
    .map(([name, values]) => element("p", name ? element("span", name) : "", values[hit.row]));
  card.replaceChildren(element("strong", data.ids?.[hit.row] ?? `Row ${hit.row + 1}`), ...lines);

  const beside = (pixel, size, room) => (pixel + 14 + size < room ? pixel + 14 : Math.max(pixel - 14 - size, 0));
  card.style.left = `${beside(hit.left, card.offsetWidth, camera.width)}px`;
  card.style.top = `${beside(hit.top, card.offsetHeight, camera.height)}px`;
  ring.style.left = `${hit.left}px`;
  ring.style.top = `${hit.top}px`;
}

find("#coloring").hidden = !colorings.length;
find("select").append(...colorings.map((each) => new Option(each.title)));
find("select").addEventListener("change", (event) => colorBy(colorings[event.target.selectedIndex]));
followGestures(find("canvas"), camera, redraw, showCard);

function fitWindow() {
  camera.width = find("main").clientWidth;
  camera.height = find("main").clientHeight;
  painter.resize(camera.width, camera.height);
  redraw();
}

colorBy(colorings[0] ?? plain);
fitWindow();
new ResizeObserver(fitWindow).observe(find("main"));
