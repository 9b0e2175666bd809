// The report's word table. sopa/report/page/language.py defines the fields of a task.

const getPrediction = (task, index) => task.predictions[index] ?? task.targets[index];
const getInput = (task, index) => [task.forms[index], task.features?.[index]].filter(Boolean).join("\t");

// A tab separates a word from its tags. Each has its own text direction.
const createFieldText = (text) =>
  text.split("\t").flatMap((part, index) => (index ? [" ", createBidiText(part)] : [createBidiText(part)]));

function createSearchRecord(tasks, index) {
  const [words, tagSets] = [new Set(), new Set()];
  for (const task of tasks) {
    words.add(task.forms[index]);
    if (task.features) tagSets.add(task.features[index]);
    for (const text of [task.targets[index], getPrediction(task, index)]) {
      const [word, tags] = task.outputsWord ? text.split("\t") : ["", text];
      if (word) words.add(word);
      if (tags) tagSets.add(tags);
    }
  }
  return { words: [...words], tagSets: [...tagSets] };
}

function createWordSubwords(task, index, measure) {
  // Span offsets count code points, whereas string indices count UTF-16 units.
  const characters = [...task.forms[index]];
  const stride = 2 * shared.spansPerWord;
  const spans = (task.spans[measure] ?? []).slice(index * stride, (index + 1) * stride);
  const subwords = [];
  for (let i = 0; spans[i + 1] > 0; i += 2) {
    const [start, end] = [spans[i], spans[i + 1]];
    const text = characters.slice(Math.max(start - 1, 0), end - 1).join("");
    subwords.push(createSubword(text, start === 0, end === characters.length + 2));
  }
  return subwords;
}

function createPredictionCell(task, index, rowInput, measure) {
  const prediction = getPrediction(task, index);
  const answer = createElement("span", prediction.trim() ? createFieldText(prediction) : ["(nothing)"], "answer");
  const input = getInput(task, index);
  const lines = [createElement("div", input === rowInput ? [answer] : [...createFieldText(input), " → ", answer])];
  const isMistake = task.mistakes.has(index);
  if (isMistake || task.alternatives.has(index)) {
    answer.classList.add(isMistake ? "mistake" : "alternative");
    // Some of this task's mistakes are valid answers, so none is coloured as an error.
    answer.classList.toggle("unverified", task.unidentifiedCount > 0);
    const label = createNote(isMistake ? "data has: " : "also valid; this row has: ");
    lines.push(createElement("div", [label, ...createFieldText(task.targets[index])], "target"));
  }
  return [...lines, createElement("div", createWordSubwords(task, index, measure))];
}

function formatWordNote(tasks) {
  const sentences = tasks[0].isDev ? ["These are dev rows, because there is no test set."] : [];
  for (const { task, unidentifiedCount, mistakes } of tasks)
    if (unidentifiedCount)
      sentences.push(`For ${task}, ${unidentifiedCount} of the ${mistakes.size} mistakes are valid by rows of the data that are not shown here.`);
  return sentences.join(" ");
}

// Indexing is slow for many words, so it waits for the first query.
function findWordIndices(language, tasks, query) {
  if (!query.trim()) return [...language.forms.keys()];
  const key = tasks.map((task) => task.task).join();
  language.searches[key] ??= createSearch(language.forms.map((_, index) => createSearchRecord(tasks, index)));
  return language.searches[key](query);
}

function showWords(language, tasks, { query, onlyMistakes, measure, limit }) {
  const indices = findWordIndices(language, tasks, query).filter(
    (index) => !onlyMistakes || tasks.some((task) => task.mistakes.has(index)),
  );
  const rows = indices.slice(0, limit).map((index) => {
    const input = getInput(tasks[0], index);
    return [createFieldText(input), ...tasks.map((task) => createPredictionCell(task, index, input, measure))];
  });
  fillTable("word-table", ["Word", ...tasks.map((task) => `${task.task} (seed ${task.seed})`)], rows);
  tasks.forEach((task, index) => (getElement("word-table").rows[0].cells[index + 1].title = task.directory));
  getElement("count").textContent = `${indices.length} of ${language.forms.length} words`;
  getElement("word-note").textContent = formatWordNote(tasks);
  getElement("more-words").hidden = rows.length === indices.length;
}
