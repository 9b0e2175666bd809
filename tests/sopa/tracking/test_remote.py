"""Uploading runs, fetching them back, and logging an analysis."""

import copy
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from PIL import Image

from sopa import runs
from sopa.errors import SopaError
from sopa.tracking.analysis import log_analysis
from sopa.tracking.fetch import fetch_runs
from sopa.tracking.options import TrackingOptions
from sopa.tracking.uploader import Uploader, UploadRequest
from tests.sopa.tracking.commands import run_command, wait_until
from tests.sopa.tracking.run_directories import write_history, write_run
from tests.sopa.tracking.server import API_KEY, StoredRun
from tests.support.paths import ROOT


def publish_run(directory, run_id="r1", **settings):
    request = UploadRequest("train", directory, run_id, run_id, TrackingOptions(**settings))
    return Uploader(request, directory).publish()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_upload_of_copied_offline_runs_is_complete_and_idempotent(server, tmp_path, capsys):
    publish_run(write_run(tmp_path / "cluster"), mode="offline")
    write_run(tmp_path / "cluster", "r2", task="copy")
    (write_run(tmp_path / "cluster", "r3", seed=1) / runs.METRICS).unlink()
    copy_directory = shutil.move(tmp_path / "cluster", tmp_path / "my [copy]")
    shutil.copytree(copy_directory / "hun", copy_directory / "backup")
    before = read_files(copy_directory)

    status, out, err = run_command(capsys, "upload", copy_directory, "--dry-run")
    assert (status, server.runs) == (0, {})
    assert out.endswith("-> ada/sopa-morph\n2 to send, 0 already in W&B.\n")

    status, out, err = run_command(capsys, "upload", copy_directory)
    assert status == 0 and out.endswith("2 sent, 0 already in W&B.\n")
    assert "seed1: not finished" in err
    run = server.runs["r1"]
    assert (run.state, run.fields["groupName"]) == ("finished", "monday")
    assert run.get_curve("epoch") == [1, 2, 3]
    assert run.config["data"]["path"] == "words.tsv"
    [artifact] = [a for a in server.list_committed("results") if a.name == "results-r1"]
    matches = copy_directory / "hun/lemma/sopa-abc123-seed0" / runs.MATCHES
    assert server.read_files(artifact)[runs.MATCHES] == matches.read_bytes()

    server.page_size = 1
    server.requests.clear()
    assert run_command(capsys, "upload", copy_directory)[:2] == (0, "0 sent, 2 already in W&B.\n")
    assert server.count_requests("UpsertBucket") == server.count_requests("PUT") == 0
    assert read_files(copy_directory) == before
    assert read_files(tmp_path / "work") == read_files(tmp_path / "home") == {}


@pytest.mark.parametrize("operations", [["CommitArtifact"], ["file_stream", "Run"]])
def test_upload_completes_partial_run(server, tmp_path, capsys, operations):
    directory = write_run(tmp_path / "out")
    server.fault = lambda name: 403 if name in operations else None
    status, out, err = run_command(capsys, "upload", directory)
    assert status == 1 and "failed: the API key has no access" in out and "1 not sent" in err

    server.fault = lambda name: None
    assert run_command(capsys, "upload", directory)[0] == 0
    [run] = server.runs.values()
    assert (run.state, run.get_curve("epoch"), len(run.history)) == ("finished", [1, 2, 3], 4)
    assert len(server.read_table(run, "tables/words")) == 4
    assert len(server.list_committed("results")) == 1


def test_upload_adds_artifact_omitted_by_wandb_sync(server, tmp_path, capsys):
    server.runs["r1"] = StoredRun("r1", "ada", "sopa-morph", {"jobType": "train"}, "finished")
    assert "1 sent" in run_command(capsys, "upload", write_run(tmp_path / "out"))[1]
    assert len(server.list_committed("results")) == 1


def test_upload_uses_saved_project_unless_overridden(server, tmp_path, capsys):
    directory = write_run(tmp_path / "out")
    (directory / runs.CONFIG).write_text(
        "tracking: {project: thesis, entity: lab, mode: offline}\nrun_id: r1"
    )
    assert "-> lab/thesis" in run_command(capsys, "upload", directory, "--dry-run")[1]
    out = run_command(capsys, "upload", directory, "--dry-run", "--project", "mine")[1]
    assert "-> ada/mine" in out


def test_upload_skips_damaged_runs_and_never_interpolates_config(server, tmp_path, capsys):
    (write_run(tmp_path, "r1", seed=1) / runs.MATCHES).unlink()
    (write_run(tmp_path, "r2", seed=2) / runs.CONFIG).write_text("a: [")
    (write_run(tmp_path, "r4", seed=4, epochs=1) / runs.HISTORY).write_text("epoch;lr\n1;0,5\n")
    (write_run(tmp_path, "r5", seed=5) / runs.MATCHES).write_text("truncated")
    (write_run(tmp_path, None, seed=3) / runs.CONFIG).write_text("a: ${oc.env:WANDB_API_KEY}")
    status, out, err = run_command(capsys, "upload", tmp_path, "--include-untracked")
    assert status == 1 and "1 sent" in out
    assert "matches.parquet is missing" in err and "config.yaml is damaged" in err
    assert "matches.parquet is damaged" in err
    assert "history.csv is damaged: expected comma-separated numbers" in err
    assert not any(API_KEY.encode() in body for _, body in server.requests)
    assert "0 sent, 1 already" in run_command(capsys, "upload", tmp_path)[1]


@pytest.mark.parametrize(
    "name", [runs.PREDICTIONS, runs.HISTORY, runs.UNTRAINED_MATCHES, runs.CONFIG]
)
def test_upload_skips_run_with_truncated_file(server, tmp_path, capsys, name):
    path = write_run(tmp_path / "out") / name
    path.write_bytes(path.read_bytes()[:-25])
    status, _, err = run_command(capsys, "upload", path.parent)
    assert status == 1 and f"{name} is damaged" in err
    assert server.requests == []


def test_upload_accepts_run_without_model_and_config(server, tmp_path, capsys):
    directory = write_run(tmp_path / "out")
    (directory / runs.MODEL).unlink()
    (directory / runs.CONFIG).unlink()
    status, out, _ = run_command(capsys, "upload", directory, "--dry-run")
    assert status == 0 and "1 to send" in out


def test_sigint_interrupts_upload_to_unresponsive_server(server, tmp_path):
    write_run(tmp_path / "out")
    server.fault = {"PUT": "hang"}.get
    script = (
        # A test run in the background inherits an ignored SIGINT.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from sopa_morph.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "upload", tmp_path / "out", "--timeout=600"]
    upload = subprocess.Popen(command, cwd=ROOT)
    try:
        wait_until(lambda: server.count_requests("PUT"))
        upload.send_signal(signal.SIGINT)
        assert upload.wait(60) == 130
    finally:
        upload.kill()


def test_upload_aborts_after_consecutive_failures(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sopa.tracking.remote.MAX_CONCURRENT_TRANSFERS", 1)
    monkeypatch.setattr("sopa.tracking.upload.MAX_CONSECUTIVE_FAILURES", 1)
    for seed in range(5):
        write_run(tmp_path, f"r{seed}", seed=seed)
    server.fault = lambda name: 403 if name == "UpsertBucket" else None
    status, out, err = run_command(capsys, "upload", tmp_path)
    assert status == 1 and "[1/5]" in out and "[2/5]" not in out and "5 not sent" in err


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("WANDB_API_KEY", "", "you are not logged in"),
        ("WANDB_API_KEY", "f" * 40, "the API key was rejected"),
        ("WANDB_MODE", "offline", "unset WANDB_MODE"),
        ("WANDB_MODE", "disabled", "unset WANDB_MODE"),
    ],
)
def test_commands_report_connection_error_in_one_line(
    server, tmp_path, capsys, monkeypatch, name, value, cause
):
    monkeypatch.setenv(name, value)
    before = dict(os.environ)
    for arguments in (["upload", write_run(tmp_path / "out")], ["dashboard"]):
        status, out, err = run_command(capsys, *arguments)
        assert (status, out, err.count("\n")) == (1, "", 1) and cause in err
    with pytest.raises(SopaError, match=cause):
        fetch_runs("ada/sopa-morph", tmp_path / "cache")
    assert dict(os.environ) == before


def test_fetch_reads_all_pages_and_returns_identical_files(server, tmp_path):
    originals = [write_run(tmp_path / "out", f"r{seed}", seed=seed) for seed in (0, 1)]
    for seed, directory in enumerate(originals):
        publish_run(directory, f"r{seed}")
    # The same job from another machine, then two pages of crashed runs.
    server.runs["rerun"] = StoredRun("rerun", "ada", "sopa-morph", {"jobType": "train"})
    duplicate = copy.deepcopy(server.list_committed("results")[0])
    duplicate.input["artifactCollectionName"] = "results-rerun"
    server.artifacts["duplicate"] = duplicate
    for name in ["../../escape", *(f"crashed{number}" for number in range(100))]:
        server.runs[name] = StoredRun(name, "ada", "sopa-morph", {"jobType": "train"}, "crashed")

    fetched_runs, skipped = fetch_runs("ada/sopa-morph", tmp_path / "cache")
    assert server.count_requests("Runs") == 3
    assert [run.seed for run in fetched_runs] == [0, 1]
    for run, original in zip(fetched_runs, originals, strict=True):
        for name in (runs.METRICS, runs.PREDICTIONS, runs.MATCHES, runs.HISTORY):
            assert (run.directory / name).read_bytes() == (original / name).read_bytes()
    reasons = [item.reason for item in skipped]
    assert reasons.count("not finished: the W&B state is crashed") == 100
    assert skipped[100].reason == "not a sopa-morph run ID"
    assert skipped[-1] == runs.SkippedItem("r0 (r0)", "a newer run has the same settings and seed")
    assert read_files(tmp_path / "work") == read_files(tmp_path / "home") == {}


def test_fetch_downloads_only_changed_artifacts(server, tmp_path):
    directory = write_run(tmp_path / "out")
    publish_run(directory)
    fetch_runs("sopa-morph", tmp_path / "cache")
    server.requests.clear()
    fetch_runs("sopa-morph", tmp_path / "cache")
    assert server.count_requests("GET") == 1, "only the manifest"

    metrics = directory / runs.METRICS
    metrics.write_text(metrics.read_text().replace("0.75", "0.25"))
    publish_run(directory)
    [run], _ = fetch_runs("sopa-morph", tmp_path / "cache")
    assert run.metrics["test_accuracy"] == 0.25


def test_fetch_raises_instead_of_returning_partial_results(server, tmp_path):
    with pytest.raises(SopaError, match="project ada/typo does not exist"):
        fetch_runs("ada/typo", tmp_path / "cache")
    publish_run(write_run(tmp_path / "out"))
    server.fault = {"ArtifactMembershipByName": 429}.get
    with pytest.raises(SopaError, match="Cannot read ada/sopa-morph from W&B"):
        fetch_runs("ada/sopa-morph", tmp_path / "cache", timeout=2)

    # Use a subprocess to check that the stalled download does not block exit.
    server.fault = {"GET": "hang"}.get
    command = [sys.executable, ROOT / "analyze.py", "wandb=sopa-morph", "tracking.timeout=3"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert process.returncode == 1
    # On a slow machine, Matplotlib announces that it builds its font cache.
    lines = [line for line in process.stderr.splitlines() if "font cache" not in line]
    assert lines == ["Error: Cannot read sopa-morph from W&B: no response within 3 s."]


def test_log_analysis_uploads_figures_tables_and_complete_files(server, tmp_path):
    directory = tmp_path / "analysis"
    directory.mkdir()
    Image.new("RGB", (4, 4)).save(directory / "similarity.png")
    (directory / "report.html").write_text("<p>report</p>")
    (directory / "similarity.csv").write_text("lang,similarity\nnan,0.5\n", "utf-8-sig")
    (directory / "subwords.csv").write_text("subword\n" + "ő\n" * 10_001, encoding="utf-8")
    files = {path.name: content for path, content in read_files(directory).items()}
    (directory / ".written").write_text("\n".join(files))
    (directory / "my-notes.csv").write_text("private")
    write_history(directory, 2)

    assert log_analysis(directory, TrackingOptions("disabled")) is None
    assert server.requests == []
    message = log_analysis(directory, TrackingOptions())
    [run] = server.runs.values()
    assert message.endswith(f"/ada/sopa-morph/runs/{run.id}")
    assert (run.fields["jobType"], run.state) == ("analysis", "finished")
    assert run.get_curve("epoch") == [], "history.csv is not in the manifest"
    image = server.blobs[f"/files/{run.id}/{run.summary['figures/similarity']['path']}"]
    assert image == files["similarity.png"]
    assert server.read_table(run, "tables/similarity") == [{"lang": "nan", "similarity": 0.5}]
    assert server.read_table(run, "tables/subwords")[0] == {"subword": "ő"}
    assert server.read_files(*server.list_committed("analysis")) == files
    assert fetch_runs("sopa-morph", tmp_path / "cache") == ([], [])


def test_commands_import_neither_wandb_nor_torch():
    modules = ["sopa_morph.cli.upload", "sopa_morph.cli.dashboard"]
    modules += ["sopa.tracking.fetch", "sopa.tracking.analysis"]
    script = f"import sys, json, {', '.join(modules)}; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT))
    assert not {"wandb", "torch", "pytorch_lightning"} & set(loaded)
