// Mouse, touch and keyboard.

const ARROW_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const pointers = new Map();
let travelled = 0;

function pick(row) {
  if (row !== undefined) ask([term(words[row])], { move: false });
}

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
  if (pointers.delete(pointerId) && travelled <= 4) pick(wordAt(offsetX, offsetY));
};

canvas.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
canvas.onpointerleave = () => hover(undefined);
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
}, { passive: false });

element("zoom-in").onclick = () => zoomOnSubject(2);
element("zoom-out").onclick = () => zoomOnSubject(0.5);
element("reset").onclick = showAll;

// What a key does where the focus is, if anything.
function actionOf(key, target) {
  if (key === "Escape") return () => canvas.focus();
  const stops = [element("query"), ...element("results").querySelectorAll("button")];
  const isField = target instanceof HTMLInputElement;
  if ((key === "ArrowDown" || key === "ArrowUp") && (isField || stops.includes(target))) {
    const place = Math.max(stops.indexOf(target), 0);
    return () => stops[place + (key === "ArrowDown" ? 1 : -1)]?.focus();
  }
  if (isField) return undefined;
  if (key === "/") return () => (element("query").focus(), element("query").select());
  if (key === "+" || key === "=") return () => zoomOnSubject(2);
  if (key === "-") return () => zoomOnSubject(0.5);
  if (key === "Enter" && target === canvas) return () => pick(dotAt(width / 2, height / 2, Infinity));
  if (key in ARROWS) return () => pan(...ARROWS[key].map((sign) => sign * ARROW_STEP));
}

addEventListener("keydown", (event) => {
  // The browser's shortcuts, and an input method's keys for choosing a character, are not ours.
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionOf(event.key, event.target);
  if (!action) return;
  event.preventDefault();
  action();
});
