"""Parse any input format lazily, in chunks of whole sentences."""

from collections.abc import Iterable, Iterator
from itertools import chain

from sopa.tagging.files import TokenFile
from sopa.tagging.parsing.formats import (
    SAMPLE_ROW_COUNT,
    UNTOKENIZED_FORMATS,
    InputFormat,
    detect_format,
)
from sopa.tagging.parsing.lines import MAX_LINE_LENGTH
from sopa.tagging.parsing.paragraphs import tokenize_lines
from sopa.tagging.parsing.sentences import Sentence, make_line_error, parse_sentences
from sopa.tagging.parsing.tokenizer import Tokenizer

CHUNK_LINES = 20_000
"""The number of tokens and comments that are tagged together."""
_MAX_CHUNK_CHARACTERS = 4_000_000
_MAX_SAMPLE_CHARACTERS = 100_000


def parse_input(
    name: str,
    lines: Iterable[str | None],
    input_format: InputFormat | None = None,
    tokenizer: Tokenizer | None = None,
) -> tuple[InputFormat, Iterator[Sentence | None]]:
    """Return the format of `lines`, and their sentences; None marks a pause in the input.

    Untokenised text is an error without a `tokenizer`.
    """
    lines = iter(lines)
    if input_format is None:
        sample = _read_sample(lines)
        input_format, lines = detect_format(name, filter(None, sample)), chain(sample, lines)
    if input_format in UNTOKENIZED_FORMATS:
        if tokenizer:
            return input_format, tokenize_lines(lines, tokenizer, input_format == "sentences")
        input_format = "tokens"
    return input_format, parse_sentences(name, _reject_long_lines(name, lines), input_format)


def _read_sample(lines: Iterator[str | None]) -> list[str | None]:
    """Read the lines that format detection needs, but stop at a pause after a blank line."""
    sample: list[str | None] = []
    row_count = character_count = 0
    for line in lines:
        if line is None:
            if row_count and not (sample[-1] or "").strip():
                return [*sample, None]
            continue
        sample.append(line)
        row_count += not (line.isspace() or line.startswith("#"))
        character_count += len(line)
        if row_count == SAMPLE_ROW_COUNT or character_count > _MAX_SAMPLE_CHARACTERS:
            break
    return sample


def _reject_long_lines(name: str, lines: Iterable[str | None]) -> Iterator[str | None]:
    line_number = 0
    for line in lines:
        if line is not None:
            line_number += 1
            if len(line) > MAX_LINE_LENGTH:
                message = f"the line exceeds the limit of {MAX_LINE_LENGTH:,} characters."
                raise make_line_error(name, line_number, message)
        yield line


def iter_chunks(
    name: str,
    lines: Iterable[str | None],
    input_format: InputFormat | None = None,
    tokenizer: Tokenizer | None = None,
) -> Iterator[tuple[TokenFile, bool]]:
    """Yield chunks of about `CHUNK_LINES` lines, and whether each is the last, which may be empty.

    A chunk also ends at a pause in the input, so that a pipeline receives its output at once.
    """
    input_format, parsed = parse_input(name, lines, input_format, tokenizer)
    sentences: list[Sentence] = []
    line_count = character_count = 0
    for sentence in parsed:
        if sentence:
            sentences.append(sentence)
            line_count += len(sentence.rows) + len(sentence.comments)
            character_count += sum(map(len, chain(sentence.comments, *sentence.rows)))
        is_full = line_count >= CHUNK_LINES or character_count > _MAX_CHUNK_CHARACTERS
        if is_full or (sentence is None and sentences):
            yield TokenFile(name, sentences, input_format), False
            sentences, line_count, character_count = [], 0, 0
    yield TokenFile(name, sentences, input_format), True
