"""Protect a user's files from a command's output options.

A command may replace a file only if it wrote exactly that content at that path before. The hashes
are kept in the cache directory, since a CSV or an image has no room for a marker.
"""

import hashlib
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from sopa.data.download import get_cache_directory
from sopa.errors import SopaError
from sopa.files import write_text


def check_output_file(
    path: Path | None,
    option: str,
    inputs: Iterable[Path] = (),
    force: bool = False,
    *,
    command: str = "",
) -> None:
    """Raise `SopaError` unless `option` may write to `path`. Call it before doing any work.

    A file redirected to standard input counts as one of `inputs`. `command` must equal the value
    that was passed to `record_output_file`, so that one command cannot replace another's output.
    """
    if path is None:
        return
    target = _resolve_parent(path)
    if target.exists() and not target.is_file():
        raise SopaError(f"{option} must be a file path, but {path} is not a regular file.")
    if _is_stream_file(target, sys.stdout):
        raise SopaError(f"{option} names {path}, which is standard output. Name another file.")
    existing_parent = next(parent for parent in target.parents if parent.exists())
    if not existing_parent.is_dir() or not os.access(existing_parent, os.W_OK):
        raise SopaError(f"Cannot write {path}: {existing_parent} is not a writable directory.")
    if force or not os.path.lexists(target):
        return
    if _is_stream_file(target, sys.stdin) or any(_is_same_file(target, item) for item in inputs):
        raise SopaError(f"{option} would overwrite the input {path}. Name another file.")
    with suppress(OSError):
        # Writing replaces a symbolic link, which no command creates, and not the link's target.
        record = _get_record_path(target, command).read_bytes()
        if not target.is_symlink() and record == _hash_file(target).encode():
            return
    raise SopaError(
        f"{option} would overwrite {path}, which this command did not write or which was edited. "
        "Name another path, or add --force."
    )


def record_output_file(path: Path, *, command: str = "") -> None:
    """Record that `command` wrote `path`, so that it may replace the file later."""
    with suppress(OSError):  # Without the record, the next command asks for --force.
        write_text(_get_record_path(_resolve_parent(path), command), _hash_file(path))


def _resolve_parent(path: Path) -> Path:
    """Return the directory entry that a write replaces; `missing/../x` is `x` after `mkdir`."""
    return path.parent.resolve() / path.name


def _is_same_file(path: Path, other_path: Path) -> bool:
    try:
        return path.samefile(other_path)
    except OSError:
        return False


def _is_stream_file(path: Path, stream: TextIO | None) -> bool:
    try:
        return stream is not None and os.path.samestat(path.stat(), os.fstat(stream.fileno()))
    except (OSError, ValueError):  # The stream is closed or has no file descriptor.
        return False


def _get_record_path(target: Path, command: str) -> Path:
    key = hashlib.sha256(os.fsencode(f"{command}\0{target}")).hexdigest()
    return get_cache_directory() / "outputs" / key


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
