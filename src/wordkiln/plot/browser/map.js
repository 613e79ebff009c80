// The map: which part of it is in view, its dots and its lines.

const MARGIN = 40;
const MOST_ZOOM = 400;
const INK = "#222a33";

const canvas = element("map");
const context = canvas.getContext("2d", { alpha: false });
const view = { x: 0.5, y: 0.5, zoom: 1 };
const rowsByColour = colours.map((_, colour) => [...words.keys()].filter((row) => groups[row] === colour));
let width = 0, height = 0, framePending = false;
let asked = [], answers = [], links = [], hovered;

const scaleX = () => Math.max(width - 2 * MARGIN, 1) * view.zoom;
const scaleY = () => Math.max(height - 2 * MARGIN, 1) * view.zoom;
const screenX = (row) => width / 2 + (points[2 * row] - view.x) * scaleX();
const screenY = (row) => height / 2 + (points[2 * row + 1] - view.y) * scaleY();
const inView = (row) => screenX(row) > 0 && screenX(row) < width && screenY(row) > 0 && screenY(row) < height;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const markedRows = () => new Set([...asked, ...chosen, ...answers]);

function redraw() {
  if (!framePending) requestAnimationFrame(draw);
  framePending = true;
}

function draw() {
  framePending = false;
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  drawDots();
  drawLinks();
  for (const row of markedRows()) drawDisc(row, 3, INK);
  drawLabels();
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

function drawDisc(row, radius, colour) {
  context.fillStyle = colour;
  context.beginPath();
  context.arc(screenX(row), screenY(row), radius, 0, 2 * Math.PI);
  context.fill();
}

function drawLine(from, to, colour) {
  context.strokeStyle = colour;
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

function drawLinks() {
  for (const link of links) drawLine(...link.map((row) => [screenX(row), screenY(row)]), INK + "40");
}

function dotAt(x, y, reach) {
  let found, least = reach;
  for (let row = 0; row < words.length; row++) {
    const distance = Math.hypot(screenX(row) - x, screenY(row) - y);
    if (distance < least) [found, least] = [row, distance];
  }
  return found;
}

function pan(dx, dy) {
  view.x = clamp(view.x - dx / scaleX(), 0, 1);
  view.y = clamp(view.y - dy / scaleY(), 0, 1);
  redraw();
}

// What lies at (x, y) stays there.
function zoom(factor, x, y) {
  const before = view.zoom;
  view.zoom = clamp(before * factor, 0.8, MOST_ZOOM);
  const growth = view.zoom / before - 1;
  pan((width / 2 - x) * growth, (height / 2 - y) * growth);
}

// Buttons and keys close in on the word asked for, unless the reader has moved away from it.
function zoomOnSubject(factor) {
  const subject = (asked.length > 1 ? [...answers, ...asked] : asked).find(inView);
  if (subject === undefined) zoom(factor, width / 2, height / 2);
  else zoom(factor, screenX(subject), screenY(subject));
}

function frame(rows) {
  const [x, y] = [0, 1].map((axis) => {
    const values = rows.map((row) => points[2 * row + axis]);
    const low = Math.min(...values), high = Math.max(...values);
    return { middle: (low + high) / 2, span: high - low };
  });
  Object.assign(view, { x: x.middle, y: y.middle, zoom: clamp(0.7 / Math.max(x.span, y.span), 0.8, 40) });
  redraw();
}

// A flat map always leaves a few neighbours far away; they would keep the view from closing in.
function frameAround(row, neighbours) {
  const distance = (other) => Math.hypot(points[2 * other] - points[2 * row], points[2 * other + 1] - points[2 * row + 1]);
  frame([row, ...neighbours.toSorted((p, q) => distance(p) - distance(q)).slice(0, 9)]);
}

function showAll() {
  Object.assign(view, { x: 0.5, y: 0.5, zoom: 1 });
  redraw();
}

function mark(rows = [], found = [], lines = []) {
  [asked, answers, links] = [rows, found, lines];
  redraw();
}

function hover(row) {
  if (row !== hovered) redraw();
  hovered = row;
}

new ResizeObserver(() => {
  ({ clientWidth: width, clientHeight: height } = canvas);
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  draw();
}).observe(canvas);
