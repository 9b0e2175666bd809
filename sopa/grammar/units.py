"""Group the features of a tag bundle into units, each of which one morph can express."""

import re
from functools import lru_cache
from typing import NamedTuple

from sopa.data.features import parse_tag
from sopa.data.text import split_tags

_PARTS_OF_SPEECH = frozenset(
    ("N", "PROPN", "ADJ", "PRO", "CLF", "ART", "DET", "V", "ADV", "AUX", "ADP", "COMP", "CONJ")
) | {"NUM", "PART", "INTJ", "NOUN", "VERB", "PRON", "CCONJ", "SCONJ"}
_VERBS = ("V", "VERB", "AUX")
_PERSON_PATTERN = re.compile(r"[0-4]|Person(\[\w+\])?=.+")
_AGREEMENT_PATTERNS = (
    re.compile(r"SG|PL|DU|TRI|PAUC|GRPL|Number(\[\w+\])?=.+"),
    re.compile(r"INCL|EXCL|Clusivity(\[\w+\])?=.+"),
)


class Unit(NamedTuple):
    """Features that are expressed together, such as person and number."""

    name: str
    """Equal across bundles: the `PL` of `ACC(PL)` and of `DAT(PL)` is one unit."""
    features: tuple[str, ...]
    """As `parse_features` names them."""


class Bundle(NamedTuple):
    part_of_speech: str
    """Empty if the tags have none."""
    units: tuple[Unit, ...]


@lru_cache(1 << 14)
def parse_bundle(tags: str) -> Bundle:
    """Return the part of speech and the units of `tags`, in their order."""
    tag_list = [tag for tag in map(str.strip, split_tags(tags)) if tag]
    part_of_speech = next((tag for tag in tag_list if tag in _PARTS_OF_SPEECH), "")
    if part_of_speech:
        tag_list.remove(part_of_speech)
    elif any(tag.startswith("V.") for tag in tag_list):
        part_of_speech = "V"
    units = _parse_units(tag_list, (), part_of_speech in _VERBS)
    return Bundle(part_of_speech, tuple({unit.name: unit for unit in units}.values()))


def _parse_units(tags: list[str], ancestors: tuple[str, ...], is_verb: bool) -> list[Unit]:
    def qualify(*features: str) -> tuple[str, ...]:
        return tuple(".".join((*ancestors, feature)) for feature in features)

    units = []
    for group in _group_agreement(tags):
        head, _, arguments = group[0].partition("(")
        if not arguments:
            units.append(Unit(".".join(group), qualify(*group)))
            continue
        children = [
            child.strip()
            for child in split_tags(arguments.removesuffix(")").replace(",", ";"))
            if child.strip()
        ]
        if is_verb or not head or any(map(_PERSON_PATTERN.fullmatch, children)):
            # An argument, such as NOM(3,SG): its role and its agreement share one morph.
            if features := parse_tag(group[0]):
                name = ".".join(filter(None, re.split(r"[(),;\s]+", group[0])))
                units.append(Unit(name, qualify(*features)))
        else:
            units.append(Unit(head, qualify(head)))
            units += _parse_units(children, (*ancestors, head), is_verb)
    return units


def _group_agreement(tags: list[str]) -> list[list[str]]:
    """Join each person with the nearest number and clusivity of the same UD layer."""
    groups = {index: [tag] for index, tag in enumerate(tags)}
    for index, tag in enumerate(tags):
        if not (person := _PERSON_PATTERN.fullmatch(tag)):
            continue
        for pattern in _AGREEMENT_PATTERNS:
            matching_indices = [
                other
                for other in groups
                if (match := pattern.fullmatch(tags[other])) and match[1] == person[1]
            ]
            if matching_indices:
                nearest = min(matching_indices, key=lambda other: abs(other - index))
                groups[index] += groups.pop(nearest)
    return list(groups.values())
