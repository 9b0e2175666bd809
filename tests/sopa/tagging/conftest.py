"""Fixtures: the sample corpus, and an in-process runner for `sopa-morph tag`."""

import pytest

from sopa.tagging.combination.folds import TaskRunner
from sopa.tagging.combination.ranker import Ranker
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.sources import read_tokens
from sopa.tagging.system import BUILT_IN_TRAINERS, add_annotators, save_system, train_system
from sopa_morph.cli.main import main
from sopa_morph.training.lemmatizer import train_lemma_decoder
from tests.support.paths import ROOT


@pytest.fixture(scope="session")
def sample():
    return ROOT / "docs/examples/slovene.conllu"


@pytest.fixture(scope="session")
def corpus(sample):
    return read_tokens(sample).build_corpus()


@pytest.fixture(scope="session")
def lexicon(corpus):
    return Lexicon.from_corpus(corpus)


@pytest.fixture(scope="session")
def jos(shared):
    return read_tokens(shared / "data/slovene/jos100k.conllu.xz").build_corpus()


@pytest.fixture
def tag(capsys):
    """Return a function that runs the command and returns stdout, or the error line if `fails`."""

    def run_command(*arguments, fails=False):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main(["tag", *map(str, arguments)])
        stdout, stderr = capsys.readouterr()
        assert exit_info.value.code == int(fails), stderr
        if fails:
            assert stdout == ""
            assert stderr.splitlines()[-1].startswith("Error: ")
            return stderr.splitlines()[-1]
        return stdout

    return run_command


@pytest.fixture(scope="session")
def system(sample, corpus):
    """Two taggers and a lemmatizer, trained on the sample."""
    trainers = {name: BUILT_IN_TRAINERS[name] for name in ("tnt", "rules")}
    trained, _ = train_system(
        corpus, trainers, {}, Ranker.from_votes, corpus.assign_folds(3), 1, TaskRunner()
    )
    return add_annotators(trained, read_tokens(sample), corpus, train_lemma_decoder)


@pytest.fixture(scope="session")
def system_path(system, tmp_path_factory):
    path = tmp_path_factory.mktemp("system") / "model.pt"
    save_system(system, path)
    return path
