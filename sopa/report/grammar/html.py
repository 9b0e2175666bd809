"""Render glosses and the exponent table as self-contained HTML."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined

from sopa.data.text import escape_control_characters
from sopa.grammar.glossing import Gloss
from sopa.grammar.table import Exponent, Grammar
from sopa.report.grammar import interlinear, summary

MAX_RARE_ALLOMORPHS = 40
"""For each feature on the page. The CSV file has all."""


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=escape_control_characters,
        count="{:,}".format,
        percent=lambda share: "<1%" if 0 < share < 0.005 else f"{share:.0%}",
        direction=lambda text: "rtl" if interlinear.is_right_to_left(text) else "ltr",
    )
    environment.globals.update(interlinear=interlinear, summary=summary)
    return environment


def render_gloss_page(glosses: Sequence[Gloss]) -> str:
    template = _get_environment().get_template("glosses.html")
    return template.render(title="Glosses", glosses=[gloss for gloss in glosses if gloss.word])


def _list_slots(exponents: Sequence[Exponent]) -> list[tuple[int, list[str]]]:
    """Return the units that are often in each slot, in reading order. Slot 0 is the stem."""
    slots: defaultdict[int, list[str]] = defaultdict(list, {0: []})
    for exponent in exponents:
        shares: defaultdict[int | None, float] = defaultdict(float)
        for allomorph in exponent.allomorphs:
            shares[allomorph.slot] += allomorph.share
        for slot, share in shares.items():
            if slot and share >= 0.3:
                slots[slot].append(exponent.unit)
    return sorted(slots.items())


def render_grammar_page(grammar: Grammar, name: str) -> str:
    sections = [
        (part_of_speech, exponents := list(group), _list_slots(exponents))
        for part_of_speech, group in groupby(grammar.exponents, lambda item: item.part_of_speech)
    ]
    return (
        _get_environment()
        .get_template("grammar.html")
        .render(
            title=f"Exponents of {name}",
            grammar=grammar,
            sections=sections,
            max_rare=MAX_RARE_ALLOMORPHS,
        )
    )
