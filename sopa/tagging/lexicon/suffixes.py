"""The probability of a tag given a word's suffix."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse


def build_count_table[Key](
    keys: Iterable[Key], tags: np.ndarray, weights: np.ndarray, tag_count: int
) -> tuple[dict[Key, int], sparse.csr_array]:
    """Return an index from key to row, and the summed weights [keys + 1, tags].

    The last row (-1) is empty and represents unknown keys.
    """
    index: dict[Key, int] = {}
    rows = np.array([index.setdefault(key, len(index)) for key in keys], int)
    shape = (len(index) + 1, tag_count)
    return index, sparse.csr_array((weights.astype(np.float32), (rows, tags)), shape=shape)


class SuffixModel:
    """Interpolates the tag distributions of suffixes of increasing length, per word shape.

    Uses Brants's successive abstraction if `theta` is given, otherwise Witten-Bell smoothing.
    """

    def __init__(
        self,
        words: Sequence[tuple[int, str]],
        tags: np.ndarray,
        weights: np.ndarray,
        prior: np.ndarray,
        lengths: range,
        theta: float | None = None,
    ) -> None:
        self._lengths, self._prior = lengths, prior.astype(np.float32)
        keys = [self._get_suffix_keys(*word) for word in words]
        repeats = np.array([len(word_keys) for word_keys in keys], int)
        self._index, counts = build_count_table(
            (key for word_keys in keys for key in word_keys),
            np.repeat(tags, repeats),
            np.repeat(weights, repeats),
            len(prior),
        )
        totals, type_counts = counts.sum(axis=1), np.diff(counts.indptr)
        totals[-1] = 1
        self._frequencies = sparse.csr_array(counts / totals[:, None])
        # The interpolation weight of a suffix relative to the shorter ones.
        self._interpolation_weights = (
            totals / (totals + type_counts) if theta is None else 0 * totals + 1 / (1 + theta)
        )
        self._interpolation_weights[-1] = 0

    def _get_suffix_keys(self, shape: int, word: str) -> list[str]:
        word_length = len(word)
        return [
            f"{shape}{word[word_length - length :]}"
            for length in self._lengths
            if length <= word_length
        ]

    def predict_proba(self, words: Sequence[tuple[int, str]]) -> np.ndarray:
        """Return tag probabilities [words, tags] for (shape, word) pairs."""
        index, width = self._index, len(self._lengths)
        padding = [len(index)] * width
        row_lists = [
            ([index[key] for key in self._get_suffix_keys(*word) if key in index] + padding)[:width]
            for word in words
        ]
        rows = np.array(row_lists, int).reshape(len(words), width)
        suffix_weights = self._interpolation_weights[rows]
        backoff_mass = np.cumprod((1 - suffix_weights)[:, ::-1], axis=1)[:, ::-1]
        suffix_weights[:, :-1] *= backoff_mass[:, 1:]
        mixture = sparse.csr_array(
            (
                suffix_weights.ravel().astype(np.float32),
                rows.ravel(),
                np.arange(len(rows) + 1) * rows.shape[1],
            ),
            shape=(len(words), len(self._interpolation_weights)),
        )
        prior_weights = backoff_mass[:, :1].astype(np.float32)
        return (mixture @ self._frequencies).toarray() + prior_weights * self._prior
