"""The log of a job, which also captures what libraries would print over the progress display."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sopa.data.text import escape_control_characters

_PROJECT_LOGGERS = ("sopa", "datamodules", "models", "callbacks", "sopa_morph")


def append_line(path: Path, line: str, detail: str = "") -> None:
    """Add a line to a log. A log that cannot be written must not hide why a job failed."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(
                f"{time.strftime('%Y-%m-%d %H:%M:%S')} {escape_control_characters(line)}\n{detail}"
            )


@contextmanager
def redirect_stderr(path: Path) -> Iterator[None]:
    """Send standard error to a file: Python's, compiled code's, and that of new processes."""
    sys.stderr.flush()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        original = os.dup(2)
        try:
            os.dup2(file.fileno(), 2)
            yield
        finally:
            with suppress(OSError):
                sys.stderr.flush()
            os.dup2(original, 2)
            os.close(original)


class _JobLogHandler(logging.Handler):
    def __init__(self, path: Path, on_warning: Callable[[str], None]) -> None:
        super().__init__()
        self.path, self.on_warning = path, on_warning

    def emit(self, record: logging.LogRecord) -> None:
        append_line(self.path, record.getMessage())
        if record.levelno >= logging.WARNING:
            self.on_warning(record.getMessage())


@contextmanager
def capture_job_log(path: Path, on_warning: Callable[[str], None]) -> Iterator[None]:
    """Log to `path`; the project's own warnings also go to `on_warning`."""
    handler = _JobLogHandler(path, on_warning)
    loggers = [logging.getLogger(name) for name in _PROJECT_LOGGERS]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.addHandler(handler)
            logger.setLevel(logging.INFO)
        with redirect_stderr(path):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.removeHandler(handler)
            logger.setLevel(level)
