"""Predict outputs for input words, with their probabilities and flags."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from sopa.errors import SopaError
from sopa.inference.input_encoding import InputNormalizer, get_normalizer
from sopa.inference.word_normalizer import TRUNCATED, NormalizedWord
from sopa.nn.batching import BATCH_POSITIONS, batch_by_length
from sopa.nn.beam import decode_beam
from sopa.nn.network import Network, Source
from sopa.nn.parallel import map_batches
from sopa.nn.search import decode_greedy
from sopa.nn.vocabulary import END
from sopa.tasks.base import Field

MAX_BEAM = 100


def _name_columns(prediction: str) -> dict[str, str]:
    """Return the lemma and the tags of a parse, or nothing for another prediction."""
    lemma, tab, tags = prediction.partition("\t")
    return {"lemma": lemma, "tags": tags} if tab else {}


class Alternative(NamedTuple):
    """A less likely output."""

    prediction: str
    probability: float


class Prediction(NamedTuple):
    """The best output for a word. A blank or rejected word has no output and no probability.

    A tab separates the lemma and the tags in the `prediction` of a parse, and in the `word` of an
    inflection.
    """

    word: str
    prediction: str
    probability: float | None
    flags: tuple[str, ...] = ()
    alternatives: tuple[Alternative, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-serializable record that `sopa-morph predict --json` writes."""
        others = [item._asdict() | _name_columns(item.prediction) for item in self.alternatives]
        record = self._asdict() | _name_columns(self.prediction)
        return record | {"flags": list(self.flags), "alternatives": others}


def encode_batches(
    network: Network,
    normalized_words: Sequence[NormalizedWord],
    max_positions: int = BATCH_POSITIONS,
) -> Iterator[tuple[list[int], Source]]:
    """Yield the indices and ids of batches of the words with non-empty `letters`."""
    valid_indices = [index for index, word in enumerate(normalized_words) if word.letters]
    texts = [normalized_words[index].source for index in valid_indices]
    for batch in batch_by_length(list(map(network.task.split_source, texts)), max_positions):
        batch_indices = batch.tolist()
        yield (
            [valid_indices[i] for i in batch_indices],
            network.tokenize_sources([texts[i] for i in batch_indices]),
        )


def build_predictions(
    network: Network,
    normalizer: InputNormalizer,
    normalized_words: Sequence[NormalizedWord],
    ids: Tensor,
    scores: Tensor,
) -> list[Prediction]:
    """Convert outputs `ids` [N, U] and their log-probabilities `scores` [N] to predictions."""
    texts = network.detokenize_targets([word.source for word in normalized_words], ids)
    end_mask, outputs_word = (ids == END).any(1).tolist(), network.task.outputs_word
    return [
        Prediction(
            word.text,
            normalizer.restore_letters(word, text) if outputs_word and word.normalization else text,
            probability,
            word.flags if has_end else (TRUNCATED, *word.flags),
        )
        for word, text, probability, has_end in zip(
            normalized_words, texts, scores.double().exp().tolist(), end_mask, strict=True
        )
    ]


def _merge_hypotheses(
    target: Field, hypotheses: Sequence[Prediction], min_probability: float
) -> Prediction:
    """Sum the probabilities of the hypotheses that spell one output, and rank the outputs."""
    totals: dict[str, float] = {}
    spellings: dict[Hashable, str] = {}
    for _, text, probability, flags, _ in hypotheses:
        if probability and TRUNCATED not in flags:
            spelling = spellings.setdefault(target.get_comparison_key(text), text)
            totals[spelling] = totals.get(spelling, 0.0) + probability
    first = hypotheses[0]
    ranked = sorted(totals.items(), key=lambda item: -item[1])
    if ranked and TRUNCATED not in first.flags:
        (text, probability), *ranked = ranked
        first = first._replace(prediction=text, probability=min(1.0, probability))
    others = (Alternative(*item) for item in ranked if item[1] >= min_probability)
    return first._replace(alternatives=tuple(others))


def check_search_options(beam: int, min_probability: float) -> None:
    if not 1 <= beam <= MAX_BEAM:
        raise SopaError(f"beam must be in [1, {MAX_BEAM}], got {beam}")
    if not 0 <= min_probability <= 1:
        raise SopaError(f"min_probability must be in [0, 1], got {min_probability}")


@torch.inference_mode()
def predict_texts(
    network: Network, words: Sequence[str], beam: int = 1, min_probability: float = 0.0
) -> list[Prediction]:
    """Predict each word, with up to `beam - 1` alternatives. Duplicates are decoded once."""
    check_search_options(beam, min_probability)
    normalizer = get_normalizer(network)
    normalized_by_text = {text: normalizer.normalize_input(text) for text in dict.fromkeys(words)}
    normalized_words = list(dict.fromkeys(normalized_by_text.values()))
    results = {r: Prediction(r.text, "", None, r.flags) for r in normalized_words if not r.letters}

    def predict_batch(batch: tuple[list[int], Source]) -> dict[NormalizedWord, Prediction]:
        indices, source = batch
        batch_words = [normalized_words[index] for index in indices]
        encoded = network.encode(*source)
        if beam == 1:
            predictions = build_predictions(
                network, normalizer, batch_words, *decode_greedy(network, encoded)
            )
        else:
            ids, scores = decode_beam(network, encoded, beam)
            repeated_words = [word for word in batch_words for _ in range(beam)]
            hypotheses = build_predictions(
                network, normalizer, repeated_words, ids.flatten(0, 1), scores.flatten()
            )
            predictions = [
                _merge_hypotheses(network.task.target, hypotheses[i : i + beam], min_probability)
                for i in range(0, len(hypotheses), beam)
            ]
        return dict(zip(batch_words, predictions, strict=True))

    batches = list(encode_batches(network, normalized_words, 4 * BATCH_POSITIONS // (beam + 1)))
    for batch_results in map_batches(predict_batch, batches, network.device):
        results.update(batch_results)
    return [results[normalized_by_text[text]] for text in words]
