"""The interface of every meta-tagger."""

from typing import Any, Protocol

from sopa.tagging.combination.votes import Votes
from sopa.tagging.taggers.base import Tagging


class MetaTagger(Protocol):
    def combine_votes(self, votes: Votes) -> Tagging: ...

    def explain_decisions(self, votes: Votes) -> dict[int, str]:
        """Return an explanation for each token index at which the taggers disagree."""
        ...

    def get_state(self) -> dict[str, Any]: ...
