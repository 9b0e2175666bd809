"""Write files atomically, so that readers never see partial content."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replace_atomically(target: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # In the target's directory, because a rename is atomic only within one file system.
    partial_path = target.with_name(f".{target.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        yield partial_path
        with partial_path.open("rb+") as file:
            os.fsync(file.fileno())
        partial_path.replace(target)
    finally:
        partial_path.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replace_atomically(target) as partial_path:
        partial_path.write_text(text, encoding="utf-8", newline="")


def write_bytes(target: Path, content: bytes) -> None:
    """Write bytes atomically."""
    with replace_atomically(target) as partial_path:
        partial_path.write_bytes(content)
