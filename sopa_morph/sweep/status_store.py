"""The directory in which workers publish their status, on one machine or across a cluster."""

import json
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sopa.files import write_text
from sopa_morph.training.job import Job, State, Status


class StatusStore:
    """One file for each job, in a new directory under `.sweeps` that is created on first write."""

    def __init__(self, output_directory: Path) -> None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        self.directory = output_directory.absolute() / ".sweeps" / name

    def write(self, job: Job, status: Status) -> None:
        # On a full disk the job itself fails, and its executor reports that.
        with suppress(OSError):
            write_text(self.directory / f"{job.key}.status", json.dumps(asdict(status)))

    def read(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Status]]:
        """Yield the latest status of each of `jobs` that has one."""
        for job in jobs:
            # Over NFS, a file that was just replaced can be stale for a moment.
            with suppress(OSError, ValueError):
                values = json.loads((self.directory / f"{job.key}.status").read_bytes())
                yield job, Status(**values | {"state": State(values["state"])})

    def delete(self, job: Job) -> None:
        (self.directory / f"{job.key}.status").unlink(missing_ok=True)

    def remove_directory(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
        with suppress(OSError):
            self.directory.parent.rmdir()
