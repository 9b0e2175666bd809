"""95% intervals for averages and differences of similarities, over words and over seeds.

A similarity belongs to a pair of runs, and pairs that share a run are not independent. So a pair's
mean is modelled as `cell + run_a + run_b + residual`, where a cell is a pair of tasks and the
other terms are random. Analysis of variance estimates both variances, sampling the words adds a
third, and Satterthwaite's formula gives the degrees of freedom of their sum.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. The bounds are NaN for fewer than two distinct forms."""

    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """1 if the interval is entirely positive, -1 if entirely negative, otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)


@dataclass(frozen=True, eq=False)
class MeanSquare:
    """An estimate of a variance, with its degrees of freedom."""

    value: float
    df: float


@dataclass(frozen=True)
class SeedNoise:
    """The variance components of a pair's similarity that are due to the seeds."""

    pooled: MeanSquare
    """The mean square of the pairs about their cell mean."""
    runs: MeanSquare
    """The mean square of the run effects, with expectation `residual + repeats * run variance`."""
    residual: MeanSquare
    repeats: float

    @classmethod
    def from_sd(cls, sd: float) -> "SeedNoise":
        """Treat the standard deviation `sd` as known, for a single seed that allows no fit."""
        known = MeanSquare(sd**2, np.inf)
        return cls(known, known, known, repeats=2)

    @classmethod
    def from_pair_means(cls, means: Floats, incidence: Floats, cells: Ints) -> "SeedNoise | None":
        """Fit `means[pair]` and `incidence[pair, run]`. Return None if no cell has two pairs."""
        same_cell = cells[:, None] == cells
        centering = np.eye(len(cells)) - same_cell / same_cell.sum(1)
        df = len(cells) - len(set(cells))
        if df == 0:
            return None
        deviations, design = centering @ means, centering @ incidence
        effects, _, rank, _ = np.linalg.lstsq(design, deviations, rcond=1e-9)
        explained = design @ effects
        pooled = MeanSquare(deviations @ deviations / df, df)
        runs = MeanSquare(explained @ explained / rank, rank)
        repeats = float((design**2).sum() / rank)
        if rank == df:
            return cls(pooled, pooled, pooled, repeats)
        residual = MeanSquare(((deviations - explained) ** 2).sum() / (df - rank), df - rank)
        return cls(pooled, runs, residual, repeats)

    def compute_variance_terms(
        self, weights: Floats, incidence: Floats
    ) -> list[tuple[MeanSquare, float]]:
        """Return the variance of `weights @ means` as (mean square, coefficient) terms."""
        run_coefficient = float(((weights @ incidence) ** 2).sum() / self.repeats)
        pair_coefficient = float(weights @ weights)
        if self.runs is self.residual:
            # Too few pairs to separate the two variances: use the larger coefficient.
            return [(self.pooled, max(run_coefficient, pair_coefficient))]
        if self.runs.value <= self.residual.value:
            return [(self.pooled, pair_coefficient)]
        return [(self.runs, run_coefficient), (self.residual, pair_coefficient - run_coefficient)]


@dataclass(frozen=True)
class PairScores:
    """The similarity of several pairs of runs on each word."""

    scores: Floats
    """[pair, word]; NaN where the pair is not compared on the word."""
    incidence: Floats
    """[pair, run]; 1 for the pair's two runs."""
    form_ids: Ints
    """[word]; test rows with the same form have the same id, and count as one observation."""

    @cached_property
    def word_counts(self) -> Ints:
        return np.isfinite(self.scores).sum(1)

    @cached_property
    def means(self) -> Floats:
        """Eq. 1 for each pair."""
        return np.nansum(self.scores, 1) / self.word_counts

    @cached_property
    def influence(self) -> Floats:
        """[pair, form]; each form's contribution to the error of each mean."""
        contributions = np.nan_to_num(self.scores - self.means[:, None]) / self.word_counts[:, None]
        return np.stack(
            [np.bincount(self.form_ids, contribution) for contribution in contributions]
        )

    def count_distinct_forms(self, weights: Floats) -> int:
        return len(np.unique(self.form_ids[np.isfinite(self.scores[weights != 0]).any(0)]))


Component = tuple[PairScores, SeedNoise | None, Floats]
"""Pair scores, their seed noise if known, and one weight per pair."""


def estimate_weighted_sum(components: Sequence[Component]) -> Estimate:
    """Estimate the weighted sum of the pair means. `components` share words but not runs."""
    value = float(sum(weights @ pairs.means for pairs, _, weights in components))
    form_count = min(pairs.count_distinct_forms(weights) for pairs, _, weights in components)
    if form_count < 2:
        return Estimate(value, np.nan, np.nan)
    contributions = np.sum([weights @ pairs.influence for pairs, _, weights in components], axis=0)
    coefficients: dict[MeanSquare, float] = defaultdict(float)
    coefficients[MeanSquare(float(contributions @ contributions), form_count - 1)] = form_count / (
        form_count - 1
    )
    for pairs, noise, weights in components:
        for mean_square, coefficient in (
            noise.compute_variance_terms(weights, pairs.incidence) if noise else ()
        ):
            coefficients[mean_square] += coefficient
    terms = [
        (mean_square.value * coefficient, mean_square.df)
        for mean_square, coefficient in coefficients.items()
    ]
    variance = sum(term for term, _ in terms)
    if variance < 1e-24:
        return Estimate(value, value, value)
    df = variance**2 / max(sum(term**2 / df for term, df in terms), 1e-100)
    margin = float(stdtrit(max(df, 1.0), 0.975) * np.sqrt(variance))
    return Estimate(value, value - margin, value + margin)
