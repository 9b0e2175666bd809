// The report's pattern table.

const createPatternSubword = ([text, share]) =>
  createRankedSubword({ subword: text, starts_word: text.startsWith("^"), ends_word: text.endsWith("$"), share });
const createOutput = ([text, share]) =>
  createElement("span", [createBidiText(text), createNote(` ${Math.round(share * 100)}%`)], "item");

function findPatterns(task, query) {
  task.findPatternIndices ??= createSearch(
    task.patterns.map((entry) => ({
      subwords: entry.subwords.map(([text]) => text),
      tagSets: [entry.outputs.map(([text]) => text).join(";")],
      keys: [`#${entry.pattern}`, `${entry.pattern}`, ...entry.examples],
    })),
  );
  return task.findPatternIndices(query).map((index) => task.patterns[index]);
}

// `limit` is shared equally among `tasks`.
function showPatterns(tasks, query, limit) {
  const matches = tasks.map((task) => findPatterns(task, query));
  const rows = tasks.flatMap((task, index) =>
    matches[index].slice(0, Math.ceil(limit / tasks.length)).map((entry) => [
      [`${task.task} #${entry.pattern}`],
      [entry.states],
      [entry.words],
      [entry.importance.toFixed(2)],
      entry.subwords.map(createPatternSubword),
      entry.outputs.map(createOutput),
      entry.examples.map((form) => createElement("bdi", [form], "item")),
    ]),
  );
  fillTable("pattern-table", ["Pattern", "States", "Words", "Importance", "Subwords", "Goes with", "Examples"], rows);
  const matchCount = matches.flat().length;
  getElement("pattern-count").textContent = `${matchCount} of ${tasks.flatMap((task) => task.patterns).length} patterns`;
  getElement("more-patterns").hidden = rows.length === matchCount;
}
