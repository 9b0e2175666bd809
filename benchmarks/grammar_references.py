"""Model-written grammars of Swahili and Turkish affixes, which label forms for the benchmark.

Each function parses a form by rules alone. It returns None if the rules do not spell the form
exactly, as for a mislabelled row; the benchmark reports that coverage.
"""

import re
from typing import NamedTuple

from sopa.data.features import parse_features


class Affix(NamedTuple):
    start: int
    end: int
    required: tuple[frozenset[str], ...]
    """A correct segment has some feature of each set."""
    allowed: frozenset[str]
    """Further features that the affix may be said to express."""


_SWAHILI_CLASSES = {
    **{"BANTU2": "wa", "BANTU3": "u", "BANTU4": "i", "BANTU5": "li", "BANTU6": "ya"},
    **{"BANTU7": "ki", "BANTU8": "vi", "BANTU9": "i", "BANTU10": "zi", "BANTU11": "u"},
    **{"BANTU15": "ku", "BANTU16": "pa", "BANTU17": "ku", "BANTU18": "mu|m", "KU": "ku"},
    "RFLX": "ji",
}
_SWAHILI_PERSONS = {
    "NOM": {"1.SG": "ni", "2.SG": "u", "1.PL": "tu", "2.PL": "mw|m", "BANTU1": "a"},
    "PRIM": {"1.SG": "ni", "2.SG": "ku", "1.PL": "tu", "2.PL": "wa", "BANTU1": "mw|m"},
}
_SWAHILI_NEGATIVE_SUBJECTS = {"1.SG": "si", "2.SG": "hu", "BANTU1": "ha"}
_SWAHILI_TENSES = (
    # Pattern, required features, allowed features.
    ("na", "PRS", "IND POS"),
    ("li", "PST", "IND POS"),
    ("ku", "PST", "IND NEG"),
    ("ta", "FUT", "IND"),
    ("me", "PRF", "IND PRS POS"),
    ("ja", "PRF", "IND PRS NEG"),
    ("nge", "COND", "PRS"),
    # One morph, though it comes from -nga- and -li-.
    ("ngali", "COND", "PST"),
    ("ki", "PROG", ""),
    ("hu", "HAB", "IND PRS POS"),
)

type _Slot = tuple[str, list[set[str]], set[str]]


def _match_slots(form: str, start: int, pattern: str, slots: list[_Slot]) -> list[Affix] | None:
    """Match `pattern`, in which group `g<i>` is the affix `slots[i]`."""
    if not (match := re.compile(pattern).fullmatch(form, start)):
        return None
    return [
        Affix(*match.span(f"g{index}"), tuple(map(frozenset, required)), frozenset(allowed))
        for index, (_, required, allowed) in enumerate(slots)
        if match[f"g{index}"]
    ]


def parse_swahili(lemma: str, form: str, tags: str) -> list[Affix] | None:
    """Label the prefixes of a verb. The final vowel and the auxiliary -kuwa are not scored."""
    features = set(parse_features(tags))
    slots: list[_Slot] = []

    def add_slot(pattern: str, required: list[set[str]], allowed: set[str]) -> str:
        slots.append((pattern, required, allowed))
        return f"(?P<g{len(slots) - 1}>{pattern})"

    def get_agreement(role: str) -> tuple[str, set[str]]:
        own = {feature for feature in features if feature.split(".")[0] == role}
        parts = {feature.partition(".")[2] for feature in own}
        keys = [
            key
            for key in (*_SWAHILI_CLASSES, *_SWAHILI_PERSONS[role])
            if {*key.split(".")} <= parts
        ]
        return (keys[0] if keys else ""), own

    def add_agreement(role: str) -> str:
        key, own = get_agreement(role)
        pattern = (_SWAHILI_CLASSES | _SWAHILI_PERSONS[role]).get(key)
        return add_slot(pattern, [{feature} for feature in own], set()) if pattern else ""

    def add_tense() -> str:
        options = [
            add_slot(pattern, [{required}], {*allowed.split()})
            for pattern, required, allowed in _SWAHILI_TENSES
            if required in features
        ]
        return f"(?:{'|'.join(options)})?"

    head = add_agreement("NOM")
    if "NEG" in features:
        key, own = get_agreement("NOM")
        negation = [{"NEG"}], {"LGSPEC1", "IND"}
        if key in _SWAHILI_NEGATIVE_SUBJECTS:
            # ha- for class 1 and hu- may also be read as h-a- and h-u-, but grammars list them so.
            required = [{"NEG"}, *({feature} for feature in own)]
            initial = add_slot(_SWAHILI_NEGATIVE_SUBJECTS[key], required, negation[1])
        else:
            initial = add_slot("ha", *negation) + add_agreement("NOM")
        head = f"(?:{head}{add_slot('si', [{'NEG'}], {'SUBJ', 'COND'})}|{initial})"
    pattern = head + add_tense()
    if " " in form:
        pattern += f"kuwa {add_agreement('NOM')}{add_tense()}"
    pattern += f"{add_agreement('PRIM')}{re.escape(lemma[:-1])}[aeiou]"
    return _match_slots(form, 0, pattern, slots)


_VOWELS = {"I": "[ıiuü]", "A": "[ae]", "D": "[dt]"}
_TURKISH_VERB_SLOTS = (
    # The sources tag -mIş and -DI with an aspect, a tense or LGSPEC, depending on their position.
    (("m(?:A|I(?=yor))", "NEG", ""),),
    (
        ("I?yor", "PROG PROSP+PROG", "PRS IND"),
        ("y?AcA[kğ]", "FUT PROSP PROSP+PROG", "IND"),
        ("mAlI", "OBLIG", "PRS"),
        ("(?:A|I)?r|z", "HAB", "PRS IND NEG POS"),
        ("mIş", "PFV PST LGSPEC01 LGSPEC03", ""),
        ("DI", "PST PFV", "IND"),
        ("mAk", "NFIN", ""),
    ),
)
_TURKISH_COPULAS = (
    ("y?DI", "PST PFV", "IND"),
    ("y?mIş", "LGSPEC01 LGSPEC02 LGSPEC03", "PST PFV"),
)
_TURKISH_PERSONS = {"1.SG": "y?Im|m", "2.SG": "sIn|n", "1.PL": "y?Iz|k", "2.PL": "sInIz|nIz"}
_TURKISH_NOUN_SLOTS = (
    (("lAr", "PL", ""),),
    (
        ("I?m", "PSS1S", ""),
        ("I?n", "PSS2S", ""),
        ("s?I", "PSS3S", ""),
        ("I?mIz", "PSS1P", ""),
        ("I?nIz", "PSS2P", ""),
        ("(?:lAr)?I", "PSS3P", "PL"),
    ),
    (
        ("[yn]?I", "ACC", "DEF"),
        ("[yn]?A", "DAT", ""),
        ("n?DA", "LOC", ""),
        ("n?DAn", "ABL", ""),
        ("n?In", "GEN", ""),
    ),
)


def parse_turkish(lemma: str, form: str, tags: str) -> list[Affix] | None:
    """Label the suffixes of a verb or a case form. A buffer consonant starts its suffix."""
    features = set(parse_features(tags))
    slots: list[_Slot] = []

    def add_options(options: tuple[tuple[str, str, str], ...], is_conjunction: bool = False) -> str:
        patterns = []
        for pattern, required_text, allowed in options:
            required = {*required_text.split()}
            if required <= features if is_conjunction else required & features:
                sets = [{feature} for feature in required] if is_conjunction else [required]
                slots.append((pattern, sets, {*allowed.split()}))
                spelled = re.sub("[IAD]", lambda match: _VOWELS[match[0]], pattern)
                patterns.append(f"(?P<g{len(slots) - 1}>{spelled})")
        return f"(?:{'|'.join(patterns)})?"

    def add_plural() -> str:
        return add_options((("lAr", "3 PL", ""),), True)

    def add_person() -> str:
        options = tuple((text, key.replace(".", " "), "") for key, text in _TURKISH_PERSONS.items())
        return add_options(options, True)

    def add_verb() -> str:
        return "".join(map(add_options, _TURKISH_VERB_SLOTS)) + add_plural()

    def add_predicate() -> str:
        return add_options(_TURKISH_COPULAS) + add_person() + add_plural()

    if "V" in features and lemma.endswith(("mak", "mek")):
        stem = lemma[:-3]
        pattern = add_verb() + f"(?: ol{add_verb()})?" + add_predicate()
        pattern += f"(?: {add_options((('mI', 'INTR', ''),))}{add_predicate()})?"
    elif "N" in features and not any(feature.startswith("ARG") for feature in features):
        stem, pattern = lemma, "".join(map(add_options, _TURKISH_NOUN_SLOTS))
    else:
        return None
    # The stem's last letter may alternate: kitap, kitab-ı; izle-, izl-iyor.
    if stem[-1] in "ae" and "V" in features and re.match("[ıiuü]yor", form[len(stem) - 1 :]):
        stem = stem[:-1]
    return _match_slots(form, len(stem), pattern, slots) if form.startswith(stem[:-1]) else None
