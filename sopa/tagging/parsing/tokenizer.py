"""Split text into sentences and words with ICU, and adapt the result to a corpus's conventions."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from icu4py.breakers import SentenceBreaker, WordBreaker

from sopa.data.casing import capitalize_initial, is_all_capitals, to_lowercase, to_uppercase
from sopa.data.characters import is_invisible
from sopa.tagging.backoff import BackoffTable
from sopa.tagging.parsing.sentences import FORM, MISC, Sentence
from sopa.tagging.spelling import mask_digits

NO_SPACE = "SpaceAfter=No"

_LOCALE = "und"
_JOIN, _SPLIT = "join", "split"
_ADDRESS_PATTERN = re.compile(
    r"(?:\b(?:https?://|www\.)[^\s<>\"«»“”]+|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+)(?<![^\w/])"
)
_APOSTROPHE_PATTERN = re.compile("(['’])")
_BOUNDARY = " "
_MAX_CONTRACTION_PARTS = 5


class Token(NamedTuple):
    """A span of the text. It has several `words` if it is a contraction."""

    start: int
    end: int
    words: Sequence[str]


class Tokenizer:
    """Without arguments, it follows the Unicode segmentation rules (UAX #29).

    `junctions` decide whether adjacent segments are one token, as in `dr.` and `e-mail`.
    `contractions` map a lowercase token to its words. `final_abbreviations` may end a sentence.
    """

    def __init__(
        self,
        junctions: Mapping[str, str] | None = None,
        contractions: Mapping[str, list[str]] | None = None,
        final_abbreviations: Iterable[str] = (),
    ) -> None:
        self._junctions = BackoffTable(junctions)
        self._contractions = dict(contractions or {})
        self._final_abbreviations = frozenset(final_abbreviations)

    @classmethod
    def from_sentences(cls, sentences: Sequence[Sentence]) -> "Tokenizer":
        tokenized = [list(_iter_surface_tokens(sentence)) for sentence in sentences]
        return cls(
            _learn_junctions(tokenized).labels,
            _learn_contractions(tokenized),
            _learn_final_abbreviations(tokenized),
        )

    def get_state(self) -> dict[str, Any]:
        return {
            "junctions": self._junctions.labels,
            "contractions": self._contractions,
            "final_abbreviations": sorted(self._final_abbreviations),
        }

    def split_tokens(self, text: str) -> list[Token]:
        spans = _find_segments(text)
        segments = [_BOUNDARY, *(text[start:end] for start, end, _ in spans), _BOUNDARY]
        merged: list[list[int]] = []
        for index, (start, end, is_continuation) in enumerate(spans):
            if merged and merged[-1][1] == start:
                keys = _get_junction_keys(*segments[index - 1 : index + 3])
                label = self._junctions.predict_label(keys)
                if is_continuation and (
                    label is None or self._is_inside_contraction(text, spans, index)
                ):
                    label = _JOIN
                if label == _JOIN:
                    merged[-1][1] = end
                    continue
            merged.append([start, end])
        return [Token(start, end, self._expand_token(text[start:end])) for start, end in merged]

    def split_sentences(self, text: str) -> list[list[Token]]:
        """Split one paragraph, whose whitespace must be single spaces."""
        boundaries = {start for start, _ in _iter_spans(SentenceBreaker(text, _LOCALE))}
        sentences: list[list[Token]] = []
        for token in self.split_tokens(text):
            if not sentences or (
                token.start in boundaries
                and not text[token.start].islower()
                and self._may_end_sentence(sentences[-1][-1].words[-1])
            ):
                sentences.append([])
            sentences[-1].append(token)
        return sentences

    def _is_inside_contraction(
        self, text: str, spans: Sequence[tuple[int, int, bool]], index: int
    ) -> bool:
        """Whether the ICU segment that contains `spans[index]` is a known contraction."""
        first, last = index, index
        while spans[first][2] and index - first < _MAX_CONTRACTION_PARTS:
            first -= 1
        while (
            last + 1 < len(spans) and spans[last + 1][2] and last - index < _MAX_CONTRACTION_PARTS
        ):
            last += 1
        return _fold_segment(text[spans[first][0] : spans[last][1]]) in self._contractions

    def _may_end_sentence(self, word: str) -> bool:
        return not _is_abbreviation(word) or _fold_segment(word) in self._final_abbreviations

    def _expand_token(self, token: str) -> Sequence[str]:
        if not (words := self._contractions.get(key := _fold_segment(token))):
            return (token,)
        if _fold_segment("".join(words)) == key:
            offsets = accumulate(map(len, words), initial=0)
            return [token[start:end] for start, end in pairwise(offsets)]
        if is_all_capitals(token):
            return list(map(to_uppercase, words))
        return [capitalize_initial(words[0]), *words[1:]] if token[0].isupper() else words


def _iter_spans(segments: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Yield offsets in code points; ICU's own are in UTF-16 units."""
    return pairwise(accumulate(map(len, segments), initial=0))


def _find_segments(text: str) -> list[tuple[int, int, bool]]:
    """Return the non-blank spans of `text`, and whether ICU joins each to the previous one."""
    addresses = dict(match.span() for match in _ADDRESS_PATTERN.finditer(text))
    spans, position = [], 0
    for start, end in _iter_spans(WordBreaker(text, _LOCALE)):
        if end <= position:
            continue
        start = max(start, position)
        if start in addresses:
            position = addresses[start]
            spans.append((start, position, False))
        elif (segment := text[start:end]).isalnum():
            spans.append((start, end, False))
        elif segment != " " and not all(c.isspace() or is_invisible(c) for c in segment):
            # ICU attaches a combining mark to a preceding space, and never splits at an apostrophe.
            start += len(segment) - len(segment.lstrip())
            for index, part in enumerate(filter(None, _APOSTROPHE_PATTERN.split(segment.lstrip()))):
                spans.append((start, start + len(part), index > 0))
                start += len(part)
    return spans


def _fold_segment(segment: str) -> str:
    return mask_digits(to_lowercase(segment)).replace("’", "'")


def _get_shape(segment: str) -> str:
    if segment[0].isdigit():
        return "0"
    if segment[0].isupper():
        return "A" if len(segment) == 1 else "Aa"
    return "a" if segment[0].isalpha() else _fold_segment(segment[0])


def _get_junction_keys(before: str, left: str, right: str, after: str) -> tuple[str, ...]:
    """Return the backoff keys of the junction between `left` and `right`."""
    shapes = f"{_get_shape(left).replace('Aa', 'a')}\t{_get_shape(right)}"
    words = f"{_fold_segment(left)}\t{_fold_segment(right)}"
    # The side of the punctuation mark is the informative one: `3. maja`, `e-mail`.
    context = _get_shape(after) if left[0].isalnum() else _get_shape(before)
    return f"0{shapes}", f"1{shapes}\t{context}", f"2{words}", f"3{words}\t{context}"


def _is_abbreviation(word: str) -> bool:
    return word[-1] == "." and word[0].isalnum()


class _SurfaceToken(NamedTuple):
    form: str
    words: tuple[str, ...]
    has_space_after: bool


def _iter_surface_tokens(sentence: Sentence) -> Iterator[_SurfaceToken]:
    forms = [unicodedata.normalize("NFC", word[FORM].strip()) for word in sentence.words]
    covered_id = 0
    for row in sentence.rows:
        if "." not in row[0]:
            first_id, _, last_id = row[0].partition("-")
            if int(first_id) > covered_id:
                covered_id = int(last_id or first_id)
                words = tuple(forms[int(first_id) - 1 : covered_id])
                form = unicodedata.normalize("NFC", row[FORM].strip())
                if form and words:
                    yield _SurfaceToken(form, words, NO_SPACE not in row[MISC])


def _learn_junctions(sentences: Sequence[Sequence[_SurfaceToken]]) -> BackoffTable:
    tokens = [token for sentence in sentences for token in sentence]
    # Without spacing annotation, any two tokens may have been adjacent.
    has_spacing = not all(token.has_space_after for token in tokens)
    segment_cache: dict[str, list[str]] = {}
    segments, labels = [_BOUNDARY], list[str | None]()
    has_space_before = True
    for token in tokens:
        is_concatenation = "".join(token.words) == token.form
        for word in token.words if is_concatenation else (token.form,):
            if word not in segment_cache:
                segment_cache[word] = [word[start:end] for start, end, _ in _find_segments(word)]
            for index, segment in enumerate(segment_cache[word]):
                if index:
                    labels.append(_JOIN)
                else:
                    labels.append(None if has_spacing and has_space_before else _SPLIT)
                segments.append(segment)
            has_space_before = False
        has_space_before = token.has_space_after
    segments.append(_BOUNDARY)
    counts = Counter(
        (_get_junction_keys(*segments[index - 1 : index + 3]), label)
        for index, label in enumerate(labels)
        if index and label
    )
    return BackoffTable.from_counts(counts, min_margins=(1, 2, 1, 1), marked_label=_JOIN)


def _learn_contractions(sentences: Sequence[Sequence[_SurfaceToken]]) -> dict[str, list[str]]:
    """Return the tokens that are mostly several words: `del`, or `do` attached to `n't`."""
    counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for sentence in sentences:
        for token in sentence:
            counts[_fold_segment(token.form)][tuple(map(to_lowercase, token.words))] += 1
        for left, right in pairwise(sentence):
            if not left.has_space_after and left.form.isalpha() and right.form[0].isalpha():
                words = to_lowercase(left.form), to_lowercase(right.form)
                if len(left.form) < _find_segments(left.form + right.form)[0][1]:
                    counts[_fold_segment("".join(words))][words] += 1
    majorities = {form: word_counts.most_common(1)[0][0] for form, word_counts in counts.items()}
    return {form: list(words) for form, words in majorities.items() if len(words) > 1}


def _learn_final_abbreviations(sentences: Sequence[Sequence[_SurfaceToken]]) -> list[str]:
    """Return the abbreviations that end a sentence more often than they precede a capital."""
    margins: Counter[str] = Counter()
    for sentence in sentences:
        for index, token in enumerate(sentence, start=1):
            if _is_abbreviation(token.form):
                is_final = index == len(sentence)
                margins[_fold_segment(token.form)] += is_final or -sentence[index].form[0].isupper()
    return [word for word, margin in margins.items() if margin > 0]
