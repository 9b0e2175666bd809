"""Parse tag bundles into features, so that an unseen combination consists of known parts."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from sopa.data.text import split_tags

_NESTING_PATTERN = re.compile(r"([(),;])")
_CACHE_SIZE = 1 << 14


@lru_cache(_CACHE_SIZE)
def parse_tag(tag: str) -> tuple[str, ...]:
    """Return the features of one tag: `NOM(1,PL)` has `NOM`, `NOM.1` and `NOM.PL`."""
    if "(" not in tag:
        return (tag.strip(),) if tag.strip() else ()
    features, ancestors, name = [], list[str](), ""
    for token in map(str.strip, _NESTING_PATTERN.split(tag)):
        if token == "(":
            ancestors.append(name)
        elif token == ")":
            del ancestors[-1:]
        elif token not in ("", ",", ";"):
            features.append(".".join([*filter(None, ancestors), name := token]))
    return tuple(features)


@lru_cache(_CACHE_SIZE)
def parse_features(bundle: str) -> tuple[str, ...]:
    """Return the tags of `bundle` and their nested parts, in order."""
    return tuple(feature for tag in split_tags(bundle) for feature in parse_tag(tag))


@lru_cache(_CACHE_SIZE)
def parse_input_features(bundle: str) -> tuple[str, ...]:
    """Return the sorted features that a network reads for `bundle`.

    `IN+ESS` also gives `IN` and `ESS`. The second occurrence of a feature is another one, `SG#2`.
    """
    counts = Counter(
        part for feature in parse_features(bundle) for part in _split_compound(feature)
    )
    return tuple(
        feature if index == 1 else f"{feature}#{index}"
        for feature, count in sorted(counts.items())
        for index in range(1, count + 1)
    )


def _split_compound(feature: str) -> list[str]:
    return list(dict.fromkeys([*filter(None, feature.split("+")), feature]))


def find_ordered_bundles(bundles: Iterable[str]) -> set[str]:
    """Return the `bundles` that differ only in order, as `V;1;SG;2;PL` and `V;2;SG;1;PL` do."""
    distinct_bundles = set(bundles)
    counts = Counter(map(parse_input_features, distinct_bundles))
    return {bundle for bundle in distinct_bundles if counts[parse_input_features(bundle)] > 1}
