"""Input and output helpers for the commands that load a run, including streamed input."""

import codecs
import gc
import io
import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.heap import retain_freed_memory
from sopa.inference.locate import find_model

if TYPE_CHECKING:
    from sopa.api import Model

RunArgument = Annotated[
    Path,
    typer.Argument(
        metavar="RUN", help="A run directory, a directory with one run below it, or a model.pt."
    ),
]
WordsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="WORD",
        help="Default: standard input, one a line. Put -- before a word that starts with -.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Write JSON Lines.")]
EncodingOption = Annotated[str, typer.Option(help="The encoding of standard input.")]

_MAX_LINE_LENGTH = 10_000
"""Lines are truncated to this length. It exceeds the word limit, so the row is still rejected."""
_MAX_CACHE_SIZE = 1 << 22
"""The capacity of the result cache, in characters of words and results."""
_FILE_SUFFIXES = (".txt", ".tsv", ".csv", ".xlsx", ".conllu")
_GC_THRESHOLD = 1_000_000
_encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def load_cli_model(run: Path) -> "Model":
    """Load a model, and apply process-wide garbage collector, OpenMP and torch settings."""
    path = find_model(run)
    # torch's objects live until exit and the results have no reference cycles, yet with the default
    # threshold the garbage collector spends a tenth of the run time scanning them.
    gc.set_threshold(_GC_THRESHOLD)
    retain_freed_memory()
    # Idle OpenMP threads spin 300,000 times, which multiplies the CPU time on a busy machine; not
    # spinning at all slows an idle one. libgomp reads this variable when torch is imported.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    import torch

    from sopa.api import load

    torch.set_flush_denormal(True)
    model = load(path)
    gc.freeze()
    return model


def read_word_blocks(
    words: Sequence[str] | None, encoding: str, block_size: int
) -> Iterator[list[str]]:
    """Yield `words`, or else the available lines of stdin, at most `block_size` bytes at a time."""
    if words and list(words) != ["-"]:
        _print_file_hint(words)
        return iter([list(words)])
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        "".encode(encoding)
    except LookupError:
        raise SopaError(f"--encoding must be a known text encoding, got {encoding!r}") from None
    if sys.stdin is None:
        raise SopaError("Standard input is closed. Give the words as arguments.")
    if sys.stdin.isatty():
        print("Type one word on each line; Ctrl-D ends.", file=sys.stderr)
    return _read_line_blocks(
        io.IncrementalNewlineDecoder(decoder, translate=True), encoding, block_size
    )


def _print_file_hint(words: Sequence[str]) -> None:
    """Explain how to read a file, if one of `words` is a file's name or looks like one."""
    for word in words:
        is_file = Path(word).exists() and not Path(word).is_dir()
        if is_file or word.lower().endswith(_FILE_SUFFIXES):
            hint = (
                f"Hint: {word} is read as a word, not as a file. For a file of one word a line, "
                f"redirect it to standard input: < {shlex.quote(word)}"
            )
            print(escape_control_characters(hint), file=sys.stderr)
            return


def _read_line_blocks(
    decoder: io.IncrementalNewlineDecoder, encoding: str, block_size: int
) -> Iterator[list[str]]:
    partial_line, line_count, data = "", 0, b"?"
    while data:
        data = sys.stdin.buffer.read1(block_size)  # type: ignore[union-attr]
        try:
            *lines, partial_line = (partial_line + decoder.decode(data, not data)).split("\n")
        except UnicodeError as error:
            line_number = line_count + 1 + data.count(b"\n", 0, getattr(error, "start", 0))
            raise SopaError(
                f"Line {line_number} of the input is not {encoding} text. Save it as UTF-8, or "
                "specify its encoding, as in --encoding cp1250 or --encoding utf-16."
            ) from None
        partial_line = partial_line[:_MAX_LINE_LENGTH]
        if partial_line and not data:
            lines.append(partial_line)
        # UTF-16 without a byte order mark is valid UTF-8 if its letters are ASCII.
        if not line_count and lines and 3 * lines[0].count("\0") > max(len(lines[0]), 3):
            raise SopaError(
                f"Line 1 of the input has NUL bytes, so it is not {encoding} text. Save it as "
                "UTF-8, or specify its encoding, as in --encoding utf-16-le."
            )
        line_count += len(lines)
        if lines:
            yield lines


def stream_results(
    blocks: Iterable[list[str]], process_words: Callable[[list[str]], Iterable[str]]
) -> None:
    """Write the text from `process_words` for each word, block by block, caching recent words."""
    cache: dict[str, str] = {}
    cache_size = 0
    for block in blocks:
        if cache_size > _MAX_CACHE_SIZE:
            cache, cache_size = {}, 0
        uncached_words = [word for word in dict.fromkeys(block) if word not in cache]
        texts = list(process_words(uncached_words))
        cache.update(zip(uncached_words, texts, strict=True))
        cache_size += sum(map(len, uncached_words)) + sum(map(len, texts))
        write_stdout("".join([cache[word] for word in block]))


def write_stdout(text: str) -> None:
    """Write `text` as UTF-8 regardless of the locale, and flush."""
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def format_json_line(record: dict[str, Any]) -> str:
    """Serialize `record` as one JSON line, with letters unescaped for readability.

    Non-printable characters are escaped: a terminal would interpret them or split the line.
    """
    line = _encode_json(record)
    if not line.isprintable():
        line = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)
    return line + "\n"


def should_use_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
