"""Lemmatize tagged tokens: by lookup, by analogy, or with the edit decoder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sopa.tagging.backoff import select_majorities
from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.lemmas.analogy import LemmaAnalogies
from sopa.tagging.lemmas.capitals import CasingModel
from sopa.tagging.lexicon.lexicon import Lexicon, classify_shape, find_initial_tokens
from sopa.tagging.tagsets import Tagset

if TYPE_CHECKING:  # It imports torch, which `tag study` does not need.
    from sopa.tagging.lemmas.decoder import LemmaDecoder

MAX_DECODED_LENGTH = 48
"""A longer token, such as a URL, is its own lemma."""

LemmaSource = Literal["lexicon", "paradigm", "analogy", "decoder", "copy"]
DecoderTrainer = Callable[[Sequence[tuple[str, str, str]], Tagset], "LemmaDecoder"]
"""Trains a decoder on rows of a lowercase word, its tag and its lowercase lemma."""


class Lemma(NamedTuple):
    text: str
    source: LemmaSource


class _Entry(NamedTuple):
    form: str
    shape: int
    tag: str
    lemma: str


class Lemmatizer:
    """`entries` are a corpus's distinct annotated tokens, with their counts."""

    def __init__(
        self, lexicon: Lexicon, entries: Mapping[_Entry, int], decoder: "LemmaDecoder | None"
    ) -> None:
        self._spelling, self._entries, self.decoder = lexicon.spelling, entries, decoder
        self._get_word_class = cache(lexicon.tagset.get_word_class)
        fold_case = self._spelling.fold_case
        exact_counts: Counter[tuple[tuple[str, int, str], str]] = Counter()
        tag_counts: Counter[tuple[tuple[str, str], str]] = Counter()
        class_counts: Counter[tuple[tuple[str, str], str]] = Counter()
        for (form, shape, tag, lemma), count in entries.items():
            word, folded_lemma = fold_case(form), fold_case(lemma)
            exact_counts[(form, shape, tag), lemma] += count
            tag_counts[(word, tag), folded_lemma] += count
            class_counts[(word, self._get_word_class(tag)), folded_lemma] += count
        self._by_form, self._by_tag = select_majorities(exact_counts), select_majorities(tag_counts)
        self._by_class = select_majorities(class_counts)
        self.rows = [(word, tag, lemma) for (word, tag), lemma in self._by_tag.items()]
        """Each distinct lowercase word and tag, with its commonest lowercase lemma."""
        self._analogies = LemmaAnalogies(self.rows, lexicon.tagset)
        self._casing = CasingModel(lexicon, entries)

    @classmethod
    def from_corpus(
        cls, corpus: Corpus, lemmas: Sequence[str], lexicon: Lexicon, train_decoder: DecoderTrainer
    ) -> "Lemmatizer":
        """`lemmas` has `_` for each token that is not annotated; it is not learned."""
        text = corpus.text
        shapes = map(classify_shape, text.forms, find_initial_tokens(text))
        entries = map(_Entry, text.forms, shapes, corpus.tags, lemmas)
        lemmatizer = cls(lexicon, Counter(item for item in entries if item.lemma != "_"), None)
        rows = [row for row in lemmatizer.rows if _is_decodable(row[0]) and _is_decodable(row[2])]
        if any(word != lemma for word, _, lemma in rows):
            lemmatizer.decoder = train_decoder(rows, corpus.tagset)
        return lemmatizer

    def get_state(self) -> dict[str, Any]:
        rows = ("\t".join(map(str, (*entry, count))) for entry, count in self._entries.items())
        return {"entries": "\n".join(rows), "decoder": self.decoder and self.decoder.get_state()}

    @classmethod
    def from_state(cls, lexicon: Lexicon, entries: str, decoder: Any) -> "Lemmatizer":
        from sopa.tagging.lemmas.decoder import LemmaDecoder

        rows = (row.split("\t") for row in entries.split("\n"))
        counts = {
            _Entry(form, int(shape), tag, lemma): int(count)
            for form, shape, tag, lemma, count in rows
        }
        return cls(lexicon, counts, decoder and LemmaDecoder.from_state(decoder, lexicon.tagset))

    def lemmatize(self, text: Text, tags: Sequence[str]) -> list[Lemma]:
        tokens = list(zip(text.forms, find_initial_tokens(text), tags, strict=True))
        lemmas: dict[tuple[str, bool, str], Lemma] = {}
        undecoded = []
        for token in dict.fromkeys(tokens):
            form, is_initial, tag = token
            shape = classify_shape(form, is_initial)
            if lemma := self._by_form.get((form, shape, tag)):
                lemmas[token] = Lemma(lemma, "lexicon")
                continue
            word = self._spelling.fold_case(form)
            if (match := self._find_lemma(word, tag)) is None and (
                respelled := self._spelling.respell_word(form)
            ) != form:
                form, word = respelled, self._spelling.fold_case(respelled)
                match = self._find_lemma(word, tag)
            if match is None and self.decoder and _is_decodable(word):
                undecoded.append((token, word, form, shape))
            elif match is None and len(word) > MAX_DECODED_LENGTH:
                lemmas[token] = Lemma(form, "copy")
            else:
                lemma, source = match or Lemma(word, "copy")
                lemmas[token] = Lemma(self._casing.restore_casing(lemma, form, shape, tag), source)
        if self.decoder and undecoded:
            outputs = self.decoder.decode_lemmas(
                [(word, token[2]) for token, word, _, _ in undecoded]
            )
            for (token, word, form, shape), output in zip(undecoded, outputs, strict=True):
                lemma = self._casing.restore_casing(output.strip() or word, form, shape, token[2])
                lemmas[token] = Lemma(lemma, "decoder" if output.strip() else "copy")
        return [lemmas[token] for token in tokens]

    def _find_lemma(self, word: str, tag: str) -> Lemma | None:
        """Return a lowercase lemma from the sources that precede the decoder."""
        lemma = self._by_tag.get((word, tag)) or self._by_class.get(
            (word, self._get_word_class(tag))
        )
        if lemma:
            return Lemma(lemma, "lexicon")
        if not _is_decodable(word):
            return None
        if lemma := self._analogies.find_known_lemma(word, tag):
            return Lemma(lemma, "paradigm")
        if lemma := self._analogies.transfer_suffix(word, tag):
            return Lemma(lemma, "analogy")
        return None


def _is_decodable(word: str) -> bool:
    return len(word) <= MAX_DECODED_LENGTH and any(map(str.isalpha, word))
