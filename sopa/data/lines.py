"""Stream a text file, compressed or not, as blocks of numbered lines."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

import polars as pl

from sopa.data.layout import Layout
from sopa.errors import SopaError

MAX_LINE_LENGTH = 100_000
MAX_CHARACTERS = 3_000_000_000
BLOCK_CHARACTERS = 1 << 20
_BLOCK_RECORDS = 20_000

_OPENERS: dict[str, Callable[..., IO[Any] | gzip.GzipFile]] = {
    ".xz": lzma.open,
    ".gz": gzip.open,
    ".bz2": bz2.open,
}
_BINARY_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".docx", ".pdf", ".zip")


def open_data_file(path: Path, mode: str, **options: str) -> Any:
    """Open `path`, decompressing it according to its suffix."""
    return _OPENERS.get(path.suffix.lower(), open)(path, mode, **options)


def read_text_blocks(path: Path, encoding: str) -> Iterator[str]:
    """Yield blocks of complete lines, about 1 MB each, in NFC and with LF line endings."""
    if path.suffix.lower() in _BINARY_SUFFIXES:
        raise SopaError(f"{path} is not a text file. Save it as .xlsx or as CSV UTF-8.")
    if path.is_dir():
        raise SopaError(f"{path} is a directory, expected a data file.")
    encoding_hint = (
        "Save it as UTF-8, or name its encoding, as in data.encoding=cp1250 or "
        "data.encoding=utf-16."
    )
    encoding_name = "UTF-8" if encoding.lower() in ("utf-8", "utf8") else encoding
    try:
        with open_data_file(path, "rt", encoding=encoding) as file:
            character_count = 0
            while text := file.read(BLOCK_CHARACTERS):
                line_remainder = file.readline(MAX_LINE_LENGTH)
                if len(line_remainder) == MAX_LINE_LENGTH:
                    raise _build_long_line_error(path)
                text += line_remainder
                if "\0" in text:
                    raise SopaError(
                        f"{path} has NUL bytes, so it is not {encoding_name} text. {encoding_hint}"
                    )
                if (character_count := character_count + len(text)) > MAX_CHARACTERS:
                    raise SopaError(f"{path} is over the limit of {MAX_CHARACTERS:,} characters.")
                yield unicodedata.normalize("NFC", text.replace("\ufeff", ""))
    except UnicodeError:
        raise SopaError(f"{path} is not {encoding_name} text. {encoding_hint}") from None
    except LookupError:
        raise SopaError(f"data.encoding={encoding} is not a known text encoding.") from None
    except FileNotFoundError:
        raise SopaError(f"There is no file {path}.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise SopaError(f"Could not read {path}: {error}.") from None


def read_first_lines(path: Path, text: str, line_count: int) -> list[str]:
    lines = text.split("\n", line_count)[:line_count]
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise _build_long_line_error(path)
    return lines


def _build_long_line_error(path: Path) -> SopaError:
    return SopaError(f"{path} has a line of more than {MAX_LINE_LENGTH:,} characters.")


def read_numbered_lines(
    path: Path, blocks: Iterable[str], layout: Layout
) -> Iterator[pl.DataFrame]:
    """Yield frames of `line` and `text`, with tab-separated fields and literal quotes."""
    if layout.quoted:
        records = _parse_quoted_records(path, blocks, layout)
        while record_batch := list(islice(records, _BLOCK_RECORDS)):
            yield pl.DataFrame(record_batch, {"line": pl.UInt32, "text": pl.String}, orient="row")
        return
    line_number = 1
    for block in blocks:
        texts = pl.Series("text", [block.removesuffix("\n")]).str.split("\n")[0]
        yield (
            texts.to_frame("text")
            .with_row_index("line", line_number)
            .slice(max(0, layout.first_data_line - line_number))
        )
        line_number += len(texts)


def _parse_quoted_records(
    path: Path, blocks: Iterable[str], layout: Layout
) -> Iterator[tuple[int, str]]:
    lines = (line for block in blocks for line in io.StringIO(block))
    records = csv.reader(
        islice(lines, layout.first_data_line - 1, None),
        delimiter=layout.separator,
        skipinitialspace=True,
    )
    line_number = layout.first_data_line
    used_indices = (*layout.word_indices, *layout.tag_indices)
    try:
        for cells in records:
            if layout.separator == ";" and not layout.grid and len(cells) > layout.column_count:
                _rejoin_tags(cells, layout)
            text = "\t".join(cells)
            if "\n" in text or text.count("\t") >= len(cells):
                # A notes cell may span lines; a multi-line word indicates an unclosed quote.
                if any("\n" in cells[i].strip() for i in used_indices if i < len(cells)):
                    raise csv.Error
                text = "\t".join(" ".join(cell.split()) for cell in cells)
            yield line_number, text
            line_number = layout.first_data_line + records.line_num
    except csv.Error:
        raise SopaError(
            f"{path}, line {line_number}: a quote opens and is not closed on that line. In CSV, "
            'write a word with a quote as """word"; in a tab-separated file, quotes are literal.'
        ) from None


def _rejoin_tags(cells: list[str], layout: Layout) -> None:
    """Merge, in place, the cells of an unquoted tag bundle in a semicolon-separated row."""
    start = layout.column_indices[2]
    first_tag = cells[start]
    if ";" in first_tag:
        return
    tag_cells = cells[start : start + 1 + len(cells) - layout.column_count]
    if first_tag.isupper():
        # UniMorph tags are uppercase, which distinguishes them from a trailing note.
        tag_cells = list(takewhile(lambda cell: not cell.strip()[:1].islower(), tag_cells))
    cells[start : start + len(tag_cells)] = [";".join(tag_cells)]
