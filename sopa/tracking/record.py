"""Record how a run was tracked, so that later commands send no more than its training did.

`config.yaml` is insufficient: it omits W&B's environment variables, and resuming rewrites it.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from sopa import runs
from sopa.files import write_text
from sopa.tracking.options import DEFAULT_PROJECT, MODES, restrict_mode
from sopa.tracking.uploader import CLIENT_DIRECTORY, SAMPLE_FILE, find_request_file

RECORD_FILE = "tracking.json"

_READ_ERRORS = (OSError, ValueError, TypeError, LookupError, AttributeError, yaml.YAMLError)


@dataclass(frozen=True)
class TrackingRecord:
    """A run's effective tracking settings. The defaults describe an untracked run."""

    mode: str = "disabled"
    project: str = DEFAULT_PROJECT
    entity: str | None = None
    base_url: str | None = None
    """`WANDB_BASE_URL` during training, or None if unknown."""
    published: bool = False
    """Whether training sent the results to the server."""

    def get_resumed_mode(self, requested_mode: str) -> str:
        """Return the mode to resume with. Only `online` is a request to send a local run."""
        if requested_mode == "online":
            return requested_mode
        return self.mode if requested_mode == "auto" else restrict_mode(requested_mode, self.mode)

    def fill_destination(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return `settings` with this run's project and entity, unless they name a project."""
        if settings.get("project") is not None:
            return dict(settings)
        return dict(settings) | {
            "project": None if self.project == DEFAULT_PROJECT else self.project,
            "entity": settings.get("entity") or self.entity,
        }


def write_record(directory: Path, record: TrackingRecord) -> None:
    """Write `record`. A run that was never tracked needs none."""
    if record.mode != "disabled" or _has_tracking_files(directory):
        write_text(directory / RECORD_FILE, json.dumps(asdict(record), indent=2) + "\n")


def read_previous_attempt(directory: Path) -> TrackingRecord | None:
    """Return the record of a run that is being resumed, or None for any other run."""
    has_started = _has_tracking_files(directory) or (directory / runs.HISTORY).exists()
    return _read_record(directory) if has_started and not runs.is_finished(directory) else None


def read_finished_record(directory: Path) -> TrackingRecord:
    """Return a finished run's record. A run counts as untracked unless its files show otherwise."""
    record = _read_record(directory)
    try:
        settings = yaml.safe_load((directory / runs.CONFIG).read_bytes()).get("tracking", {})
        if settings.get("mode") != "disabled":
            return record
    except _READ_ERRORS:
        pass
    return replace(record, mode="disabled", published=False)


def _has_tracking_files(directory: Path) -> bool:
    return any((directory / name).exists() for name in (RECORD_FILE, CLIENT_DIRECTORY))


def _read_record(directory: Path) -> TrackingRecord:
    try:
        if (path := directory / RECORD_FILE).exists():
            record = TrackingRecord(**json.loads(path.read_bytes()))
        else:
            record = _infer_record(directory)
    except _READ_ERRORS:
        return TrackingRecord()
    return record if record.mode in MODES else TrackingRecord()


def _infer_record(directory: Path) -> TrackingRecord:
    """Derive the record of a format-1 run from the files of its upload process."""
    client_directory = directory / CLIENT_DIRECTORY
    request_file = find_request_file(client_directory)
    has_results = (client_directory / SAMPLE_FILE).is_file()
    # A finished run without the sample was resumed with tracking disabled.
    if request_file is None or (runs.is_finished(directory) and not has_results):
        return TrackingRecord()
    options = json.loads(request_file.read_bytes())["options"]
    is_online = any(client_directory.glob("run-*")) and not any(client_directory.glob("offline-*"))
    return TrackingRecord(
        "auto" if is_online else "offline",
        options["project"],
        options["entity"],
        published=is_online and has_results,
    )
