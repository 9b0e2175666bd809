"""Tests that prediction, explanation and the audit agree on a word and its typed variants."""

import random
import shutil
from pathlib import Path

import pytest

import sopa
from sopa.data.demo import demo_entries
from sopa.data.orthography import measure_orthography
from sopa.explain.audit import add_evidence, audit_rows
from sopa.inference.word_normalizer import WordNormalizer
from sopa.nn.vocabulary import Vocabulary

FORMAT_1_RUN = Path(__file__).parents[2] / "fixtures/format1/runs/demo_eng/lemma"
ROWS = [entry[:3] for entry in demo_entries("demo_hun")[: 34 * 20]]
VARIANTS = {
    "initial capital": (str.capitalize, str.capitalize, ()),
    "all capitals": (str.upper, str.upper, ()),
    "direction mark": (lambda word: f"{word}\u200e", str, ("ignored:U+200E",)),
    "soft hyphen": (lambda word: f"{word[:2]}\u00ad{word[2:]}", str, ("ignored:U+00AD",)),
    "punctuation": (lambda word: f"({word}).", str, ("ignored:().",)),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gets_the_result_of_the_plain_word(lemmatizer, analyser, variant):
    change_word, change_lemma, flags = VARIANTS[variant]
    words = [form for _, form, _ in random.Random(0).sample(ROWS, 50)]
    for model, change_output in ((lemmatizer, change_lemma), (analyser, str)):
        expected = [
            (change_word(word), change_output(output), (*plain_flags, *flags))
            for word, output, _, plain_flags, _ in model.predict(words)
        ]
        results = model.predict(map(change_word, words))
        assert [(r.word, r.prediction, r.flags) for r in results] == expected


def test_spans_point_into_the_typed_word(analyser):
    typed = "„AB\u00adLAKBAN”"
    plain, variant = analyser.explain(["ablakban", typed])
    assert plain.subwords
    for expected, subword in zip(plain.subwords, variant.subwords, strict=True):
        assert subword.text == f"^{typed}$"[subword.start : subword.end]
        assert subword.text.translate(dict.fromkeys(map(ord, "„”\u00ad"))).lower() == expected.text
        assert subword.symbols == tuple(expected.text)
    assert "→A" not in str(variant) and "ignored:U+00AD" in variant._repr_html_()


def test_given_output_is_normalized_with_its_word(lemmatizer):
    plain, variant = (
        lemmatizer.explain("ablakban", "ablak"),
        lemmatizer.explain("ABLAKBAN", "ABLAK"),
    )
    assert (variant.prediction, variant.probability) == ("ABLAK", plain.probability)


def test_guessed_reading_of_all_capitals_is_flagged():
    words = ["Häusern", "sagte"]
    normalizer = WordNormalizer(Vocabulary.build(words), measure_orthography(words))
    flags = [normalizer.normalize_word(word).flags for word in ("HÄUSERN", "Häusern")]
    assert flags == [("read-as:Häusern",), ()]


def test_word_without_a_visible_character_is_blank_and_flagged(lemmatizer):
    assert lemmatizer.predict("\u200e")[1:4] == ("", None, ("ignored:U+200E",))


@pytest.mark.parametrize("lemma", ["Ablak", "ablak"])
def test_audit_accepts_a_correct_row_in_another_spelling(lemmatizer, lemma):
    rows = [(*row, 0) for row in ROWS] + [(lemma, "Ablak\u00adban", "N;IN+ESS;SG", 1)]
    result = audit_rows(lemmatizer.network, lambda: rows)
    assert result.skipped_count == 0
    assert 1 not in [suspect.line for suspect in result.suspects]


def test_audit_finds_a_wrong_row_in_another_spelling(analyser):
    rows = [(*row, 0) for row in ROWS if row[1] != "ablakban"]
    rows.append(("ABLAK", "ABLAKBAN\u200e", "N;ON+ESS;SG", 1))
    (suspect,) = add_evidence(
        analyser.network, audit_rows(analyser.network, lambda: rows).suspects[:1]
    )
    assert (suspect.line, suspect.suggestion) == (1, "N;IN+ESS;SG")
    assert suspect.evidence == f"^{suspect.form}$"[suspect.evidence_start : suspect.evidence_end]


def test_format_1_model_is_normalized_with_or_without_its_run(tmp_path):
    (directory,) = FORMAT_1_RUN.glob("sopa-*")
    for run, word_count in ((directory, 24), (shutil.copy(directory / "model.pt", tmp_path), 0)):
        model = sopa.load(run)
        assert model.network.orthography.word_count == word_count
        results = model.predict(["Visited", "VISITED", "vísited."])
        assert [result.prediction for result in results] == ["Visit", "VISIT", "visit"]
