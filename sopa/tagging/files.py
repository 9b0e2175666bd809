"""A token file, or a chunk of one: its text, its annotations, and its CoNLL-U serialization."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from sopa.data.text import normalize_text
from sopa.errors import SopaError
from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.parsing.formats import InputFormat, detect_format
from sopa.tagging.parsing.lines import split_lines
from sopa.tagging.parsing.sentences import (
    COLUMN_INDICES,
    FORM,
    MISC,
    Sentence,
    make_line_error,
    parse_sentences,
)
from sopa.tagging.tagset_detection import InvalidTagError, choose_tagset, parse_distinct_tags
from sopa.tagging.tagsets import Tagset

MAX_SENTENCE_LENGTH = 400
"""Longer sentences are split for tagging, which bounds memory use."""
ANNOTATION_COLUMNS = ("lemma", "upos", "xpos", "feats")
CONFIDENCE_KEY = "TagConfidence"
"""The MISC key that stores a tag's confidence."""
NUMBER_PATTERN = re.compile(r"-?\d*[.,]?\d+([eE][-+]?\d+)?")

_REPLACED_MISC_PATTERN = re.compile(f"_|{CONFIDENCE_KEY}=.*")
_NEWDOC_PATTERN = re.compile(r"#\s*newdoc\b")


class TokenFile:
    """Parsed sentences. `words` excludes multiword ranges and empty nodes.

    `content` is a file's text, or sentences that were parsed as `input_format`.
    """

    def __init__(
        self, name: str, content: str | Sequence[Sentence], input_format: InputFormat = "tokens"
    ) -> None:
        if isinstance(content, str):
            lines = list(split_lines(content))
            input_format = detect_format(name, lines)
            if input_format == "text":
                input_format = "tokens"  # The parser reports the first line of several tokens.
            content = list(filter(None, parse_sentences(name, lines, input_format)))
        self.name, self.sentences = name, content
        self.is_conllu = input_format not in ("tokens", "numbered")
        self.words = [word for sentence in content for word in sentence.words]
        self.line_numbers = [number for sentence in content for number in sentence.line_numbers]
        self.third_column = [value for sentence in content for value in sentence.third_column]

    def make_error(self, line_number: int, message: str) -> SopaError:
        return make_line_error(self.name, line_number, message)

    def get_column(self, name: str) -> list[str]:
        """Return each word's value in the CoNLL-U column `name`, which is `_` if it is empty."""
        index = COLUMN_INDICES[name]
        return [word[index].strip() or "_" for word in self.words]

    @cached_property
    def text(self) -> Text:
        forms = [normalize_text(word[FORM]) for word in self.words]
        starts = [0]
        for sentence in self.sentences:
            end = starts[-1] + len(sentence.words)
            if len(sentence.words) > MAX_SENTENCE_LENGTH:
                for index in range(starts[-1] + 1, end):
                    if (
                        forms[index - 1] in (".", "!", "?")
                        or index - starts[-1] == MAX_SENTENCE_LENGTH
                    ):
                        starts.append(index)
            if sentence.words:
                starts.append(end)
        return Text(forms, np.array(starts), np.arange(len(forms)))

    @cached_property
    def has_numeric_third_column(self) -> bool:
        """Whether a plain file's third column has confidences rather than lemmas."""
        number_count = sum(bool(NUMBER_PATTERN.fullmatch(value)) for value in self.third_column)
        return 2 * number_count > len(self.third_column)

    def get_lemmas(self) -> list[str]:
        """Return each word's lemma in NFC, or `_` if it has none."""
        if self.is_conllu:
            return list(map(normalize_text, self.get_column("lemma")))
        if self.has_numeric_third_column:
            return ["_"] * len(self.words)
        return list(map(normalize_text, self.third_column))

    def get_raw_tags(self, tagset: Tagset) -> list[str]:
        columns = tagset.columns if self.is_conllu else ("xpos",)
        return list(map("|".join, zip(*map(self.get_column, columns), strict=True)))

    def describe_invalid_tag(self, tagset: Tagset, error: InvalidTagError) -> str:
        """Return the file name, the line and the cause of `error`."""
        column_name = "+".join(tagset.columns).upper() if self.is_conllu else "column 2"
        line_number = self.line_numbers[self.get_raw_tags(tagset).index(error.raw_tag)]
        cause = (
            f"{error.raw_tag[:60]!r} in {column_name} is not {tagset.description}: {error}."
            if error.raw_tag.strip("_|")
            else f"the token has no tag in {column_name}; columns must be tab-separated."
        )
        return str(self.make_error(line_number, cause))

    def parse_tags(self, tagset: Tagset) -> list[str]:
        raw_tags = self.get_raw_tags(tagset)
        try:
            parsed_tags = parse_distinct_tags(raw_tags, tagset)
        except InvalidTagError as error:
            hint = " Correct it, or choose another --tagset." if error.raw_tag.strip("_|") else ""
            raise SopaError(self.describe_invalid_tag(tagset, error) + hint) from error
        return [parsed_tags[tag] for tag in raw_tags]

    def detect_tagset(self) -> tuple[Tagset, str | None]:
        """Return a tagset that reads every token, and why a more specific one does not."""
        choice = choose_tagset(self.get_raw_tags, self.text.forms)
        reason = choice.rejection and self.describe_invalid_tag(*choice.rejection)
        if choice.tagset is None:
            raise SopaError(
                reason
                or f"{self.name}: the tag column repeats the tokens, so it seems to have lemmas. "
                "Order the columns as token, tag, lemma, or pass --tagset atomic."
            )
        return choice.tagset, reason

    def build_corpus(self, tagset: Tagset | None = None) -> Corpus:
        if not self.words:
            raise SopaError(f"{self.name} has no tokens.")
        tagset = tagset or self.detect_tagset()[0]
        lemmas = [
            form if lemma == "_" else lemma
            for form, lemma in zip(self.text.forms, self.get_lemmas(), strict=True)
        ]
        starts_document = [
            any(map(_NEWDOC_PATTERN.match, sentence.comments)) for sentence in self.sentences
        ]
        documents = np.repeat(
            np.cumsum(starts_document), [len(sentence.words) for sentence in self.sentences]
        )
        return Corpus(self.text, self.parse_tags(tagset), lemmas, documents, tagset)

    def serialize_conllu(
        self,
        columns: Mapping[str, Sequence[str]],
        confidences: Sequence[float] | None = None,
        explanations: Mapping[str, Mapping[int, str]] | None = None,
    ) -> Iterator[str]:
        """Yield CoNLL-U sentences, with the words' values in `columns` replaced.

        `explanations` maps a comment's key to its text by word index.
        """
        replacements = [(COLUMN_INDICES[name], values) for name, values in columns.items()]
        index = 0
        for sentence in self.sentences:
            comments, lines = list(sentence.comments), []
            for row in sentence.rows:
                if row[0].isdecimal():
                    row = row.copy()
                    for column_index, values in replacements:
                        row[column_index] = values[index]
                    if confidences is not None:
                        row[MISC] = _set_confidence(row[MISC], confidences[index])
                    if explanations:
                        comments += (
                            f"# {key} {row[0]} = {texts[index]}"
                            for key, texts in explanations.items()
                            if index in texts
                        )
                    index += 1
                lines.append("\t".join(row))
            yield "\n".join(comments + lines) + ("\n\n" if lines else "\n")


def _set_confidence(misc: str, confidence: float) -> str:
    items = [item for item in misc.split("|") if not _REPLACED_MISC_PATTERN.fullmatch(item)]
    return "|".join([*items, f"{CONFIDENCE_KEY}={confidence:.3f}"])
