"""Gloss typed words: predict each one's lemma and tags, then split it with the exponent model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sopa.errors import SopaError
from sopa.grammar.model import ExponentModel
from sopa.grammar.records import OUTSIDE_GRAMMAR, Segment, Segmentation
from sopa.tasks.base import JAMO, SPACED

if TYPE_CHECKING:
    from sopa.nn.network import Network

DEFAULT_MIN_PROBABILITY = 0.01
LOW_PROBABILITY = 0.3
"""A best reading below this probability is flagged as `uncertain`."""
UNCERTAIN = "uncertain"


class Gloss(NamedTuple):
    """One reading of a word. A blank or rejected word has no probability and no segments."""

    word: str
    lemma: str
    tags: str
    probability: float | None
    flags: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    stem_labels: tuple[str, ...] = ()
    """Features that a change inside the stem expresses."""
    zero_labels: tuple[str, ...] = ()
    """Features without an overt exponent."""
    alternatives: tuple["Gloss", ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-serializable record that `sopa-morph gloss --json` writes."""
        return {
            "word": self.word,
            "lemma": self.lemma,
            "tags": self.tags,
            "probability": self.probability,
            "flags": list(self.flags),
            "segments": [segment.to_dict() for segment in self.segments],
            "stem_labels": list(self.stem_labels),
            "zero_labels": list(self.zero_labels),
            "alternatives": [reading.to_dict() for reading in self.alternatives],
        }


def check_can_gloss(network: "Network") -> None:
    if (network.task.source.columns, network.task.target.columns) != (("form",), ("lemma", "tags")):
        raise SopaError(
            f"gloss needs a run of task=parse, got task={network.task.name}. "
            "Train one with: sopa-morph train task=parse"
        )


def get_notation(network: "Network") -> str:
    """Return the value of `data.symbols` that `network` was trained with."""
    return {JAMO: "jamo", SPACED: "spaced"}.get(network.task.source.tokenizer, "characters")


def gloss_words(
    network: "Network",
    model: ExponentModel,
    words: Sequence[str],
    beam: int = 1,
    min_probability: float = DEFAULT_MIN_PROBABILITY,
) -> list[Gloss]:
    """Return each word's best reading, with up to `beam - 1` alternatives."""
    from sopa.inference.input_encoding import get_normalizer  # It imports torch.
    from sopa.inference.prediction import predict_texts

    check_can_gloss(network)
    normalizer, distinct_words = get_normalizer(network), list(dict.fromkeys(words))
    predictions = predict_texts(network, distinct_words, beam, min_probability)
    rows, typed_words, readings = [], [], []
    for prediction in predictions:
        readings.append([(prediction.prediction, prediction.probability), *prediction.alternatives])
        if prediction.probability is None:
            continue
        normalized = normalizer.normalize_word(prediction.word)
        typed_word = None
        if normalized.normalization:
            # These spans are over `^word$`.
            spans = normalizer.locate_symbols(normalized)[1:-1]
            typed_word = normalized.word, [(start - 1, end - 1) for start, end in spans]
        for text, _ in readings[-1]:
            lemma, _, tags = text.partition("\t")
            if typed_word:
                lemma = normalizer.normalize_output(normalized, lemma)
            rows.append((lemma, normalized.letters, tags))
            typed_words.append(typed_word)

    segmentations, glosses = iter(model.segment_rows(rows, typed_words)), {}
    for word, prediction, word_readings in zip(distinct_words, predictions, readings, strict=True):
        flags, results = prediction.flags, []
        for text, probability in word_readings:
            lemma, _, tags = text.partition("\t")
            segments, stem_labels, zero_labels, own_flags = (
                Segmentation() if probability is None else next(segmentations)
            )
            results.append(
                Gloss(
                    prediction.word,
                    lemma,
                    tags,
                    probability,
                    flags + own_flags,
                    segments,
                    stem_labels,
                    zero_labels,
                )
            )
        best, *others = results
        if best.probability is not None and best.probability < LOW_PROBABILITY:
            best = best._replace(flags=(*best.flags, UNCERTAIN))
        glosses[word] = best._replace(alternatives=tuple(others)) if others else best
    return [glosses[word] for word in words]


def is_outside_grammar(gloss: Gloss) -> bool:
    return any(flag.startswith(OUTSIDE_GRAMMAR) for flag in gloss.flags)
