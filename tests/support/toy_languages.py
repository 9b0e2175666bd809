"""Small generated languages whose segmentation is known, one for each kind of morphology."""

import random
from functools import cache
from itertools import product

from sopa.grammar.model import fit_exponent_model


def generate_stems(count, seed, vowel_sets=("aou", "ei")):
    generator = random.Random(seed)
    stems = set()
    while len(stems) < count:
        letter_sets = ("bdfglprsz", generator.choice(vowel_sets)) * 2 + ("dflprsz",)
        stems.add("".join(map(generator.choice, letter_sets)))
    return sorted(stems)


def inflect_harmonic(stem):
    """Suffixes in two slots, with vowel harmony and two unmarked features."""
    is_back = stem[-2] in "aou"
    numbers = {"SG": "", "PL": "-ok" if is_back else "-ek"}
    cases = {"NOM": "", "IN+ESS": "-ban" if is_back else "-ben", "TERM": "-ig"}
    for (number, first), (case, second) in product(numbers.items(), cases.items()):
        yield stem, stem + first + second, f"N;{case};{number}"


def inflect_prefixing(stem):
    """Nested tags, and a compound tense that repeats the subject."""
    subjects = {"NOM(1,SG)": "ni", "NOM(1,PL)": "tu", "NOM(3,PL)": "wa"}
    for (subject, first), (tense, second) in product(
        subjects.items(), {"PST": "li", "FUT": "ta"}.items()
    ):
        yield stem, f"{first}-{second}-{stem}", f"V;{subject};{tense}"
        for aspect, third in {"PRF": "me", "PROG": "ki"}.items():
            form = f"{first}-{second}-kuwa {first}-{third}-{stem}"
            yield stem, form, f"V;{subject};{tense};{aspect}"


def inflect_fusional(stem):
    """Portmanteaus that replace the lemma's own ending."""
    for tags, suffix in {"NOM;SG": "um", "NOM;PL": "i", "GEN;SG": "ek", "GEN;PL": "onta"}.items():
        yield f"{stem}um", f"{stem}-{suffix}", f"N;{tags}"


def inflect_mixed(stem):
    """A circumfix, an infix, a vowel change and a particle."""
    yield stem, stem, "V;NFIN"
    yield stem, f"{stem}-iv", "V;FUT"
    yield stem, f"ke-{stem}-nt", "V;V.PTCP"
    yield stem, f"{stem[0]}-um-{stem[1:]}", "V;PFV"
    yield stem, f"{stem[:-2]}ä{stem[-1]}", "V;PST"
    yield stem, f"{stem} mi", "V;INTR"


def inflect_templatic(stem):
    first, second, third = stem[::2]
    lemma = f"{first}a{second}a{third}"
    yield lemma, lemma, "V;PST"
    yield lemma, f"{first}o{second}e{third}", "V;PRS"
    yield lemma, f"yi-{first}{second}o{third}", "V;FUT"


def build_rows(inflect, count=60, seed=0):
    """Return rows without the hyphens that `inflect` puts between morphs."""
    rows = (row for stem in generate_stems(count, seed) for row in inflect(stem))
    return [(lemma, form.replace("-", ""), tags) for lemma, form, tags in rows]


@cache
def fit_toy_model(inflect):
    return fit_exponent_model(build_rows(inflect))
