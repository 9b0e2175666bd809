"""Tests of the morphs beside an explanation, and of the strength of its evidence."""

import json
import shutil
from dataclasses import replace

import pytest

import sopa
from sopa.explain.morphs import LemmaRules
from sopa.explain.record import Explanation, Morph, Output, Subword
from sopa.report.explanation.html import render_explanation_page
from sopa.report.explanation.terminal import format_explanation
from tests.support.browser import CHROMIUM, start_browser
from tests.support.networks import make_network

EXPLANATION = Explanation(
    "nitapika",
    "pika\tV;FUT;NOM(1,SG)",
    0.9,
    outputs=(
        Output("V", 1.0, None, 0.0, "tag"),
        Output("FUT", 0.9, 0, 0.4, "tag"),
        Output("NOM(1,SG)", 0.9, 1, 5.0, "tag"),
    ),
    subwords=(Subword("pi", 5, 7, 1.0, 0.5, ()), Subword("^nit", 0, 4, 0.9, 0.5, ())),
    morphs=(
        Morph("ni", 1, 3, "NOM.1.SG", ("NOM", "NOM.1", "NOM.SG")),
        Morph("ta", 3, 5, "FUT", ("FUT",)),
        Morph("pika", 5, 9, "stem"),
    ),
)


def test_every_view_shows_a_weak_tag_that_depends_on_the_stem():
    record = EXPLANATION.to_dict()
    assert [item["morphs"] for item in record["subwords"]] == [[2], [0, 1]]
    assert [(item["strength"], item["overlaps_exponent"]) for item in record["outputs"]] == [
        *((None, None), ("weak", False), ("strong", True))
    ]
    lines = [" ".join(line.split()) for line in format_explanation(EXPLANATION).splitlines()]
    assert "Morphs: ni-ta-pika NOM.1.SG-FUT-stem" in lines
    assert "FUT nita[pi]ka 0.4 weak stem not on ta" in lines
    assert "NOM(1,SG) [^nit]apika 5.0 strong NOM.1.SG-FUT" in lines
    page = render_explanation_page([EXPLANATION])
    assert page.count("not on ta") == page.count("0.4 weak") == 1 and "5.0 weak" not in page


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium")
def test_page_with_morphs_and_edits_fits_400_pixels(tmp_path):
    edits = [Output("x", 1.0, 0, 3.0, "keep", 1, "NOM.PL", 2.0)] * 60
    explanation = replace(EXPLANATION, outputs=(*edits, *EXPLANATION.outputs))
    (page := tmp_path / "words.html").write_text(render_explanation_page([explanation]), "utf-8")
    with start_browser() as browser:
        browser.open_page(page, width=400)
        assert browser.find_overflowing_elements() == []


@pytest.mark.parametrize("word", ["ablakban", "Ablak\u00adban"])
def test_morphs_cover_the_typed_word_and_change_no_attribution(get_edit_run, word):
    model = sopa.load(get_edit_run("parse")[0])
    explanation = model.explain(word)
    assert [(m.text, m.label) for m in explanation.morphs][1:] == [("ban", "IN+ESS")]
    assert all(m.text == f"^{word}$"[m.start : m.end] for m in explanation.morphs)
    assert replace(explanation, morphs=()) == model.explain(word, morphs=False)


def test_analysis_has_morphs_without_a_predicted_lemma(analyser):
    morphs = analyser.explain("lepkékben", "N;IN+ESS;PL").morphs
    assert [(m.text, m.label) for m in morphs] == [
        ("lepké", "stem"),
        ("k", "PL"),
        ("ben", "IN+ESS"),
    ]


def test_lemma_rule_needs_the_same_tags_and_prefers_the_longest_affix():
    rules = LemmaRules([("hajó", "hajók", "N;PL"), ("kefe", "kefék", "N;PL")])
    assert rules.derive_lemma("lepkék", "PL;N") == "lepke"
    assert rules.derive_lemma("ajtók", "N;PL") == "ajtó"
    assert rules.derive_lemma("ajtók", "N;SG") == rules.derive_lemma("ajtó", "N;PL") == ""


def test_lemma_and_segmentation_imply_their_own_morphs(get_edit_run):
    morphs = sopa.Model(make_network("edit")).explain("Ballak", "Ball").morphs
    assert [tuple(m[:4]) for m in morphs] == [("Ball", 1, 5, "stem"), ("ak", 5, 7, "suffix")]
    model = sopa.load(get_edit_run("segmentation")[0])
    assert [m.text for m in model.explain("ablakban", "ablak @@ban").morphs] == ["ablak", "ban"]


def test_damaged_exponent_model_leaves_the_explanation(command, get_edit_run, tmp_path, caplog):
    run = shutil.copytree(get_edit_run("parse")[0], tmp_path / "run")
    (run / "exponents.json").write_text("{")
    result = command("explain", run, "ablakban", "--json")
    record = json.loads(result.out)
    assert record["subwords"] and record["morphs"] == []
    assert "exponents.json is damaged" in result.err + caplog.text
