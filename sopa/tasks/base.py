"""The Task interface: the columns that a model reads and writes, and their tokenization."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from sopa.data import symbols
from sopa.data.orthography import Orthography, measure_orthography
from sopa.data.symbols import Notation, Span
from sopa.data.text import join_columns, split_tags, split_unimorph_tags

TAG_PREFIX = "\t"
"""Distinguishes a tag from a letter among the symbols of a field that has both."""


@dataclass(frozen=True)
class Tokenizer:
    """Converts between text and symbols."""

    split: Callable[[str], Sequence[str]]
    join: Callable[[Iterable[str]], str]
    is_ordered: bool
    """False if the symbols form a set, in which their order and the end mean nothing."""
    locate: Callable[[str], list[Span]] = symbols.locate_characters
    """Returns the span of each symbol in a source text."""
    unify: Callable[[str], str] = str
    """Returns one spelling for the equivalent spellings of a text."""

    def canonicalize(self, text: str) -> str:
        """Return `text` as a model would write its symbols."""
        return self.join(self.split(text))

    def get_comparison_key(self, text: str) -> Hashable:
        """Return a value that is equal for equivalent texts, such as `N;PL` and `PL;N`."""
        return self.unify(text) if self.is_ordered else frozenset(self.split(text))


def _join_jamo(jamo: Iterable[str]) -> str:
    return symbols.compose_hangul("".join(jamo))


def _split_jamo_morphs(text: str) -> list[str]:
    return symbols.split_segmented_word(symbols.decompose_hangul(text))


CHARACTERS = Tokenizer(str, "".join, is_ordered=True)
JAMO = Tokenizer(symbols.decompose_hangul, _join_jamo, True, symbols.locate_jamo)
SPACED = Tokenizer(symbols.split_spaced_symbols, " ".join, True, symbols.locate_spaced_symbols)
TAGS = Tokenizer(split_unimorph_tags, ";".join, is_ordered=False)
MORPHS = Tokenizer(symbols.split_segmented_word, "".join, True, unify=symbols.unify_boundaries)
"""Characters, and the morph boundary as one symbol."""

_WORD_TOKENIZERS = {"characters": CHARACTERS, "jamo": JAMO, "spaced": SPACED}
_MORPH_TOKENIZERS = {"jamo": replace(MORPHS, split=_split_jamo_morphs, join=_join_jamo)}
_TAG_TOKENIZERS = {
    "unimorph": TAGS,
    "ud": Tokenizer(split_tags, "|".join, is_ordered=False),
    "mixed": Tokenizer(split_tags, symbols.join_mixed_tags, is_ordered=False),
}


@dataclass(frozen=True)
class Field:
    """The input or the output of a task: some of the columns `lemma`, `form` and `tags`.

    Its text has a tab between two columns. With `tag_tokenizer`, the text is a word and its tags.
    """

    columns: tuple[str, ...]
    tokenizer: Tokenizer
    tag_tokenizer: Tokenizer | None = None

    def read(self, row: object) -> str:
        """Return the text of these columns in `row`."""
        return join_columns(row, self.columns)

    def partition(self, text: str) -> tuple[str, str]:
        """Return the part of `text` for `tokenizer`, and the part for `tag_tokenizer`."""
        if not self.tag_tokenizer:
            return text, ""
        word, _, tags = text.partition("\t")
        return word, tags

    def split(self, text: str) -> Sequence[str]:
        """Return the symbols of `text`. Tags that follow a word start with `TAG_PREFIX`."""
        word, tags = self.partition(text)
        word_symbols = self.tokenizer.split(word) if word else []
        if not (tags and self.tag_tokenizer):
            return word_symbols
        return [*word_symbols, *(TAG_PREFIX + tag for tag in self.tag_tokenizer.split(tags))]

    def join(self, field_symbols: Sequence[str]) -> str:
        """Invert `split`."""
        if not self.tag_tokenizer:
            return self.tokenizer.join(field_symbols)
        word = self.tokenizer.join(item for item in field_symbols if item[0] != TAG_PREFIX)
        tags = self.tag_tokenizer.join(item[1:] for item in field_symbols if item[0] == TAG_PREFIX)
        return f"{word}\t{tags}"

    def canonicalize(self, text: str) -> str:
        """Return `text` as a model would write its symbols."""
        return self.join(self.split(text))

    def get_comparison_key(self, text: str) -> Hashable:
        """Return a value that is equal for equivalent texts, such as `N;PL` and `PL;N`."""
        word, tags = self.partition(text)
        key = self.tokenizer.get_comparison_key(word)
        return (key, self.tag_tokenizer.get_comparison_key(tags)) if self.tag_tokenizer else key


@dataclass(frozen=True)
class Task:
    """A mapping from `source` to `target`. Its config file selects the default decoder.

    The encoder reads the word of `source`; the decoder reads its tags, if any, as features.
    """

    name: str
    source: Field
    target: Field
    metrics: tuple[str, ...]
    """Keys of `sopa.evaluation.metrics.METRICS`. `metrics.json` reports each as `test_<key>`."""

    @property
    def shares_vocabulary(self) -> bool:
        """Whether the output consists of the same kind of symbols as the input."""
        return self.source.tokenizer is self.target.tokenizer and not self.target.tag_tokenizer

    @property
    def outputs_word(self) -> bool:
        """Whether the output starts with a word, which may copy letters of the input."""
        return self.target.tokenizer.is_ordered

    @property
    def outputs_morphs(self) -> bool:
        """Whether the output is the input word with morph boundaries."""
        return self.target.tokenizer.unify is MORPHS.unify

    @property
    def has_features(self) -> bool:
        """Whether the input has tags."""
        return self.source.tag_tokenizer is not None

    def split_source(self, text: str) -> Sequence[str]:
        """Return the symbols that the encoder reads for the source `text`."""
        return self.source.tokenizer.split(self.source.partition(text)[0])

    def apply_notation(self, notation: Notation) -> "Task":
        """Return this task with the tokenizers of `notation`."""
        tag_tokenizer = _TAG_TOKENIZERS[notation.tag_format]
        tokenizers = {
            CHARACTERS: _WORD_TOKENIZERS[notation.symbols],
            MORPHS: _MORPH_TOKENIZERS.get(notation.symbols, MORPHS),
            TAGS: tag_tokenizer,
        }
        source, target = (
            Field(
                field.columns,
                tokenizers.get(field.tokenizer, field.tokenizer),
                field.tag_tokenizer and tag_tokenizer,
            )
            for field in (self.source, self.target)
        )
        return replace(self, source=source, target=target)

    def measure_orthography(self, sources: Sequence[str], targets: Sequence[str]) -> Orthography:
        """Return the statistics by which a model trained on these texts normalizes its input."""
        words = [self.source.partition(source)[0] for source in sources]
        if self.outputs_word:
            return measure_orthography(words, outputs=targets)
        tags = {target: set(self.target.tokenizer.split(target)) for target in set(targets)}
        return measure_orthography(words, tags=[tags[target] for target in targets])
