"""Verified downloads into the user's cache."""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import IO, TYPE_CHECKING

from sopa.errors import SopaError
from sopa.files import PARTIAL_SUFFIX, replace_atomically

if TYPE_CHECKING:
    from requests import Response

GITHUB_RAW_URL = "https://raw.githubusercontent.com"
TIMEOUT = 8.0
"""Timeout in seconds for the response headers, and for each subsequent read."""
MAX_BYTES = 1 << 30
_STALE_PARTIAL_SECONDS = 3600


class NotFoundError(SopaError):
    """The server responded with HTTP 404."""


class UnreachableError(SopaError):
    """The connection failed or timed out, so other downloads would fail too."""


def get_cache_directory() -> Path:
    """Return `SOPA_MORPH_CACHE` if set, otherwise the platform's cache directory."""
    from platformdirs import user_cache_path

    configured_path = os.environ.get("SOPA_MORPH_CACHE")
    return Path(configured_path).expanduser() if configured_path else user_cache_path("sopa-morph")


def build_github_url(repository: str, commit: str, file: str) -> str:
    """Return the URL of `file` in `repository` (`owner/name`) on GitHub or `SOPA_MORPH_MIRROR`."""
    root = os.environ.get("SOPA_MORPH_MIRROR") or GITHUB_RAW_URL
    return f"{root.rstrip('/')}/{repository}/{commit}/{file}"


def compute_git_blob_sha1(file: IO[bytes]) -> str:
    """Return the git blob hash of the content of `file`."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def download_file(
    url: str,
    target: Path,
    blob_sha1: str | None,
    error_hint: str,
    validate: Callable[[Path], object] | None = None,
) -> Path:
    """Download `url` to `target` unless a valid copy is cached, and return `target`.

    The temporary file is renamed to `target` only if it is complete, matches `blob_sha1` (if given)
    and passes `validate`, which raises `SopaError`. `instead` is a hint for the user, appended to
    every download error message.
    """
    if _is_cached(target, blob_sha1):
        return target
    from filelock import FileLock

    lock_path = target.with_name(f".{target.name}.lock")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # The lock only prevents duplicate downloads by parallel jobs. The atomic rename
        # guarantees a valid file without it, so it is safe to delete the lock file afterwards.
        with FileLock(lock_path):
            try:
                if not _is_cached(target, blob_sha1):
                    _remove_stale_partial_files(target)
                    with replace_atomically(target) as partial_path:
                        _stream_to_file(url, partial_path, target.name)
                        _verify_file(partial_path, blob_sha1, validate)
            finally:
                if os.name == "posix":
                    lock_path.unlink(missing_ok=True)
    except SopaError as error:
        raise type(error)(f"Could not download {url}: {error}. {error_hint}") from None
    except OSError as error:
        raise SopaError(
            f"Could not write to {target.parent}: {error.strerror}. "
            "Set SOPA_MORPH_CACHE to a writable directory."
        ) from None
    return target


def _is_cached(target: Path, blob_sha1: str | None) -> bool:
    return target.exists() and (not blob_sha1 or _hash_file(target) == blob_sha1)


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return compute_git_blob_sha1(file)


def _remove_stale_partial_files(target: Path) -> None:
    """Delete the partial files of `target` that killed processes did not clean up."""
    for partial_path in target.parent.glob(f".{target.name}.*{PARTIAL_SUFFIX}"):
        if time.time() - partial_path.stat().st_mtime > _STALE_PARTIAL_SECONDS:
            partial_path.unlink(missing_ok=True)


def _send_request(url: str) -> "Response":
    """Send a streaming GET request with an overall deadline of `TIMEOUT` seconds.

    The timeout of `requests` restarts for each IP address of a host and excludes DNS resolution, so
    it would block for a minute behind a firewall that drops packets.
    """
    import requests

    future: Future[Response] = Future()

    def execute_request() -> None:
        try:
            future.set_result(requests.get(url, stream=True, timeout=(TIMEOUT / 3, TIMEOUT)))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=execute_request, daemon=True).start()
    return future.result(TIMEOUT)


def _stream_to_file(url: str, path: Path, label: str) -> None:
    import requests
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

    progress = Progress(
        TextColumn("Downloading {task.description}", markup=False),
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        console=Console(stderr=True),
    )
    try:
        with _send_request(url) as response:
            if response.status_code == 404:
                raise NotFoundError("the server has no such file (HTTP 404)")
            if response.status_code != 200:
                raise SopaError(f"the server responded with status {response.status_code}")
            content_length = response.headers.get("Content-Length", "")
            task = progress.add_task(
                label, total=int(content_length) if content_length.isdecimal() else None
            )
            with progress, path.open("wb") as file:
                for chunk in response.iter_content(1 << 16):
                    file.write(chunk)
                    if file.tell() > MAX_BYTES:
                        raise SopaError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
                    # Content-Length counts the bytes on the wire, which may be compressed.
                    progress.update(task, completed=response.raw.tell() or file.tell())
    except requests.exceptions.SSLError:
        raise SopaError("the server's certificate or TLS setup was not accepted") from None
    except requests.exceptions.ChunkedEncodingError:
        raise SopaError("the connection was interrupted") from None
    except (requests.ConnectionError, requests.Timeout, TimeoutError):
        raise UnreachableError("the server cannot be reached or the request timed out") from None
    except requests.RequestException as error:
        raise SopaError(str(error).rstrip(".")) from None


def _verify_file(
    path: Path, blob_sha1: str | None, validate: Callable[[Path], object] | None
) -> None:
    if blob_sha1 and (actual_sha1 := _hash_file(path)) != blob_sha1:
        raise SopaError(f"its git blob hash is {actual_sha1[:12]}, not the pinned {blob_sha1[:12]}")
    if validate:
        validate(path)
