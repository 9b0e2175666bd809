"""An external tagger, represented by a file of its output."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from sopa.errors import SopaError
from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.files import CONFIDENCE_KEY, NUMBER_PATTERN, TokenFile
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.parsing.sentences import make_line_error
from sopa.tagging.taggers.base import Tagging
from sopa.tagging.tagset_detection import count_valid_tags
from sopa.tagging.tagsets import MSD, MSD_SL, Tagset

_MISC_CONFIDENCE_PATTERN = re.compile(rf"(?:^|\|){CONFIDENCE_KEY}=([^|]*)")


class _TaggedToken(NamedTuple):
    form: str
    line_number: int
    tag: str
    confidence: float


class ExternalOutput:
    """Reads a tagger's output in step with a reference text. Sentence boundaries may differ."""

    def __init__(self, name: str, chunks: Iterable[TokenFile], tagset: Tagset) -> None:
        self._name, self._tokens = name, _iter_tagged_tokens(chunks, tagset)
        self._line_number = self._reference_line = 0

    def read_tagging(self, reference: TokenFile, is_last: bool) -> Tagging:
        """Return the tags of the next chunk, `reference`. Raise SopaError if the tokens differ."""
        tags, confidences = [], []
        for form, line_number in zip(reference.text.forms, reference.line_numbers, strict=True):
            self._reference_line = line_number
            location = reference.name, self._reference_line
            if (token := next(self._tokens, None)) is None:
                raise _make_length_error((self._name, self._line_number), location)
            self._line_number = token.line_number
            if token.form != form:
                raise make_line_error(
                    self._name,
                    token.line_number,
                    f"the token {token.form[:60]!r} does not match {form[:60]!r} "
                    f"in {reference.name}, line {self._reference_line}.",
                )
            tags.append(token.tag)
            confidences.append(token.confidence)
        if is_last and (token := next(self._tokens, None)):
            raise _make_length_error(
                (reference.name, self._reference_line), (self._name, token.line_number)
            )
        return Tagging.from_tags(tags, confidences)


class ExternalTagger:
    """Tags any subset of the tokens of a text with the tags that `tagging` has for them."""

    def __init__(self, tagging: Tagging) -> None:
        self._tagging = tagging

    @classmethod
    def from_file(cls, output: TokenFile, reference: TokenFile, tagset: Tagset) -> "ExternalTagger":
        reader = ExternalOutput(output.name, [output], tagset)
        return cls(reader.read_tagging(reference, is_last=True))

    def tag(self, text: Text) -> Tagging:
        return self._tagging.select_rows(text.positions)

    def get_trained_tagger(self, corpus: Corpus, lexicon: Lexicon) -> "ExternalTagger":
        """Implement `Trainer`; an external tagger is already trained."""
        return self

    def get_state(self) -> dict[str, Any]:
        return {}


def select_codes(file: TokenFile, tagset: Tagset) -> Tagset:
    """Return `tagset`, or for Slovene MSDs the language of codes that reads more of `file`."""
    if not tagset.is_slovene:
        return tagset
    return max((tagset, MSD, MSD_SL), key=partial(count_valid_tags, file.get_raw_tags(tagset)))


def _make_length_error(end: tuple[str, int], continuation: tuple[str, int]) -> SopaError:
    """Both arguments are a file name and a line number, which is 0 before the first token."""
    if not end[1]:
        return SopaError(f"{end[0]} has no tokens.")
    name, line_number = continuation
    return make_line_error(*end, f"the tokens end here but continue in {name}, line {line_number}.")


def _iter_tagged_tokens(chunks: Iterable[TokenFile], tagset: Tagset) -> Iterator[_TaggedToken]:
    """The first chunk decides the file's codes, and whether its third column has confidences."""
    has_confidences = None
    for chunk in (chunk for chunk in chunks if chunk.words):
        if has_confidences is None:
            has_confidences = chunk.is_conllu or chunk.has_numeric_third_column
            tagset = select_codes(chunk, tagset)
        confidences = _parse_confidences(chunk) if has_confidences else [1.0] * len(chunk.words)
        columns = chunk.text.forms, chunk.line_numbers, chunk.parse_tags(tagset), confidences
        yield from map(_TaggedToken, *columns)


def _parse_confidences(output: TokenFile) -> list[float]:
    if output.is_conllu:
        matches = map(_MISC_CONFIDENCE_PATTERN.search, output.get_column("misc"))
        raw_values = [match.group(1) if match else "_" for match in matches]
    else:
        raw_values = output.third_column
    confidences = []
    for value, line in zip(raw_values, output.line_numbers, strict=True):
        number = "1" if value == "_" else value.replace(",", ".")
        if not (NUMBER_PATTERN.fullmatch(number) and 0 <= float(number) <= 1):
            raise output.make_error(
                line, f"confidence must be a number in [0, 1], got {value[:60]!r}."
            )
        confidences.append(float(number))
    return confidences
