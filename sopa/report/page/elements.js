// Element builders for the report's tables. User text is inserted only as text nodes.

const getElement = (id) => document.getElementById(id);
const formatPercent = (share) => `${(share * 100).toFixed(1)}%`;

function createElement(tag, children = [], className = "") {
  const element = document.createElement(tag);
  element.append(...children);
  if (className) element.className = className;
  return element;
}

// <bdi> keeps a right-to-left word from reordering its neighbours.
const createBidiText = (text) => createElement("bdi", [text]);
const createNote = (text) => createElement("small", [text], "note");

// On a narrow screen, a cell's data-label replaces its column header.
function createRow(headers, [name, ...cells]) {
  const elements = cells.map((cell) => createElement("td", cell));
  elements.forEach((element, index) => (element.dataset.label = headers[index + 1]));
  return createElement("tr", [createElement("th", name), ...elements]);
}

function fillTable(id, headers, rows) {
  const headerRow = createElement("tr", headers.map((header) => createElement("th", [header])));
  getElement(id).replaceChildren(
    createElement("thead", [headerRow]),
    createElement("tbody", rows.map((cells) => createRow(headers, cells))),
  );
}

function createSubword(characters, startsWord, endsWord, title = "") {
  const createBoundary = (isVisible, mark) =>
    isVisible ? [createElement("span", [mark], "boundary")] : [];
  // A leading combining mark needs a base character.
  const text = characters.replace(/^\p{M}/u, "◌$&").replaceAll(" ", "␣");
  const element = createElement(
    "bdi",
    [...createBoundary(startsWord, "^"), text, ...createBoundary(endsWord, "$")],
    "subword",
  );
  // Vowel marks have no strong direction, so set it explicitly.
  if (/^[\u0591-\u07ff]/.test(characters)) element.dir = "rtl";
  if (title) element.title = title;
  return element;
}

function createRankedSubword({ subword: text, starts_word: starts, ends_word: ends, share }) {
  return createSubword(
    text.slice(starts ? 1 : 0, ends ? -1 : undefined),
    starts,
    ends,
    formatPercent(share),
  );
}
