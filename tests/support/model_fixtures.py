"""Fixtures for small trained and untrained models."""

import pytest
import torch

import sopa
from sopa.nn.seq2seq import Seq2Seq
from sopa.nn.vocabulary import Vocabulary
from sopa.storage import save_model
from sopa_morph.cli.main import main
from tests.support.networks import compose_recipe


@pytest.fixture(scope="session")
def demo_directory(tmp_path_factory):
    """Return a working directory with two briefly trained Hungarian runs of `make demo`."""
    root = tmp_path_factory.mktemp("demo")
    settings = (
        "trainer.max_epochs=12",
        "augmentation.repeats=1",
        "tracking=off",
        f"out={root / 'multirun/demo'}",
    )
    for task in ("analysis", "lemma"):
        main(["train", "lang=demo_hun", f"task={task}", *settings])
    return root


@pytest.fixture(scope="session")
def runs(demo_directory):
    directory = demo_directory / "multirun/demo/demo_hun"
    return {task: next((directory / task).glob("sopa-*")) for task in ("analysis", "lemma")}


@pytest.fixture(scope="session")
def analyser(runs):
    return sopa.load(runs["analysis"])


@pytest.fixture(scope="session")
def lemmatizer(runs):
    return sopa.load(runs["lemma"])


@pytest.fixture(scope="session")
def build_network():
    """Return a factory that builds a network with random weights from a preset's settings."""
    settings = {name: compose_recipe(name) for name in ("sopa", "paper", "bilstm")}

    def create_network(preset="sopa", task="lemma", letters="abk", seed=0):
        torch.manual_seed(seed)
        source = Vocabulary(letters)
        target = Vocabulary(["N", "PL"]) if task == "analysis" else source
        config = settings[preset]
        return Seq2Seq(task, source, target, config["encoder"], **config["model"]).eval()

    return create_network


@pytest.fixture
def save_network(tmp_path, build_network):
    """Return a factory like `build_network` that saves the model and returns its directory."""

    def write_network(*arguments, **options):
        save_model(build_network(*arguments, **options), tmp_path / "run/model.pt")
        return tmp_path / "run"

    return write_network
