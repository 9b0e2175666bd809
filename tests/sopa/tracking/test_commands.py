"""End-to-end tests of `train`, `upload`, `analyze` and `dashboard`."""

import json
import re

from sopa import runs
from sopa.tasks import TASKS
from tests.sopa.tracking.commands import run_command
from tests.sopa.tracking.run_directories import write_history
from tests.sopa.tracking.server import API_KEY
from tests.support.synthetic_runs import write_run


def test_train_logs_one_run_per_job_in_one_group(server, tmp_path, capsys):
    overrides = ["data.train=64", "data.dev=8", "data.test=8", "trainer.max_epochs=2"]
    sweep = ["-m", "lang=demo_eng", "encoder=sopa,bilstm", "hydra.launcher.n_jobs=1"]
    assert run_command(capsys, "train", *sweep, *overrides, "out=out", "sweep=monday")[0] == 0

    local, _ = runs.find_runs(tmp_path / "work/out")
    assert len(local) == len(server.runs) == len(server.list_committed("results")) == 2
    for run in local:
        remote = server.runs[run.metrics["run_id"]]
        assert (remote.state, remote.fields["groupName"]) == ("finished", "monday")
        assert remote.config["encoder"]["name"] == run.encoder
        assert remote.config["variant"] == run.variant
        assert remote.get_curve("epoch") == [1, 2]
        assert remote.summary["test_accuracy"] == run.metrics["test_accuracy"]
        words = server.read_table(remote, "tables/words")
        assert [row["form"] for row in words] == list(runs.read_predictions(run.directory)["form"])
        assert ("subwords" in words[0]) == (run.encoder == "sopa")
    assert run_command(capsys, "upload", "out")[1] == "0 sent, 2 already in W&B.\n"
    written_files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(API_KEY.encode() in path.read_bytes() for path in written_files)


def test_api_key_setting_is_rejected_before_any_write(server, tmp_path, capsys):
    status, out, err = run_command(capsys, "train", "lang=demo_eng", f"+tracking.api_key={API_KEY}")
    assert status == 1 and "WANDB_API_KEY" in err and API_KEY not in out + err
    assert list((tmp_path / "work").iterdir()) == []


def test_remote_analysis_equals_local_and_logs_dashboard_keys(server, tmp_path, capsys):
    local_directory, fetch_directory = tmp_path / "local", tmp_path / "fetched"
    for task in TASKS:
        directory = write_run(
            local_directory, "hun", task, [f"ablak{n}ban" for n in range(60)], patterns=24
        )
        write_history(directory, 1)
        metrics = runs.read_run(directory).metrics | {"variant": "0a1b2c3d"}
        (directory / runs.METRICS).write_text(json.dumps(metrics))
    assert run_command(capsys, "upload", local_directory, "--include-untracked")[0] == 0
    server.page_size = 2
    assert run_command(capsys, "analyze", f"out={local_directory}", "tracking=off")[0] == 0
    status, out, _ = run_command(capsys, "analyze", f"out={fetch_directory}", "wandb=sopa-morph")
    assert status == 0 and "The analysis is in W&B" in out

    local, fetched = (
        {path.name: path.read_bytes() for path in (root / runs.ANALYSIS).glob("*.csv")}
        for root in (local_directory, fetch_directory)
    )
    assert local == fetched and local["similarity.csv"].count(b"\n") > 3

    assert run_command(capsys, "dashboard")[0] == 0
    [view] = server.views.values()
    panel_keys = set(
        re.findall(r'"((?:figures|tables)/[^"]+)"', json.dumps(json.loads(view["spec"])))
    )
    logged_keys = {key for run in server.runs.values() for key in run.summary}
    assert {"figures/similarity", "tables/subwords", "tables/words"} <= panel_keys
    assert panel_keys - logged_keys == {"figures/search"}  # These runs are no search's trials.
