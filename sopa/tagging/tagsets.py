"""Tagsets: the columns that store a tag, and its decomposition into attributes."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from sopa.tagging import msd

NOT_APPLICABLE = "n/a"


class Tagset:
    """Atomic tags in XPOS, such as the Penn Treebank's."""

    name = "atomic"
    description = "a tag"
    columns: tuple[str, ...] = ("xpos",)
    basic_attributes: tuple[str, ...] = ("Category", "Type", "Number", "Gender", "Case")
    is_slovene = False
    period_tag = "."

    def parse_tag(self, raw_tag: str) -> str:
        """Return the canonical form of `raw_tag`. Raise ValueError if it is invalid."""
        return raw_tag

    def format_columns(self, tag: str) -> tuple[str, ...]:
        """Return the values of `columns` for `tag`."""
        return (tag,)

    def build_columns(self, tags: Sequence[str]) -> dict[str, list[str]]:
        """Return the value of each of `tags` in each of `columns`."""
        values = {tag: self.format_columns(tag) for tag in set(tags)}
        return {
            name: [values[tag][index] for tag in tags] for index, name in enumerate(self.columns)
        }

    def format_tag(self, tag: str) -> str:
        """Format `tag` as a single field."""
        return "|".join(value for value in self.format_columns(tag) if value != "_")

    def get_attributes(self, tag: str) -> dict[str, str]:
        return {"Category": tag}

    def get_grammar_attributes(self, tag: str) -> dict[str, str]:
        """Return the attributes under their MULTEXT-East names, which the grammar rules use."""
        is_word = any(character.isalnum() for character in tag) and tag != "PUNCT"
        return {"Category": tag if is_word else "Punctuation"}

    def get_punctuation_mask(self, tags: Sequence[str]) -> np.ndarray:
        return np.array(
            [self.get_grammar_attributes(tag)["Category"] == "Punctuation" for tag in tags], bool
        )

    def get_word_class(self, tag: str) -> str:
        """Return the attributes of `tag` that all forms of a lemma share."""
        attributes = self.get_grammar_attributes(tag)
        lexical_attributes = ["Category", "Type", "Aspect", "Form"]
        if attributes["Category"] == "Noun":
            lexical_attributes.append("Gender")
        return " ".join(attributes.get(name, "") for name in lexical_attributes)


class Positional(Tagset):
    """Tags in XPOS with one attribute a character, such as the MSDs of Croatian: `Vmp-pm`."""

    name = "positional"
    basic_attributes = ("Category", "Type")
    period_tag = "Z"

    def get_attributes(self, tag: str) -> dict[str, str]:
        attributes = {"Category": tag[0]}
        for position, code in enumerate(tag[1:], start=1):
            if code != "-":
                # The meaning of a position depends on the category.
                attributes["Type" if position == 1 else f"{tag[0]}{position}"] = code
        return attributes

    def get_grammar_attributes(self, tag: str) -> dict[str, str]:
        is_punctuation = tag[0] in "ZU" and not any(map(str.isalnum, tag[1:]))
        return {"Category": "Punctuation" if is_punctuation else tag[0], "Type": tag[1:2]}


class Msd(Tagset):
    """MULTEXT-East MSDs in XPOS. Taggers always receive the English codes."""

    is_slovene = True
    period_tag = "Z"

    def __init__(self, name: str, codes: msd.Language, language: str) -> None:
        self.name = name
        self.codes: msd.Language = codes
        self.description = f"a Slovene MSD in {language} codes"

    def parse_tag(self, raw_tag: str) -> str:
        return msd.translate_msd(raw_tag, self.codes, "en")

    def format_columns(self, tag: str) -> tuple[str, ...]:
        return (_translate_from_english(tag, self.codes),)

    def get_attributes(self, tag: str) -> dict[str, str]:
        return msd.decompose(tag)

    def get_grammar_attributes(self, tag: str) -> dict[str, str]:
        return msd.decompose(tag)


@cache
def _translate_from_english(tag: str, codes: msd.Language) -> str:
    return msd.translate_msd(tag, "en", codes)


def _parse_pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_UPOS = _parse_pairs(
    """NOUN:Noun PROPN:Noun VERB:Verb AUX:Verb ADJ:Adjective ADV:Adverb PRON:Pronoun DET:Pronoun
    NUM:Numeral ADP:Adposition CCONJ:Conjunction SCONJ:Conjunction PART:Particle
    INTJ:Interjection SYM:Residual X:Residual PUNCT:Punctuation"""
)
_UPOS_TYPE = _parse_pairs(
    """NOUN:common PROPN:proper VERB:main AUX:auxiliary PRON:personal DET:demonstrative
    CCONJ:coordinating SCONJ:subordinating"""
)
_UD_VALUE = _parse_pairs(
    """Nom:nominative Gen:genitive Dat:dative Acc:accusative Loc:locative Ins:instrumental
    Sing:singular Dual:dual Plur:plural Masc:masculine Fem:feminine Neut:neuter
    1:first 2:second 3:third Fin:present Part:participle Inf:infinitive"""
)
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[^=|\s]+")


class Feats(Tagset):
    """Universal Dependencies UPOS and FEATS, formatted as `NOUN|Case=Nom|Number=Sing`."""

    name = "feats"
    description = "a UPOS with FEATS"
    columns = ("upos", "feats")
    basic_attributes = ("Category", "PronType", "Number", "Gender", "Case")
    period_tag = "PUNCT"

    def parse_tag(self, raw_tag: str) -> str:
        upos, *features = raw_tag.removesuffix("|_").split("|")
        if upos not in _UPOS:
            raise ValueError(f"{upos!r} is not a universal part of speech")
        for feature in features:
            if not _FEATURE.fullmatch(feature):
                raise ValueError(f"{feature!r} is not of the form Name=Value")
        return "|".join(
            [upos, *sorted(features, key=lambda feature: feature.split("=")[0].lower())]
        )

    def format_columns(self, tag: str) -> tuple[str, ...]:
        upos, _, features = tag.partition("|")
        return upos, features or "_"

    def get_attributes(self, tag: str) -> dict[str, str]:
        upos, *features = tag.split("|")
        return {"Category": upos} | dict(feature.split("=") for feature in features)

    def get_grammar_attributes(self, tag: str) -> dict[str, str]:
        attributes = self.get_attributes(tag)
        upos = attributes["Category"]
        renamed = {
            "VForm" if name == "VerbForm" else name: _UD_VALUE.get(value, value)
            for name, value in attributes.items()
        }
        return renamed | {"Category": _UPOS[upos], "Type": _UPOS_TYPE.get(upos, upos)}


MSD, MSD_SL, FEATS = Msd("msd", "en", "English"), Msd("msd-sl", "sl", "Slovene"), Feats()
POSITIONAL, ATOMIC = Positional(), Tagset()
TAGSETS = {tagset.name: tagset for tagset in (MSD, MSD_SL, FEATS, POSITIONAL, ATOMIC)}
