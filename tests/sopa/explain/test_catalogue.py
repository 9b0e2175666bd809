"""Tests of the pattern catalogue and its rendering."""

import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.explain.affixes import find_affix_change
from sopa.explain.catalogue import MATCH_COLUMNS, build_catalogue
from sopa.report.explanation.patterns import draw_automaton

STEMS = ["fal", "ház", "kert", "gép"]
FORMS = ["falban", "házban", "kertben", "gépben", *STEMS]


def build_entries(task, predictions):
    rows = [(i, 7, 2.0 + i, form[-3:], "MLM") for i, form in enumerate(FORMS[:4])]
    rows += [(i, 3, 1.0, "$", "EM") for i in range(8)]
    rows += [(i, 5, -4.0, "^", "EM") for i in range(8)]
    prediction_table = pl.DataFrame({"sample": range(8), "form": FORMS, "prediction": predictions})
    return build_catalogue(pl.DataFrame(rows, MATCH_COLUMNS, orient="row"), prediction_table, task)


def test_one_pattern_covers_ban_and_ben():
    inessive, other = build_entries("analysis", ["N;IN+ESS"] * 4 + ["N;NOM"] * 4)
    assert inessive[:4] == (7, 3, 4, 3.5)
    assert dict(inessive.subwords) == {"ban": 0.5, "ben": 0.5}
    assert set(inessive.examples) == {"házban", "gépben"}
    assert inessive.outputs == (("IN+ESS", 1.0),)
    assert (other.pattern, other.outputs) == (3, ())
    assert draw_automaton(inessive).split() == "↻ e a (0) ── b ─▶ (1) ── n ─▶ ((2))".split()  # noqa: SIM905
    assert [state.epsilon for state in other.build_automaton()] == [1.0, 0.0]


def test_lemma_run_lists_affixes(monkeypatch):
    monkeypatch.setattr("sopa.explain.catalogue._MIN_WORD_COUNT", 2)
    assert dict(build_entries("lemma", STEMS * 2)[0].outputs) == {"-ban": 0.5, "-ben": 0.5}


@pytest.mark.parametrize(
    ("form", "lemma", "expected"),
    [
        ("ablakban", "ablak", "-ban"),
        ("lepkék", "lepke", "-ék → -e"),
        ("tüzek", "tűz", "-ek"),
        ("gemacht", "machen", "ge- -t → -en"),
        ("fa", "fa", "∅"),
    ],
)
def test_affix_change_is_formatted(form, lemma, expected):
    assert str(find_affix_change(form, lemma)) == expected


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_affix_change_gives_stems_of_equal_length(form, lemma):
    prefix, suffix, lemma_prefix, lemma_suffix = find_affix_change(form, lemma)
    assert form.startswith(prefix) and form.endswith(suffix)
    assert lemma.startswith(lemma_prefix) and lemma.endswith(lemma_suffix)
    assert len(form) - len(prefix + suffix) == len(lemma) - len(lemma_prefix + lemma_suffix) >= 0


def test_patterns_command_lists_filters_and_draws(command, runs, tmp_path):
    run = runs["analysis"]
    lines = command("patterns", run, "--tag", "IN+ESS", "--json").out.splitlines()
    records = [json.loads(line) for line in lines]
    assert records and all("IN+ESS" in [o["output"] for o in r["outputs"]] for r in records)
    first_record = records[0]
    assert len(first_record["automaton"]) == first_record["states"] - 1
    assert (
        f"(({first_record['states'] - 1}))" in command("patterns", run, first_record["pattern"]).out
    )
    assert next(iter(first_record["subwords"])) in command("patterns", run).out
    command("patterns", run, "--tag", "IN+ESS", "--html", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8").count("<svg") == len(records)
    assert "pattern 9999" in command("patterns", run, 9999).err
