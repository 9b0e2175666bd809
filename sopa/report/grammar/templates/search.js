const normalize = (text) => text.normalize("NFC").toLowerCase();
const articles = [...document.querySelectorAll("article")].map((element) => ({
  element,
  features: normalize(element.dataset.features).split(" "),
  rows: [...element.querySelectorAll(".row")].map((row) => ({
    element: row,
    morph: normalize(row.dataset.morph),
    position: row.dataset.position,
    examples: normalize(row.querySelector(".examples").textContent),
  })),
}));
const features = new Set(articles.flatMap((article) => article.features));
const morphs = new Set(articles.flatMap((article) => article.rows.map((row) => row.morph)));

// A term that names a feature or a morph matches only that; any other is sought in the examples.
function matchesTerm(article, row, term) {
  const morph = term.replace(/^-|-$/g, "");
  if (term.startsWith("-")) return row.morph === morph && row.position !== "prefix";
  if (term.endsWith("-")) return row.morph === morph && row.position !== "suffix";
  if (features.has(term) || morphs.has(term)) return article.features.includes(term) || row.morph === term;
  return article.features.some((feature) => feature.includes(term))
    || row.examples.includes(term) || row.examples.replace(/[-<>]/g, "").includes(term);
}

function applySearch() {
  const terms = normalize(document.getElementById("search").value).split(/[\s;,]+/).filter(Boolean);
  let matchCount = 0;
  for (const article of articles) {
    for (const row of article.rows) {
      row.element.hidden = !terms.every((term) => matchesTerm(article, row, term));
      matchCount += !row.element.hidden;
    }
    article.element.hidden = article.rows.every((row) => row.element.hidden);
    for (const details of article.element.querySelectorAll("details")) {
      details.hidden = !details.querySelector(".row:not([hidden])");
      details.open = terms.length > 0 && !article.element.querySelector(":scope > .row:not([hidden])");
    }
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("article:not([hidden])");
  }
  document.getElementById("status").textContent = terms.length ? `${matchCount} found` : "";
}
document.getElementById("search").addEventListener("input", applySearch);
applySearch();
