"""Tests of the notations: jamo, space-separated phonemes and UD features."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sopa.data.symbols import Notation, detect_symbol_kind, detect_tag_format, split_subword
from sopa.explain.affixes import find_affix_change
from sopa.tasks import TASKS
from sopa.tasks.base import JAMO, SPACED


@pytest.mark.parametrize(
    ("bundle", "tag_format", "tags"),
    [
        ("N;GEN(DEF;PL)", "unimorph", ["N", "GEN(DEF;PL)"]),
        ("N;SG|PL", "unimorph", ["N", "SG|PL"]),
        ("N;Case=Dat;Number=Plur", "unimorph", ["N", "Case=Dat", "Number=Plur"]),
        ("Case=Dat|Number=Plur", "ud", ["Case=Dat", "Number=Plur"]),
        ("NOUN|Case=Nom", "ud", ["NOUN", "Case=Nom"]),
        ("N;Case=Dat|Number=Plur", "mixed", ["N", "Case=Dat", "Number=Plur"]),
    ],
)
def test_tags_are_written_back_in_the_detected_format(bundle, tag_format, tags):
    assert detect_tag_format([bundle, "ADV"]) == tag_format
    tokenizer = TASKS["analysis"].apply_notation(Notation(tag_format=tag_format)).target.tokenizer
    assert tokenizer.split(bundle) == tags
    assert tokenizer.join(tags) == bundle


def test_default_notation_keeps_ud_features_as_one_tag():
    assert TASKS["analysis"].target.tokenizer.split("A=1|B=2") == ["A=1|B=2"]


def test_symbol_kind_is_detected():
    assert detect_symbol_kind(["ház", "give up"], has_spaced_symbols=False) == "characters"
    assert detect_symbol_kind(["ház", "깎다"], has_spaced_symbols=False) == "jamo"
    assert detect_symbol_kind(["t a p"], has_spaced_symbols=True) == "spaced"


@pytest.mark.parametrize(
    ("tokenizer", "symbols"), [(JAMO, ["깎", "아", "é", " "]), (SPACED, ["t", "əʊ", "tʃʰ"])]
)
@settings(derandomize=True)
@given(data=st.data())
def test_symbols_are_located_joined_and_recovered(tokenizer, symbols, data):
    word = tokenizer.join(data.draw(st.lists(st.sampled_from(symbols), min_size=1)))
    parts = tokenizer.split(word)
    assert tokenizer.join(parts) == word
    for part, (start, end) in zip(parts, tokenizer.locate(word), strict=True):
        assert part in tokenizer.split(word[start:end])
    subword = parts[data.draw(st.integers(0, len(parts) - 1)) :]
    assert list(split_subword(tokenizer.join(subword), len(subword))) == list(subword)


@pytest.mark.parametrize(
    ("form", "lemma", "expected"),
    [("h əʊ p t", "h əʊ p", "-t"), ("g əʊ", "g ə", "-əʊ → -ə"), ("간", "가다", "-\u11ab → -다")],
)
def test_affixes_consist_of_whole_symbols(form, lemma, expected):
    assert str(find_affix_change(form, lemma)) == expected
