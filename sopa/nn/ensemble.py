"""Several models of one task that decode together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from sopa.nn.decoders.base import Decoded
from sopa.nn.encoders.base import Encoded
from sopa.nn.network import Network
from sopa.nn.seq2seq import Seq2Seq
from sopa.scan import Scan

_MIN_PROBABILITY = 1e-37


class Ensemble(Network):
    """Averages its members' probabilities at each step.

    Their patterns are numbered consecutively, and their encodings are concatenated.
    """

    def __init__(self, members: Sequence[Seq2Seq]) -> None:
        first = members[0]
        if any(_describe_model(member) != _describe_model(first) for member in members):
            raise ValueError("members must have the same task, vocabularies and architecture")
        vocabularies = first.source, first.target, first.features
        super().__init__(first.task.name, *vocabularies, first.notation, first.orthography)
        self.members: Any = nn.ModuleList(members)
        self.architecture, self.has_patterns = first.architecture, first.has_patterns
        self.decoder_class = first.decoder_class
        self.to(first.device).train(first.training)

    def _split_by_member(self, *tensors: Tensor) -> Iterator[tuple[Any, ...]]:
        chunks = (tensor.chunk(len(self.members), -1) for tensor in tensors)
        return zip(self.members, *chunks, strict=True)

    def match(self, symbols: Tensor, lengths: Tensor) -> Scan:
        scans = (member.match(symbols, lengths) for member in self.members)
        return Scan(*(torch.cat(parts, -1) for parts in zip(*scans, strict=True)))

    def encode_scores(
        self, ending: Tensor, best: Tensor, lengths: Tensor, features: Tensor | None = None
    ) -> Encoded:
        return _concatenate_encodings(
            member.encode_scores(*scores, lengths, features)
            for member, *scores in self._split_by_member(ending, best)
        )

    def encode(self, symbols: Tensor, lengths: Tensor, features: Tensor | None = None) -> Encoded:
        return _concatenate_encodings(
            member.encode(symbols, lengths, features) for member in self.members
        )

    def decode(self, previous_ids: Tensor, encoded: Encoded, state: Any = None) -> Decoded:
        parts = self._split_by_member(encoded.memory, encoded.summary)
        results = [
            member.decode(previous_ids, Encoded(memory, summary, *encoded[2:]), member_state)
            for (member, memory, summary), member_state in zip(
                parts, state or [None] * len(self.members), strict=True
            )
        ]
        mean = torch.stack([result.logits.softmax(2) for result in results]).mean(0)
        # The logarithm's gradient would be NaN at a forbidden action.
        logits = mean.clamp(min=_MIN_PROBABILITY).log()
        logits = logits.masked_fill(results[0].logits == -torch.inf, -torch.inf)
        return Decoded(logits, [result.state for result in results])

    def reorder_state(self, state: Any, indices: Tensor) -> Any:
        pairs = zip(self.members, state, strict=True)
        return [member.reorder_state(member_state, indices) for member, member_state in pairs]


def list_members(network: Network) -> list[Seq2Seq]:
    """Return the members of an ensemble, or a single model."""
    return [module for module in network.modules() if isinstance(module, Seq2Seq)]


def _describe_model(model: Seq2Seq) -> tuple[Any, ...]:
    vocabularies = model.source, model.target, model.features
    return model.task, model.architecture, [vocabulary.symbols for vocabulary in vocabularies]


def _concatenate_encodings(encodings: Iterable[Encoded]) -> Encoded:
    memories, summaries, lengths, features = zip(*encodings, strict=True)
    return Encoded(torch.cat(memories, 2), torch.cat(summaries, 1), lengths[0], features[0])
