import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.data.features import find_ordered_bundles, parse_features, parse_input_features
from sopa.data.symbols import Notation
from sopa.tasks import TASKS


@pytest.mark.parametrize(
    ("bundle", "expected"),
    [
        ("N;IN+ESS;PL", "N IN+ESS PL"),
        ("V;NOM(1,PL)", "V NOM NOM.1 NOM.PL"),
        ("N;GEN(DEF;PL);SG", "N GEN GEN.DEF GEN.PL SG"),
        ("N;ACC(SG,PSS(1,PL),DEF)", "N ACC ACC.SG ACC.PSS ACC.PSS.1 ACC.PSS.PL ACC.DEF"),
        ("NOUN|Case=Dat", "NOUN Case=Dat"),
        ("V;NOM(1", "V NOM NOM.1"),
        ("", ""),
    ],
)
def test_nested_tags_are_parsed(bundle, expected):
    assert parse_features(bundle) == tuple(expected.split())


@given(st.permutations(["V", "SG", "SG", "IN+ESS", "NOM(1,PL)"]))
def test_input_features_ignore_order_and_count_repeats(tags):
    expected = "ESS IN IN+ESS NOM NOM.1 NOM.PL SG SG#2 V"
    assert parse_input_features(";".join(tags)) == tuple(expected.split())


def test_bundles_that_differ_only_in_order_are_found():
    ordered = {"V;1;SG;2;PL", "V;2;SG;1;PL"}
    assert find_ordered_bundles([*ordered, "V;1;SG", "V;1;SG"]) == ordered


@pytest.mark.parametrize(
    ("task", "notation", "text", "symbol_count"),
    [
        ("parse", Notation(), "N N\tN;GEN(DEF;PL)", 5),
        ("parse", Notation("spaced", "ud"), "tʃ a\tNOUN|Case=Dat", 4),
        ("parse", Notation("jamo"), "가다\tV", 5),
        ("segmentation", Notation(), "dv @@oj", 5),
        ("segmentation", Notation("jamo"), "가 @@다", 5),
    ],
)
def test_target_round_trips(task, notation, text, symbol_count):
    target = TASKS[task].apply_notation(notation).target
    assert len(target.split(text)) == symbol_count
    assert target.canonicalize(text) == text
