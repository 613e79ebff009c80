"use strict";
// Words reach the screen only through textContent and fillText, so they are never read as markup.

const RESULTS = 15;
const MOST_LABELS = 300;
const LONGEST_LABEL = 32;
const LINE = 16;
const CELL = 8;
const MARGIN = 40;
const MOST_ZOOM = 400;
const FONT = "12px system-ui, sans-serif";

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const { words, colours, groups } = data;
const points = unpack(data.points);
const directions = unpack(data.directions);
const dimensions = directions.length / words.length;
const rowOf = new Map(words.map((word, row) => [word, row]));
const lowercase = words.map((word) => word.toLowerCase());

function unpack(text) {
  const binary = atob(text);
  const values = new Float32Array(binary.length / 2);
  for (let i = 0; i < values.length; i++) {
    values[i] = (((binary.charCodeAt(2 * i + 1) << 24) >> 16) | binary.charCodeAt(2 * i)) / 32767;
  }
  return values;
}

// Queries

function find(text) {
  const row = rowOf.get(text) ?? rowOf.get(text.trim()) ?? lowercase.indexOf(text.trim().toLowerCase());
  return row < 0 ? undefined : row;
}

function completions(text) {
  const part = text.trim().toLowerCase();
  const starting = [], containing = [];
  lowercase.forEach((word, row) => {
    if (word.includes(part)) (word.startsWith(part) ? starting : containing).push(row);
  });
  return [...new Set([find(text) ?? [], starting, containing].flat())].slice(0, RESULTS).map((row) => ({ row }));
}

function nearest(rows, weights) {
  const query = new Float32Array(dimensions);
  rows.forEach((row, term) => {
    for (let d = 0; d < dimensions; d++) query[d] += weights[term] * directions[row * dimensions + d];
  });
  const length = Math.hypot(...query) || 1;
  const best = [];
  for (let row = 0; row < words.length; row++) {
    let similarity = 0;
    for (let d = 0; d < dimensions; d++) similarity += query[d] * directions[row * dimensions + d];
    similarity /= length;
    if (rows.includes(row) || (best.length === RESULTS && similarity <= best.at(-1).similarity)) continue;
    best.push({ row, similarity });
    best.sort((p, q) => q.similarity - p.similarity).splice(RESULTS);
  }
  return best;
}

// The map

const canvas = element("map");
const context = canvas.getContext("2d", { alpha: false });
const view = { x: 0.5, y: 0.5, zoom: 1 };
const labelWidths = new Float32Array(words.length);
const rowsByColour = colours.map((_, colour) => [...words.keys()].filter((row) => groups[row] === colour));
let width = 0, height = 0, framePending = false;
let asked = [], answers = [], links = [], hovered;
let labelled = [];

const scaleX = () => Math.max(width - 2 * MARGIN, 1) * view.zoom;
const scaleY = () => Math.max(height - 2 * MARGIN, 1) * view.zoom;
const screenX = (row) => width / 2 + (points[2 * row] - view.x) * scaleX();
const screenY = (row) => height / 2 + (points[2 * row + 1] - view.y) * scaleY();
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const label = (row) => (words[row].length > LONGEST_LABEL ? words[row].slice(0, LONGEST_LABEL - 1) + "…" : words[row]);
const labelWidth = (row) => (labelWidths[row] ||= context.measureText(label(row)).width + 8);

function redraw() {
  if (!framePending) requestAnimationFrame(draw);
  framePending = true;
}

function draw() {
  framePending = false;
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  context.font = FONT;
  context.textBaseline = "middle";
  drawDots();
  drawLinks();
  labelled = placeLabels();
  for (const box of labelled.toReversed()) drawLabel(box);
  if (hovered !== undefined && !labelled.some((box) => box.row === hovered)) {
    drawLabel({ row: hovered, left: screenX(hovered) + 5, top: screenY(hovered) - LINE / 2 });
  }
}

function drawDots() {
  // Whole pixels need no smoothing, which is most of the cost of a dot.
  const size = Math.round(clamp(1.4 + 100 * Math.sqrt(view.zoom / words.length), 2, 5));
  context.globalAlpha = asked.length ? 0.25 : 0.4;
  rowsByColour.forEach((rows, colour) => {
    context.fillStyle = colours[colour];
    for (const row of rows) {
      const x = Math.round(screenX(row) - size / 2), y = Math.round(screenY(row) - size / 2);
      if (x > 0 && x < width && y > 0 && y < height) context.fillRect(x, y, size, size);
    }
  });
  context.globalAlpha = 1;
}

function drawLinks() {
  context.strokeStyle = "#222a3340";
  context.beginPath();
  for (const [from, to] of links) {
    context.moveTo(screenX(from), screenY(from));
    context.lineTo(screenX(to), screenY(to));
  }
  context.stroke();
  context.fillStyle = "#222a33";
  for (const row of [...asked, ...answers]) {
    context.beginPath();
    context.arc(screenX(row), screenY(row), 3, 0, 2 * Math.PI);
    context.fill();
  }
}

// Marked words choose first, then the most frequent; a word with no free place waits for a closer zoom.
function placeLabels() {
  const columns = Math.ceil(width / CELL) + 1;
  const taken = new Uint8Array(columns * (Math.ceil(height / CELL) + 1));
  const boxes = [];
  function claim(row, left, top, spacing) {
    const right = left + labelWidth(row) + spacing, bottom = top + LINE + spacing / 2;
    if (left < 0 || top < 0 || right > width || bottom > height) return false;
    const first = Math.floor(left / CELL), last = Math.ceil(right / CELL);
    const high = Math.floor(top / CELL), low = Math.ceil(bottom / CELL);
    for (let y = high; y < low; y++) for (let x = first; x < last; x++) if (taken[y * columns + x]) return false;
    for (let y = high; y < low; y++) taken.fill(1, y * columns + first, y * columns + last);
    return boxes.push({ row, left, top });
  }
  const marked = new Set([...asked, ...answers]);
  for (const row of marked) {
    const x = screenX(row), y = screenY(row) - LINE / 2;
    [0, -1, 1, -2, 2, -3, 3, -4, 4].map((lines) => lines * LINE).some(
      (shift) => claim(row, x + 5, y + shift, 0) || claim(row, x - 5 - labelWidth(row), y + shift, 0),
    );
  }
  for (let row = 0; row < words.length && boxes.length < MOST_LABELS; row++) {
    const x = screenX(row), y = screenY(row);
    if (x > 0 && x < width && y > 0 && y < height && !marked.has(row)) claim(row, x + 1, y - LINE / 2, 10);
  }
  return boxes;
}

function drawLabel({ row, left, top }) {
  const strong = asked.includes(row) || row === hovered, answer = answers.includes(row);
  context.fillStyle = strong ? "#222a33" : answer ? "#ffe9a8" : "#ffffffa0";
  context.fillRect(left + 2, top, labelWidth(row) - 4, LINE);
  context.fillStyle = strong ? "#fff" : answer ? "#222a33" : colours[groups[row]] + (asked.length ? "b0" : "");
  context.fillText(label(row), left + 4, top + LINE / 2 + 1);
}

function wordAt(x, y) {
  const hit = labelled.find(({ row, left, top }) => x >= left && x < left + labelWidth(row) && y >= top && y < top + LINE);
  if (hit) return hit.row;
  let found, least = 10 ** 2;
  for (let row = 0; row < words.length; row++) {
    const distance = (screenX(row) - x) ** 2 + (screenY(row) - y) ** 2;
    if (distance < least) [found, least] = [row, distance];
  }
  return found;
}

function pan(dx, dy) {
  view.x = clamp(view.x - dx / scaleX(), 0, 1);
  view.y = clamp(view.y - dy / scaleY(), 0, 1);
  redraw();
}

function zoom(factor, x = width / 2, y = height / 2) {
  const before = view.zoom;
  view.zoom = clamp(before * factor, 0.8, MOST_ZOOM);
  const growth = view.zoom / before - 1;
  pan((width / 2 - x) * growth, (height / 2 - y) * growth);
}

function frame(rows) {
  const [x, y] = [0, 1].map((axis) => {
    const values = rows.map((row) => points[2 * row + axis]);
    return { middle: (Math.min(...values) + Math.max(...values)) / 2, span: Math.max(...values) - Math.min(...values) };
  });
  Object.assign(view, { x: x.middle, y: y.middle, zoom: clamp(0.7 / Math.max(x.span, y.span), 0.8, 40) });
  redraw();
}

function hover(row) {
  if (row !== hovered) redraw();
  hovered = row;
}

// The panel

function list(status, results = []) {
  element("status").textContent = status;
  element("results").replaceChildren(...results.map(resultItem));
  hover(undefined);
}

function resultItem({ row, similarity }) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const button = make("button", {
    onclick: () => select(row, true),
    onpointerenter: () => hover(row),
    onpointerleave: () => hover(undefined),
  });
  button.append(
    make("span", { className: "word", textContent: words[row] }),
    make("span", { className: "similarity", textContent: similarity?.toFixed(3) ?? "" }),
  );
  const item = make("li");
  item.append(button);
  return item;
}

function mark(rows = [], results = [], lines = []) {
  [asked, answers, links] = [rows, results.map(({ row }) => row), lines];
  redraw();
}

function select(row, move) {
  const results = nearest([row], [1]);
  element("query").value = words[row];
  list(`Nearest to ${words[row]}`, results);
  mark([row], results, results.map((result) => [row, result.row]));
  // A flat map always leaves a few neighbours far away; they would keep the view from closing in.
  const distance = (other) => Math.hypot(screenX(other) - screenX(row), screenY(other) - screenY(row));
  if (move) frame([row, ...answers.toSorted((p, q) => distance(p) - distance(q)).slice(0, 9)]);
}

function unknown(text) {
  mark();
  list(`“${text}” is not among this page's words`, completions(text));
}

function clear() {
  element("query").value = "";
  mark();
  list("");
}

element("query").oninput = ({ target: { value } }) => {
  if (!value.trim()) return list("");
  const results = completions(value);
  results.length ? list("Matching words", results) : unknown(value);
};

element("search").onsubmit = (event) => {
  event.preventDefault();
  const text = element("query").value, row = find(text);
  if (row !== undefined) select(row, true);
  else text.trim() ? unknown(text) : clear();
};

element("analogy").onsubmit = (event) => {
  event.preventDefault();
  const texts = ["a", "b", "c"].map((id) => element(id).value), rows = texts.map(find);
  if (rows.includes(undefined)) return unknown(texts[rows.indexOf(undefined)]);
  const [a, b, c] = rows, results = nearest(rows, [-1, 1, 1]);
  list(`${words[b]} − ${words[a]} + ${words[c]}`, results);
  mark(rows, results.slice(0, 1), [[a, b], [c, results[0]?.row ?? c]]);
  frame([...asked, ...answers]);
};

// Mouse and touch

const pointers = new Map();
let travelled = 0;

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  if (!pointers.size) travelled = 0;
  pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
};

canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
  if (!pointers.has(pointerId)) {
    hover(wordAt(x, y));
    canvas.style.cursor = hovered === undefined ? "" : "pointer";
    return;
  }
  const [lastX, lastY] = pointers.get(pointerId);
  const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
  pointers.set(pointerId, [x, y]);
  travelled += Math.hypot(x - lastX, y - lastY);
  if (!other) return pan(x - lastX, y - lastY);
  const spread = (px, py) => Math.hypot(px - other[0], py - other[1]) || 1;
  zoom(spread(x, y) / spread(lastX, lastY), ...other);
};

canvas.onpointerup = ({ pointerId, offsetX, offsetY }) => {
  if (!pointers.delete(pointerId) || travelled > 4) return;
  const row = wordAt(offsetX, offsetY);
  row === undefined ? clear() : select(row, false);
};

canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
canvas.onpointerleave = () => hover(undefined);
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });

element("zoom-in").onclick = () => zoom(2);
element("zoom-out").onclick = () => zoom(0.5);
element("reset").onclick = () => {
  Object.assign(view, { x: 0.5, y: 0.5, zoom: 1 });
  clear();
};

new ResizeObserver(() => {
  ({ clientWidth: width, clientHeight: height } = canvas);
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  draw();
}).observe(canvas);

document.title = element("title").textContent = data.title;
element("scope").textContent =
  `${words.length.toLocaleString("en")} of ${data.vocabularySize.toLocaleString("en")} words; ` +
  "answers come from these. Drag to move, scroll to zoom, click a word.";
if (data.chosen) select(0, true);
