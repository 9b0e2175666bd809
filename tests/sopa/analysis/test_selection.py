"""Test that a language's own data settings do not split a model."""

from pathlib import Path

from sopa.analysis.selection import group_runs
from sopa.runs import Run

FORMAT_1 = {"train": 10_000, "dev": 2000, "test": 2000}
CURRENT = {"train": None, "dev": None, "test": None, "holdout": "fixed"}


def build_run(lang, data, train_rows=10_000):
    metrics = {"lang": lang, "task": "lemma", "encoder": "sopa", "seed": 0, "variant": str(data)}
    return Run(Path(), metrics | {"train_rows": train_rows, "settings": {"data": data}})


def list_labels(*runs):
    return sorted((group.model.title, group.language) for group in group_runs(runs)[0])


def test_settings_that_vary_by_language_give_one_model():
    labels = list_labels(
        build_run("eng", FORMAT_1),
        build_run("klr", CURRENT, 8000),
        build_run(
            "own", CURRENT | {"sheet": "Nouns", "symbols": "jamo", "tag_format": "ud"}, 50_000
        ),
    )
    assert labels == [("SoPa", "eng"), ("SoPa", "klr"), ("SoPa", "own")]


def test_two_holdouts_of_one_language_are_two_rows_of_one_model():
    labels = list_labels(
        build_run("eng", FORMAT_1), build_run("klr", FORMAT_1), build_run("klr", CURRENT)
    )
    assert labels == [
        ("SoPa", "eng"),
        ("SoPa", "klr (data.holdout=fixed)"),
        ("SoPa", "klr (data.holdout=proportional)"),
    ]


def test_learning_curve_has_one_model_per_size():
    labels = list_labels(
        build_run("eng", FORMAT_1),
        build_run("klr", CURRENT),
        build_run("klr", CURRENT | {"train": 500}),
    )
    assert labels == [
        ("SoPa, data.train=10000", "eng"),
        ("SoPa, data.train=10000", "klr"),
        ("SoPa, data.train=500", "klr"),
    ]


def test_size_of_one_language_creates_no_model():
    labels = list_labels(
        build_run("own", CURRENT, 50_000),
        build_run("eng", FORMAT_1),
        build_run("eng", FORMAT_1 | {"train": 500}),
    )
    assert labels == [
        ("SoPa", "eng (data.train=10000)"),
        ("SoPa", "eng (data.train=500)"),
        ("SoPa", "own"),
    ]
