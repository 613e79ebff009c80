// The page's words, and the questions that they answer.
// Words reach the screen only through textContent and fillText, so they are never read as markup.

const RESULTS = 15;
const SPELLINGS = 5;

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const { words, colours, groups } = data;
const points = unpack(data.points);
const directions = unpack(data.directions);
const dimensions = directions.length / words.length;
const rowOf = new Map(words.map((word, row) => [word, row]));
const lowercase = words.map((word) => word.toLowerCase());
const chosen = [...Array(data.chosen).keys()];

function unpack(text) {
  const binary = atob(text);
  const values = new Float32Array(binary.length / 2);
  for (let i = 0; i < values.length; i++) {
    values[i] = (((binary.charCodeAt(2 * i + 1) << 24) >> 16) | binary.charCodeAt(2 * i)) / 32767;
  }
  return values;
}

function find(text) {
  const row = rowOf.get(text) ?? rowOf.get(text.trim()) ?? lowercase.indexOf(text.trim().toLowerCase());
  return row < 0 ? undefined : row;
}

const isKnown = (text) => find(text) !== undefined;

function completions(text) {
  const part = text.trim().toLowerCase();
  const starting = [], containing = [];
  lowercase.forEach((word, row) => {
    if (word.includes(part)) (word.startsWith(part) ? starting : containing).push(row);
  });
  return [...new Set([find(text) ?? [], starting, containing].flat())].slice(0, RESULTS);
}

// The rows spelt most like `text`. The earlier, and so more frequent, wins a tie.
function nearSpellings(text) {
  const typed = text.trim().toLowerCase();
  const allowed = Math.min(typed.length - 1, typed.length <= 5 ? 1 : 2);
  const found = [];
  lowercase.forEach((word, row) => {
    if (Math.abs(word.length - typed.length) > allowed) return;
    const edits = editDistance(typed, word);
    if (edits <= allowed) found.push({ row, edits });
  });
  return found.sort((p, q) => p.edits - q.edits).slice(0, SPELLINGS).map(({ row }) => row);
}

// Levenshtein's distance, in which swapping two neighbouring letters is also one edit.
function editDistance(a, b) {
  let twoAbove = [], above = [...Array(b.length + 1).keys()];
  for (let i = 1; i <= a.length; i++) {
    const line = [i];
    for (let j = 1; j <= b.length; j++) {
      line[j] = Math.min(above[j] + 1, line[j - 1] + 1, above[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      if (swapped) line[j] = Math.min(line[j], twoAbove[j - 2] + 1);
    }
    [twoAbove, above] = [above, line];
  }
  return above[b.length];
}

// A question is a list of terms, each a word with the sign 1 or -1.
const term = (word, sign = 1) => ({ word, sign });
const analogy = (a, b, c) => [term(b), term(a, -1), term(c)];
const spell = (question) =>
  question.map(({ word, sign }, place) => (place ? `${sign < 0 ? "−" : "+"} ${word}` : word)).join(" ");

// "king - man + woman" and "king-man+woman" are sums; "e-mail" and "c++" are words.
function parse(text) {
  if (isKnown(text)) return [term(text)];
  if (!text.trim()) return [];
  const spaced = splitTerms(term(text.trim()), /\s+([-−–－+＋])\s*/);
  if (!/[+＋]/.test(text)) return spaced;
  return spaced.flatMap((part) => (isKnown(part.word) ? part : splitTerms(part, /\s*([-−–－+＋])\s*/)));
}

function splitTerms(whole, operator) {
  const [first, ...rest] = whole.word.split(operator);
  const terms = [term(first, whole.sign)];
  for (let i = 0; i < rest.length; i += 2) terms.push(term(rest[i + 1], "+＋".includes(rest[i]) ? 1 : -1));
  return terms.every(({ word }) => word) ? terms : [whole];
}

function nearest(rows, signs) {
  const query = new Float32Array(dimensions);
  rows.forEach((row, place) => {
    for (let d = 0; d < dimensions; d++) query[d] += signs[place] * directions[row * dimensions + d];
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
