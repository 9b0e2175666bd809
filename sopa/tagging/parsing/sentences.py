"""Parse the lines of a CoNLL-U or one-token-a-line file into sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_id_value

from sopa.errors import SopaError
from sopa.tagging.parsing.formats import ROW_NUMBER_PATTERN, InputFormat, is_comment

COLUMN_INDICES = {name: index for index, name in enumerate(DEFAULT_FIELDS)}
FORM, LEMMA, XPOS, MISC = (COLUMN_INDICES[name] for name in ("form", "lemma", "xpos", "misc"))

MAX_SENTENCE_LINES = 10_000
"""Bounds memory use: a longer plain sentence is split, and a longer CoNLL-U one is refused."""

Row = list[str]
"""The ten CoNLL-U columns, verbatim; `conllu` would reformat FEATS, DEPS and MISC."""


@dataclass
class Sentence:
    """One block of a file. Comments are kept verbatim; `conllu` drops most free-form ones."""

    comments: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    words: list[Row] = field(default_factory=list)
    """The rows other than multiword ranges and empty nodes."""
    line_numbers: list[int] = field(default_factory=list)
    """The source line of each word."""
    third_column: list[str] = field(default_factory=list)
    """A plain file's third column: lemmas in a corpus, confidences in a tagger's output."""

    def add_word(self, form: str, line_number: int, xpos: str = "_", misc: str = "_") -> None:
        row = [str(len(self.words) + 1), form, "_", "_", xpos, "_", "_", "_", "_", misc]
        self.rows.append(row)
        self.words.append(row)
        self.line_numbers.append(line_number)

    def add_multiword_token(self, form: str, word_count: int, misc: str) -> None:
        """Add the range of the next `word_count` words."""
        word_range = f"{len(self.words) + 1}-{len(self.words) + word_count}"
        self.rows.append([word_range, form, *"_______", misc])


def make_line_error(name: str, line_number: int, message: str) -> SopaError:
    return SopaError(f"{name}, line {line_number}: {message}")


def parse_sentences(
    name: str, lines: Iterable[str | None], input_format: InputFormat
) -> Iterator[Sentence | None]:
    """Yield each sentence as soon as it is complete. None, a pause in `lines`, is passed on."""
    add_line = _LINE_PARSERS[input_format]
    sentence, line_number = Sentence(), 0
    for line in lines:
        if line is None:
            yield None
            continue
        line_number += 1
        if not (line := line.strip()):
            if sentence.rows:
                yield sentence
                sentence = Sentence()
            continue
        if len(sentence.rows) + len(sentence.comments) == MAX_SENTENCE_LINES:
            if input_format == "conllu":
                message = f"the sentence exceeds the limit of {MAX_SENTENCE_LINES:,} lines."
                raise make_line_error(name, line_number, message)
            yield sentence
            sentence = Sentence()
        try:
            add_line(sentence, line, line_number)
        except (ValueError, ParseException) as error:
            raise make_line_error(name, line_number, str(error)) from error
    if sentence.rows or sentence.comments:
        yield sentence


def _add_conllu_line(sentence: Sentence, line: str, line_number: int) -> None:
    if line[0] == "#":
        sentence.comments.append(line)
        return
    row = line.split("\t")
    if len(row) != len(DEFAULT_FIELDS):
        raise ValueError(f"expected 10 tab-separated CoNLL-U columns, got {len(row)}.")
    sentence.rows.append(row)
    if row[0] != (expected_id := str(len(sentence.words) + 1)):
        row[0] = row[0].strip()
        if isinstance(parse_id_value(row[0]), tuple):
            return
        if row[0] != expected_id:
            raise ValueError(
                f"expected ID {expected_id}, got {row[0]}; a word or a blank line may be missing."
            )
    if not row[FORM].strip():
        raise ValueError("the FORM column is empty.")
    sentence.words.append(row)
    sentence.line_numbers.append(line_number)


def _add_plain_line(sentence: Sentence, line: str, line_number: int) -> None:
    if is_comment(line):
        sentence.comments.append(line.replace("%%", "#", 1) if line[0] == "%" else line)
        return
    # TnT pads its columns with several tabs.
    fields = [text for text in map(str.strip, line.split("\t")) if text]
    if len(fields) == 1 and " " in line:
        raise ValueError(
            f"expected one token per line and tab-separated columns, got {line[:60]!r}. "
            "`tag apply --format text` reads untokenised text."
        )
    if len(fields) > 3:
        expected = "a token, its tag, and its lemma or confidence"
        raise ValueError(f"got {len(fields)} columns; expected {expected}, or CoNLL-U.")
    form, tag, third_field = [*fields, "_", "_"][:3]
    sentence.third_column.append(third_field)
    sentence.add_word(form, line_number, xpos=tag)


def _add_numbered_line(sentence: Sentence, line: str, line_number: int) -> None:
    if not is_comment(line):
        number, *fields = (text for text in map(str.strip, line.split("\t")) if text)
        if len(fields) != 1 or not ROW_NUMBER_PATTERN.fullmatch(number):
            raise ValueError(
                f"most rows are numbered, so expected a number, a tab and a token, got "
                f"{line[:60]!r}. If the numbers are the tokens, pass --format tokens."
            )
        line = fields[0]
    _add_plain_line(sentence, line, line_number)


_LINE_PARSERS = {
    "conllu": _add_conllu_line,
    "tokens": _add_plain_line,
    "numbered": _add_numbered_line,
}
