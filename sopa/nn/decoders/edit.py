"""The edit decoder: a pointer moves over the input, and copies, deletes or inserts symbols."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sopa.data import alignment
from sopa.nn.decoders.base import Decoded, Decoder, DecoderSpec
from sopa.nn.dropout import WindowDropout
from sopa.nn.encoders.base import Encoded
from sopa.nn.feature_attention import EmbeddedFeatures, FeatureAttention
from sopa.nn.lstm import Lookup, Lstm, LstmState
from sopa.nn.vocabulary import END, RESERVED

COPY, DELETE = "\ncopy", "\ndelete"
"""No symbol of a data file contains a line break. Any other action inserts itself."""
COPY_ID, DELETE_ID = RESERVED, RESERVED + 1


class EditState(NamedTuple):
    lstm: LstmState
    pointer: Tensor  # [B]: the position in `^word$` of the next input symbol
    features: EmbeddedFeatures | None


class EditDecoder(Decoder[EditState]):
    """Reads the encoder's vector at the pointer. COPY moves a symbol without reading it.

    The actions determine the pointer's path, so one call scores a whole known target.
    """

    emits_symbols, follows_alignment = False, True
    fixed_actions = (COPY, DELETE)
    action_masks: Tensor

    def __init__(self, spec: DecoderSpec, feature_size: int = 48, head_count: int = 3) -> None:
        super().__init__()
        size, input_size = spec.hidden_size, spec.input_size + spec.memory_size
        combined_size = size + spec.memory_size
        self.features = None
        if spec.feature_count:
            self.features = FeatureAttention(spec.feature_count, size, feature_size, head_count)
            input_size += feature_size
            combined_size += self.features.output_size
        self.bridge = nn.Linear(spec.summary_size, 2 * size)
        self.lstm = Lstm(input_size, size)
        self.dropout = WindowDropout(spec.dropout)
        self.combine = nn.Linear(combined_size, size)
        self.output = nn.Linear(size, spec.action_count)
        action_masks = torch.zeros(2, spec.action_count)  # Inside the word, and at its end.
        action_masks[0, END] = action_masks[1, COPY_ID] = action_masks[1, DELETE_ID] = -torch.inf
        self.register_buffer("action_masks", action_masks, persistent=False)

    @staticmethod
    def build_actions(source: Sequence[str], target: Sequence[str]) -> Sequence[str]:
        actions, remaining = [], iter(target)
        for operation in alignment.align_symbols(source, target):
            symbol = DELETE if operation == alignment.DELETE else next(remaining)
            actions.append(COPY if operation == alignment.COPY else symbol)
        return actions

    @staticmethod
    def apply_actions(source: Sequence[str], actions: Sequence[str]) -> Sequence[str]:
        output, pointer = [], 0
        for action in actions:
            if action == COPY:
                output.append(source[pointer])
                pointer += 1
            elif action == DELETE:
                pointer += 1
            else:
                output.append(action)
        return output

    def init_state(self, encoded: Encoded) -> EditState:
        hidden, cell = self.bridge(encoded.summary).chunk(2, dim=1)
        features = self.features.embed(encoded.features) if self.features else None
        return EditState((hidden, cell), torch.ones_like(encoded.lengths), features)

    def reorder_state(self, state: EditState, indices: Tensor) -> EditState:
        (hidden, cell), pointer, features = state
        features = features and features.select(indices)
        return EditState((hidden[indices], cell[indices]), pointer[indices], features)

    def forward(self, previous: Lookup, state: EditState, encoded: Encoded) -> Decoded:
        (batch_size, width, _), last_positions = encoded.memory.shape, encoded.lengths[:, None] - 1
        is_move = (previous.ids == COPY_ID) | (previous.ids == DELETE_ID)
        pointer = torch.minimum(state.pointer[:, None] + is_move.cumsum(1), last_positions)
        offsets = torch.arange(0, batch_size * width, width, device=pointer.device)
        memory = Lookup(encoded.memory.flatten(0, 1), pointer + offsets[:, None])
        inputs = [previous, memory]
        if state.features:
            inputs.append(state.features.repeat_total(pointer.shape[1]))
        hidden, lstm_state = self.lstm.run(inputs, state.lstm)
        hidden = self.dropout(hidden)
        parts = [hidden, memory.gather()]
        if self.features:
            parts.append(self.features(hidden, state.features))
        logits = self.output(self.combine(torch.cat(parts, 2)).relu())
        masks = Lookup(self.action_masks, (pointer == last_positions).long()).gather()
        return Decoded(logits + masks, EditState(lstm_state, pointer[:, -1], state.features))


DECODER = EditDecoder
