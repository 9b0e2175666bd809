"""Bucketing, recording and the fallback. Only the capture of a CUDA graph needs a device."""

import pytest
import torch
from lightning_utilities.core.apply_func import apply_to_collection

from datamodules.module import MorphologyDataModule
from models.replay import ReplayedStep, capture_graph, pad_to_bucket
from models.transducer import Transducer, compute_loss
from sopa.data.dataset import load_dataset
from tests.support.networks import make_network

BATCH_SIZE = 12
CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
)


@pytest.fixture(scope="module")
def dataset():
    return load_dataset("demo_hun", train=100, dev=10, test=10)


def build_module(dataset, kind, device="cpu"):
    decoder = "edit" if kind == "edit" else "attention"
    data = MorphologyDataModule(dataset, "inflection", BATCH_SIZE, 0, decoder)
    network = make_network(kind, "inflection", data.source, data.target, data.features)
    module = Transducer(network, 0.01, 0.1, 1.0, 0.9).to(device)
    module.prepare_step(module.configure_optimizers(), BATCH_SIZE)
    batches = [batch for batch_list in data.train_dataloader() for batch in batch_list]
    return module, apply_to_collection(batches, torch.Tensor, torch.Tensor.to, device)


def train_steps(dataset, kind, device, record):
    """Return the losses and the step; `record` is None for eager steps on the same buckets."""
    module, batches = build_module(dataset, kind, device)
    if record:
        module.step = ReplayedStep(module.run_step, module.list_step_state(), BATCH_SIZE, record)
    else:
        module.step = lambda batch: module.run_step(pad_to_bucket(batch, BATCH_SIZE))
    losses = [module.update_weights(batch, 0.002 * index) for index, batch in enumerate(batches, 1)]
    return torch.stack(losses), module.step


@pytest.mark.parametrize("kind", ["sopa", "edit", "bilstm", "transformer"])
def test_padding_to_a_bucket_leaves_the_loss_unchanged(dataset, kind):
    module, batches = build_module(dataset, kind)
    assert min(len(target) for _, target in batches) < BATCH_SIZE
    for batch in batches:
        losses = [
            compute_loss(module.network(symbols, lengths, target[:, :-1], features), target[:, 1:])
            for (symbols, lengths, features), target in (batch, pad_to_bucket(batch, BATCH_SIZE))
        ]
        torch.testing.assert_close(*losses)


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize("kind", ["sopa", "edit", "bilstm"])
def test_replayed_steps_equal_eager_steps(dataset, kind, device):
    record = capture_graph if device == "cuda" else lambda step: step
    losses, step = train_steps(dataset, kind, device, record)
    assert 1 < len(step.recordings) < len(losses) and not step.has_failed
    tolerance = 0.02 if device == "cuda" else 0
    expected, _ = train_steps(dataset, kind, device, None)
    torch.testing.assert_close(losses, expected, atol=tolerance, rtol=0)


def record_without_updates(step):
    return step().clone


def fail_to_record(step):
    step()
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize("record", [record_without_updates, fail_to_record])
def test_faulty_recording_falls_back_with_one_message(dataset, record, caplog):
    losses, _ = train_steps(dataset, "edit", "cpu", record)
    assert caplog.text.count("without CUDA graphs") == 1
    assert torch.equal(losses, train_steps(dataset, "edit", "cpu", None)[0])


def test_step_equals_that_of_torch_adamw(dataset):
    module, batches = build_module(dataset, "sopa")
    module.learner.eval()
    oracle = build_module(dataset, "sopa")[0].learner.eval()
    optimizer = torch.optim.AdamW(oracle.parameters(), 0.001, weight_decay=0.1)
    for batch in batches[:3]:
        (symbols, lengths, features), target = batch
        optimizer.zero_grad()
        compute_loss(oracle(symbols, lengths, target[:, :-1], features), target[:, 1:]).backward()
        torch.nn.utils.clip_grad_norm_(oracle.parameters(), 1.0)
        optimizer.step()
        module.update_weights(batch, 0.001)
    torch.testing.assert_close(module.learner.state_dict(), oracle.state_dict(), atol=1e-4, rtol=0)
