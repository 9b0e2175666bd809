"""The exponent table and its conditions."""

import random

from sopa.grammar.model import fit_exponent_model
from sopa.grammar.table import build_grammar
from tests.support import toy_languages as toy


def index_allomorphs(model, rows):
    exponents = build_grammar(model, rows).exponents
    return {(item.unit, morph.text): morph for item in exponents for morph in item.allomorphs}


def tabulate_language(inflect):
    return index_allomorphs(toy.fit_toy_model(inflect), toy.build_rows(inflect))


def test_harmony_slots_and_counts():
    table = tabulate_language(toy.inflect_harmonic)
    assert table["IN+ESS", "ban"].condition[:3] == ("after back vowels (a o u)", 1, 1)
    assert table["IN+ESS", "ben"].condition[:3] == ("after front vowels (e i)", 1, 1)
    assert table["IN+ESS", "ban"].count + table["IN+ESS", "ben"].count == 120
    assert (table["PL", "ok"].slot, table["TERM", "ig"].slot) == (1, 2)
    assert table["TERM", "ig"].condition is None
    assert table["SG", "∅"][1:5] == ("zero", None, 180, 1)


def test_prefix_slots_count_outward():
    table = tabulate_language(toy.inflect_prefixing)
    assert (table["PST", "li"].slot, table["NOM.1.PL", "tu"].slot) == (-1, -2)
    assert table["NOM.1.PL", "tu"].share == 1


def test_other_positions():
    positions = {key: item.position for key, item in tabulate_language(toy.inflect_mixed).items()}
    assert positions["V.PTCP", "ke…nt"] == "circumfix"
    assert positions["PFV", "um"] == "infix"
    assert positions["INTR", "mi"] == "word"
    assert positions["PST", "o→ä"] == "stem"
    assert tabulate_language(toy.inflect_templatic)["PRS", "CoCeC"].position == "stem"


def test_lexical_choice_has_no_condition():
    generator = random.Random(0)
    stems = toy.generate_stems(300, seed=3)
    rows = [(stem, stem, "N;SG") for stem in stems]
    rows += [(stem, stem + generator.choice(["im", "ot"]), "N;PL") for stem in stems]
    table = index_allomorphs(fit_exponent_model(rows), rows)
    assert table["PL", "im"].condition is table["PL", "ot"].condition is None


def test_exceptions_and_wrong_tags_are_listed():
    rows = toy.build_rows(toy.inflect_harmonic)
    rows += [("ladoz", "ladozben", "N;IN+ESS;SG")]
    rows += [(stem, f"{stem}ig", "N;IN+ESS;SG") for stem in toy.generate_stems(4, 4, ["ei"])]
    table = index_allomorphs(fit_exponent_model(rows), rows)
    assert table["IN+ESS", "ban"].exceptions == ("ladoz-ben",)
    assert (table["IN+ESS", "ig"].usual_unit, table["TERM", "ig"].usual_unit) == ("TERM", "")
