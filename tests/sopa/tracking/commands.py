"""Run a command in this process, list child processes, and poll a condition."""

import time
from pathlib import Path

from sopa_morph.cli.main import main


def run_command(capsys, *arguments):
    """Return the exit status, stdout and stderr."""
    status = 0
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as error:
        status = error.code
    return status, *capsys.readouterr()


def list_descendants(pid):
    """Return the PIDs of all descendants of `pid`. Linux only."""
    paths = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for path in paths for child in path.read_text().split()]
    return children + [descendant for child in children for descendant in list_descendants(child)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
