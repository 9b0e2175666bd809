"""The upload subprocess: open a W&B run, log each epoch, and publish the results."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

import wandb

from sopa.analysis.scores import get_ceiling
from sopa.runs import read_run
from sopa.tracking import content, uploader
from sopa.tracking.client import build_client_environment, format_error, get_offline_reason
from sopa.tracking.options import TrackingOptions
from sopa.tracking.uploader import UploadRequest, UploadResult

CONNECT_TIMEOUT = 10
"""Seconds without a response before the run falls back to offline. The job trains meanwhile."""

STATE_POLL_COUNT = 5
"""Queries, one second apart, for the server to report a run as finished."""


def open_run(request: UploadRequest, root: Path, mode: Literal["online", "offline"]) -> wandb.Run:
    return wandb.init(
        mode=mode,
        dir=root,
        entity=request.options.entity,
        project=request.options.project,
        id=request.run_id,
        name=request.name,
        group=request.group,
        job_type=request.job_type,
        config=request.config,
        resume="allow" if mode == "online" else None,
        settings=wandb.Settings(
            init_timeout=min(CONNECT_TIMEOUT, request.options.timeout / 2),
            finish_timeout=request.options.timeout,
            finish_timeout_raises=True,
            use_dot_wandb=False,
            # Upload no console output, code, host name, command line, hardware or packages.
            console="off",
            disable_git=True,
            save_code=False,
            host="",
            program="sopa-morph",
            # The `x_` settings are unstable, but have no public equivalent. A test covers them.
            x_disable_machine_info=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_save_requirements=False,
        ),
    )


def log_history(run: wandb.Run, directory: Path) -> None:
    """Log the missing epochs. A resumed run starts after the server's last step."""
    first_step = run.step
    for step, row in enumerate(content.read_history(directory)[first_step:], first_step):
        run.log(row, step=step, commit=True)


def log_artifact(run: wandb.Run, artifact_type: str, paths: Iterable[Path]) -> wandb.Artifact:
    artifact = wandb.Artifact(content.format_artifact_name(run.id), type=artifact_type)
    for path in paths:
        # Result files never change, so the client needs no staging copy.
        artifact.add_file(str(path), policy="immutable", skip_cache=True)
    return run.log_artifact(artifact)


def log_results(run: wandb.Run, directory: Path, client_directory: Path) -> wandb.Artifact:
    columns, rows = json.loads((client_directory / uploader.SAMPLE_FILE).read_bytes())
    sample = wandb.Table(columns=columns, data=rows)
    # A fixed step makes a retry idempotent: a step that the server already has is dropped.
    run.log({content.SAMPLE_KEY: sample}, step=len(content.read_history(directory)), commit=True)
    local_run = read_run(directory)
    metrics = local_run.metrics | {"ceiling": get_ceiling(local_run)}
    run.summary.update({k: v for k, v in metrics.items() if isinstance(v, str | int | float)})
    paths = (directory / name for name in content.RESULT_FILES)
    return log_artifact(run, "results", filter(Path.is_file, paths))


def log_analysis_files(run: wandb.Run, paths: list[Path]) -> wandb.Artifact:
    import polars as pl

    media: dict[str, wandb.Image | wandb.Table] = {}
    for path in paths:
        if path.suffix == ".png":
            media[content.FIGURE_PREFIX + path.stem] = wandb.Image(str(path))
        elif path.suffix == ".csv":
            table = pl.read_csv(path.read_bytes(), infer_schema_length=None)
            media[content.TABLE_PREFIX + path.stem] = wandb.Table(
                columns=[*table.columns],
                data=[*map(list, table.head(wandb.Table.MAX_ROWS).rows())],
            )
    run.log(media)
    return log_artifact(run, "analysis", paths)


def verify_finished(run_path: str) -> None:
    """Raise `ConnectionError` unless the server reports the run as finished.

    `Run.finish` returns normally when the server rejects the history and the summary. The exit
    status is last in the same stream, so the state is "finished" only if both were accepted.
    """
    api = wandb.Api()
    for _ in range(STATE_POLL_COUNT):
        if (state := api.run(run_path).state) == "finished":
            return
        time.sleep(1)
        api.flush()
    raise ConnectionError(f"the server did not confirm the curves and summary (state: {state})")


def execute_request(
    request: UploadRequest, client_directory: Path, commands: SimpleQueue[bytes]
) -> UploadResult:
    """Log the run online if that is enabled and the connection succeeds, otherwise offline."""
    run, connection_error, withheld = None, None, False
    try:
        if request.options.mode in ("online", "auto"):
            if offline_reason := get_offline_reason():
                connection_error = offline_reason if request.options.mode == "online" else None
            elif request.has_private_data and request.options.mode == "auto":
                withheld = True
            else:
                run = open_run(request, client_directory.parent, "online")
    except Exception as error:
        traceback.print_exc()
        connection_error = format_error(error)
    if run is None:
        # The client's telemetry depends on WANDB_MODE at startup, not on the `mode` argument.
        wandb.teardown()
        os.environ["WANDB_MODE"] = "offline"
        run = open_run(request, client_directory.parent, "offline")
    # The client links a log by absolute path, which breaks copying the directory after a move.
    for symlink in filter(Path.is_symlink, Path(run.settings.log_dir).iterdir()):
        symlink.unlink()
    if request.job_type == "train":
        run.define_metric("epoch", hidden=True)
        run.define_metric("*", step_metric="epoch")
        log_history(run, request.directory)
    while (command := commands.get()) == uploader.EPOCH_COMMAND:
        log_history(run, request.directory)
    if request.job_type == "train":
        log_history(run, request.directory)
    if command != uploader.PUBLISH_COMMAND:
        run.finish(exit_code=1)
        return UploadResult(error="the job did not finish")
    if request.job_type == "train":
        artifact = log_results(run, request.directory, client_directory)
    else:
        artifact = log_analysis_files(run, [request.directory / name for name in request.files])
    if run.offline:
        run.finish()
        return UploadResult(error=connection_error, withheld=withheld)
    # `finish` only logs a rejected artifact; `wait` raises.
    artifact.wait()
    url, run_path = run.url, run.path
    run.finish()
    verify_finished(run_path)
    return UploadResult(url=url)


def read_commands(commands: SimpleQueue[bytes]) -> None:
    """Queue the commands from stdin. After EOF, exit even if the client is blocked."""
    while command := os.read(sys.stdin.fileno(), 1):
        commands.put(command)
    commands.put(b"")
    time.sleep(uploader.SHUTDOWN_TIMEOUT)
    os._exit(1)


def main(client_directory: Path) -> None:
    # Ctrl-C and SLURM signal every process of a job. This one must survive to report the failure.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    fields = json.loads((client_directory / uploader.REQUEST_FILE).read_bytes())
    fields.update(directory=Path(fields["directory"]), options=TrackingOptions(**fields["options"]))
    request = UploadRequest(**fields)
    commands: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=read_commands, args=(commands,), daemon=True).start()
    os.environ.update(build_client_environment(client_directory))
    # These would make the client attach to another process's service, or ignore the run ID.
    for name in ("WANDB_SERVICE", "WANDB_SWEEP_ID", "WANDB_LAUNCH", "WANDB_RESUME"):
        os.environ.pop(name, None)
    try:
        result = execute_request(request, client_directory, commands)
    except TimeoutError:
        result = UploadResult(error=uploader.TIMEOUT_MESSAGE.format(request.options.timeout))
    except Exception as error:
        traceback.print_exc()
        result = UploadResult(error=format_error(error))
    print(json.dumps(asdict(result)), flush=True)
    wandb.teardown(exit_code=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
