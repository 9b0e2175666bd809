"""Fixtures for small sweeps with synthetic matches."""

import numpy as np
import pytest

from sopa.analysis.options import PAPER_TASKS, AnalysisOptions
from sopa.analysis.study import analyze_runs
from sopa.runs import find_runs
from tests.support.synthetic_runs import write_run


def _write_sweep(out, lang="hun", tasks=PAPER_TASKS, seeds=(0,), forms=None, **arguments):
    rng = np.random.default_rng(0)
    forms = forms or ["".join(rng.choice(list("abklnő"), rng.integers(3, 10))) for _ in range(60)]
    return [
        write_run(out, lang, task, forms, seed=seed, patterns=24, **arguments)
        for task in tasks
        for seed in seeds
    ]


def _analyze_directory(out, **options):
    runs, skipped = find_runs(out)
    return analyze_runs(runs, AnalysisOptions(**options), skipped)


@pytest.fixture(scope="session")
def write_sweep():
    """A function that writes one language's runs and returns their directories."""
    return _write_sweep


@pytest.fixture(scope="session")
def analyze_directory():
    return _analyze_directory
