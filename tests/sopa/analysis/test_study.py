"""Test the analysis from run directories to tables: values, grouping and skipped runs."""

import csv
import shutil
from collections import Counter
from itertools import product

import numpy as np
import polars as pl
import pytest

from sopa import runs
from sopa.analysis.similarity import IMPORTANCE, PAPER
from sopa.errors import SopaError
from tests.sopa.analysis.test_similarity import compute_equation_2


def read_correct_samples(directory):
    with (directory / runs.PREDICTIONS).open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {int(row["sample"]) for row in rows if row["correct"] == "1"}


def compute_equation_1(first, second, name=runs.MATCHES, top=10):
    tables = [pl.read_parquet(run / name).filter(pl.col("rank") <= top) for run in (first, second)]
    return np.mean(
        [
            compute_equation_2(
                *(table.filter(sample=word).select("start", "end").rows() for table in tables)
            )
            for word in read_correct_samples(first) & read_correct_samples(second)
        ]
    )


def get_similarity_row(study, a, b, measure=PAPER):
    return study.measure_tables[measure].similarity.filter(task_a=a, task_b=b).row(0, named=True)


def format_skipped(study):
    return "\n".join(f"{item.subject}: {item.reason}" for item in study.skipped)


def test_similarity_and_chance_use_words_correct_in_both_runs(
    tmp_path, write_sweep, analyze_directory
):
    lemma, _, analysis = write_sweep(tmp_path, accuracy=0.7)
    study = analyze_directory(tmp_path, top=4)
    row = get_similarity_row(study, "lemma", "analysis")
    assert row["samples"] == len(read_correct_samples(lemma) & read_correct_samples(analysis)) < 45
    assert row["similarity"] == pytest.approx(compute_equation_1(lemma, analysis, top=4))
    assert row["chance"] == pytest.approx(
        compute_equation_1(lemma, analysis, runs.UNTRAINED_MATCHES, 4)
    )
    assert (row["noise"], row["same_task"]) == ("assumed", None)
    assert study.measure_tables[PAPER].similarity.height == 3
    assert study.skipped == []


@pytest.mark.parametrize(("recipe", "sd"), [("default", 0.046), ("paper", 0.024), ("own", 0.046)])
def test_single_seed_uses_assumed_sd_of_recipe(
    tmp_path, write_sweep, analyze_directory, recipe, sd
):
    write_sweep(tmp_path, recipe=recipe)
    row = get_similarity_row(analyze_directory(tmp_path), "lemma", "analysis")
    margin = np.hypot(1.96 * sd, row["word_margin"])
    assert row["high"] - row["similarity"] == pytest.approx(margin, rel=0.05)


def test_seeds_give_the_same_task_level(tmp_path, write_sweep, analyze_directory):
    directories = write_sweep(tmp_path, seeds=(0, 1))
    study = analyze_directory(tmp_path)
    lemma, copy = directories[:2], directories[2:4]
    row = get_similarity_row(study, "lemma", "copy")
    cross_task = [compute_equation_1(*pair) for pair in product(lemma, copy)]
    assert (row["pairs"], row["noise"]) == (4, "measured")
    assert row["similarity"] == pytest.approx(np.mean(cross_task))
    assert row["same_task"] == pytest.approx(
        (compute_equation_1(*lemma) + compute_equation_1(*copy)) / 2
    )
    assert get_similarity_row(study, "copy", "copy")["similarity"] == pytest.approx(
        compute_equation_1(*copy)
    )


def test_task_effect_is_significant_and_noise_is_not(tmp_path, write_sweep, analyze_directory):
    # The synthetic ranks are random; the synthetic importance depends on the task.
    write_sweep(tmp_path, seeds=(0, 1, 2))
    study = analyze_directory(tmp_path)
    noise, signal = study.measure_tables[PAPER], study.measure_tables[IMPORTANCE]
    assert set(noise.similarity["versus_chance"]) == {"within noise"}
    assert set(noise.similarity["letters"]) == {"a"}
    assert noise.separation["separated"].to_list() == [False]
    assert signal.separation["separated"].to_list() == [True]
    distant_row = get_similarity_row(study, "lemma", "analysis", IMPORTANCE)
    assert (distant_row["versus_chance"], distant_row["versus_same_task"]) == ("below", "below")

    letters = {
        f"{a}-{b}": set(actual)
        for a, b, actual in signal.similarity["task_a", "task_b", "letters"].rows()
    }
    assert signal.contrasts.height == 15
    for first, second, verdict in signal.contrasts["first", "second", "verdict"].rows():
        assert bool(letters[first] & letters[second]) == (verdict == "within noise")


def test_subwords_are_counted_over_correct_words(tmp_path, write_sweep, analyze_directory):
    (directory,) = write_sweep(tmp_path, tasks=["copy"], accuracy=0.6)
    matches = pl.read_parquet(directory / runs.MATCHES).filter("correct", pl.col("rank") <= 10)
    counts = Counter(matches["subword"])
    expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:7]
    actual = analyze_directory(tmp_path, subwords=7).measure_tables[PAPER].subwords
    assert actual["subword", "count"].rows() == expected
    assert actual["share"][0] == pytest.approx(expected[0][1] / matches.height)


def test_literal_dollar_is_not_end_marker(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path, tasks=["copy"], forms=["a$a"] * 30)
    actual = analyze_directory(tmp_path, subwords=30).measure_tables[PAPER].subwords
    assert sorted(actual.filter(subword="a$")["ends_word"]) == [False, True]


def test_a_language_needs_every_task_at_the_threshold(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path, "hun", accuracy=0.4)
    write_sweep(tmp_path, "slv", tasks=["lemma", "copy"])
    write_sweep(tmp_path, "slv", tasks=["analysis"], accuracy=0.39)
    write_sweep(tmp_path, "eng", tasks=["lemma", "analysis"])
    runs.get_run_directory(tmp_path, "eng", "copy", "sopa", "0a1b2c3d", 0).mkdir(parents=True)
    study = analyze_directory(tmp_path)
    assert set(study.measure_tables[PAPER].similarity["lang"]) == {"hun"}
    assert study.accuracy.height == 8
    assert "eng/copy/sopa-0a1b2c3d-seed0: not finished" in format_skipped(study)
    assert "left out of the similarity: no usable run for copy" in format_skipped(study)
    assert "below min_accuracy=0.4 (analysis dev_accuracy 39.00%)" in format_skipped(study)
    two_task_tables = analyze_directory(
        tmp_path, tasks=["analysis", "lemma"], min_accuracy=0.3
    ).measure_tables[PAPER]
    assert two_task_tables.similarity["lang"].to_list() == ["eng", "hun", "slv"]


def test_low_accuracy_seed_is_skipped_individually(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path)
    write_sweep(tmp_path, tasks=["copy"], seeds=[1], accuracy=0.1)
    study = analyze_directory(tmp_path)
    assert study.measure_tables[PAPER].similarity["pairs"].to_list() == [1, 1, 1]
    assert [item.subject for item in study.skipped] == ["hun/copy/sopa-0a1b2c3d-seed1"]
    row = study.accuracy.filter(task="copy").row(0, named=True)
    assert (row["seeds"], row["dev_accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    "overrides",
    [
        {"variant": "ffff"},
        {"data_hash": "ffff"},
        {"settings": {"data": {"split": "lemma"}}},
        {"recipe": "paper"},
    ],
    ids=str,
)
def test_runs_that_differ_are_never_compared(tmp_path, write_sweep, analyze_directory, overrides):
    write_sweep(tmp_path, tasks=["lemma", "copy"])
    write_sweep(tmp_path, tasks=["analysis"], **overrides)
    study = analyze_directory(tmp_path)
    assert study.measure_tables[PAPER].similarity.is_empty()
    assert "no usable run for analysis" in format_skipped(study)
    assert study.accuracy.n_unique(["language", "model"]) == 2


def test_models_are_analysed_separately_and_titled_by_settings(
    tmp_path, write_sweep, analyze_directory
):
    def make_settings(lr, path=None):
        return {"optimizer": {"lr": lr}, "data": {"split": "form", "path": path}}

    write_sweep(tmp_path, "hun", settings=make_settings(0.1))
    write_sweep(tmp_path, "mine", settings=make_settings(0.1, "mine.tsv"))
    baseline = analyze_directory(tmp_path).measure_tables[PAPER].similarity
    write_sweep(tmp_path, "hun", variant="bb", settings=make_settings(0.2))
    write_sweep(tmp_path, "hun", variant="cc", settings=make_settings(0.3), recipe="paper")
    write_sweep(tmp_path, "hun", encoder="bilstm", settings=make_settings(0.1))
    study = analyze_directory(tmp_path)
    titles = ["SoPa, optimizer.lr=0.1", "SoPa, optimizer.lr=0.2", "SoPa, paper recipe", "BiLSTM"]
    assert [model.title for model in study.models] == titles
    similarity = study.measure_tables[PAPER].similarity
    assert similarity.height == 12
    assert similarity.head(6).drop("model").equals(baseline.drop("model"))
    assert study.skipped == []
    assert analyze_directory(tmp_path, model=["sopa-paper"]).runs.height == 3
    with pytest.raises(SopaError, match=r"lang=fin\. Available: hun, mine"):
        analyze_directory(tmp_path, lang=["fin"])


def test_duplicate_run_is_skipped(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path)
    shutil.copytree(tmp_path / "hun", tmp_path / "old" / "hun")
    study = analyze_directory(tmp_path)
    assert study.runs.height == 3
    assert format_skipped(study).count("is a second copy") == 3


def truncate_file(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def make_parquet_rewriter(transform):
    return lambda path: transform(pl.read_parquet(path)).write_parquet(path)


@pytest.mark.parametrize(
    ("name", "corrupt_file", "reason"),
    [
        (runs.METRICS, truncate_file, "metrics.json is damaged"),
        (runs.MATCHES, truncate_file, "matches.parquet cannot be read"),
        (runs.MATCHES, lambda path: path.unlink(), "matches.parquet is missing"),
        (runs.MATCHES, make_parquet_rewriter(lambda table: table.drop("end")), "has no column end"),
        (
            runs.MATCHES,
            make_parquet_rewriter(lambda table: table.with_columns(end=99)),
            "does not fit",
        ),
        (runs.PREDICTIONS, truncate_file, "predictions.tsv"),
        (
            runs.PREDICTIONS,
            lambda path: path.write_bytes(path.read_bytes().replace(b"b", b"x")),
            "its test words are not those of hun/lemma",
        ),
    ],
)
def test_corrupt_run_excludes_only_its_language(
    tmp_path, write_sweep, analyze_directory, name, corrupt_file, reason
):
    write_sweep(tmp_path, "eng")
    corrupt_file(write_sweep(tmp_path, "hun")[1] / name)
    study = analyze_directory(tmp_path)
    assert set(study.measure_tables[PAPER].similarity["lang"]) == {"eng"}
    assert study.skipped[0].subject == "hun/copy/sopa-0a1b2c3d-seed0"
    assert reason in study.skipped[0].reason


@pytest.mark.parametrize(
    "corrupt_file",
    [
        lambda path: path.unlink(),
        truncate_file,
        make_parquet_rewriter(lambda table: table.filter(pl.col("rank") <= 5)),
    ],
)
def test_an_unusable_control_gives_no_chance_level(
    tmp_path, write_sweep, analyze_directory, corrupt_file
):
    corrupt_file(write_sweep(tmp_path)[0] / runs.UNTRAINED_MATCHES)
    study = analyze_directory(tmp_path)
    row = get_similarity_row(study, "lemma", "copy")
    assert (row["chance"], row["versus_chance"]) == (None, None)
    assert "no chance level for the paper measure" in format_skipped(study)


def test_runs_without_correct_words_have_no_similarity(tmp_path, write_sweep, analyze_directory):
    write_sweep(tmp_path, tasks=["lemma", "copy"])
    write_sweep(tmp_path, tasks=["analysis"], accuracy=0)
    write_sweep(tmp_path, "eng", accuracy=0)
    study = analyze_directory(tmp_path, min_accuracy=0)
    similarity = study.measure_tables[PAPER].similarity
    assert similarity["similarity"].is_not_null().to_list() == [0, 0, 0, 1, 0, 0]
    assert (similarity["samples"] > 0).to_list() == [0, 0, 0, 1, 0, 0]
    assert "no two runs get the same word right" in format_skipped(study)


def test_split_sizes_distinguish_models_only_within_language(
    tmp_path, write_sweep, analyze_directory
):
    write_sweep(tmp_path, "hun", language="Hungarian", settings={"data": {"train": 9}})
    small_split = {"language": "Hungarian", "settings": {"data": {"train": 2}}}
    write_sweep(tmp_path, "demo_hun", generated=True, **small_split)
    study = analyze_directory(tmp_path)
    assert [model.title for model in study.models] == ["SoPa"]
    assert set(study.accuracy["language"]) == {"Hungarian", "Hungarian (generated)"}
    write_sweep(tmp_path, "hun", variant="ff", **small_split)
    titles = [model.title for model in analyze_directory(tmp_path).models]
    assert titles == ["SoPa, data.train=2", "SoPa, data.train=9"]
