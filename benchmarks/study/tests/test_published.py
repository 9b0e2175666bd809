"""Test that the committed results are complete and match the docs."""

import polars as pl
import pytest

from benchmarks.study import results
from benchmarks.study.claims import CLAIMS
from benchmarks.study.training import MULTI_SEED_LANGUAGES, STUDY_TASKS
from benchmarks.trained import print_table
from sopa.data.languages import load_paper_languages
from tests.support.paths import ROOT


@pytest.fixture(scope="module")
def tables():
    return results.load_tables(ROOT / "results")


def test_runs_table_lists_every_run(tables):
    expected = [
        (lang, model, task, seed)
        for lang in load_paper_languages()
        for model in results.MODELS
        for task in STUDY_TASKS
        for seed in range(3 if lang in MULTI_SEED_LANGUAGES and model != "bilstm" else 1)
    ]
    assert sorted(tables["runs"].select("lang", "model", "task", "seed").rows()) == sorted(expected)


def test_models_of_a_language_share_data_hash(tables):
    hashes = pl.concat(tables[name].select("lang", "data_hash") for name in ("runs", "sources"))
    assert sorted(hashes.unique()["lang"]) == sorted(load_paper_languages())


def test_redrawn_figure_has_no_ceiling_for_samples(tables):
    accuracy = results._complete_accuracy_table(tables)
    expected = set(tables["sources"].filter("sample")["lang"])
    assert set(accuracy.filter(pl.col("ceiling").is_null())["lang"]) == expected != set()


@pytest.mark.parametrize("claim", CLAIMS)
def test_docs_contain_claim_table(tables, claim, capsys):
    print_table(*claim(tables))
    assert capsys.readouterr().out in (ROOT / "docs/results.md").read_text("utf-8")
