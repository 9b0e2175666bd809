"""The rule and tag predicate types. `grammar.py` defines the rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sopa.tagging.tagsets import Tagset


class TagTable:
    """The attributes of a list of tags, with one column per attribute."""

    def __init__(self, tags: Sequence[str], tagset: Tagset) -> None:
        self._rows = [tagset.get_grammar_attributes(tag) for tag in tags]
        self._columns: dict[str, np.ndarray] = {}

    def get_column(self, attribute: str) -> np.ndarray:
        """Return each tag's value [tags] of `attribute`, or "" if it has none."""
        if attribute not in self._columns:
            self._columns[attribute] = np.array([row.get(attribute, "") for row in self._rows])
        return self._columns[attribute]

    def compute_agreement(self, attributes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return each tag's value combination index [tags] and the agreement matrix [n, n].

        A missing attribute agrees with every value.
        """
        values = np.stack([self.get_column(name) for name in attributes or [""]], axis=1)
        combinations, combination_ids = np.unique(values, axis=0, return_inverse=True)
        left, right = combinations[:, None], combinations[None, :]
        return combination_ids, ((left == right) | (left == "") | (right == "")).all(axis=2)


@dataclass(frozen=True)
class TagPredicate:
    """A predicate over tags; combine predicates with `&`, `|` and `~`."""

    compute_mask: Callable[[TagTable], np.ndarray]

    def __and__(self, other: "TagPredicate") -> "TagPredicate":
        return TagPredicate(lambda table: self.compute_mask(table) & other.compute_mask(table))

    def __or__(self, other: "TagPredicate") -> "TagPredicate":
        return TagPredicate(lambda table: self.compute_mask(table) | other.compute_mask(table))

    def __invert__(self) -> "TagPredicate":
        return TagPredicate(lambda table: ~self.compute_mask(table))


def match_attribute(attribute: str, *values: str) -> TagPredicate:
    """Return a predicate for tags whose `attribute` is in `values`, or is set if none is given."""
    if not values:
        return ~match_attribute(attribute, "")
    return TagPredicate(lambda table: np.isin(table.get_column(attribute), values))


@dataclass(frozen=True)
class Rule:
    """Adds `weight` to a reading that matches `target` when another matches `context`.

    If the two differ in one of `agreement_attributes`, `mismatch_weight` is added instead. Weights
    are natural logarithms: 0.7 doubles a reading's odds.
    """

    description: str
    target: TagPredicate
    context: TagPredicate
    weight: float = 0
    agreement_attributes: tuple[str, ...] = ()
    mismatch_weight: float = 0
    scope: Literal["previous", "clause", "absent"] | tuple[TagPredicate, ...] = "previous"
    """Where `context` must match: the previous word; elsewhere in the clause; nowhere in the
    clause; or an earlier word, with the intervening words matching these predicates.
    """
    slovene_only: bool = False
    """Whether the rule applies only to Slovene MSD tagsets."""
