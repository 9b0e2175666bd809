import pytest
import torch
from pytorch_lightning import Trainer

from datamodules.module import MorphologyDataModule
from models.transducer import Transducer, compute_linear_factor
from sopa.data.dataset import load_dataset
from sopa.nn.search import predict_words
from sopa.nn.vocabulary import UNKNOWN
from tests.support.networks import compose_recipe, make_network

pytestmark = pytest.mark.filterwarnings("ignore:::pytorch_lightning", "ignore:.*srun")

GPU = pytest.param("gpu", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


@pytest.fixture(scope="module")
def dataset():
    return load_dataset("demo_hun", train=800, dev=100, test=100)


def fit_transducer(kind, datamodule, task, epochs, accelerator="cpu"):
    network = make_network(kind, task, datamodule.source, datamodule.target, datamodule.features)
    module = Transducer(network, **compose_recipe(kind)["optimizer"])
    disabled_features = dict.fromkeys(
        ["logger", "enable_progress_bar", "enable_checkpointing"], False
    )
    trainer = Trainer(max_epochs=epochs, accelerator=accelerator, devices=1, **disabled_features)
    trainer.fit(module, datamodule=datamodule)
    return module, trainer.callback_metrics


@pytest.mark.parametrize("accelerator", ["cpu", GPU])
@pytest.mark.parametrize("kind", ["sopa", "bilstm", "transformer"])
def test_model_learns_and_dev_accuracy_matches_greedy_search(dataset, kind, accelerator):
    datamodule = MorphologyDataModule(dataset, "analysis", 32, 0)
    module, metrics = fit_transducer(kind, datamodule, "analysis", 5, accelerator)
    predictions = predict_words(module.network, [row.form for row in dataset.dev])
    correct_count = sum(
        output == row.tags for output, row in zip(predictions, dataset.dev, strict=True)
    )
    assert correct_count > 50
    assert metrics["dev_accuracy"] == pytest.approx(correct_count / len(predictions))
    assert not module.network.training


def test_network_equals_learner_without_averaging(dataset):
    datamodule = MorphologyDataModule(dataset, "lemma", 400, 0)
    module, _ = fit_transducer("paper", datamodule, "lemma", 1)
    initial_network = make_network("paper", "lemma", datamodule.source, datamodule.target)
    assert not torch.equal(module.network.embedding.weight, initial_network.embedding.weight)
    torch.testing.assert_close(module.network.state_dict(), module.learner.state_dict())


def test_unknown_dev_symbol_is_incorrect_with_finite_loss(dataset):
    datamodule = MorphologyDataModule(dataset, "lemma", 400, 0)
    datamodule.dev.target.ids[datamodule.dev.target.offsets[1:] - 1] = UNKNOWN
    _, metrics = fit_transducer("sopa", datamodule, "lemma", 1)
    assert metrics["dev_loss"].isfinite() and metrics["dev_accuracy"] == 0


@pytest.mark.parametrize("task", ["inflection", "parse"])
def test_dev_accuracy_of_the_edit_decoder_is_that_of_its_outputs(dataset, task):
    datamodule = MorphologyDataModule(dataset, task, 16, 0, "edit", rate=0.2)
    # Another valid action sequence, which teacher forcing would count as wrong.
    datamodule.dev.target.ids[datamodule.dev.target.offsets[1:] - 1] = UNKNOWN
    module, metrics = fit_transducer("edit", datamodule, task, 6)
    outputs = predict_words(module.network, datamodule.dev_sources)
    correct_count = sum(map(str.__eq__, outputs, datamodule.dev_targets))
    assert correct_count > 25
    assert metrics["dev_accuracy"] == pytest.approx(correct_count / len(outputs))


def test_learning_rate_rises_then_falls_to_zero():
    factors = [compute_linear_factor(index, 1000) for index in range(1001)]
    assert factors[:100] == sorted(factors[:100]) and factors[0] < 0.01
    assert factors[100:] == sorted(factors[100:], reverse=True) and factors[-1] == 0
    assert max(factors) == pytest.approx(1, abs=0.01)
