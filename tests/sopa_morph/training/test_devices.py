"""One device and one thread for each job."""

from collections import Counter

import pytest
from pytorch_lightning.strategies import SingleDeviceStrategy

from sopa.errors import SopaError
from sopa_morph.training import fit
from sopa_morph.training.devices import choose_device


def test_workers_are_spread_over_the_gpus():
    def count_devices(accelerator, workers, gpus):
        chosen = [choose_device(accelerator, slot, gpus, False) for slot in range(workers)]
        return Counter(f"{device['accelerator']}{device['devices']}" for device in chosen)

    assert count_devices("auto", 3, 3) == {"cuda[0]": 1, "cuda[1]": 1, "cuda[2]": 1}
    assert count_devices("auto", 16, 2) == {"cuda[0]": 4, "cuda[1]": 4, "cpu1": 8}
    assert count_devices("gpu", 16, 2) == {"cuda[0]": 8, "cuda[1]": 8}
    assert count_devices("auto", 2, 0) == count_devices("cpu", 2, 8) == {"cpu1": 2}


@pytest.mark.parametrize(
    ("accelerator", "expected"), [("auto", "cpu"), ("gpu", "mps"), ("mps", "mps"), ("cpu", "cpu")]
)
def test_apple_gpu_is_used_only_on_request(accelerator, expected):
    assert choose_device(accelerator, 0, 0, has_mps=True)["accelerator"] == expected


@pytest.mark.parametrize(
    ("accelerator", "cuda_count", "has_mps", "kind"),
    [("gpu", 0, False, "CUDA or MPS"), ("mps", 2, False, "MPS"), ("cuda", 0, True, "CUDA")],
)
def test_missing_device_error_names_the_requested_kind(accelerator, cuda_count, has_mps, kind):
    with pytest.raises(SopaError, match=f"no {kind} device"):
        choose_device(accelerator, 0, cuda_count, has_mps)


def test_the_trainer_gets_one_of_several_gpus(monkeypatch):
    monkeypatch.setattr(fit.torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(fit, "Trainer", dict)
    assert fit.build_trainer({"accelerator": "auto"}, 6, [])["devices"] == [2]


def test_the_tasks_of_a_slurm_allocation_are_not_taken_for_ranks(monkeypatch, train):
    for name, value in {"NTASKS": "4", "JOB_NAME": "work", "JOB_ID": "7", "PROCID": "2"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    trainer = fit.build_trainer({"accelerator": "cpu"}, 0, [])
    assert isinstance(trainer.strategy, SingleDeviceStrategy)
    assert train().status == 0
