"""The edit decoder's network, as a function from a word and its tag to a lemma."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

import torch

from sopa.nn.network import Network
from sopa.nn.search import predict_words
from sopa.storage import get_model_state, restore_model
from sopa.tagging.tagsets import Tagset

TASK = "inflection"
"""This task maps a word and features to a word, which is also what a lemmatizer does."""


@cache
def format_features(tag: str, tagset: Tagset) -> str:
    """Return the attributes of `tag` as a bundle, with the bundle's delimiters escaped."""
    attributes = tagset.get_attributes(tag).items()
    return ";".join(quote(f"{name}={value}", safe="=") for name, value in attributes)


class LemmaDecoder:
    """`sopa_morph.training.lemmatizer` trains its `network`."""

    def __init__(self, network: Network, tagset: Tagset) -> None:
        self._network, self._tagset = network.eval(), tagset

    def get_state(self) -> dict[str, Any]:
        state = get_model_state(self._network)
        return state | {"weights": {name: item.numpy() for name, item in state["weights"].items()}}

    @classmethod
    def from_state(cls, state: dict[str, Any], tagset: Tagset) -> "LemmaDecoder":
        return cls(restore_model(state), tagset)

    @torch.inference_mode()
    def decode_lemmas(self, words: Sequence[tuple[str, str]]) -> list[str]:
        """Return the lemma of each pair of a lowercase word and its tag."""
        sources = [f"{word}\t{format_features(tag, self._tagset)}" for word, tag in words]
        return predict_words(self._network, sources)
