"""Settings and fixtures for every test."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.model_fixtures", "tests.support.study_fixtures"]

SHARED = Path(__file__).resolve().parents[2] / "shared"

# No test may reach W&B's servers, and parallel test workers must not fight over cores.
os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", OMP_NUM_THREADS="1")
# pytest's own filter does not reach the processes that tests start.
os.environ["PYTHONWARNINGS"] = (
    "error::DeprecationWarning,error::FutureWarning,ignore:codecs.open() is deprecated"
)
# Some tests change the working directory.
if os.environ.get("UNIMORPH_DIR"):
    os.environ["UNIMORPH_DIR"] = str(Path(os.environ["UNIMORPH_DIR"]).expanduser().resolve())

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    """Commands record the files that they write in the cache, which must not be the user's."""
    os.environ["SOPA_MORPH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The directory of real data and oracles that lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("../shared, with the real data and oracles, is absent")
    return SHARED


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [line.split("\t") for line in self.out.split("\n")[:-1]]


@pytest.fixture
def command(capfd, monkeypatch):
    import torch

    from sopa_morph.cli.main import main

    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capfd.readouterr()
        thresholds = gc.get_threshold()
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            return Result(stop.code or 0, *capfd.readouterr())
        finally:
            # A command tunes its process, which here is that of the other tests too.
            torch.set_flush_denormal(False)
            gc.set_threshold(*thresholds)
            gc.unfreeze()
        return Result(0, *capfd.readouterr())

    return run
