"""MULTEXT-East 6 morphosyntactic descriptions (MSDs) of Slovene, in English and Slovene codes."""

import re
from functools import cache
from typing import Literal, NamedTuple

Language = Literal["en", "sl"]


class _Value(NamedTuple):
    code: dict[Language, str]
    name: dict[Language, str]


class _Attribute(NamedTuple):
    name: dict[Language, str]
    values: list[_Value]


def _parse_attribute(names: str, values: str) -> _Attribute:
    """Parse an attribute specification.

    Each item of `values` is `English code:English name:Slovene code:Slovene name`.
    """
    english, slovene = names.split()
    parts = (value.split(":") for value in values.split())
    return _Attribute(
        {"en": english, "sl": slovene},
        [
            _Value({"en": fields[0], "sl": fields[2]}, {"en": fields[1], "sl": fields[3]})
            for fields in parts
        ],
    )


def _parse_type_attribute(values: str) -> _Attribute:
    return _parse_attribute("Type vrsta", values)


_GENDERS = "m:masculine:m:moški f:feminine:z:ženski n:neuter:s:srednji"
_NUMBERS = "s:singular:e:ednina d:dual:d:dvojina p:plural:m:množina"
_NO_YES = "n:no:n:ne y:yes:d:da"

_CATEGORY = _parse_attribute(
    "Category besedna_vrsta",
    """N:Noun:S:samostalnik V:Verb:G:glagol A:Adjective:P:pridevnik R:Adverb:R:prislov
    P:Pronoun:Z:zaimek M:Numeral:K:števnik S:Adposition:D:predlog C:Conjunction:V:veznik
    Q:Particle:L:členek I:Interjection:M:medmet Y:Abbreviation:O:okrajšava
    X:Residual:N:neuvrščeno Z:Punctuation:U:ločilo""",
)
_GENDER = _parse_attribute("Gender spol", _GENDERS)
_NUMBER = _parse_attribute("Number število", _NUMBERS)
_CASE = _parse_attribute(
    "Case sklon",
    """n:nominative:i:imenovalnik g:genitive:r:rodilnik d:dative:d:dajalnik
    a:accusative:t:tožilnik l:locative:m:mestnik i:instrumental:o:orodnik""",
)
_PERSON = _parse_attribute("Person oseba", "1:first:p:prva 2:second:d:druga 3:third:t:tretja")
_DEFINITENESS = _parse_attribute("Definiteness določnost", _NO_YES)
_NOMINAL = [_GENDER, _NUMBER, _CASE]

_POSITIONS: dict[str, list[_Attribute]] = {
    "N": [
        _parse_type_attribute("c:common:o:občno_ime p:proper:l:lastno_ime"),
        *_NOMINAL,
        _parse_attribute("Animate živost", _NO_YES),
    ],
    "V": [
        _parse_type_attribute("m:main:g:glavni a:auxiliary:p:pomožni"),
        _parse_attribute(
            "Aspect vid",
            "e:perfective:d:dovršni p:progressive:n:nedovršni b:biaspectual:v:dvovidski",
        ),
        _parse_attribute(
            "VForm oblika",
            """n:infinitive:n:nedoločnik u:supine:m:namenilnik p:participle:d:deležnik
            r:present:s:sedanjik f:future:p:prihodnjik c:conditional:g:pogojnik
            m:imperative:v:velelnik""",
        ),
        _PERSON,
        _NUMBER,
        _GENDER,
        _parse_attribute("Negative nikalnost", "n:no:n:nezanikani y:yes:d:zanikani"),
    ],
    "A": [
        _parse_type_attribute(
            "g:general:p:splošni s:possessive:s:svojilni p:participle:d:deležniški"
        ),
        _parse_attribute(
            "Degree stopnja",
            "p:positive:n:nedoločeno c:comparative:p:primernik s:superlative:s:presežnik",
        ),
        *_NOMINAL,
        _DEFINITENESS,
    ],
    "R": [
        _parse_type_attribute("g:general:s:splošni r:participle:d:deležje"),
        _parse_attribute(
            "Degree stopnja",
            "p:positive:n:nedoločeno c:comparative:r:primernik s:superlative:s:presežnik",
        ),
    ],
    "P": [
        _parse_type_attribute(
            """p:personal:o:osebni s:possessive:s:svojilni d:demonstrative:k:kazalni
            r:relative:z:oziralni x:reflexive:p:povratni g:general:c:celostni
            q:interrogative:v:vprašalni i:indefinite:n:nedoločni z:negative:l:nikalni"""
        ),
        _PERSON,
        *_NOMINAL,
        _parse_attribute("Owner_Number število_svojine", _NUMBERS),
        _parse_attribute("Owner_Gender spol_svojine", _GENDERS),
        _parse_attribute("Clitic naslonskost", "y:yes:k:klitična b:bound:z:navezna"),
    ],
    "M": [
        _parse_attribute("Form zapis", "d:digit:a:arabski r:roman:r:rimski l:letter:b:besedni"),
        _parse_type_attribute(
            "c:cardinal:g:glavni o:ordinal:v:vrstilni p:pronominal:z:zaimkovni s:special:d:drugi"
        ),
        *_NOMINAL,
        _DEFINITENESS,
    ],
    "S": [_CASE],
    "C": [_parse_type_attribute("c:coordinating:p:priredni s:subordinating:d:podredni")],
    "X": [
        _parse_type_attribute(
            """f:foreign:j:tujejezično t:typo:t:tipkarska w:web:w:splet e:emo:e:emo
            h:hashtag:h:ključnik a:at:a:afna p:program:p:program"""
        )
    ],
}

# The required positions of each category, in English codes; `_POSITIONS` lists their values.
# Without this check a truncated tag would be accepted, such as `Sl` (proper noun) in Slovene codes.
_COMPLETE_MSD_PATTERN = re.compile(
    r"""N\w(msa\w|(?!msa)\w{3}) | V(a-|m\w)([nu]|c(---\w)?|p-\w\w|[rfm]\w\w(\w|.\w)?)
    | A\w\w(ms[na]\w?|\w{3}) | R(g\w|r) | P(r|\w.{2,6}\w) | M([dr]\w|l\w.\w{2,3})
    | [SC]\w | X\w? | [QIYZ]""",
    re.VERBOSE,
)


@cache
def _parse_msd(msd: str, codes: Language) -> tuple[tuple[_Attribute, _Value | None], ...]:
    def find_value(attribute: _Attribute, code: str) -> _Value:
        for value in attribute.values:
            if value.code[codes] == code:
                return value
        raise ValueError(f"invalid {attribute.name['en']} code {code!r}")

    category = find_value(_CATEGORY, msd[:1])
    attributes = _POSITIONS.get(category.code["en"], [])
    attribute_codes = msd[1:].rstrip("-")
    if len(attribute_codes) > len(attributes):
        raise ValueError(f"too many attributes for the category {category.name['en']}")
    parsed = ((_CATEGORY, category),) + tuple(  # noqa: RUF005
        (attribute, None if code == "-" else find_value(attribute, code))
        for attribute, code in zip(attributes, attribute_codes, strict=False)
    )
    if not _COMPLETE_MSD_PATTERN.fullmatch(
        "".join(value.code["en"] if value else "-" for _, value in parsed)
    ):
        raise ValueError(f"invalid attribute combination for the category {category.name['en']}")
    return parsed


def decompose(msd: str, codes: Language = "en", names: Language = "en") -> dict[str, str]:
    """Return the attributes of `msd` by name. Raise ValueError if it is invalid."""
    return {
        attribute.name[names]: value.name[names]
        for attribute, value in _parse_msd(msd, codes)
        if value
    }


def translate_msd(msd: str, source: Language, target: Language) -> str:
    """Convert `msd` from the codes of language `source` to those of `target`."""
    return "".join(value.code[target] if value else "-" for _, value in _parse_msd(msd, source))
