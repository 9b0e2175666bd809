"""Upload finished runs to W&B, idempotently.

`wandb sync` is unsuitable: it locates an artifact's files by their absolute paths on the training
machine, and if they are missing it skips the artifact and reports success.
"""

import hashlib
import json
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from sopa import runs
from sopa.errors import SopaError
from sopa.integrity import verify_run
from sopa.runs import Run, SkippedItem
from sopa.tracking.content import RUN_ID, build_run_config, format_run_name, read_history
from sopa.tracking.options import TrackingOptions
from sopa.tracking.record import read_finished_record
from sopa.tracking.remote import MAX_CONCURRENT_TRANSFERS, map_concurrently, open_project
from sopa.tracking.uploader import Uploader, UploadRequest, UploadResult

MAX_CONSECUTIVE_FAILURES = 2 * MAX_CONCURRENT_TRANSFERS
"""During an outage, each further run would only wait for its timeout."""


@dataclass
class UploadPlan:
    """The pending uploads, the number of runs already in W&B, and the runs not to send."""

    requests: list[UploadRequest] = field(default_factory=list)
    existing_count: int = 0
    skipped: list[SkippedItem] = field(default_factory=list)
    """The damaged runs."""
    untracked: list[Run] = field(default_factory=list)


def plan_upload(
    local_runs: list[Run], settings: Mapping[str, Any], include_untracked: bool = False
) -> UploadPlan:
    """Find the runs that are missing or incomplete in W&B. `settings` override a run's config.

    Query the server instead of writing a marker file: a directory may be a copy or read-only.
    """
    plan = UploadPlan()
    destinations: dict[TrackingOptions, dict[str, UploadRequest]] = defaultdict(dict)
    for run in local_runs:
        if not include_untracked and read_finished_record(run.directory).mode == "disabled":
            plan.untracked.append(run)
            continue
        try:
            request = _build_request(run, settings)
        except SopaError as error:
            plan.skipped.append(SkippedItem(str(run.directory), str(error)))
        else:
            destinations[request.options].setdefault(request.run_id, request)
    for options, requests in destinations.items():
        with open_project(options, "upload to W&B") as project:
            remote_runs = project.list_training_runs() or []
            finished_ids = [r.id for r in remote_runs if r.state == "finished" and r.id in requests]
            artifacts = map_concurrently(project.find_artifact, finished_ids, options.timeout)
            for run_id, artifact in zip(finished_ids, artifacts, strict=True):
                if artifact is not None and run_id in requests:
                    del requests[run_id]
                    plan.existing_count += 1
        resolved_options = replace(options, entity=project.entity)
        plan.requests += [replace(r, options=resolved_options) for r in requests.values()]
    return plan


def upload_runs(requests: list[UploadRequest]) -> Iterator[tuple[UploadRequest, UploadResult]]:
    """Upload the runs concurrently, without modifying their directories."""
    uploaders: list[Uploader] = []
    cancelled = threading.Event()

    def upload_run(request: UploadRequest) -> tuple[UploadRequest, UploadResult]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
            uploaders.append(uploader := Uploader(request, Path(temporary_directory)))
            if cancelled.is_set():
                uploader.kill()
            return request, uploader.publish()

    try:
        failure_count = 0
        for request, result in map_concurrently(upload_run, requests):
            yield request, result
            failure_count = 0 if result.url else failure_count + 1
            if failure_count == MAX_CONSECUTIVE_FAILURES:
                break
    finally:
        cancelled.set()
        for uploader in uploaders:
            uploader.kill()


def _build_request(run: Run, settings: Mapping[str, Any]) -> UploadRequest:
    """Build the request for `run`, or raise `SopaError` if a file to upload is damaged."""
    run_id = run.metrics.get("run_id")
    # The model is not uploaded. config.yaml is optional, and its check requires a run_id.
    ignored_files = [runs.MODEL]
    if run_id is None or not (run.directory / runs.CONFIG).is_file():
        ignored_files.append(runs.CONFIG)
    # Once uploaded, a partial copy would count as complete and never be replaced.
    verify_run(run, ignored_files)
    read_history(run.directory)
    if not (isinstance(run_id, str) and RUN_ID.fullmatch(run_id)):
        # Derive an ID that is equal for every copy of the directory.
        run_id = hashlib.sha256(json.dumps(run.metrics, sort_keys=True).encode()).hexdigest()[:12]
    config = {"encoder": {"name": run.encoder}} | _read_config(run.directory / runs.CONFIG)
    config |= {"lang": run.lang, "task": run.task, "seed": run.seed}
    if "project" not in settings:
        saved_settings = config.get("tracking") or {}
        destination = {key: saved_settings.get(key) for key in ("project", "entity")}
        settings = read_finished_record(run.directory).fill_destination(destination) | dict(
            settings
        )
    return UploadRequest(
        job_type="train",
        directory=run.directory,
        run_id=run_id,
        name=format_run_name(config, run.directory),
        options=TrackingOptions.parse(settings),
        group=run.metrics.get("sweep"),
        config=build_run_config(config, run.directory),
    )


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes())) if path.is_file() else {}
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise SopaError(f"{path} is damaged: expected a YAML mapping.") from error
