"""Log an analysis directory as a separate W&B run, as far as its runs' tracking allows."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sopa.report.manifest import read_manifest
from sopa.runs import Run
from sopa.tracking.options import TrackingOptions, get_base_url
from sopa.tracking.record import read_finished_record
from sopa.tracking.uploader import (
    CLIENT_DIRECTORY,
    Uploader,
    UploadRequest,
    find_request_file,
    remove_client_directory,
)

_UPLOAD_HINT = "To send it, with their test words, add --include-untracked."


def choose_analysis_options(
    local_runs: Sequence[Run], settings: Mapping[str, Any], include_untracked: bool = False
) -> tuple[TrackingOptions, str | None]:
    """Return the options for an analysis of `local_runs`, and why it is withheld, if it is.

    The report holds every run's test words, so the most restricted run decides.
    """
    options = TrackingOptions.parse(settings)
    if options.mode == "disabled" or not local_runs:
        return options, None
    records = [read_finished_record(run.directory) for run in local_runs]
    destinations = {TrackingOptions.parse(record.fill_destination(settings)) for record in records}
    if len(destinations) == 1:
        (options,) = destinations
    untracked_count = sum(record.mode == "disabled" for record in records)
    unsent_count = sum(
        not record.published or record.base_url not in (None, get_base_url()) for record in records
    )
    if untracked_count and not include_untracked:
        mode = "disabled"
        reason = f"{untracked_count} of {len(records)} runs are untracked. {_UPLOAD_HINT}"
    elif options.mode == "offline":
        return options, None
    elif unsent_count and not include_untracked:
        mode = "offline"
        reason = f"training did not send {unsent_count} of its {len(records)} runs. {_UPLOAD_HINT}"
    elif len(destinations) > 1:
        mode = "offline"
        reason = "its runs are in several projects. To send it, set tracking.project=NAME."
    else:
        return options, None
    return replace(options, mode=mode), f"The analysis was not sent to W&B: {reason}"


def log_analysis(directory: Path, options: TrackingOptions) -> str | None:
    """Log the figures, the tables and an artifact of all files; return a status message."""
    client_directory = directory / CLIENT_DIRECTORY
    # An earlier offline run refers to the files by path, so `wandb sync` would send the new ones.
    if find_request_file(client_directory):
        remove_client_directory(client_directory)
    if options.mode == "disabled":
        return None
    if client_directory.is_file() or any(client_directory.glob("*")):
        return (
            f"The analysis was not sent to W&B: analyze did not write {client_directory}. Move it."
        )
    name = f"analysis {datetime.now(UTC):%Y-%m-%d %H:%M}"
    files = list(read_manifest(directory))
    request = UploadRequest("analysis", directory, secrets.token_hex(6), name, options, files=files)
    result = Uploader(request, directory).publish()
    if result.error:
        return f"The analysis was not sent to W&B: {result.error}. Run analyze again later."
    return f"The analysis is in W&B: {result.url}" if result.url else None
