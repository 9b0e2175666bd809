"""The callback that logs each training job as one W&B run."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pytorch_lightning import Callback, LightningModule, Trainer

from sopa.tracking.content import build_run_config, format_run_name, has_private_data
from sopa.tracking.options import TrackingOptions, get_base_url
from sopa.tracking.record import TrackingRecord, read_previous_attempt, write_record
from sopa.tracking.uploader import EPOCH_COMMAND, Uploader, UploadRequest

logger = logging.getLogger("sopa.tracking")


class Tracker(Callback):
    """Mirror a run directory to W&B. W&B errors never propagate to the job.

    Register it after the callback that writes `history.csv`, the source of the curves. The run is
    marked as failed unless `publish` is called within the `with` block. A resumed run keeps its
    project, and stays local if it began so.
    """

    def __init__(
        self, directory: Path, run_id: str, group: str, config: dict[str, Any], **settings: Any
    ) -> None:
        name, options = format_run_name(config, directory), TrackingOptions.parse(settings)
        self._requested_mode = options.mode
        if previous := read_previous_attempt(directory):
            options = TrackingOptions.parse(previous.fill_destination(settings))
            options = replace(options, mode=previous.get_resumed_mode(options.mode))
        self._request = UploadRequest(
            "train",
            directory,
            run_id,
            name,
            options,
            group,
            build_run_config(config, directory),
            has_private_data=has_private_data(config),
        )
        self._uploader: Uploader | None = None
        self.url: str | None = None
        """The run's URL, once it is published online."""
        self.warning: str | None = None
        """The logged message, if publishing failed."""

    def __enter__(self) -> Self:
        self._write_record(published=False)
        mode = self._request.options.mode
        if mode in ("offline", "disabled") and mode != self._requested_mode:
            logger.warning(
                "A resumed run began with tracking.mode=%s, so it stays local. "
                "To send it, run `sopa-morph upload` on its directory.",
                mode,
            )
        if mode != "disabled":
            self._uploader = Uploader(self._request, self._request.directory)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._uploader:
            self._uploader.stop()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._uploader:
            self._uploader.send_command(EPOCH_COMMAND)

    def publish(self) -> None:
        """Upload the sample table, the metrics and the artifact of the finished run."""
        if not self._uploader:
            return
        result = self._uploader.publish()
        self.url = result.url
        if result.error:
            self.warning = f"Not sent to W&B: {result.error}. Retry with `sopa-morph upload`."
            logger.warning(self.warning)
        elif result.withheld:
            logger.warning(
                "Not sent to W&B, which would receive test words from data.path, "
                "data.dev_path or data.test_path. "
                "To send such runs, run `sopa-morph upload`, or train with tracking=online."
            )
        elif result.url:
            self._write_record(published=True)
            logger.info("W&B run: %s", result.url)

    def _write_record(self, published: bool) -> None:
        options = self._request.options
        record = TrackingRecord(
            options.mode, options.project, options.entity, get_base_url(), published
        )
        with suppress(OSError):  # Without it, later commands withhold the run.
            write_record(self._request.directory, record)
