"""A job's W&B run: content, destination and error handling."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from callbacks.tracker import Tracker
from sopa import runs
from tests.sopa.tracking.commands import list_descendants, wait_until
from tests.sopa.tracking.run_directories import (
    DATA_PATH,
    FORMS,
    build_config,
    write_history,
    write_run,
)
from tests.sopa.tracking.server import API_KEY
from tests.support.paths import ROOT


def publish_run(directory, run_id="r1", lang="hun", path=None, **settings):
    with Tracker(directory, run_id, "monday", build_config(lang, path=path), **settings) as tracker:
        tracker.publish()
    return tracker


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def read_offline_records(directory):
    """Return the offline run's records as `wandb leet` reads them."""
    [log] = directory.glob("wandb/offline-run-*/*.wandb")
    command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", str(log)]
    offline = os.environ | {"WANDB_MODE": "offline"}
    return subprocess.run(command, env=offline, capture_output=True, text=True, check=True).stdout


def test_run_has_curves_sample_and_artifact_but_no_host_data(server, tmp_path):
    # A table would truncate these 200,004 matches, and `history()` these 600 epochs.
    directory = write_run(tmp_path / "out", lang="kő=1", epochs=600, patterns=50_001)
    (tmp_path / "work" / "callbacks.py").write_text("raise SystemExit('shadowing module')")
    tracker = publish_run(directory, lang="kő=1", path=DATA_PATH, mode="online")

    run = server.runs["r1"]
    assert (tracker.url, tracker.warning) == (f"{server.url}/ada/sopa-morph/runs/r1", None)
    assert run.state == "finished"
    assert run.fields["groupName"] == "monday"
    assert run.fields["displayName"] == "kő=1/lemma/sopa-abc123-seed0"
    assert run.get_curve("epoch") == list(range(1, 601))
    assert run.get_curve("train_loss") == [1 / epoch for epoch in range(1, 601)]
    assert (run.summary["dev_accuracy"], run.summary["test_accuracy"]) == (0.9, 0.75)
    sample = server.read_table(run, "tables/words")
    assert [row["form"] for row in sample] == FORMS
    assert sample[1]["subwords"] == "1s25000 · 1s24999 · 1s24998 · 1s24997 · 1s24996"
    [artifact] = server.list_committed("results")
    names = [runs.HISTORY, runs.MATCHES, runs.METRICS, runs.PREDICTIONS, runs.UNTRAINED_MATCHES]
    assert server.read_files(artifact) == {name: (directory / name).read_bytes() for name in names}

    assert run.config["data"] == {"path": "words.tsv", "split": "form"}
    assert not {"host", "commit", "repo"} & {key for key, value in run.fields.items() if value}
    run_files = {Path(path).name for path in server.blobs if path.startswith("/files/r1/")}
    assert {name for name in run_files if not name.startswith("words")} == {
        "config.yaml",
        "wandb-summary.json",
    }
    sent = b"".join(body for _, body in server.requests)
    for private in (API_KEY, "someone", "the weights", sys.prefix, f'"{socket.gethostname()}"'):
        assert private.encode() not in sent
    # As documented, only artifact manifests contain local paths.
    bodies_with_path = [body for _, body in server.requests if str(tmp_path).encode() in body]
    assert all(b'"storagePolicy"' in body for body in bodies_with_path), "only manifests"
    assert b"wandb-events" not in sent, "hardware statistics"
    assert not any(API_KEY.encode() in path.read_bytes() for path in list_files(tmp_path))
    assert list_files(tmp_path / "home") == []
    assert list_files(tmp_path / "work") == [tmp_path / "work" / "callbacks.py"]


def test_netrc_key_is_used_and_each_job_has_its_own_run(server, tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    host = server.url.removeprefix("http://")
    (tmp_path / "home" / ".netrc").write_text(f"machine {host}\n login user\n password {API_KEY}\n")
    monkeypatch.setenv("WANDB_RUN_ID", "one-for-all")
    monkeypatch.setenv("WANDB_SWEEP_ID", "an-agent")
    publish_run(write_run(tmp_path / "out", "r1", epochs=2), "r1")
    publish_run(
        write_run(tmp_path / "out", "r2", task="copy"), "r2", project="other", entity="team"
    )

    first, second = server.runs.values()
    assert (first.id, first.project, first.get_curve("epoch")) == ("r1", "sopa-morph", [1, 2])
    assert (second.id, second.entity, second.project) == ("r2", "team", "other")
    assert second.get_curve("epoch") == [1, 2, 3]
    assert not any(API_KEY.encode() in path.read_bytes() for path in list_files(tmp_path / "out"))


@pytest.mark.parametrize("cause", ["no key", "setting", "variable"])
def test_offline_mode_sends_nothing_and_writes_run_locally(server, tmp_path, monkeypatch, cause):
    if cause == "no key":
        monkeypatch.delenv("WANDB_API_KEY")
    if cause == "variable":
        monkeypatch.setenv("WANDB_MODE", "offline")
    directory = write_run(tmp_path / "out")
    tracker = publish_run(directory, mode="offline" if cause == "setting" else "auto")

    assert (tracker.url, tracker.warning) == (None, None)
    assert server.requests == []
    assert list_files(tmp_path / "home") == list_files(tmp_path / "work") == []
    assert not any(API_KEY.encode() in path.read_bytes() for path in list_files(tmp_path))
    records = read_offline_records(directory)
    assert all(word in records for word in ("train_loss", "test_accuracy", runs.MATCHES))


def test_run_on_own_file_stays_offline_by_default(server, tmp_path, caplog, monkeypatch):
    directory = write_run(tmp_path / "out")
    publish_run(directory, path=DATA_PATH)
    assert server.requests == []
    assert "tracking=online" in caplog.text
    assert any(directory.glob("wandb/offline-run-*"))
    monkeypatch.delenv("WANDB_API_KEY")
    assert "not logged in" in publish_run(directory, path=DATA_PATH, mode="online").warning


@pytest.mark.parametrize("key", ["dev_path", "test_path"])
def test_heldout_file_is_private_and_training_rows_are_never_sent(server, tmp_path, key):
    directory, config = write_run(tmp_path / "out", task="parse"), build_config(task="parse")
    config["data"][key] = DATA_PATH
    runs.write_predictions(directory, FORMS, ["a b\tN"] * 4, ["a b\tV"] * 4)
    (directory / runs.TRAINING_ROWS).write_text("a training row")
    with Tracker(directory, "r1", "monday", config) as tracker:
        tracker.publish()
    assert server.requests == []

    with Tracker(directory, "r1", "monday", config, mode="online") as tracker:
        tracker.publish()
    assert server.runs["r1"].config["data"][key] == "words.tsv"
    assert server.read_table(server.runs["r1"], "tables/words")[0]["target"] == "a b N"
    sent = b"".join(body for _, body in server.requests)
    for private in ("someone", "a training row", runs.TRAINING_ROWS):
        assert private.encode() not in sent


@pytest.mark.parametrize("by_variable", [False, True])
def test_disabled_mode_starts_no_process(server, tmp_path, monkeypatch, by_variable):
    if by_variable:
        monkeypatch.setenv("WANDB_MODE", "disabled")
    directory = write_run(tmp_path / "out")
    publish_run(directory, mode="auto" if by_variable else "disabled")
    assert server.requests == []
    assert not (directory / "wandb").exists()


def test_interrupted_job_is_failed_and_resumes_without_duplicate_epochs(
    server, tmp_path, monkeypatch
):
    monkeypatch.setenv("WANDB_X_FILE_STREAM_TRANSMIT_INTERVAL", "1")
    directory = runs.get_run_directory(tmp_path, "hun", "lemma", "sopa", "abc123", 0)
    with pytest.raises(SystemExit), Tracker(directory, "r1", "monday", build_config()) as tracker:
        wait_until(lambda: server.runs)
        write_history(directory, 2)
        tracker.on_train_epoch_end(None, None)
        wait_until(lambda: len(server.runs["r1"].history) == 2)
        assert server.runs["r1"].state == "running"
        sys.exit(143)
    assert (server.runs["r1"].state, server.runs["r1"].get_curve("epoch")) == ("failed", [1, 2])
    assert server.list_committed("results") == []

    # Epochs 3 and 4 were trained, and the job killed, before they were uploaded.
    write_history(directory, 4)
    with Tracker(directory, "r1", "monday", build_config()) as tracker:
        write_run(tmp_path, epochs=6)
        tracker.publish()
    [run] = server.runs.values()
    assert (run.state, run.get_curve("epoch")) == ("finished", [1, 2, 3, 4, 5, 6])
    assert len(list(directory.glob("wandb/run-*"))) == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (401, "API key was rejected"),
        (429, "rate limit"),
        ("hang", "unreachable"),
        (None, "unreachable"),
    ],
)
def test_connection_error_falls_back_to_offline(server, tmp_path, caplog, fault, cause):
    server.fault = lambda operation: fault
    if fault is None:
        server.close()
    directory = write_run(tmp_path / "out")
    tracker = publish_run(directory, timeout=30 if fault == 401 else 4)

    assert cause in tracker.warning and "sopa-morph upload" in tracker.warning
    assert caplog.messages == [tracker.warning]
    assert len(list(directory.glob("wandb/offline-run-*/files/media/table/tables/*"))) == 1
    assert not any(API_KEY.encode() in path.read_bytes() for path in list_files(tmp_path))


def test_malformed_api_key_is_reported_without_its_value(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "malformed-secret")
    assert "WANDB_API_KEY invalid" in publish_run(write_run(tmp_path / "out")).warning
    assert not any(b"malformed-secret" in path.read_bytes() for path in list_files(tmp_path))


@pytest.mark.parametrize(
    ("operations", "fault", "cause"),
    [
        (["PUT"], "hang", "did not finish within 3 s"),
        (["file_stream"], 429, "did not finish within 3 s"),
        (["file_stream", "Run"], 401, "API key was rejected"),
        (["file_stream"], 401, "did not confirm the curves and summary (state: running)"),
        (["CommitArtifact"], 403, "no access"),
    ],
)
def test_publish_error_is_reported(server, tmp_path, operations, fault, cause):
    server.fault = lambda name: fault if name in operations else None
    tracker = publish_run(write_run(tmp_path / "out"), timeout=3 if "within" in cause else 30)
    assert tracker.url is None
    assert cause in tracker.warning


def test_transient_rate_limit_loses_no_data(server, tmp_path):
    server.fault = lambda name: (
        429 if name == "UpsertBucket" and server.count_requests(name) == 1 else 0
    )
    assert publish_run(write_run(tmp_path / "out")).warning is None
    assert server.runs["r1"].get_curve("epoch") == [1, 2, 3]


def test_upload_process_failure_does_not_stop_job(server, tmp_path):
    directory = write_run(tmp_path / "out")
    with Tracker(directory, "r1", "monday", build_config()) as tracker:
        tracker._uploader.kill()
        tracker._uploader._process.wait()
        tracker.on_train_epoch_end(None, None)
        tracker.publish()
    assert "exited without a result" in tracker.warning

    directory = write_run(tmp_path / "blocked")
    (directory / "wandb").write_text("not a directory")
    assert "could not start" in publish_run(directory).warning


JOB_SCRIPT = """
import sys
from pathlib import Path
from sopa.tracking.options import TrackingOptions
from sopa.tracking.uploader import Uploader, UploadRequest
directory = Path(sys.argv[1])
Uploader(UploadRequest("train", directory, "r1", "name", TrackingOptions()), directory).publish()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_process_outlives_job_killed_during_outage(server, tmp_path):
    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
        except OSError:
            return False

    server.fault = lambda name: "hang" if name == "PUT" else None
    command = [sys.executable, "-c", JOB_SCRIPT, str(write_run(tmp_path / "out"))]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}) as job:
        wait_until(lambda: server.count_requests("PUT"))
        descendant_pids = list_descendants(job.pid)
        job.send_signal(signal.SIGKILL)
    assert len(descendant_pids) == 2, "the upload process and wandb-core"
    wait_until(lambda: not any(map(is_running, descendant_pids)))
