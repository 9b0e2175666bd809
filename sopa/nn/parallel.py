"""Decode several batches at once, one on each core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch


def _initialize_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def map_batches[Batch, Result](
    process_batch: Callable[[Batch], Result], batches: Sequence[Batch], device: torch.device
) -> list[Result]:
    """Return the result for each batch, computed without gradients on torch's number of threads.

    A step's operators are too small to be divided among cores, so each thread takes whole batches.
    """
    process_batch = torch.inference_mode()(process_batch)
    thread_count = torch.get_num_threads()
    if device.type != "cpu" or min(thread_count, len(batches)) < 2:
        return list(map(process_batch, batches))
    executor = ThreadPoolExecutor(thread_count, initializer=_initialize_thread)
    try:
        return list(executor.map(process_batch, batches))
    finally:
        executor.shutdown(cancel_futures=True)
        torch.set_num_threads(thread_count)  # The workers changed the default for new threads.
