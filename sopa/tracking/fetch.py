"""Recreate run directories from the artifacts of a W&B project."""

import zlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sopa.errors import SopaError
from sopa.runs import Run, SkippedItem, read_run
from sopa.tracking.content import RESULT_FILES, RUN_ID
from sopa.tracking.options import TrackingOptions, split_project
from sopa.tracking.remote import Project, map_concurrently, open_project

if TYPE_CHECKING:
    from wandb.apis.public import Run as RemoteRun


def fetch_runs(
    project_path: str, cache_directory: Path, **settings: Any
) -> tuple[list[Run], list[SkippedItem]]:
    """Download the runs of `ENTITY/PROJECT`; return usable and skipped runs, like `find_runs`.

    `cache_directory` keeps files between calls. `tracking.mode` controls only uploads, and does
    not disable an explicitly requested download.
    """
    options = TrackingOptions.parse(settings | split_project(project_path))
    with open_project(options, f"read {project_path} from W&B") as project:
        remote_runs = project.list_training_runs()
        if remote_runs is None:
            raise SopaError(f"W&B project {project} does not exist or is not accessible.")
        fetch_run = partial(_fetch_run, project, cache_directory)
        results = list(map_concurrently(fetch_run, remote_runs, options.timeout))
    runs: dict[tuple[str, str, str, str, int], Run] = {}
    skipped: list[SkippedItem] = []
    for remote_run, run in zip(remote_runs, results, strict=True):
        subject = f"{remote_run.name} ({remote_run.id})"
        if isinstance(run, str):
            skipped.append(SkippedItem(subject, run))
            continue
        job_key = (run.lang, run.task, run.encoder, str(run.metrics.get("variant")), run.seed)
        if runs.setdefault(job_key, run) is not run:
            skipped.append(SkippedItem(subject, "a newer run has the same settings and seed"))
    return [runs[job_key] for job_key in sorted(runs)], skipped


def _fetch_run(project: Project, cache_directory: Path, remote_run: "RemoteRun") -> Run | str:
    """Download one run, or return the reason for skipping it."""
    # The ID comes from the server and becomes part of a path.
    if not RUN_ID.fullmatch(remote_run.id):
        return "not a sopa-morph run ID"
    artifact = project.find_artifact(remote_run.id)
    if artifact is None:
        if remote_run.state == "finished":
            return "the results artifact is missing: run `sopa-morph upload`"
        return f"not finished: the W&B state is {remote_run.state}"
    # One directory per digest, because the client reuses any existing file of the same size.
    directory = cache_directory / f"{remote_run.id}-{zlib.crc32(artifact.digest.encode()):08x}"
    for name in RESULT_FILES:
        if entry := artifact.manifest.entries.get(name):
            if entry.ref is not None:
                return f"{name} is an external reference"
            artifact.get_entry(name).download(str(directory), skip_cache=True)
    try:
        return read_run(directory)
    except SopaError as error:
        return str(error).replace(str(directory), "its artifact")
