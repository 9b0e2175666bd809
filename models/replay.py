"""Replay a training step as a CUDA graph, so that it does not wait on kernel launches.

A graph needs static shapes, so batches are padded to a few sizes, each with a graph of its own.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional

from sopa.nn.network import Source
from sopa.nn.vocabulary import PAD

BUCKET_WIDTH = 4
MAX_RECORDINGS = 64
"""Further shapes, such as those of a few very long words, run eagerly."""
_TOLERANCE = 1e-2
"""Of a change's norm. Atomic additions make two correct steps differ in the last bits."""

log = logging.getLogger(__name__)

type Batch = tuple[Source, Tensor]  # The target is [B, U + 1].
type Step = Callable[[], Tensor]


def pad_to_bucket(batch: Batch, batch_size: int) -> Batch:
    """Pad the widths to a multiple of `BUCKET_WIDTH`, and add rows that have no loss."""
    source, target = batch
    extra_count = batch_size - len(target)

    def pad_ids(ids: Tensor) -> Tensor:
        return functional.pad(ids, (0, -ids.shape[1] % BUCKET_WIDTH), value=PAD)

    if extra_count:
        row_indices = torch.arange(batch_size, device=target.device).clamp(max=len(target) - 1)
        source = source.select(row_indices)
        target = functional.pad(target, (0, 0, 0, extra_count), value=PAD)
    features = None if source.features is None else pad_ids(source.features)
    return Source(pad_ids(source.symbols), source.lengths, features), pad_ids(target)


def capture_graph(step: Step) -> Step:
    """Record the kernels of `step` on the current CUDA device, without running them."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay_graph() -> Tensor:
        graph.replay()
        return loss.clone()

    return replay_graph


def _list_tensors(batch: Batch) -> list[Tensor]:
    source, target = batch
    return [tensor for tensor in (*source, target) if tensor is not None]


class ReplayedStep:
    """Calls `step` through recordings, each of which must first reproduce one eager step.

    `state` lists the tensors that `step` changes in place. `record` turns a step on fixed input
    tensors into its replay.
    """

    def __init__(
        self,
        step: Callable[[Batch], Tensor],
        state: Sequence[Tensor],
        batch_size: int,
        record: Callable[[Step], Step] = capture_graph,
    ) -> None:
        self._step, self._state, self._batch_size, self._record = step, state, batch_size, record
        self.recordings: dict[tuple[torch.Size, ...], tuple[list[Tensor], Step]] = {}
        self.has_failed = False

    def __call__(self, batch: Batch) -> Tensor:
        batch = pad_to_bucket(batch, self._batch_size)
        tensors = _list_tensors(batch)
        shapes = tuple(tensor.shape for tensor in tensors)
        if not (shapes in self.recordings or self.has_failed):
            self._add_recording(shapes, batch)
        if shapes not in self.recordings:
            return self._step(batch)
        inputs, replay = self.recordings[shapes]
        for destination, tensor in zip(inputs, tensors, strict=True):
            destination.copy_(tensor, non_blocking=True)
        return replay()

    def _add_recording(self, shapes: tuple[torch.Size, ...], batch: Batch) -> None:
        if len(self.recordings) >= MAX_RECORDINGS:
            return
        *source, target = inputs = [tensor.clone() for tensor in _list_tensors(batch)]

        def run_step() -> Tensor:
            return self._step((Source(*source), target))

        expected = self._measure_step(run_step)  # It also compiles the kernels.
        try:
            with self._restore_state():
                replay = self._record(run_step)
            for actual_part, expected_part in zip(
                self._measure_step(replay), expected, strict=True
            ):
                if not (actual_part - expected_part).norm() <= _TOLERANCE * expected_part.norm():
                    raise RuntimeError("its result differs from that of an eager step")
        except RuntimeError as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            log.warning("Training continues without CUDA graphs, since a graph failed: %s.", reason)
            self.has_failed = True
            self.recordings.clear()
        else:
            self.recordings[shapes] = inputs, replay

    def _measure_step(self, step: Step) -> list[Tensor]:
        """Return the loss of `step` and its change to each state tensor, and undo the step."""
        with self._restore_state() as initial_state:
            return [step(), *map(torch.sub, self._state, initial_state)]

    @contextmanager
    def _restore_state(self) -> Iterator[list[Tensor]]:
        initial_state, device = [tensor.clone() for tensor in self._state], self._state[0].device
        try:
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                yield initial_state
        finally:
            for tensor, initial in zip(self._state, initial_state, strict=True):
                tensor.copy_(initial)
