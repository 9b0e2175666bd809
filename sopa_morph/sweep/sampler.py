"""Propose the values of a search's trials, through Optuna's ask and tell."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.samplers import TPESampler
from optuna.trial import Trial, TrialState

from sopa_morph.config.intervals import Interval


class TrialSampler:
    """An in-memory study that maximizes a score.

    A proposal depends only on the trials added so far and their scores, so replaying the stored
    trials restores the state of an interrupted search.
    """

    def __init__(self, intervals: Sequence[Interval], random_trial_count: int) -> None:
        self._intervals, self._random_trial_count = intervals, random_trial_count
        self._distributions = {item.key: _build_distribution(item) for item in intervals}
        self._trials: list[Trial] = []
        with _silence_optuna():
            self._study = optuna.create_study(direction="maximize")

    def propose_values(self) -> dict[str, float]:
        """Return rounded values for the next trial, away from the trials that have no score yet."""
        if len(self._trials) < self._random_trial_count:
            return self._sample_latin_hypercube(len(self._trials))
        self._study.sampler = TPESampler(
            seed=len(self._trials), n_startup_trials=self._random_trial_count, constant_liar=True
        )
        with _silence_optuna():
            proposal = self._study.ask(self._distributions)
            # The sampler ignores failed trials. `add_trial` registers the rounded values instead.
            self._study.tell(proposal, state=TrialState.FAIL)
        return {item.key: item.round_value(proposal.params[item.key]) for item in self._intervals}

    def _sample_latin_hypercube(self, index: int) -> dict[str, float]:
        """Give each initial trial its own stratum of every interval; independent draws cluster."""
        generator, count, values = np.random.default_rng(0), self._random_trial_count, {}
        for interval in self._intervals:
            fractions = (generator.permutation(count) + generator.random(count)) / count
            values[interval.key] = interval.interpolate_value(float(fractions[index]))
        return values

    def add_trial(self, values: dict[str, float]) -> None:
        self._study.enqueue_trial(values)
        self._trials.append(self._study.ask(self._distributions))

    def record_score(self, index: int, score: float | None) -> None:
        """End the trial at `index`. With no `score`, it has no effect on later proposals."""
        state = TrialState.FAIL if score is None else TrialState.COMPLETE
        with _silence_optuna():
            self._study.tell(self._trials[index], score, state)


def _build_distribution(interval: Interval) -> BaseDistribution:
    if interval.is_integer:
        return IntDistribution(int(interval.low), int(interval.high), log=interval.is_logarithmic)
    return FloatDistribution(interval.low, interval.high, log=interval.is_logarithmic)


@contextmanager
def _silence_optuna() -> Iterator[None]:
    """Restore the verbosity afterwards, because the caller may use Optuna too."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
