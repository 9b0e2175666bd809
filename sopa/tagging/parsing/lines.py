"""Stream the lines of a file or of standard input, as soon as they arrive."""

import codecs
import io
import lzma
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from sopa.data.lines import open_data_file
from sopa.errors import SopaError

MAX_LINE_LENGTH = 200_000
_BLOCK_BYTES = 1 << 16
_PAUSE_SECONDS = 0.2
_COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2")


def split_lines(text: str) -> Iterator[str]:
    """Yield the lines of `text` as a `LineReader` does."""
    return iter(io.StringIO(text.replace("\ufeff", ""), newline=None))


class LineReader:
    """Iterates over the lines of `path`, compressed or not; `-` is standard input.

    A line ends with a newline, unless it is the last one or a part of one that is longer than
    `MAX_LINE_LENGTH`. None marks a pause, in which standard input has no data.
    """

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.path, self.encoding, self._is_stdin = path, encoding, str(path) == "-"
        self.name = "standard input" if self._is_stdin else str(path)
        self.byte_count = 0
        """The number of decompressed bytes read so far."""

    def get_total_bytes(self) -> int | None:
        """Return the final `byte_count`, if it is known in advance."""
        if self._is_stdin or self.path.suffix.lower() in _COMPRESSED_SUFFIXES:
            return None
        return self.path.stat().st_size if self.path.is_file() else None

    def __iter__(self) -> Iterator[str | None]:
        remainder = ""
        for block in self._read_blocks():
            if block is None:
                yield None
                continue
            *lines, remainder = (remainder + block).split("\n")
            yield from (line + "\n" for line in lines)
            if len(remainder) > MAX_LINE_LENGTH:
                yield remainder
                remainder = ""
        if remainder:
            yield remainder

    def _read_blocks(self) -> Iterator[str | None]:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)  # Rejects codecs such as base64 too.
        except LookupError:
            raise SopaError(
                f"--encoding must be a known text encoding, got {self.encoding!r}."
            ) from None
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self.encoding)(), translate=True
        )
        try:
            source: Any = (
                nullcontext(sys.stdin.buffer) if self._is_stdin else open_data_file(self.path, "rb")
            )
            with source as file:
                while True:
                    if self._is_stdin and _is_idle(file):
                        yield None
                    data = file.read1(_BLOCK_BYTES)
                    self.byte_count += len(data)
                    if "\0" in (block := decoder.decode(data, final=not data)):
                        raise UnicodeError
                    yield block.replace("\ufeff", "")
                    if not data:
                        return
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise SopaError(f"Could not read {self.name}: {reason}.") from None
        except UnicodeError:
            raise SopaError(
                f"{self.name} is not valid {self.encoding} text. Set --encoding, e.g. to cp1250."
            ) from None


def _is_idle(file: IO[bytes]) -> bool:
    try:
        return not select.select([file], [], [], _PAUSE_SECONDS)[0]
    except OSError:  # An in-memory stream has no descriptor, and Windows polls only sockets.
        return False
