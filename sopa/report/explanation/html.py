"""Render explanations and the pattern catalogue as self-contained HTML."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from rich.cells import cell_len

from sopa.data.text import escape_control_characters
from sopa.explain.record import Explanation
from sopa.report.explanation import layout
from sopa.report.explanation.layout import DEFAULT_TOP, Arcs

if TYPE_CHECKING:
    from sopa.explain.catalogue import PatternEntry

_LETTER_WIDTH, _MARGIN = 8, 14
"""In pixels: the width of a label's letter, and the margin around an automaton's states."""


class _PositionedArcs(NamedTuple):
    arcs: Arcs
    left: int
    right: int


def _position_states(states: Sequence[Arcs]) -> tuple[list[_PositionedArcs], int]:
    """Position the states so that no labels overlap, and return them with the total width."""
    positioned, x, previous_half_width = [], _MARGIN, 0
    for arcs in states:
        loop_half_width = cell_len(arcs.loop) * _LETTER_WIDTH // 2
        label_width = max(cell_len(arcs.main), len(arcs.epsilon)) * _LETTER_WIDTH + 30
        gap = max(label_width, previous_half_width + loop_half_width + _LETTER_WIDTH)
        positioned.append(_PositionedArcs(arcs, x, x + gap))
        x, previous_half_width = x + gap, loop_half_width
    return positioned, x + max(_MARGIN, previous_half_width)


def _get_text_direction(word: str) -> str:
    """Return the whole word's text direction, so that its spans and boundaries stay in order."""
    return "rtl" if {"R", "AL"} & set(map(unicodedata.bidirectional, word)) else "ltr"


@cache
def _get_environment() -> Environment:
    environment = Environment(
        # The second loader provides search.js.
        loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("sopa.report.page", ".")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(
        escape_controls=escape_control_characters, escape_symbols=layout.escape_symbols
    )
    environment.globals.update(
        layout=layout, position_states=_position_states, get_text_direction=_get_text_direction
    )
    return environment


def _render_template(template: str, **context: Any) -> str:
    return _get_environment().get_template(template).render(context)


def render_explanation_fragment(explanations: Sequence[Explanation], omitted_count: int = 0) -> str:
    """Render an HTML fragment for a notebook, with styles scoped to the fragment."""
    return _render_template(
        "explanations.html", explanations=explanations, top=DEFAULT_TOP, omitted_count=omitted_count
    )


def render_explanation_page(explanations: Sequence[Explanation], top: int = DEFAULT_TOP) -> str:
    title = ", ".join(explanation.word for explanation in explanations[:3])
    return _render_template(
        "page.html",
        body="explanations.html",
        title=title + ", …" * (len(explanations) > 3),
        explanations=explanations,
        top=top,
        has_script=False,
        omitted_count=0,
    )


def _build_search_record(entry: "PatternEntry") -> dict[str, list[str]]:
    """Return the record that `createSearch` in search.js indexes."""
    outputs = [output for output, _ in entry.outputs]
    sources = [text for output in outputs for text, _ in entry.compute_subword_shares(output)]
    forms = dict.fromkeys(use.form for use in entry.uses)
    return {
        "subwords": [*(text for text, _ in entry.subwords), *sources],
        "tagSets": [";".join(outputs)],
        "keys": [f"#{entry.pattern}", str(entry.pattern), *forms],
    }


def render_catalogue_page(
    entries: Sequence["PatternEntry"],
    run_name: str,
    word_kind: str = "test word",
    cores: Mapping[int, str] | None = None,
) -> str:
    from sopa.explain.catalogue import TOP_PATTERN_COUNT
    from sopa.report.explanation.patterns import build_pattern_arcs

    return _render_template(
        "page.html",
        body="catalogue.html",
        title=f"Patterns of {run_name}",
        entries=[(entry, build_pattern_arcs(entry)) for entry in entries],
        word_kind=word_kind,
        cores=cores or {},
        top_pattern_count=TOP_PATTERN_COUNT,
        search_records=[_build_search_record(entry) for entry in entries],
        has_script=True,
    )
