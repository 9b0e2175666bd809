"""Record the files that an analysis wrote, to tell them from a user's files and edits.

The manifest is in the analysis directory, so that it stays valid in a copy.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from sopa.files import write_text

MANIFEST = ".written"
"""One `SHA256  NAME` per line. Format 1 has only the names."""

_FORMAT_1_SIGNATURES = {
    ".html": rb"<title>sopa-morph report</title>",
    ".csv": rb"\Alang,.*,language,model,variant",
    ".png": rb"Software\0Matplotlib",
    ".svg": rb"<dc:title>Matplotlib",
}
_FORMAT_1_WRITE_SECONDS = 60
"""Format 1 wrote the manifest just before the files, so a file that is newer by more was edited."""


def read_manifest(directory: Path) -> dict[str, set[str]]:
    """Map the name of each file that the last analysis wrote to its known hashes."""
    path = directory / MANIFEST
    hashes: dict[str, set[str]] = {}
    for line in path.read_text("utf-8", "replace").splitlines() if path.is_file() else ():
        digest, _, name = line.rpartition("  ")
        if re.fullmatch(r"\w[\w.=-]*\.\w+", name):
            hashes.setdefault(name, set()).update([digest] if digest else [])
    return hashes


def write_manifest(directory: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Record each name and content in `files`. A name may have several contents."""
    lines = (f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files)
    write_text(directory / MANIFEST, "".join(lines))


def read_unmodified_files(directory: Path) -> Mapping[str, bytes]:
    """Return the name and content of the files that are still as an analysis wrote them."""
    files = {}
    for name, hashes in read_manifest(directory).items():
        path = directory / name
        if path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            is_unmodified = (
                hashlib.sha256(content).hexdigest() in hashes
                if hashes
                else _is_format_1_output(path, content)
            )
            if is_unmodified:
                files[name] = content
    return files


def _is_format_1_output(path: Path, content: bytes) -> bool:
    delay = path.stat().st_mtime - path.with_name(MANIFEST).stat().st_mtime
    signature = _FORMAT_1_SIGNATURES.get(path.suffix)
    return bool(signature and delay <= _FORMAT_1_WRITE_SECONDS and re.search(signature, content))
