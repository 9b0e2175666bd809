"""A hyperparameter search: the trials of one grid point, ranked by dev accuracy."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sopa.runs import Run
from sopa_morph.config.identity import hash_json
from sopa_morph.config.intervals import Interval
from sopa_morph.sweep.trial_store import TrialStore
from sopa_morph.training.job import Job, State, Status

if TYPE_CHECKING:
    from sopa_morph.sweep.sampler import TrialSampler

RANDOM_TRIAL_COUNT = 10
"""Values are sampled at random until this many trials have a score."""

MIN_ROUND_COUNT = 4
"""Limits concurrency: a trial can only learn from those that ended before it started."""

DIVERGENCE_MESSAGE = "Training diverged"


@dataclass(frozen=True)
class Trial:
    index: int
    values: dict[str, float]
    overrides: list[str]
    job: Job


class Search:
    """`base_job` has every interval at its lower bound; it identifies the search and never runs."""

    def __init__(
        self,
        base_job: Job,
        intervals: Sequence[Interval],
        trial_count: int,
        build_job: Callable[[Sequence[str]], Job],
    ) -> None:
        self.base_job, self.trial_count, self._build_job = base_job, trial_count, build_job
        self.intervals = sorted(intervals, key=lambda interval: interval.key)
        space = [[i.key, i.low, i.high, i.is_integer, i.is_logarithmic] for i in self.intervals]
        name = f"{hash_json([base_job.name, space])[:12]}.json"
        self.store = TrialStore(base_job.output_directory / ".searches" / name, self.intervals)
        self.trials: list[Trial] = []
        self.active_trials: list[Trial] = []
        """The trials whose result the sampler has not received."""

    @property
    def name(self) -> str:
        config = self.base_job.config
        name = f"{config['lang']}/{config['task']}/{config['encoder']['name']}-seed{config['seed']}"
        return f"{name} {self.base_job.swept_overrides}".strip()

    @property
    def remaining_count(self) -> int:
        return self.trial_count - len(self.trials)

    @property
    def max_concurrent_trials(self) -> int:
        return max(RANDOM_TRIAL_COUNT, math.ceil(self.trial_count / MIN_ROUND_COUNT))

    @cached_property
    def _sampler(self) -> "TrialSampler":
        from sopa_morph.sweep.sampler import TrialSampler

        return TrialSampler(self.intervals, RANDOM_TRIAL_COUNT)

    def start_trial(self, add_job: Callable[[Job, str], Job]) -> None:
        """Add the next stored trial, or else a new one.

        `add_job` receives its job and any stored divergence, and returns the job of that run.
        """
        index = len(self.trials)
        record = self.store.get_or_create(index, self._sampler.propose_values)
        overrides = [item.format_override(record.values[item.key]) for item in self.intervals]
        job = self._build_job(overrides)
        swept_overrides = " ".join([job.swept_overrides, *overrides]).strip()
        job = replace(job, swept_overrides=swept_overrides, is_trial=True)
        trial = Trial(index, record.values, overrides, add_job(job, record.divergence))
        self._sampler.add_trial(record.values)
        self.trials.append(trial)
        self.active_trials.append(trial)

    def record_results(self, statuses: Mapping[Job, Status], results: Mapping[Job, Run]) -> None:
        """Pass the dev accuracy of each trial that has ended to the sampler."""
        for trial in [t for t in self.active_trials if statuses[t.job].state.is_final]:
            self.active_trials.remove(trial)
            status = statuses[trial.job]
            score = results[trial.job].dev_accuracy if trial.job in results else None
            if status.state == State.FAILED and DIVERGENCE_MESSAGE in status.cause:
                # Unlike a killed worker, divergence is evidence against the values.
                self.store.record_divergence(trial.values, status.cause)
                score = 0.0
            self._sampler.record_score(trial.index, score)

    def rank_trials(self, results: Mapping[Job, Run]) -> list[Trial]:
        """Return the finished trials by descending dev accuracy. The earlier trial wins a tie."""
        finished = [trial for trial in self.trials if trial.job in results]
        return sorted(finished, key=lambda trial: -results[trial.job].dev_accuracy)
