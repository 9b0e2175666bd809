"""Test the reported ceilings and lemma scores, and the score that `min_accuracy` applies to."""

import pytest

from sopa.analysis.similarity import PAPER


@pytest.mark.parametrize(
    ("lang", "metrics", "expected"),
    [
        ("slv", {"data_source": "local"}, 0.4),
        ("swc", {"data_source": "download"}, 0.4),
        ("krl", {"data_source": "download", "dev_any_valid": 0.9}, 0.4),
        ("krl", {"data_source": "download"}, None),
        ("swc", {"data_source": "local"}, None),
        ("hun", {"data_source": "sample"}, None),
        ("hun", {"data_source": "file"}, None),
        ("hun", {}, None),
    ],
)
def test_ceiling_needs_complete_data(
    tmp_path, write_sweep, analyze_directory, lang, metrics, expected
):
    write_sweep(tmp_path, lang, ["analysis"], encoder="bilstm", ceiling=0.4, **metrics)
    study = analyze_directory(tmp_path)
    assert study.runs["ceiling"].item() == study.accuracy["ceiling"].item() == expected


@pytest.mark.parametrize(
    ("metrics", "options", "is_compared"),
    [
        ({"dev_any_valid": 0.92}, {}, True),
        ({"test_any_valid": 0.92}, {}, True),
        ({"dev_any_valid": 0.39, "test_any_valid": 0.92}, {}, False),
        ({"dev_any_valid": 0.92, "recipe": "paper"}, {}, False),
        ({"dev_any_valid": 0.92}, {"exact_match": True}, False),
    ],
)
def test_ambiguity_excludes_a_language_only_under_the_paper_rule(
    tmp_path, write_sweep, analyze_directory, metrics, options, is_compared
):
    write_sweep(tmp_path, "slv", accuracy=0.35, **metrics)
    study = analyze_directory(tmp_path, **options)
    assert study.measure_tables[PAPER].similarity.height == 3 * is_compared
    assert set(study.accuracy["selection_score"] >= 0.4) == {is_compared}


@pytest.mark.parametrize(("seen_count", "known_kind"), [(0, "unseen"), (3, None), (9, "seen")])
def test_format_1_lemma_scores_are_reported_only_if_determined(
    tmp_path, write_sweep, analyze_directory, seen_count, known_kind
):
    counts = {"test_lemmas": 9, "test_lemmas_in_train": seen_count, "test_rows": 60}
    write_sweep(tmp_path, tasks=["lemma"], encoder="bilstm", split="form", **counts)
    row = analyze_directory(tmp_path).accuracy.row(0, named=True)
    assert (row["split"], row["test_lemmas_in_train"]) == ("form", seen_count)
    for kind in ("seen", "unseen"):
        expected = row["test_accuracy"] if kind == known_kind else None
        assert row[f"test_accuracy_{kind}_lemmas"] == expected


def test_lemma_scores_are_averaged_only_over_all_seeds(tmp_path, write_sweep, analyze_directory):
    for seed, score in enumerate((0.5, 1.0)):
        write_sweep(tmp_path, tasks=["lemma"], seeds=[seed], test_accuracy_seen_lemmas=score)
    assert analyze_directory(tmp_path).accuracy["test_accuracy_seen_lemmas"].item() == 0.75
    write_sweep(tmp_path, tasks=["lemma"], seeds=[2])
    assert analyze_directory(tmp_path).accuracy["test_accuracy_seen_lemmas"].item() is None
