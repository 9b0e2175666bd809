"""Test that no later command sends what training did not."""

import json
import shutil

import pytest

from callbacks.tracker import Tracker
from sopa import runs
from sopa.tracking.analysis import choose_analysis_options, log_analysis
from sopa.tracking.options import TrackingOptions, get_base_url
from sopa.tracking.record import RECORD_FILE, TrackingRecord, read_finished_record, write_record
from tests.sopa.tracking.commands import run_command
from tests.sopa.tracking.run_directories import build_config, write_history, write_run
from tests.support.paths import ROOT

TRAIN = (
    *("train", "lang=demo_eng", "encoder=bilstm", "out=out", "trainer.max_epochs=1"),
    *("data.train=64", "data.dev=8", "data.test=8"),
)


def write_published_run(out, seed=0, **destination):
    directory = write_run(out, f"r{seed}", seed=seed)
    write_record(directory, TrackingRecord("auto", published=True, **destination))
    return directory


def choose_options(out, include_untracked=False, **settings):
    return choose_analysis_options(runs.find_runs(out)[0], settings, include_untracked)


@pytest.mark.parametrize("by_variable", [False, True])
@pytest.mark.parametrize(("group", "mode"), [("off", "disabled"), ("offline", "offline")])
def test_analyze_and_upload_after_local_training(
    server, tmp_path, capsys, monkeypatch, group, mode, by_variable
):
    with monkeypatch.context() as patch:
        if by_variable:
            patch.setenv("WANDB_MODE", mode)
        assert run_command(capsys, *TRAIN, f"tracking={'wandb' if by_variable else group}")[0] == 0
    status, out, _ = run_command(capsys, "analyze", "out=out")
    assert (status, server.requests) == (0, [])
    assert "not sent to W&B" in out.splitlines()[-1] and "--include-untracked" in out
    assert (tmp_path / "work/out/analysis/wandb").exists() == (mode == "offline")

    status, out, err = run_command(capsys, "upload", "out", "--dry-run")
    assert status == 0 and f"{int(mode == 'offline')} to send" in out
    assert ("Withheld 1 of 1" in err) == (server.requests == []) == (mode == "disabled")


def test_analysis_follows_tracked_runs_to_their_project(server, capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("WANDB_PROJECT", "private")
        assert run_command(capsys, *TRAIN)[0] == 0
    assert "The analysis is in W&B" in run_command(capsys, "analyze", "out=out")[1]
    assert [run.project for run in server.runs.values()] == ["private", "private"]
    assert "0 sent, 1 already" in run_command(capsys, "upload", "out")[1]


def test_format_1_untracked_runs_are_sent_only_on_request(server, tmp_path, capsys):
    out = shutil.copytree(ROOT / "tests/fixtures/format1/runs", tmp_path / "runs")
    analyze = "analyze", f"out={out}", "model=bilstm"
    assert "2 of 2 runs are untracked" in run_command(capsys, *analyze)[1]
    assert "Withheld 6 of 6" in run_command(capsys, "upload", out)[2]
    assert server.requests == []
    assert "is in W&B" in run_command(capsys, *analyze, "--include-untracked")[1]
    assert "6 to send" in run_command(capsys, "upload", out, "--include-untracked", "--dry-run")[1]
    assert "1 sent" in run_command(capsys, "upload", next(out.glob("*/copy/*")))[1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((runs.CONFIG, text) for text in (None, "", "a: [", "tracking: {mode: disabled}")),
        *((RECORD_FILE, text) for text in (None, "{", "[]", '{"mode": "other"}')),
    ],
)
def test_one_run_of_unknown_tracking_is_withheld_with_the_analysis(
    server, tmp_path, capsys, name, content
):
    write_published_run(tmp_path / "out")
    path = write_published_run(tmp_path / "out", seed=1) / name
    assert choose_options(tmp_path / "out") == (TrackingOptions("auto"), None)
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
    options, notice = choose_options(tmp_path / "out")
    assert options.mode == "disabled" and "1 of 2 runs are untracked" in notice
    _, out, err = run_command(capsys, "upload", tmp_path / "out", "--dry-run")
    assert "1 to send" in out and "seed0" in out and "Withheld 1 of 2" in err


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["run-1", "sample.json"], ("auto", True)),
        (["offline-run-1", "sample.json"], ("offline", False)),
        (["run-1", "offline-run-2", "sample.json"], ("offline", False)),
        (["run-1"], ("disabled", False)),
    ],
)
def test_format_1_record_is_inferred_from_client_directory(tmp_path, entries, expected):
    directory = write_run(tmp_path)
    (directory / RECORD_FILE).unlink()
    (directory / "wandb").mkdir()
    options = {"mode": "auto", "project": "thesis", "entity": None}
    (directory / "wandb/order.json").write_text(json.dumps({"options": options}))
    for name in entries:
        (directory / "wandb" / name).touch()
    record = read_finished_record(directory)
    assert (record.mode, record.published) == expected


def test_analysis_needs_one_destination_on_the_same_server(server, tmp_path, monkeypatch):
    write_published_run(tmp_path, project="a", entity="lab", base_url=get_base_url())
    assert choose_options(tmp_path) == (TrackingOptions("auto", "a", "lab"), None)
    write_published_run(tmp_path, seed=1, project="b")
    options, notice = choose_options(tmp_path, include_untracked=True)
    assert options.mode == "offline" and "several projects" in notice
    assert choose_options(tmp_path, project="c") == (TrackingOptions("auto", "c"), None)
    monkeypatch.setenv("WANDB_BASE_URL", f"{server.url}/other")
    assert choose_options(tmp_path, project="c")[0].mode == "offline"


@pytest.mark.parametrize("mode", ["disabled", "offline"])
def test_resumed_run_stays_local(server, tmp_path, caplog, mode):
    directory = runs.get_run_directory(tmp_path, "hun", "lemma", "sopa", "abc123", 0)
    with Tracker(directory, "r1", "monday", build_config(), mode=mode):
        write_history(directory, 1)
    with Tracker(directory, "r1", "monday", build_config()) as tracker:
        write_run(tmp_path)
        tracker.publish()
    assert server.requests == []
    assert f"began with tracking.mode={mode}" in caplog.text


def test_log_analysis_removes_only_its_own_client_directory(server, tmp_path):
    (tmp_path / "wandb").mkdir()
    (tmp_path / "wandb/notes.txt").touch()
    assert "did not write" in log_analysis(tmp_path, TrackingOptions())
    assert (tmp_path / "wandb/notes.txt").exists()
    (tmp_path / "wandb/order.json").touch()
    log_analysis(tmp_path, TrackingOptions("disabled"))
    assert not (tmp_path / "wandb").exists()
