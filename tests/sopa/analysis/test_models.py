"""Test which runs form one model, and how models are named."""

from pathlib import Path

import pytest

from sopa.analysis.selection import group_runs
from sopa.analysis.settings import OMITTED_SETTINGS, flatten_settings
from sopa.analysis.similarity import PAPER
from sopa.runs import Run
from sopa_morph.config.identity import BACKWARD_COMPATIBLE_VALUES, hash_json

EDIT = {"decoder": {"name": "edit"}}


def build_run(lang="hun", task="lemma", automatic=(), data_hash="0", **settings):
    metrics = {"lang": lang, "task": task, "encoder": "sopa", "seed": 0, "settings": settings}
    metrics |= {"variant": hash_json([settings, data_hash])[:8], "data_hash": data_hash}
    return Run(Path(), metrics if automatic is None else metrics | {"automatic": list(automatic)})


def list_groups(*runs):
    return [
        (group.model.name, group.language, [run.task for run in group.runs])
        for group in group_runs(runs)[0]
    ]


def test_omitted_settings_mirror_backward_compatible_values():
    assert dict(flatten_settings(BACKWARD_COMPATIBLE_VALUES)) == OMITTED_SETTINGS


def test_automatic_values_and_task_decoders_give_one_model():
    automatic = ["batch_size", "augmentation.rate"]
    assert list_groups(
        build_run("hun", "lemma", automatic, batch_size=64),
        build_run("hun", "copy", None, batch_size=64),
        build_run("hun", "parse", automatic, batch_size=32, augmentation={"rate": 0.1}, **EDIT),
        build_run("nav", "lemma", automatic, batch_size=16, augmentation={"rate": 0.4}),
        build_run("hun", "segmentation", automatic, "1", data={"kind": "segmentations"}, **EDIT),
    ) == [
        ("sopa", "hun", ["lemma", "copy", "parse"]),
        ("sopa", "hun (segmentations)", ["segmentation"]),
        ("sopa", "nav", ["lemma"]),
    ]


def test_explicit_value_is_another_model_even_if_it_is_omitted():
    groups = list_groups(
        build_run(automatic=["augmentation.rate"], augmentation={"rate": 0.1}), build_run()
    )
    assert [name for name, _, _ in groups] == ["sopa", "sopa-rate=0"]


def test_two_decoders_of_one_task_are_two_models():
    assert list_groups(build_run(), build_run(**EDIT), build_run(task="parse", **EDIT)) == [
        ("sopa-decoder=edit", "hun", ["lemma", "parse"]),
        ("sopa-decoder=attention", "hun", ["lemma"]),
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.012345678, 0.00123456], ["sopa-lr=0.00123", "sopa-lr=0.0123"]),
        ([0.012341, 0.012348], ["sopa-lr=0.01234", "sopa-lr=0.01235"]),
    ],
)
def test_floats_are_rounded_until_distinct(values, expected):
    groups = list_groups(*(build_run(optimizer={"lr": value}) for value in values))
    assert [name for name, _, _ in groups] == expected


@pytest.mark.parametrize("values", [["a/b", "a:b"], ["a" * 90, "b" * 90]], ids=["equal", "long"])
def test_unusable_name_is_replaced_by_a_directory_prefix(values):
    for group in group_runs([build_run(key=value) for value in values])[0]:
        assert group.runs[0].name == f"hun/lemma/{group.model.name}-seed0"


def test_ensemble_is_always_in_the_title():
    assert group_runs([build_run(ensemble=5)])[0][0].model.title == "SoPa, ensemble=5"


def test_inflection_subwords_index_the_lemma(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path, tasks=["inflection"], forms=["ab\tN;PL"] * 9, accuracy=1)
    study = analyze_directory(tmp_path, subwords=30)
    subwords = study.measure_tables[PAPER].subwords
    assert all(text in "^ab$" for text in subwords["subword"]) and "b$" in subwords["subword"]
    assert study.skipped == []


def test_parse_is_compared_only_on_request(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path)
    write_sweep(tmp_path, tasks=["parse"], variant="ff", settings=EDIT)
    tables = analyze_directory(tmp_path).measure_tables[PAPER]
    assert "parse" not in tables.similarity["task_b"]
    assert set(tables.subwords.filter(task="parse")["variant"]) == {"ff"}
    tables = analyze_directory(tmp_path, tasks=["lemma", "parse"]).measure_tables[PAPER]
    assert tables.similarity["task_a", "task_b"].rows() == [("lemma", "parse")]
