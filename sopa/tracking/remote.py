"""Query a W&B project from the current process, with one-line errors."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING

from sopa.errors import SopaError
from sopa.tracking.client import build_client_environment, format_error, get_offline_reason
from sopa.tracking.content import format_artifact_name
from sopa.tracking.options import TrackingOptions

if TYPE_CHECKING:
    import wandb

MAX_CONCURRENT_TRANSFERS = 4
"""Enough to hide the latency, and well below the rate limit."""


@dataclass(frozen=True)
class Project:
    """A W&B project and an authenticated API client."""

    api: "wandb.Api"
    entity: str
    name: str

    def __str__(self) -> str:
        return f"{self.entity}/{self.name}"

    def list_training_runs(self) -> "list[wandb.apis.public.Run] | None":
        """Return all training runs, newest first, or None if the project does not exist."""
        try:
            return list(self.api.runs(str(self), {"jobType": "train"}, order="-created_at"))
        except ValueError as error:
            if "Could not find project" in str(error):
                return None
            raise

    def find_artifact(self, run_id: str) -> "wandb.Artifact | None":
        """Return the run's committed artifact, or None."""
        from wandb.errors import CommError

        try:
            return self.api.artifact(f"{self}/{format_artifact_name(run_id)}:latest")
        except CommError as error:
            # CommError wraps both network errors and the ValueError for "not found".
            if isinstance(error.exc, ValueError):
                return None
            raise


def map_concurrently[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], timeout: float = math.inf
) -> Iterator[Result]:
    """Map `function` over `items` in a thread pool, waiting `timeout` seconds for each result.

    The client's downloads have no timeout, and retry for 20 minutes. `ThreadPool` has daemon
    threads, which unlike those of `concurrent.futures` do not block interpreter exit.
    """
    with ThreadPool(MAX_CONCURRENT_TRANSFERS) as pool:
        for result in [pool.apply_async(function, (item,)) for item in items]:
            deadline = time.monotonic() + timeout
            while not result.ready():
                if time.monotonic() > deadline:
                    raise TimeoutError(f"no response within {timeout:g} s")
                # Once Polars is imported, Ctrl-C does not interrupt a wait without a timeout.
                result.wait(0.1)
            yield result.get()


@contextmanager
def open_project(options: TrackingOptions, action: str) -> Iterator[Project]:
    """Connect, and convert any exception in the block to `SopaError("Cannot {action}: ...")`."""
    import wandb

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as client_directory:
        overrides = build_client_environment(Path(client_directory))
        previous_values = {name: os.environ[name] for name in overrides if name in os.environ}
        os.environ.update(overrides)
        try:
            if reason := get_offline_reason():
                raise SopaError(f"Cannot {action}: {reason}.")
            api = wandb.Api(timeout=max(1, round(options.timeout)))
            entity = options.entity or api.settings["entity"] or api.default_entity
            if not entity:
                raise SopaError(f"Cannot {action}: no default entity; specify ENTITY/PROJECT.")
            yield Project(api, entity, options.project)
        except SopaError:
            raise
        except Exception as error:
            # The client's exceptions share no base class.
            raise SopaError(f"Cannot {action}: {format_error(error)}.") from error
        finally:
            wandb.teardown()
            for name in overrides:
                del os.environ[name]
            os.environ.update(previous_values)
