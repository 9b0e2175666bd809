"""The device on which a job runs."""

from typing import Any

from sopa.errors import SopaError

JOBS_PER_GPU = 4
"""Under `auto`. Each job has a CUDA context of its own, so one for every core could fill a GPU."""


def choose_device(accelerator: str, slot: int, cuda_count: int, has_mps: bool) -> dict[str, Any]:
    """Return the Trainer arguments for worker `slot`. One device, because more would start DDP."""
    if accelerator == "cpu" or (accelerator == "auto" and slot >= cuda_count * JOBS_PER_GPU):
        return {"accelerator": "cpu", "devices": 1}
    if cuda_count and accelerator != "mps":
        return {"accelerator": "cuda", "devices": [slot % cuda_count]}
    if has_mps and accelerator != "cuda":
        return {"accelerator": "mps", "devices": 1}
    kind = {"cuda": "CUDA", "mps": "MPS"}.get(accelerator, "CUDA or MPS")
    raise SopaError(f"trainer.accelerator={accelerator}, but torch finds no {kind} device.")
