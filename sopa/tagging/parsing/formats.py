"""The input formats, and their detection from the first lines of a file."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Literal

from sopa.data.text import MAX_WORD_LENGTH
from sopa.errors import SopaError

InputFormat = Literal["conllu", "tokens", "numbered", "text", "sentences"]
UNTOKENIZED_FORMATS = ("text", "sentences")

SAMPLE_ROW_COUNT = 100
ROW_NUMBER_PATTERN = re.compile(r"\d+[.)]?")
_CONLLU_ROW_PATTERN = re.compile(r"\d+([-.]\d+)?(\t[^\t]+){4}")
_NUMBERED_ROW_PATTERN = re.compile(r"\d+([-.]\d+)?[.)]? *\t")
_UNSPACED_TEXT_PATTERN = re.compile(r"\w[。，、！？]")
_SENTENCE_END_PATTERN = re.compile(r"\w\w[.!?…]\W?$")
_CSV_ROW_PATTERN = re.compile(r'"[^"]+"([,;\t]"[^"]*")+|(?=.*[^\W\d])[^\s,;]+([,;][^\s,;]+)+')


def is_comment(line: str) -> bool:
    """Return whether `line` of a plain file is a comment; `#` and `#hashtag` are tokens."""
    return line.startswith(("# ", "%% ")) and "\t" not in line


def detect_format(name: str, lines: Iterable[str]) -> InputFormat:
    """Return the format of the file `name`, which starts with `lines`."""
    stripped = (line for line in map(str.strip, lines) if line and not is_comment(line))
    rows = list(islice((row for row in stripped if not row.startswith("#")), SAMPLE_ROW_COUNT))
    if rows and _CONLLU_ROW_PATTERN.match(rows[0]):
        return "conllu"
    csv_rows = [
        row for row in rows if len(row) <= MAX_WORD_LENGTH and _CSV_ROW_PATTERN.fullmatch(row)
    ]
    if len(csv_rows) > max(1, len(rows) / 2):
        raise SopaError(
            f"{name} has CSV columns, as in {csv_rows[0][:60]!r}. "
            "Save it with tabs and no quotes, or pass --format to `tag apply`."
        )
    numbered_rows = list(filter(_NUMBERED_ROW_PATTERN.match, rows))
    if 2 * len(numbered_rows) > len(rows):
        # With more columns, their meaning is unknown; the CoNLL-U parser reports their count.
        return "numbered" if len(re.split(r"\t+", numbered_rows[0])) == 2 else "conllu"
    return "text" if _is_running_text(rows) else "tokens"


def _is_running_text(rows: list[str]) -> bool:
    text_rows = [
        row
        for row in rows
        if (len(row.split(maxsplit=1)) > 1 and row.count("\t") <= row.count(" ") // 4)
        or len(row) > MAX_WORD_LENGTH
        or _UNSPACED_TEXT_PATTERN.search(row)
    ]
    if 2 * sum(map(len, text_rows)) <= sum(map(len, rows)):
        return False
    # Columns that are separated by spaces must not be tagged as running text.
    field_counts = {len(row.split()) for row in rows}
    is_table = len(rows) > 2 and len(field_counts) == 1 and max(field_counts) in (2, 3, 10)
    is_numbered = [row.split()[0] for row in rows[:2]] == ["1", "2"]
    sentence_count = sum(bool(_SENTENCE_END_PATTERN.search(row)) for row in rows)
    return not (is_table or is_numbered) or 2 * sentence_count > len(rows)
