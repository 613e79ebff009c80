// The map: which part of it is in view, its dots and its lines.

const MARGIN = 40;
const MOST_ZOOM = 400;
const INK = "#222a33";

const canvas = element("map");
const context = canvas.getContext("2d", { alpha: false });
const view = { x: 0.5, y: 0.5, zoom: 1 };
const rowsByColour = colours.map((_, colour) => [...words.keys()].filter((row) => groups[row] === colour));
const bytesOf = (hex) => Uint8Array.from([1, 3, 5, 7], (at) => parseInt(`${hex}ff`.slice(at, at + 2), 16));
const inks = colours.map((hex) => new Uint32Array(bytesOf(hex).buffer)[0]);
let width = 0, height = 0, framePending = false, dotImage;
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
  if (!width || !height) return;
  drawDots();
  drawLinks();
  for (const row of markedRows()) drawDisc(row, 3, INK);
  drawLabels();
}

// The dots are painted into pixels here, since ten thousand calls to the canvas take longer.
function drawDots() {
  const ratio = canvas.width / width, { width: across, height: down } = canvas;
  if (dotImage?.width !== across || dotImage.height !== down) dotImage = context.createImageData(across, down);
  const pixels = new Uint32Array(dotImage.data.fill(255).buffer), opacity = asked.length ? 64 : 102;
  const size = Math.round(ratio * Math.round(clamp(1.4 + 100 * Math.sqrt(view.zoom / words.length), 2, 5)));
  rowsByColour.forEach((rows, colour) => {
    const ink = inks[colour];
    for (const row of rows) {
      const left = Math.round(ratio * screenX(row) - size / 2), top = Math.round(ratio * screenY(row) - size / 2);
      if (left < 0 || top < 0 || left + size > across || top + size > down) continue;
      for (let y = top; y < top + size; y++) {
        for (let at = y * across + left, end = at + size; at < end; at++) pixels[at] = blend(pixels[at], ink, opacity);
      }
    }
  });
  context.putImageData(dotImage, 0, 0);
}

// `opacity` is out of 256. Two of a pixel's four bytes are mixed at a time.
function blend(pixel, ink, opacity) {
  const even = Math.imul(pixel & 0xff00ff, 256 - opacity) + Math.imul(ink & 0xff00ff, opacity);
  const odd = Math.imul((pixel >>> 8) & 0xff00ff, 256 - opacity) + Math.imul((ink >>> 8) & 0xff00ff, opacity);
  return ((even >>> 8) & 0xff00ff) | (odd & 0xff00ff00);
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
