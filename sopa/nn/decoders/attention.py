"""The LSTM decoder with Luong's "general" attention."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sopa.nn.decoders.base import Decoded, Decoder, DecoderSpec
from sopa.nn.encoders.base import Encoded
from sopa.nn.feature_attention import EmbeddedFeatures, FeatureAttention
from sopa.nn.lstm import Lookup, Lstm, LstmState

_FEATURE_SIZE = 32


class AttentionState(NamedTuple):
    lstm: LstmState
    mask: Tensor  # [B, 1, T]; minus infinity in the padding
    features: EmbeddedFeatures | None


class AttentionDecoder(Decoder[AttentionState]):
    """The context is not fed back into the LSTM, so one call decodes a whole known target."""

    def __init__(self, spec: DecoderSpec) -> None:
        super().__init__()
        hidden_size, feature_size = spec.hidden_size, _FEATURE_SIZE if spec.feature_count else 0
        self.attention_scale = spec.attention_scale
        self.bridge = nn.Linear(spec.summary_size, 2 * hidden_size)
        self.lstm = Lstm(spec.input_size + feature_size, hidden_size)
        self.query = nn.Linear(hidden_size, spec.memory_size, bias=False)
        self.combine = nn.Linear(hidden_size + spec.memory_size + feature_size, hidden_size)
        self.output = nn.Linear(hidden_size, spec.action_count)
        self.features = None
        if feature_size:
            self.features = FeatureAttention(spec.feature_count, hidden_size, feature_size, 1)

    def init_state(self, encoded: Encoded) -> AttentionState:
        hidden, cell = self.bridge(encoded.summary).chunk(2, dim=1)
        positions = torch.arange(encoded.memory.shape[1], device=hidden.device)
        mask = torch.where(positions >= encoded.lengths[:, None], -torch.inf, 0.0)
        features = self.features.embed(encoded.features) if self.features else None
        return AttentionState((hidden, cell), mask.to(encoded.memory.dtype)[:, None], features)

    def reorder_state(self, state: AttentionState, indices: Tensor) -> AttentionState:
        (hidden, cell), mask, features = state
        features = features and features.select(indices)
        return AttentionState((hidden[indices], cell[indices]), mask[indices], features)

    def forward(self, previous: Lookup, state: AttentionState, encoded: Encoded) -> Decoded:
        inputs, memory = [previous], encoded.memory
        if state.features:
            inputs.append(state.features.repeat_total(previous.ids.shape[1]))
        hidden, lstm_state = self.lstm.run(inputs, state.lstm)
        scores = torch.baddbmm(
            state.mask, self.query(hidden), memory.mT, alpha=self.attention_scale
        )
        parts = [hidden, scores.softmax(2) @ memory]
        if self.features:
            parts.append(self.features(hidden, state.features))
        combined = self.combine(torch.cat(parts, 2)).tanh()
        return Decoded(self.output(combined), state._replace(lstm=lstm_state))


DECODER = AttentionDecoder
