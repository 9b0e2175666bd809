"""Start, control and stop the subprocess that uploads one W&B run.

The W&B client can block indefinitely and installs exit hooks. In a subprocess it cannot block the
job, and a timeout is enforced by killing it.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from sopa.errors import SopaError
from sopa.tracking.content import build_sample_table
from sopa.tracking.options import TrackingOptions

CLIENT_DIRECTORY = "wandb"
REQUEST_FILE, SAMPLE_FILE = "request.json", "sample.json"
_FORMAT_1_REQUEST_FILE = "order.json"

EPOCH_COMMAND, PUBLISH_COMMAND = b"e", b"p"
"""Commands on the subprocess's stdin. EOF before `PUBLISH_COMMAND` means that the job failed."""

SHUTDOWN_TIMEOUT = 2
"""Seconds that the subprocess may take to report a failed job."""

STARTUP_TIMEOUT = 5
"""Seconds added to `timeout`, because a loaded machine is slow to start Python and the client."""

TIMEOUT_MESSAGE = "the upload did not finish within {:g} s"


@dataclass(frozen=True)
class UploadRequest:
    """A directory to upload, and the identity of its W&B run."""

    job_type: Literal["train", "analysis"]
    directory: Path
    run_id: str
    name: str
    options: TrackingOptions
    group: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    """The files that an analysis wrote. Other files in `directory` are not uploaded."""
    has_private_data: bool = False
    """Whether the run must stay offline unless the mode is `online`."""


@dataclass(frozen=True)
class UploadResult:
    """The run's URL or an error message. Neither is set for an intentionally offline run."""

    url: str | None = None
    error: str | None = None
    withheld: bool = False
    """Whether `has_private_data` alone kept the run offline."""


class Uploader:
    """The subprocess for one `request`. The client writes to `output_directory / "wandb"`."""

    def __init__(self, request: UploadRequest, output_directory: Path) -> None:
        self._request = request
        self._client_directory = output_directory.absolute() / CLIENT_DIRECTORY
        self._process: subprocess.Popen[bytes] | None = None
        self._result = UploadResult(error="the upload process exited without a result")
        try:
            self._process = _start_process(request, self._client_directory)
        except OSError as error:
            self._result = UploadResult(error=f"the upload process could not start ({error})")

    def send_command(self, command: bytes) -> None:
        """Send `command` without waiting for its execution."""
        if self._process and self._process.stdin:
            # `publish` reports a dead subprocess.
            with suppress(OSError):
                self._process.stdin.write(command)

    def publish(self) -> UploadResult:
        """Upload the results, blocking until they are uploaded or the timeout expires."""
        if not (process := self._process):
            return self._result
        timeout = self._request.options.timeout
        try:
            if self._request.job_type == "train":
                # Polars is already loaded here, and would add 60 MB to the subprocess.
                sample = json.dumps(build_sample_table(self._request.directory))
                (self._client_directory / SAMPLE_FILE).write_text(sample, encoding="utf-8")
            self.send_command(PUBLISH_COMMAND)
            process.wait(timeout + STARTUP_TIMEOUT)
        except (SopaError, OSError) as error:
            return UploadResult(error=str(error).rstrip("."))
        except subprocess.TimeoutExpired:
            self._result = UploadResult(error=TIMEOUT_MESSAGE.format(timeout))
            process.kill()
        finally:
            self.stop()
        return self._result

    def stop(self) -> None:
        """Stop the subprocess, which marks an unpublished run as failed."""
        process, self._process = self._process, None
        if process is None:
            return
        with process, suppress(subprocess.TimeoutExpired, ValueError):
            try:
                stdout, _ = process.communicate(timeout=SHUTDOWN_TIMEOUT)
                self._result = UploadResult(**json.loads(stdout))
            finally:
                process.kill()

    def kill(self) -> None:
        """Kill the subprocess. Safe to call from any thread."""
        if process := self._process:
            process.kill()


def find_request_file(client_directory: Path) -> Path | None:
    """Return the file that shows that an `Uploader` created `client_directory`, or None."""
    paths = (client_directory / name for name in (REQUEST_FILE, _FORMAT_1_REQUEST_FILE))
    return next(filter(Path.is_file, paths), None)


def remove_client_directory(client_directory: Path) -> None:
    shutil.rmtree(client_directory, ignore_errors=True)


def _start_process(request: UploadRequest, client_directory: Path) -> "subprocess.Popen[bytes]":
    # Each attempt logs the full history again, so a previous attempt's files are obsolete.
    remove_client_directory(client_directory)
    client_directory.mkdir(parents=True, exist_ok=True)
    (client_directory / REQUEST_FILE).write_text(json.dumps(asdict(request), default=str), "utf-8")
    with (client_directory / "upload.log").open("wb") as log_file:
        return subprocess.Popen(
            # -P and PYTHONPATH keep modules in the working directory from shadowing ours.
            [sys.executable, "-P", "-m", "sopa.tracking.upload_process", str(client_directory)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log_file,
            bufsize=0,
        )
