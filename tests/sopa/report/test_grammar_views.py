"""Glosses and the exponent table as text, HTML and LaTeX."""

import shutil
import subprocess

import pytest

from sopa.grammar.glossing import Gloss
from sopa.grammar.model import fit_exponent_model
from sopa.grammar.table import build_grammar
from sopa.report.grammar.html import render_gloss_page, render_grammar_page
from sopa.report.grammar.latex import render_gloss_document, render_grammar_document
from sopa.report.grammar.terminal import format_gloss
from tests.support import toy_languages as toy
from tests.support.browser import CHROMIUM, evaluate_script

MARKUP = "<b>\\input{x}$%#&_^~\x1b[31m"


def build_gloss(inflect, word, lemma, tags):
    segments, stem_labels, zero_labels, flags = toy.fit_toy_model(inflect).segment(
        word, lemma, tags
    )
    return Gloss(word, lemma, tags, 0.5, flags, segments, stem_labels, zero_labels)


@pytest.fixture(scope="module")
def markup_gloss():
    return build_gloss(toy.inflect_harmonic, f"{MARKUP}ig", MARKUP, f"N;TERM;{MARKUP}")


@pytest.fixture(scope="module")
def markup_grammar():
    rows = [
        (lemma, form, tags.replace("TERM", MARKUP))
        for lemma, form, tags in toy.build_rows(toy.inflect_harmonic)
    ]
    return build_grammar(fit_exponent_model(rows), rows)


@pytest.mark.parametrize(
    ("inflect", "row", "expected"),
    [
        (
            toy.inflect_harmonic,
            ("ladozokban", "ladoz", "N;IN+ESS;PL"),
            ["ladoz-ok-ban", "ladoz-PL-IN+ESS"],
        ),
        (
            toy.inflect_harmonic,
            ("la-dozig", "la-doz", "N;TERM;SG"),
            ["la_doz-ig", "la_doz[SG]-TERM"],
        ),
        (toy.inflect_mixed, ("lumadoz", "ladoz", "V;PFV"), ["l<um>adoz", "<PFV>ladoz"]),
        (toy.inflect_mixed, ("ladäz", "ladoz", "V;PST"), ["ladäz", "ladoz\\PST"]),
        (
            toy.inflect_prefixing,
            ("tutakuwa tumeladoz", "ladoz", "V;NOM(1,PL);FUT;PRF"),
            ["tu-ta-kuwa       tu-me-ladoz", "NOM.1PL-FUT-AUX  NOM.1PL-PRF-ladoz"],
        ),
    ],
)
def test_text_follows_the_leipzig_rules(inflect, row, expected):
    assert format_gloss(build_gloss(inflect, *row)).splitlines()[:2] == expected


def test_markup_stays_text(markup_gloss, markup_grammar):
    pages = render_gloss_page([markup_gloss]), render_grammar_page(markup_grammar, MARKUP)
    documents = (
        render_gloss_document([markup_gloss]),
        render_grammar_document(markup_grammar, MARKUP),
    )
    assert all("\x1b" not in text for text in (format_gloss(markup_gloss), *pages, *documents))
    assert all("&lt;b&gt;" in page and "<b>\\" not in page for page in pages)
    assert all(
        r"\textbackslash{}input\{x\}" in text and r"\input" not in text for text in documents
    )


@pytest.mark.skipif(not shutil.which("xelatex"), reason="xelatex is not installed")
def test_latex_compiles(tmp_path, markup_gloss, markup_grammar):
    if not subprocess.run(["kpsewhich", "gb4e.sty"], capture_output=True).stdout:
        pytest.skip("gb4e is not installed")
    glosses = [
        markup_gloss._replace(alternatives=(markup_gloss,)),
        Gloss("x", "", "", None, ("a",)),
    ]
    for text in render_gloss_document(glosses), render_grammar_document(markup_grammar, MARKUP):
        (tmp_path / "document.tex").write_text(text, encoding="utf-8")
        command = "xelatex", "-no-pdf", "-halt-on-error", "-interaction=nonstopmode", "document.tex"
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        assert result.returncode == 0, result.stdout.decode()[-1000:]


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_search_finds_morphs_and_features(tmp_path, markup_grammar):
    page = tmp_path / "grammar.html"
    page.write_text(render_grammar_page(markup_grammar, "toy"), encoding="utf-8")
    script = """return ["-ban", "ban-", "pl", "n;in+ess", "nothing"].map((query) => {
      const input = document.getElementById("search");
      input.value = query;
      input.dispatchEvent(new Event("input"));
      const rows = [...document.querySelectorAll("article .row")];
      return rows.filter((row) => row.checkVisibility()).map((row) => row.dataset.morph).sort();
    });"""
    assert evaluate_script(page, script) == [["ban"], [], ["ek", "ok"], ["ban", "ben"], []]
