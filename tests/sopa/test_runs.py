"""Test finding run directories and reading their files."""

import json

import pytest

from sopa import runs
from sopa.errors import SopaError


def test_predictions_are_read_verbatim_with_crlf_and_bom(tmp_path):
    lines = [
        "sample\tform\ttarget\tprediction\tcorrect",
        '0\t"cites\tnull\t\t0',
        "",
        '1\tnan"\t#\t#\t1',
    ]
    (tmp_path / runs.PREDICTIONS).write_bytes("\r\n".join([*lines, "", ""]).encode("utf-8-sig"))
    expected = [(0, '"cites', "null", "", False), (1, 'nan"', "#", "#", True)]
    assert runs.read_predictions(tmp_path).rows() == expected


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ({"format_version": 99}, "upgrade sopa-morph"),
        ({"seed": None}, "seed is missing"),
        ({"test_accuracy": None}, "test_accuracy is missing"),
        ({"dev_accuracy": float("nan")}, "not a fraction"),
    ],
)
def test_invalid_metrics_are_rejected(tmp_path, write_sweep, overrides, reason):
    (directory,) = write_sweep(tmp_path, tasks=["copy"], encoder="bilstm")
    (directory / runs.METRICS).write_text(json.dumps(runs.read_run(directory).metrics | overrides))
    with pytest.raises(SopaError, match=reason):
        runs.read_run(directory)


def test_symlink_cycle_yields_each_run_once(tmp_path, write_sweep):
    write_sweep(tmp_path, tasks=["lemma", "copy", "analysis"], encoder="bilstm")
    (tmp_path / "hun" / "loop").symlink_to(tmp_path)
    finished_runs, skipped = runs.find_runs(tmp_path)
    assert ([run.task for run in finished_runs], skipped) == (["analysis", "copy", "lemma"], [])


def test_predictions_keep_tabs_and_spaces_apart(tmp_path):
    texts = ["gave up", "a\tb\tc"], ["give up\tV;PST", "\t"], ["give\tup V;PST", "\t"]
    runs.write_predictions(tmp_path, *texts)
    assert runs.read_predictions(tmp_path).rows() == list(
        zip([0, 1], *texts, [False, True], strict=True)
    )
    path = tmp_path / runs.PREDICTIONS
    path.write_text(path.read_text().replace(";7;4", ";70;4"))
    with pytest.raises(SopaError, match="cannot be read"):
        runs.read_predictions(tmp_path)
