"""Test the explanation page and the pattern catalogue in headless Chromium."""

import json

import polars as pl
import pytest

from sopa.explain.catalogue import MATCH_COLUMNS, build_catalogue
from sopa.explain.record import Explanation, Match, Output, Subword
from sopa.report.explanation.html import render_catalogue_page, render_explanation_page

# Each pattern's subword, its words, and their tags.
PATTERN_USES = {
    1: ("ban$", ["falban", "házban", "tóban"], "N;IN+ESS"),
    2: ("^meg", ["megír", "megáll", "megnéz"], "V;PFV"),
    3: ("ים$", ["סְפָרִים", "ילדים", "בתים"], "N;PL"),
    4: ("</script>", ["a</script>", "b</script>", "c</script>"], "X"),
}
VISIBLE_PATTERNS_SCRIPT = """
return [...document.querySelectorAll("tbody tr")]
  .filter((row) => row.checkVisibility()).map((row) => Number(row.id.split("-")[1])).sort();
"""


@pytest.fixture(scope="module")
def catalogue_page(tmp_path_factory):
    matches, predictions = [], []
    for pattern, (subword, forms, tags) in PATTERN_USES.items():
        for form in forms:
            matches.append((len(predictions), pattern, 1.0, subword, "M" * len(subword)))
            predictions.append({"sample": len(predictions), "form": form, "prediction": tags})
    table = pl.DataFrame(matches, MATCH_COLUMNS, orient="row")
    entries = build_catalogue(table, pl.DataFrame(predictions), "analysis")
    path = tmp_path_factory.mktemp("catalogue") / "patterns.html"
    path.write_text(render_catalogue_page(entries, "hun/analysis/sopa-0a1b2c3d-seed0"), "utf-8")
    return path


def search_catalogue(browser, query):
    return browser.evaluate_script(
        f"""const input = document.getElementById("search");
        input.focus();
        input.select();
        document.execCommand("insertText", false, {json.dumps(query)});
        {VISIBLE_PATTERNS_SCRIPT}"""
    )


def test_catalogue_search_finds_affixes_tags_words_and_numbers(browser, catalogue_page):
    expected = {
        "-ban": [1],
        "meg-": [2],
        "-ים": [3],
        "N": [1, 3],
        "PL;N": [3],
        "N ban": [1],
        "ספרים": [3],
        "#2": [2],
        "</script>": [4],
        "V;PL": [],
        " ": [1, 2, 3, 4],
    }
    browser.open_page(catalogue_page)
    assert {query: search_catalogue(browser, query) for query in expected} == expected


def test_catalogue_filter_matches_its_input_after_back(browser, catalogue_page):
    browser.open_page(catalogue_page)
    search_catalogue(browser, "-ban")
    browser.leave_and_go_back()
    assert browser.evaluate_script('return document.getElementById("search").value') == "-ban"
    assert browser.evaluate_script(VISIBLE_PATTERNS_SCRIPT) == [1]


def test_catalogue_fits_400_pixels(browser, catalogue_page):
    browser.open_page(catalogue_page, width=400)
    assert browser.find_overflowing_elements() == []


@pytest.mark.parametrize("word", ["megszentségteleníthetetlenségeskedéseitekért", "وَسَيَكْتُبُونَهَا"])
def test_explanation_fits_400_pixels(browser, tmp_path, word):
    matches = tuple(Match(pattern, 4.0, 0.3, "M" * 9) for pattern in range(3))
    subword = Subword(word[1:10], 2, 11, 6.0, 0.1, matches, tuple(word[1:10]))
    outputs = tuple(Output(tag, 0.9, 0, 2.0) for tag in ("N", "IN+ESS", "PL"))
    explanation = Explanation(word, "N;IN+ESS;PL", 0.9, (), outputs, (subword,))
    (page := tmp_path / "words.html").write_text(render_explanation_page([explanation]), "utf-8")
    browser.open_page(page, width=400)
    assert browser.find_overflowing_elements() == []
