"""The exponent model on generated languages, on stems that it was not fitted to."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.data.features import parse_features
from sopa.data.table import Row
from sopa.errors import SopaError
from sopa.grammar.joining import Joiner
from sopa.grammar.model import fit_exponent_model, sample_rows
from sopa.grammar.segmenter import Morph
from sopa.grammar.storage import EXPONENTS, load_exponent_model, save_exponent_model
from sopa.grammar.units import parse_bundle
from sopa.inference.training_rows import write_training_rows
from tests.support import toy_languages as toy
from tests.support.toy_languages import build_rows, fit_toy_model


def describe_segments(inflect, form, lemma, tags):
    segments = fit_toy_model(inflect).segment(form, lemma, tags).segments
    return [(item.text, item.label or item.kind) for item in segments]


@pytest.mark.parametrize(
    "inflect",
    [toy.inflect_harmonic, toy.inflect_prefixing, toy.inflect_fusional, toy.inflect_mixed],
)
def test_boundaries_of_unseen_stems(inflect):
    model = fit_toy_model(inflect)
    for stem in toy.generate_stems(10, seed=1):
        for lemma, expected, tags in inflect(stem):
            result = model.segment(expected.replace("-", ""), lemma, tags)
            assert "-".join(item.text for item in result.segments).replace("- -", " ") == expected


def test_unmarked_feature_is_on_no_morph():
    result = fit_toy_model(toy.inflect_harmonic).segment("ladozban", "ladoz", "N;IN+ESS;SG")
    assert [item.features for item in result.segments] == [(), ("IN+ESS",)]
    assert (result.zero_labels, result.flags) == (("SG",), ())


def test_portmanteau_has_all_its_features():
    result = fit_toy_model(toy.inflect_fusional).segment("ladozonta", "ladozum", "N;GEN;PL")
    assert [item.features for item in result.segments] == [(), ("GEN", "PL")]


def test_compound_tense_repeats_its_nested_subject():
    tags = "V;NOM(1,PL);FUT;PRF"
    assert describe_segments(toy.inflect_prefixing, "tutakuwa tumeladoz", "ladoz", tags) == [
        *(("tu", "NOM.1.PL"), ("ta", "FUT"), ("kuwa", "auxiliary"), (" ", "separator")),
        *(("tu", "NOM.1.PL"), ("me", "PRF"), ("ladoz", "stem")),
    ]


def test_infix_and_stem_change():
    model = fit_toy_model(toy.inflect_mixed)
    infix = model.segment("lumadoz", "ladoz", "V;PFV").segments[1]
    assert infix[:5] == ("um", 1, 3, ("PFV",), "infix")
    changed = model.segment("ladäz", "ladoz", "V;PST")
    assert (changed.stem_labels, changed.zero_labels) == (("PST",), ())


def test_templatic_language_is_flagged():
    result = fit_toy_model(toy.inflect_templatic).segment("lodez", "ladaz", "V;PRS")
    assert (result.stem_labels, result.flags) == (("PRS",), ("non-concatenative",))
    assert fit_toy_model(toy.inflect_harmonic).is_concatenative


@pytest.mark.parametrize(
    ("form", "tags", "reason"),
    [
        ("ladozxyx", "N;NOM;SG", "unknown-affix"),
        ("ladozban", "V;PST", "unseen-tags"),
        ("ladozban", "N;IN+ESS;PL", "missing-affix"),
        ("ladoz", "N;NOM;SG", "no-affix"),
    ],
)
def test_form_outside_the_grammar_is_flagged(form, tags, reason):
    flags = fit_toy_model(toy.inflect_harmonic).segment(form, "ladoz", tags).flags
    assert f"outside-grammar:{reason}" in flags


WORDS = st.text("abeklnotuw -?\u0301\u05d0", max_size=14)


@given(WORDS, WORDS, st.text("VN;(),13PLSTOM.", max_size=14) | st.just("V;NOM(1,PL);FUT;PRF"))
def test_segments_tile_any_form(form, lemma, tags):
    for inflect in toy.inflect_prefixing, toy.inflect_harmonic, toy.inflect_mixed:
        segments = fit_toy_model(inflect).segment(form, lemma, tags).segments
        assert "".join(item.text for item in segments) == form
        assert all(item.text == form[item.start : item.end] != "" for item in segments)


def test_batching_and_row_order_change_nothing():
    rows, model = build_rows(toy.inflect_harmonic), fit_toy_model(toy.inflect_harmonic)
    expected = [model.segment(form, lemma, tags) for lemma, form, tags in rows[:30]]
    assert fit_exponent_model(rows[::-1] + rows[:9]).segment_rows(rows)[:30] == expected


def test_spaced_phonemes_are_not_split():
    def transcribe(word):
        return " ".join(word).replace("a", "aɪ")

    rows = [(*map(transcribe, row[:2]), row[2]) for row in build_rows(toy.inflect_harmonic)]
    result = fit_exponent_model(rows, "spaced").segment(
        "l o d o z b aɪ n", "l o d o z", "N;IN+ESS;SG"
    )
    assert [(item.text, item.morph) for item in result.segments] == [
        ("l o d o z ", "l o d o z"),
        ("b aɪ n", "b aɪ n"),
    ]


def test_hangul_morph_inside_a_syllable():
    stems = [first + second for first in "가나도무비소" for second in "기마보수지"]
    rows = [(stem, stem, "V;PRS") for stem in stems]
    rows += [(stem, stem[0] + chr(ord(stem[1]) + 8), "V;FUT") for stem in stems]
    segments = fit_exponent_model(rows).segment("가갈", "가가", "V;FUT").segments
    assert [(item.text, item.morph, item.label) for item in segments] == [
        ("가갈", "가가", ""),
        ("", "\u11af", "FUT"),
    ]


@pytest.mark.parametrize(
    "rows", [[("a", "a", "N")], [("go", "went", "V;PST")], [("ab", "abs", "PL")]]
)
def test_one_row_is_enough(rows):
    assert fit_exponent_model(rows).segment_rows(rows)[0].segments[0].kind == "stem"


def test_bad_rows_are_refused():
    with pytest.raises(SopaError, match="got none"):
        fit_exponent_model([("a", "b", "")])
    with pytest.raises(SopaError, match="at most 1,024 characters"):
        fit_toy_model(toy.inflect_harmonic).segment("a" * 100_000, "a", "N")


def test_sample_keeps_rare_bundles():
    rows = [*build_rows(toy.inflect_harmonic), ("a", "ax", "V;PST")]
    assert ("a", "ax", "V;PST") in sample_rows(rows, 7)


@pytest.mark.parametrize(
    ("tags", "names"),
    [
        ("V;SG;1;PST", ["1.SG", "PST"]),
        ("V;1;SG;2;PL", ["1.SG", "2.PL"]),
        ("N;ACC(PL;PSS(1,SG))", ["ACC", "PL", "PSS.1.SG"]),
        ("V;NOM(BANTU16);NEG", ["NOM.BANTU16", "NEG"]),
        (
            "NOUN|Number=Sing|Number[psor]=Plur|Person[psor]=1",
            ["Number=Sing", "Person[psor]=1.Number[psor]=Plur"],
        ),
    ],
)
def test_units_partition_the_features(tags, names):
    part_of_speech, units = parse_bundle(tags)
    if "|" not in tags:
        assert {part_of_speech}.union(*(unit.features for unit in units)) == {*parse_features(tags)}
    assert [unit.name for unit in units] == names


@pytest.mark.parametrize("inflect", [toy.inflect_prefixing, toy.inflect_mixed])
def test_stored_model_gives_the_same_results(tmp_path, inflect):
    model, rows = fit_toy_model(inflect), build_rows(inflect, 5, seed=2)
    save_exponent_model(model, tmp_path)
    assert load_exponent_model(tmp_path).segment_rows(rows) == model.segment_rows(rows)


def test_missing_file_is_refitted_and_not_written(tmp_path):
    rows = build_rows(toy.inflect_harmonic)
    write_training_rows(tmp_path, [Row(*row, 1) for row in rows])
    (tmp_path / "config.yaml").write_text("data: {symbols: characters}")
    expected = fit_toy_model(toy.inflect_harmonic).segment_rows(rows)
    assert load_exponent_model(tmp_path).segment_rows(rows) == expected
    assert not (tmp_path / EXPONENTS).exists()


def test_damaged_or_newer_file_is_refused(tmp_path):
    save_exponent_model(fit_toy_model(toy.inflect_harmonic), tmp_path)
    content = json.loads((tmp_path / EXPONENTS).read_text())
    content["right"]["entry_states"][0] = 10_000
    for text, message in [
        (json.dumps(content), "is damaged"),
        ("{", "is damaged"),
        ('{"format_version": 99}', "upgrade"),
    ]:
        (tmp_path / EXPONENTS).write_text(text)
        with pytest.raises(SopaError, match=message):
            load_exponent_model(tmp_path)


def test_repeated_unit_does_not_split_a_suffix():
    pieces = ("ok", "PL"), ("k", "INS"), ("a", "PL"), ("l", "INS")
    morphs = Joiner().join([Morph(text, "suffix", (name,)) for text, name in pieces])
    assert [(morph.text, *morph.units) for morph in morphs] == [("ok", "PL"), ("kal", "INS")]
