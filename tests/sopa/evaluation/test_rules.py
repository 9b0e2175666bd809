"""Test the affix-rule baseline."""

from statistics import fmean

import pytest

from sopa.data.heldout import read_heldout_table
from sopa.data.table import Row
from sopa.evaluation.baselines import apply_rule_baseline, describe_loss
from sopa.evaluation.rules import predict_with_rules
from sopa.evaluation.scoring import ScoredRows
from sopa.tasks import TASKS


def parse_rows(text):
    return [Row(*line.split(), 0) for line in text.split(", ")]


ENGLISH = parse_rows(
    "walk walked V;PST, jump jumped V;PST, carry carried V;PST, walk walks V;3, cat cats N;PL"
)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("inflection", ["married", "lifted", "hats", "sing"]),
        ("lemma", ["marry", "lift", "hat", "singing"]),
        ("analysis", ["V;PST", "V;PST", "N;PL", "V;PST"]),
        ("parse", ["marry\tV;PST", "lift\tV;PST", "hat\tN;PL"]),
        ("copy", ["married", "lifted", "hats", "singing"]),
    ],
)
def test_longest_suffix_selects_the_rule(task, expected):
    rows = parse_rows("marry married V;PST, lift lifted V;PST, hat hats N;PL, sing singing V;PROG")
    for training_rows in (ENGLISH, ENGLISH[::-1]):
        assert predict_with_rules(TASKS[task], training_rows, rows[: len(expected)]) == expected


def test_inflection_combines_prefix_and_suffix():
    training_rows = parse_rows("machen gemacht PTCP, sagen gesagt PTCP")
    rows = parse_rows("loben gelobt PTCP")
    assert predict_with_rules(TASKS["inflection"], training_rows, rows) == ["gelobt"]


def test_prefix_rules_have_context_in_a_prefixing_language():
    training_rows = parse_rows("soma msoma SG, lima mlima SG, alika mwalika SG")
    rows = parse_rows("andika mwandika SG, pika mpika SG")
    assert predict_with_rules(TASKS["inflection"], training_rows, rows) == ["mwandika", "mpika"]


@pytest.mark.parametrize("boundary", [" @@", "|"])
def test_segmentation_transfers_the_boundaries_of_a_suffix(boundary):
    training_rows = [Row(boundary.join(["hope", "less", "ly"]), "hopelessly", "", 0)]
    outputs = predict_with_rules(
        TASKS["segmentation"], training_rows, [Row("", "aimlessly", "", 0)]
    )
    assert outputs == [boundary.join(["aim", "less", "ly"])]


def test_loss_names_each_better_baseline():
    task, rows = TASKS["lemma"], parse_rows("lift lifted V;PST, go go V")
    rules = apply_rule_baseline(task, ENGLISH, rows)
    messages = [
        describe_loss(ScoredRows(task, rows, outputs), rules, "accuracy")
        for outputs in (["x", "x"], ["lift", "x"], ["lift", "go"])
    ]
    assert messages == [
        "accuracy (0.00%) is below that of the rule baseline (100.00%) and copying (50.00%).",
        "accuracy (50.00%) is below that of the rule baseline (100.00%).",
        None,
    ]


@pytest.mark.parametrize(("lang", "published"), [("hun", 0.3725), ("kat", 0.455)])
def test_inflection_is_close_to_the_shared_task_baseline(shared, lang, published):
    training_rows, rows = (
        read_heldout_table(shared / f"data/sigmorphon2022/{lang}-{name}.tsv.xz", "paradigms").rows
        for name in ("large-train", "test")
    )
    scored = apply_rule_baseline(TASKS["inflection"], training_rows, rows)
    assert fmean(scored.correct) == pytest.approx(published, abs=0.015)
