"""The file that lists the trials of a search. Their scores are in the run directories."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from sopa.errors import SopaError
from sopa.files import write_text
from sopa_morph.config.intervals import Interval


@dataclass
class TrialRecord:
    values: dict[str, float]
    divergence: str = ""
    """The error of a trial that diverged. Training it again would give the same error."""


class TrialStore:
    """Each update holds a lock, so that concurrent commands share the trials of one search."""

    def __init__(self, path: Path, intervals: Sequence[Interval]) -> None:
        self.path, self._intervals = path, intervals

    def read_records(self) -> list[TrialRecord]:
        try:
            records = [TrialRecord(**item) for item in json.loads(self.path.read_bytes())]
            for record in records:
                for interval in self._intervals:
                    if not interval.low <= record.values[interval.key] <= interval.high:
                        raise ValueError(interval.key)
        except FileNotFoundError:
            return []
        except (ValueError, TypeError, KeyError) as error:
            raise SopaError(
                f"{self.path} is damaged. Delete it to restart the search; finished runs are kept."
            ) from error
        return records

    def get_or_create(self, index: int, propose: Callable[[], dict[str, float]]) -> TrialRecord:
        """Return the trial at `index`. A new one is stored before its job can start."""
        with self._create_lock():
            records = self.read_records()
            if index >= len(records):
                records.append(TrialRecord(propose()))
                self._write_records(records)
            return records[min(index, len(records) - 1)]

    def record_divergence(self, values: dict[str, float], cause: str) -> None:
        with self._create_lock():
            records = self.read_records()
            for record in records:
                if record.values == values:
                    record.divergence = cause
            self._write_records(records)

    def _create_lock(self) -> FileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"))

    def _write_records(self, records: Sequence[TrialRecord]) -> None:
        write_text(self.path, json.dumps(list(map(asdict, records)), indent=2) + "\n")
