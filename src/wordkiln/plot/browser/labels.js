// The map's labels. Each touches its dot, and covers neither another label nor the buttons.

const MOST_LABELS = 300;
const LONGEST_LABEL = 32;
const LINE = 16;
const GAP = 3;
const CELL = 4; // Space is handed out in squares of this many pixels.
const ELBOW_ROOM = 10;
const FONT = "12px system-ui, sans-serif";
const DIMMED = "#5f6b78"; // 5.4:1 on white.

const labelTexts = [], labelWidths = [];
const graphemes = new Intl.Segmenter();
let labelled = [];

const label = (row) => (labelTexts[row] ??= shorten(words[row]));
const labelWidth = (row) => (labelWidths[row] ??= context.measureText(label(row)).width + 8);

// An emoji or an accented letter can be several code units, which must stay together.
function shorten(word) {
  if (word.length <= LONGEST_LABEL) return word;
  const letters = Array.from(graphemes.segment(word), ({ segment }) => segment);
  return letters.length <= LONGEST_LABEL ? word : letters.slice(0, LONGEST_LABEL - 1).join("") + "…";
}

// The part of the map that nothing has claimed yet.
class FreeSpace {
  columns = Math.ceil(width / CELL) + 1;
  taken = new Uint8Array(this.columns * (Math.ceil(height / CELL) + 1));

  constructor() {
    const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = element("buttons");
    this.take(offsetLeft - GAP, offsetTop - GAP, offsetWidth + 2 * GAP, offsetHeight + 2 * GAP);
  }

  take(left, top, across, down) {
    const first = Math.max(Math.floor(left / CELL), 0), last = Math.min(Math.ceil((left + across) / CELL), this.columns);
    for (let y = Math.max(Math.floor(top / CELL), 0); y < (top + down) / CELL; y++) {
      this.taken.fill(1, y * this.columns + first, y * this.columns + last);
    }
  }

  has(left, top, across, down) {
    if (left < 0 || top < 0 || left + across > width || top + down > height) return false;
    for (let y = Math.floor(top / CELL); y < (top + down) / CELL; y++) {
      for (let x = Math.floor(left / CELL); x < (left + across) / CELL; x++) {
        if (this.taken[y * this.columns + x]) return false;
      }
    }
    return true;
  }
}

// The boxes at `gap` from a dot, best first: beside it, above and below it, and at its corners.
function boxesAround(row, gap) {
  const x = screenX(row), y = screenY(row), across = labelWidth(row);
  const right = x + gap, left = x - gap - across, centre = x - across / 2;
  const level = y - LINE / 2, above = y - gap - LINE, below = y + gap;
  const corners = [[right, level], [left, level], [centre, above], [centre, below], [right, above], [right, below], [left, above], [left, below]];
  return corners.map(([left, top]) => ({ row, left, top }));
}

// Marked words choose first, then the most frequent; a word with no free place waits for a closer zoom.
function placeLabels() {
  const space = new FreeSpace(), marked = markedRows(), boxes = [];
  function claim(box, room) {
    const area = [box.left, box.top, labelWidth(box.row) + room, LINE + room / 2];
    if (!space.has(...area)) return false;
    space.take(...area);
    boxes.push(box);
    return true;
  }
  for (const row of [...marked].filter(inView)) {
    // The reader's own words must show even in a crowd, where a line leads to their dot.
    const gaps = isOwn(row) ? [GAP, GAP + LINE, GAP + 2 * LINE, GAP + 3 * LINE] : [GAP];
    gaps.some((gap) => boxesAround(row, gap).some((box) => claim({ ...box, led: gap > GAP }, 0)));
  }
  for (const row of marked) if (inView(row)) space.take(screenX(row) - GAP, screenY(row) - GAP, 2 * GAP, 2 * GAP);
  for (let row = 0; row < words.length && boxes.length < MOST_LABELS; row++) {
    if (!inView(row) || marked.has(row)) continue;
    // The dot is tried first, because most are taken and measuring a label is slow.
    const x = screenX(row), y = screenY(row);
    if (space.has(x - GAP, y, 2 * GAP, 1)) claim({ row, left: x + 1, top: y - LINE / 2 }, ELBOW_ROOM);
  }
  return boxes;
}

const isOwn = (row) => row < data.chosen || asked.includes(row);

function drawLabels() {
  context.font = FONT;
  context.textBaseline = "middle";
  labelled = placeLabels();
  for (const box of labelled.toReversed()) drawLabel(box);
  if (hovered === undefined || !inView(hovered) || labelled.some(({ row }) => row === hovered)) return;
  const space = new FreeSpace();
  const box = boxesAround(hovered, GAP).find(({ left, top }) => space.has(left, top, labelWidth(hovered), LINE));
  if (box) drawLabel(box);
}

function labelColours(row) {
  if (row === hovered || asked.includes(row)) return { paper: INK, ink: "#fff" };
  if (row < data.chosen) return { paper: "#1f66b3", ink: "#fff" };
  if (answers.includes(row)) return { paper: "#ffe9a8", ink: INK };
  return { paper: "#ffffffe0", ink: asked.length ? DIMMED : colours[groups[row]] };
}

function drawLabel({ row, left, top, led }) {
  const { paper, ink } = labelColours(row), x = screenX(row), y = screenY(row);
  if (led) drawLine([x, y], [clamp(x, left + 2, left + labelWidth(row) - 2), clamp(y, top, top + LINE)], INK);
  context.fillStyle = paper;
  context.fillRect(left + 2, top, labelWidth(row) - 4, LINE);
  context.fillStyle = ink;
  context.fillText(label(row), left + 4, top + LINE / 2 + 1);
  // Among many faint dots, a solid one shows which the label belongs to.
  context.fillStyle = isOwn(row) || answers.includes(row) ? INK : colours[groups[row]];
  context.fillRect(Math.round(x) - 2, Math.round(y) - 2, 4, 4);
}

function wordAt(x, y) {
  const hit = labelled.find(({ row, left, top }) => x >= left && x < left + labelWidth(row) && y >= top && y < top + LINE);
  return hit?.row ?? dotAt(x, y, 10);
}
