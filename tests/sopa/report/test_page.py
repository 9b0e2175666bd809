"""Test report.html in headless Chromium, opened from a file with no network."""

import polars as pl
import pytest

from sopa import runs
from sopa.explain.catalogue import build_catalogue
from sopa.report.output_directory import REPORT, write_analysis
from tests.support.browser import REPORT_HELPERS

MARKUP = ["<b>s", "</script><i>", "<!--<script>", "&amp;", '"cites', "{{7*7}}", "ca$hed"]
SCRIPTS = ["كَتَبُوا", "किताबों", "𐌲𐌿𐌸𐌰", "Őzekben", "gave up"]

INTERACTION_SCRIPT = """
const state = {firstPage: getWords().length, languages: getTexts(getElement("language"), "option")};
getElement("more-words").click();
state.secondPage = [getWords().length, getElement("more-words").hidden];
setControl("mistakes", true);
state.mistakes = [getWords(), getTexts(getElement("word-table"), ".mistake").length];
setControl("mistakes", false);

setControl("language", "Odd <b>");
setControl("measure", "paper");
state.words = getWords();
state.subwords = [...getElement("word-table").tBodies[0].rows].map((row) => getTexts(row.cells[1], ".subword"));
state.directions = [...getElement("word-table").querySelectorAll("tbody th bdi")].map((element) => getComputedStyle(element).direction);
state.elements = document.querySelectorAll("main i, td b, th b, h2 b").length;
state.topSubwords = getTexts(getElement("subword-table").tBodies[0].rows[1].cells[1], ".subword");
setControl("pattern-task", "lemma");
state.patterns = [getTexts(getElement("pattern-table"), "tbody th")];
getElement("more-patterns").click();
state.patterns.push(getTexts(getElement("pattern-table"), "tbody th"));
state.searches = ["o\\u030bzek", "^ca", "s$", "<b>", "nothing"].map(searchWords);

const getVisibleFigures = () => [...document.images].filter((element) => element.checkVisibility()).map((element) => element.id);
state.figures = [getVisibleFigures()];
setControl("model", "sopa-paper");
state.figures.push(getVisibleFigures());
state.otherLanguages = getTexts(getElement("language"), "option");
state.requests = performance.getEntriesByType("resource").length;
return state;
"""  # noqa: E501


@pytest.fixture(scope="module")
def out(tmp_path_factory, write_sweep, analyze_directory):
    directory = tmp_path_factory.mktemp("sweep")
    write_sweep(directory, "hun", language="Hungarian")
    write_sweep(directory, "odd", forms=MARKUP + SCRIPTS, language="Odd <b>")
    write_sweep(directory, "hun", language="Hungarian", recipe="paper", variant="ff")
    write_analysis(analyze_directory(directory), directory / "analysis")
    return directory


@pytest.fixture(scope="module")
def page_state(out, browser):
    browser.open_page(out / "analysis" / REPORT)
    return browser.evaluate_script(REPORT_HELPERS + INTERACTION_SCRIPT)


def test_user_text_is_escaped(page_state):
    assert page_state["languages"] == ["Hungarian", "Odd <b>"]
    assert page_state["words"] == MARKUP + SCRIPTS
    assert page_state["elements"] == 0


def test_each_word_keeps_its_own_direction(page_state):
    assert page_state["directions"] == [
        "rtl" if word == SCRIPTS[0] else "ltr" for word in page_state["words"]
    ]


def test_subwords_match_run_files_in_any_script(page_state, out):
    def strip_placeholders(subwords):
        return [subword.replace("◌", "").replace("␣", " ") for subword in subwords]

    matches = runs.read_matches(next(out.glob("odd/lemma/*"))).filter(pl.col("rank") <= 10)
    for word, displayed in enumerate(page_state["subwords"]):
        distinct = matches.filter(sample=word).unique(["start", "end"], maintain_order=True)
        assert strip_placeholders(displayed) == distinct["subword"].to_list()[:4]
    assert any(
        subword.startswith("◌") for displayed in page_state["subwords"] for subword in displayed
    )
    expected = pl.read_csv(out / "analysis" / "subwords.csv").filter(lang="odd", task="lemma")
    assert strip_placeholders(page_state["topSubwords"]) == expected["subword"].to_list()


def test_search_normalizes_query_and_supports_anchors(page_state):
    assert page_state["searches"] == [["Őzekben"], ["ca$hed"], ["<b>s", '"cites'], ["<b>s"], []]


def test_word_table_is_paginated(page_state):
    assert (page_state["firstPage"], page_state["secondPage"]) == (40, [60, True])


def test_pattern_table_matches_catalogue(page_state, out):
    (run,) = out.glob("odd/lemma/*")
    entries = build_catalogue(runs.read_matches(run), runs.read_predictions(run), "lemma")
    pattern_ids = [f"lemma #{entry.pattern}" for entry in entries]
    assert len(pattern_ids) > 12
    assert page_state["patterns"] == [pattern_ids[:12], pattern_ids]


def test_mistakes_filter_shows_only_incorrect_words(page_state, out):
    tables = map(runs.read_predictions, out.glob("hun/*/sopa-0*"))
    incorrect = pl.concat(tables).filter(~pl.col("correct")).sort("sample")
    assert page_state["mistakes"] == [
        incorrect.unique("sample", maintain_order=True)["form"].to_list(),
        len(incorrect),
    ]


def test_each_model_has_its_own_figures_and_languages(page_state):
    names = ["controls", "similarity", "similarity-importance"]
    assert page_state["figures"] == [
        ["accuracy-figure", *(f"{name}{model}-figure" for name in names)]
        for model in ("", "-sopa-paper")
    ]
    assert page_state["otherLanguages"] == ["Hungarian"]


def test_page_requests_no_resources(page_state):
    assert page_state["requests"] == 0
