// Render the report's controls and tables from one state object.
//
// The state is stored in the history entry, and the controls have autocomplete="off". Otherwise,
// after Back, the browser would restore the controls without an event, and the tables would differ.

const WORDS_PER_PAGE = 40;
const INITIAL_PATTERN_COUNT = 12;
const INITIAL_LIMITS = { limit: WORDS_PER_PAGE, showsAllPatterns: false };
const STATE_KEYS_BY_CONTROL = {
  model: "model",
  language: "language",
  measure: "measure",
  task: "task",
  "pattern-task": "task",
  search: "query",
  "pattern-search": "patternQuery",
  mistakes: "onlyMistakes",
};

const shared = JSON.parse(getElement("shared").textContent);
const state = { query: "", patternQuery: "", onlyMistakes: false, ...INITIAL_LIMITS, ...history.state };
let currentBlock, currentLanguage;

function loadLanguage(block) {
  if (block !== currentBlock) {
    [currentBlock, currentLanguage] = [block, { ...JSON.parse(block.textContent), searches: {} }];
    for (const task of currentLanguage.tasks) {
      task.forms ??= currentLanguage.forms;
      task.mistakes = new Set(task.mistakes);
      task.alternatives = new Set(task.alternatives);
    }
  }
  return currentLanguage;
}

// Select the state's value, or the first option if the value is not available.
function updateSelect(id, values) {
  const [select, key] = [getElement(id), STATE_KEYS_BY_CONTROL[id]];
  if (values && JSON.stringify(values) !== JSON.stringify([...select.options].map((option) => option.value)))
    select.replaceChildren(...values.map((value) => new Option(value || "all", value)));
  select.selectedIndex = Math.max(0, [...select.options].findIndex((option) => option.value === state[key]));
  state[key] = select.value;
}

function showSubwords() {
  const entries = (shared.subwords[state.measure] ?? []).filter((entry) => entry.model === state.model);
  const getDistinctValues = (key) => [...new Set(entries.map((entry) => entry[key]))];
  const tasks = getDistinctValues("task");
  const rows = getDistinctValues("language").map((language) => [
    [createBidiText(language)],
    ...tasks.map((task) =>
      entries.filter((entry) => entry.language === language && entry.task === task).map(createRankedSubword),
    ),
  ]);
  fillTable("subword-table", ["Language", ...tasks], rows);
}

function saveState() {
  try {
    history.replaceState(state, "");
  } catch (error) {
    // Safari throws this above 100 calls in 10 seconds.
    if (error.name !== "SecurityError") throw error;
  }
}

function renderState() {
  updateSelect("model");
  updateSelect("measure");
  for (const section of document.querySelectorAll("[data-model]")) section.hidden = section.dataset.model !== state.model;
  const blocks = [...document.querySelectorAll("script[data-model-name]")].filter(
    (block) => block.dataset.modelName === state.model,
  );
  updateSelect("language", blocks.map((block) => block.dataset.language));
  const language = loadLanguage(blocks[getElement("language").selectedIndex]);
  for (const name of document.querySelectorAll(".language")) name.textContent = state.language;
  for (const id of ["task", "pattern-task"]) updateSelect(id, ["", ...language.tasks.map((task) => task.task)]);
  const tasks = language.tasks.filter((task) => !state.task || task.task === state.task);
  showSubwords();
  showPatterns(tasks, state.patternQuery, state.showsAllPatterns ? Infinity : INITIAL_PATTERN_COUNT);
  showWords(language, tasks, state);
  saveState();
}

function updateState(changes) {
  Object.assign(state, changes);
  renderState();
}

for (const [id, key] of Object.entries(STATE_KEYS_BY_CONTROL)) {
  const control = getElement(id);
  const property = control.type === "checkbox" ? "checked" : "value";
  if (control.tagName === "INPUT") control[property] = state[key];
  control.oninput = () => {
    const top = control.getBoundingClientRect().top;
    updateState({ ...INITIAL_LIMITS, [key]: control[property] });
    // The tables above the control may have changed their height.
    scrollBy(0, control.getBoundingClientRect().top - top);
  };
}
getElement("more-patterns").onclick = () => updateState({ showsAllPatterns: true });
getElement("more-words").onclick = () => updateState({ limit: state.limit + WORDS_PER_PAGE });
// A link to a section creates a history entry without a state.
addEventListener("hashchange", saveState);
renderState();
