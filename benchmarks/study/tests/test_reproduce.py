"""Test `make reproduce`: its sweeps, commit tracking and stored tables."""

import shutil
import subprocess
from collections import Counter

import polars as pl
import pytest

from benchmarks.study import claims, results, training
from benchmarks.study.overlap import compute_overlaps
from sopa import runs
from sopa.analysis.selection import Model, group_runs
from sopa.analysis.similarity import PAPER
from sopa.data.languages import load_paper_languages
from sopa.errors import SopaError
from sopa_morph.config.composer import ConfigComposer
from tests.support.paths import ROOT

SOPA = Model("sopa", "SoPa", "sopa")
METRICS = {
    **dict.fromkeys(("data_rows", "train_rows", "dev_rows", "test_rows"), 60),
    **{"sample": False, "data_source": "local", "data_hash": "0012e45", "torch": "2"},
}


def run_git(*arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
    return subprocess.check_output(["git", *identity, *arguments], text=True).strip()


def commit_file(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    run_git("add", str(path))
    run_git("commit", "--quiet", "--no-verify", "--message", text)
    return run_git("rev-parse", "--short=12", "HEAD")


@pytest.fixture
def out(tmp_path, monkeypatch):
    """An initialised study directory in a temporary Git repository."""
    monkeypatch.chdir(tmp_path)
    run_git("init", "--quiet")
    commit_file(tmp_path / "sopa/model.py", "first")
    training.prepare_output_directory(tmp_path / "runs")
    return tmp_path / "runs"


def test_sweeps_cover_study_with_paper_data():
    composer = ConfigComposer("train")
    counts = Counter()
    for overrides in training.generate_sweep_overrides(list(load_paper_languages())):
        jobs = composer.parser.expand(overrides, multirun=True)
        config = composer.compose_job(jobs[-1])
        data = config["data"]
        assert (data["release"], data["split"], data["multiword"]) == ("paper", "random", False)
        assert (data["train"], data["holdout"]) == (10_000, "proportional")
        for job in jobs:
            values = dict(item.replace("'", "").split("=") for item in job)
            counts[config["recipe"], values.get("encoder", "sopa"), values["seed"]] += 1
    expected = {("default", "bilstm", "0"): 29 * 3}
    for recipe in ("paper", "default"):
        expected |= {(recipe, "sopa", seed): n * 3 for seed, n in (("0", 29), ("1", 9), ("2", 9))}
    assert counts == expected


def test_language_outside_multi_seed_list_gets_one_seed():
    assert all("seed=0" in overrides for overrides in training.generate_sweep_overrides(["zul"]))


def test_changed_source_code_is_rejected(out, tmp_path):
    initial_commit = run_git("rev-parse", "--short=12", "HEAD")
    commit_file(tmp_path / "docs/page.md", "only words")
    training.prepare_output_directory(out)
    (tmp_path / "sopa/model.py").write_text("not committed")
    with pytest.raises(SopaError, match=r"commit these changes first:\n M sopa/model\.py"):
        training.prepare_output_directory(out)
    commit_file(tmp_path / "sopa/model.py", "second")
    with pytest.raises(SopaError, match=f"The code has changed .* at commit {initial_commit}"):
        training.prepare_output_directory(out)
    assert training.read_training_commit(out) == initial_commit


def test_directory_without_commit_file_is_rejected(out, tmp_path, write_sweep):
    write_sweep(tmp_path / "mine")
    with pytest.raises(SopaError, match="was not created by this command"):
        training.prepare_output_directory(tmp_path / "mine")


def test_store_tables_replaces_rows_per_language(out, tmp_path, write_sweep):
    for lang in ("hun", "zul"):
        write_sweep(out, lang, seeds=(0, 1), **METRICS)
    write_sweep(out, "tur", tasks=["lemma"], **METRICS)
    batch_directory, incremental_directory = tmp_path / "together", tmp_path / "apart"
    results.store_tables(results.analyze_languages(out, ["hun", "zul", "tur"]), batch_directory)
    for lang in ("zul", "hun", "hun"):
        results.store_tables(results.analyze_languages(out, [lang]), incremental_directory)
    files = {path.name: path.read_bytes() for path in batch_directory.iterdir()}
    assert {path.name: path.read_bytes() for path in incremental_directory.iterdir()} == files

    initial_commit, later_commit = (
        training.read_training_commit(out),
        commit_file(tmp_path / "sopa/report.py", "later"),
    )
    results.store_tables(results.analyze_languages(out, ["hun"]), incremental_directory)
    sources = results.load_tables(incremental_directory)["sources"]
    assert sources.select("lang", "data_hash", "trained_at", "analysed_at").rows() == [
        ("hun", "0012e45", initial_commit, later_commit),
        ("zul", "0012e45", initial_commit, initial_commit),
    ]


def test_store_tables_removes_stale_similarities(out, tmp_path, write_sweep):
    write_sweep(out, "zul", **METRICS)
    results.store_tables(results.analyze_languages(out, ["zul"]), tmp_path / "results")
    training.prepare_output_directory(second_directory := tmp_path / "again")
    write_sweep(second_directory, "zul", accuracy=0.2, **METRICS)
    results.store_tables(results.analyze_languages(second_directory, ["zul"]), tmp_path / "results")
    tables = results.load_tables(tmp_path / "results")
    assert tables["similarity"].is_empty()
    assert tables["runs"]["dev_accuracy"].to_list() == [0.2] * 3


def test_paper_rule_applies_to_the_default_recipe(out, write_sweep):
    write_sweep(out, "slv", accuracy=0.38, dev_any_valid=0.92, **METRICS)
    assert results.analyze_languages(out, ["slv"])["similarity"].is_empty()


def test_published_tables_accept_rows_with_new_columns(out, tmp_path, write_sweep):
    directory = shutil.copytree(ROOT / "results", tmp_path / "results")
    published = results.load_tables(directory)["runs"]
    write_sweep(out, "zul", split="random", **METRICS)
    results.store_tables(results.analyze_languages(out, ["zul"]), directory)
    stored = results.load_tables(directory)["runs"]
    is_other = pl.col("lang") != "zul"
    assert stored.filter(is_other).select(published.columns).equals(published.filter(is_other))
    assert stored.filter(lang="zul", model="sopa")["split"].to_list() == ["random"] * 3


def test_overlap_counts_the_papers_subwords(tmp_path, write_sweep):
    # Set every trained match in "walked" to ed$, and every untrained match to ^w.
    for directory in write_sweep(tmp_path, "eng", seeds=(0, 1), forms=["walked"] * 9):
        for name, start, end in ((runs.MATCHES, 5, 8), (runs.UNTRAINED_MATCHES, 0, 2)):
            table = pl.read_parquet(directory / name).with_columns(start=start, end=end)
            table.write_parquet(directory / name)
    (group,), _ = group_runs(runs.find_runs(tmp_path)[0])
    table = pl.DataFrame(compute_overlaps(group)).filter(seed=0)
    assert table.select("task", "shared", "untrained", "other_tasks", "other_seeds").rows() == [
        ("lemma", 0, 0, 1.0, 1.0),
        ("copy", 1, 0, 0.5, 1.0),
        ("analysis", 1, 0, 0.5, 1.0),
    ]


def test_contrast_is_cell_minus_baseline(out, write_sweep):
    write_sweep(out, "hun", seeds=(0, 1), **METRICS)
    tables = results.analyze_languages(out, ["hun"])
    cells = {
        f"{a}-{b}": value
        for a, b, value in tables["similarity"].select("task_a", "task_b", "similarity").rows()
    }
    for cell, baseline_cell in (("lemma-copy", "copy-analysis"), ("copy-analysis", "lemma-copy")):
        (difference,) = claims.compute_contrast(tables, SOPA, PAPER, cell, baseline_cell)[
            "difference"
        ]
        assert difference == pytest.approx(cells[cell] - cells[baseline_cell])


def test_mean_interval_is_student_t_interval():
    # Mean 2, standard error 1 / sqrt(3), and t = 4.303 for two degrees of freedom.
    assert claims.format_mean_interval(pl.Series([1.0, 2.0, 3.0]), 2) == "+2.00 [-0.48, +4.48]"


def test_load_tables_rejects_empty_directory(tmp_path):
    with pytest.raises(SopaError, match="contains no results"):
        results.load_tables(tmp_path)
