// The panel: it answers questions, and keeps each in the page's address.

const FIELDS = ["a", "b", "c"];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The address reads #word=king&minus=man&word=woman.
const addressOf = (question) =>
  "#" + new URLSearchParams(question.map(({ word, sign }) => [sign < 0 ? "minus" : "word", word]));

function questionInAddress() {
  const entries = [...new URLSearchParams(location.hash.slice(1))];
  return entries.filter(([name]) => name === "word" || name === "minus").map(([name, word]) => term(word, name === "minus" ? -1 : 1));
}

function ask(question, { move = true } = {}) {
  // Inside a notebook the page has no address of its own.
  if (location.protocol !== "about:" && addressOf(question) !== (location.hash || "#")) {
    history.pushState(null, "", addressOf(question));
  }
  answer(question, move);
}

function answerAddress() {
  const question = questionInAddress();
  if (question.length) return answer(question, true);
  answer(chosen.slice(0, 1).map((row) => term(words[row])), true);
  if (chosen.length > 1) frame(chosen);
  if (!chosen.length) showAll();
}

function answer(typed, move) {
  const rows = typed.map(({ word }) => find(word));
  const question = typed.map(({ word, sign }, place) => term(words[rows[place]] ?? word, sign));
  const signs = question.map(({ sign }) => sign), isAnalogy = signs.join() === "1,-1,1";
  element("query").value = spell(question);
  if (isAnalogy) [1, 0, 2].forEach((place, field) => (element(FIELDS[field]).value = question[place].word));
  mark();
  if (!question.length) return list("");
  if (rows.includes(undefined)) return reportUnknown(question, rows.indexOf(undefined));

  const results = nearest(rows, signs), found = results.map(({ row }) => row);
  list(rows.length === 1 ? `Nearest to ${spell(question)}` : spell(question), results);
  if (rows.length === 1) {
    mark(rows, found, found.map((row) => [rows[0], row]));
    if (move) frameAround(rows[0], found);
  } else {
    const best = found.slice(0, 1);
    mark(rows, best, best.flatMap((row) => (isAnalogy ? [[rows[1], rows[0]], [rows[2], row]] : rows.map((from) => [from, row]))));
    frame([...rows, ...best]);
  }
}

// While the reader types, offer words for the term that is not yet one, or else for the last.
function suggest(question) {
  if (!question.length) return list("");
  const unknown = question.findIndex(({ word }) => !isKnown(word));
  const place = unknown < 0 ? question.length - 1 : unknown;
  const rows = completions(question[place].word);
  if (rows.length) list("Matching words", replacements(question, place, rows));
  else reportUnknown(question, place);
}

const replacements = (question, place, rows) =>
  rows.map((row) => ({ row, question: question.with(place, term(words[row], question[place].sign)) }));

function reportUnknown(question, place) {
  const text = question[place].word.trim(), isWholeModel = words.length >= data.vocabularySize;
  const rows = [...new Set([...nearSpellings(text), ...completions(text)])].slice(0, RESULTS);
  const status = `“${text}” is not among ${isWholeModel ? "the model's" : "this page's"} words.`;
  list(rows.length ? `${status} Did you mean:` : status, replacements(question, place, rows));
  element("advice").hidden = isWholeModel;
  element("command").textContent = commandToAdd(text);
}

function commandToAdd(word) {
  if (!data.file) return `wordkiln.plot.plot(model, "more.html", [${JSON.stringify(word)}])`;
  const quote = (text) => (/^[\p{L}\p{N}_.-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const operands = `${quote(data.file)} ${quote(word)}`;
  return word.startsWith("-") ? `wordkiln plot -o more.html -- ${operands}` : `wordkiln plot ${operands} -o more.html`;
}

function list(status, results = []) {
  element("status").textContent = status;
  element("results").replaceChildren(...results.map(resultItem));
  element("unit").hidden = results[0]?.similarity === undefined;
  element("advice").hidden = true;
  hover(undefined);
  // Show as much of the list as fits, but never scroll past the search field.
  const panel = element("panel"), { offsetTop, offsetHeight } = element("results");
  panel.scrollTop = clamp(offsetTop + offsetHeight - panel.clientHeight, 0, element("search").offsetTop);
}

function wordButton(row, question = [term(words[row])]) {
  return make("button", {
    onclick: ({ detail: clicks }) => {
      ask(question);
      // The button that had the focus may be gone, and the keyboard needs somewhere to go on from.
      if (!clicks) (element("results").querySelector("button") ?? element("query")).focus();
    },
    onpointerenter: () => hover(row),
    onpointerleave: () => hover(undefined),
    onfocus: () => hover(row),
    onblur: () => hover(undefined),
  });
}

function resultItem({ row, similarity, question }) {
  const button = wordButton(row, question), item = make("li");
  button.append(
    make("span", { className: "word", textContent: words[row], title: words[row] }),
    make("span", { className: "similarity", textContent: similarity?.toFixed(3) ?? "" }),
  );
  item.append(button);
  return item;
}

const wordLink = (row) => Object.assign(wordButton(row), { className: "link", textContent: label(row) });

function introduce() {
  const count = (number) => number.toLocaleString("en");
  document.title = element("title").textContent = data.title;
  const size = `${count(words.length)} of ${count(data.vocabularySize)} words, ${dimensions} dimensions`;
  element("scope").textContent = data.model ? `${data.model}: ${size}` : size;
  element("layout").textContent = data.toScale
    ? "The map shows only their two main directions (PCA), so unlike words can share a spot."
    : "The map keeps neighbours together (t-SNE); distances between far groups mean little.";

  data.landmarks.forEach((rows, colour) => {
    if (!rows.length) return;
    const item = make("li");
    item.style.color = colours[colour];
    item.append(...rows.map(wordLink));
    element("legend").append(item);
  });
  element("chosen").hidden = chosen.length < 2;
  element("chosen").append(...chosen.map(wordLink));

  const example = data.example.map((row) => words[row]);
  FIELDS.forEach((field, place) => (element(field).placeholder = example[place]));
  element("query").placeholder = `Find a word, such as ${example[1]}`;
  Object.assign(element("example"), { textContent: spell(analogy(...example)), onclick: () => ask(analogy(...example)) });
}

element("query").oninput = ({ target }) => suggest(parse(target.value));

element("search").onsubmit = (event) => {
  event.preventDefault();
  ask(parse(element("query").value));
};

element("analogy").onsubmit = (event) => {
  event.preventDefault();
  ask(analogy(...FIELDS.map((field) => element(field).value)));
};

addEventListener("popstate", answerAddress);
introduce();
answerAddress();
