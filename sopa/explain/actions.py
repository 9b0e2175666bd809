"""Translate a decoder's action ids into the actions and symbols that an explanation shows."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sopa.explain.record import Action
from sopa.inference.input_encoding import get_normalizer
from sopa.inference.word_normalizer import NormalizedWord
from sopa.nn.decoders.edit import COPY, DELETE
from sopa.nn.network import Network
from sopa.nn.vocabulary import END, PAD, RESERVED
from sopa.tasks.base import JAMO, TAG_PREFIX

type Step = tuple[Action, str, int | None]
"""An action, its symbol, and the index in `^word$` of the input symbol at the pointer."""

_POINTER_ACTIONS: dict[str, Action] = {COPY: "keep", DELETE: "delete"}


def classify_actions(network: Network) -> list[tuple[Action, str]]:
    """Return the action and the symbol of each id. The input supplies a kept or deleted symbol."""
    letter_action: Action = "emit" if network.decoder_class.emits_symbols else "insert"

    def classify_action(name: str) -> tuple[Action, str]:
        if name in _POINTER_ACTIONS:
            return _POINTER_ACTIONS[name], ""
        if not network.task.outputs_word:
            return "tag", name
        if network.task.target.tag_tokenizer and name.startswith(TAG_PREFIX):
            return "tag", name.removeprefix(TAG_PREFIX)
        return letter_action, name

    reserved: list[tuple[Action, str]] = [("end", "")] * RESERVED
    return [*reserved, *map(classify_action, network.target.symbols)]


def compute_explained_mask(network: Network, outputs: Tensor) -> Tensor:
    """Return the mask of `outputs` [B, U] to explain. END counts after letters, not after tags."""
    is_end_explained = "tags" not in network.task.target.columns
    return (outputs != PAD) & ((outputs != END) | is_end_explained)


def compute_tag_mask(network: Network, outputs: Tensor) -> Tensor:
    """Return the mask of the tags in `outputs` [B, U]."""
    is_tag = [action == "tag" for action, _ in classify_actions(network)]
    return torch.tensor(is_tag, device=outputs.device)[outputs]


def describe_steps(
    network: Network, words: Sequence[NormalizedWord], outputs: Tensor
) -> list[Step]:
    """Return the steps that `compute_explained_mask` selects from `outputs` [B, U], row by row."""
    actions, mask = classify_actions(network), compute_explained_mask(network, outputs)
    if network.decoder_class.emits_symbols:
        steps_by_id: list[Step] = [(action, symbol, None) for action, symbol in actions]
        return [steps_by_id[action_id] for action_id in outputs[mask].tolist()]
    steps: list[Step] = []
    normalizer, tokenizer = get_normalizer(network), network.task.source.tokenizer
    for word, action_ids, count in zip(words, outputs.tolist(), mask.sum(1).tolist(), strict=True):
        spans, pointer = normalizer.locate_symbols(word)[1:], 0
        # A letter is shown as it was typed, but a jamo is only a part of its typed syllable.
        symbols = (
            tokenizer.split(word.letters)
            if tokenizer is JAMO
            else [word.word[start - 1 : end - 1] for start, end in spans]
        )
        for action_id in action_ids[:count]:
            (action, symbol), position = actions[action_id], spans[pointer][0]
            if action in ("keep", "delete"):
                symbol, pointer = symbols[pointer], pointer + 1
            steps.append((action, symbol, None if action in ("tag", "end") else position))
    return steps
