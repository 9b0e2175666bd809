// Filter the catalogue's rows. `createSearch` is defined in sopa/report/page/search.js.
const searchInput = document.getElementById("search");
const rows = [...document.querySelectorAll(".catalogue tbody tr")];
const findIndices = createSearch(JSON.parse(document.getElementById("records").textContent));

function filterRows() {
  const indices = new Set(findIndices(searchInput.value));
  rows.forEach((row, index) => (row.hidden = !indices.has(index)));
  document.getElementById("count").textContent = `${indices.size} of ${rows.length} patterns`;
}

searchInput.oninput = filterRows;
// After Back, the browser restores the input's value without an input event.
addEventListener("pageshow", () => setTimeout(filterRows));
document.getElementById("search-controls").hidden = false;
filterRows();
