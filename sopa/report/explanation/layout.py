"""Layout shared by the views: column alignment, span highlighting and labelled arcs."""

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from operator import add
from typing import NamedTuple

from rich.cells import cell_len

from sopa.data.characters import JOINERS, format_symbols
from sopa.data.symbols import MORPH_BOUNDARY
from sopa.data.text import escape_control_characters
from sopa.explain.record import Explanation, Morph, Output, Subword, decode_path

END_LABEL = "(end)"
DEFAULT_TOP = 5
"""The default number of subwords displayed, besides those that produced a symbol."""

# `escape_control_characters` escapes these in user text, so they are safe as span markers.
_START_MARKER, _END_MARKER = "\x02", "\x03"


class Arcs(NamedTuple):
    """The labels of the steps into one state and of its self-loop; empty where there is none."""

    main: str
    epsilon: str
    loop: str


def escape_symbols(symbols: str) -> str:
    text = escape_control_characters(symbols).replace(" ", "␣")
    return text if text.isascii() else "".join(map(_make_legible, text))


def _make_legible(character: str) -> str:
    """Name a joiner, and replace a conjoining jamo, which fonts draw only within a syllable."""
    if character in JOINERS:
        return f"<{format_symbols((character,))}>"
    if "\u1100" <= character <= "\u11ff":
        with suppress(KeyError):
            return unicodedata.lookup(f"HANGUL LETTER {unicodedata.name(character).split()[-1]}")
    return character


def format_step(output: Output) -> str:
    """Return the label of a step: a tag, a letter, the end, or an edit such as `delete n`."""
    if output.action == "end":
        return END_LABEL
    symbol = "boundary" if output.symbol == MORPH_BOUNDARY else escape_symbols(output.symbol)
    return f"{output.action} {symbol}" if output.position is not None else symbol


def format_edits(explanation: Explanation) -> list[tuple[str, str]]:
    """Return the runs of equal edits as pairs of action and text; empty for another decoder."""
    edits = (output for output in explanation.outputs if output.position is not None)
    runs = [(action, [o.symbol for o in run]) for action, run in groupby(edits, lambda o: o.action)]
    # Phonemes of several letters are separated by spaces.
    is_spaced = any(len(s) > 1 and s != MORPH_BOUNDARY for _, symbols in runs for s in symbols)
    return [
        (
            action,
            (" " * is_spaced).join(escape_symbols(s.replace(MORPH_BOUNDARY, "|")) for s in symbols),
        )
        for action, symbols in runs
    ]


def _join_morphs(morphs: Sequence[Morph], texts: Iterable[str]) -> str:
    """Join one text for each morph with hyphens, or with a space between two words."""
    separators = ["", *("-" if a.end == b.start else " " for a, b in pairwise(morphs))]
    return escape_control_characters("".join(map(add, separators, texts)))


def format_morph_labels(morphs: Sequence[Morph]) -> str:
    return _join_morphs(morphs, (morph.label for morph in morphs))


def format_morph_texts(morphs: Sequence[Morph]) -> str:
    return _join_morphs(morphs, (morph.text for morph in morphs))


def format_missed_exponent(explanation: Explanation, output: Output) -> str:
    """Return a note such as `not on ta` if the subword of a tag misses its exponent."""
    if explanation.overlaps_exponent(output) is not False:
        return ""
    texts = dict.fromkeys(morph.text for morph in explanation.find_exponents(output))
    return f"not on {escape_control_characters(', '.join(texts))}"


def mark_span(word: str, start: int, end: int) -> str:
    """Insert markers around a span of `^word$`, for `render_markers`.

    The boundary symbols `^` and `$` appear only inside the span.
    """
    parts = word[: max(0, start - 1)], f"^{word}$"[start:end], word[end - 1 :]
    before, inside, after = map(escape_control_characters, parts)
    return f"{before}{_START_MARKER}{inside}{_END_MARKER}{after}"


def render_markers(text: str, colour: bool) -> str:
    """Replace the markers of `mark_span` with brackets, ANSI-coloured if `colour`."""
    opening, closing = ("\x1b[1;36m[", "]\x1b[0m") if colour else ("[", "]")
    return text.replace(_START_MARKER, opening).replace(_END_MARKER, closing)


def _measure_width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    return cell_len(render_markers(cell, False))


def build_path_arcs(path: str, symbols: Sequence[str]) -> list[Arcs]:
    arcs: list[Arcs] = []
    separator = " " if any(len(symbol) > 1 for symbol in symbols) else ""
    for move, symbol in decode_path(path, symbols):
        if move == "self-loop":
            loop = arcs[-1].loop and arcs[-1].loop + separator
            arcs[-1] = arcs[-1]._replace(loop=loop + escape_symbols(symbol))
        else:
            arcs.append(Arcs(escape_symbols(symbol), "ε" * (move == "epsilon"), ""))
    return arcs


def select_subwords(explanation: Explanation, top: int) -> list[tuple[int, Subword]]:
    """Return the `top` subwords and those that produced a symbol, with their indices.

    Weak evidence for an edit does not count: most edits have some.
    """
    sources = {o.subword for o in explanation.outputs if o.position is None or o.strength != "weak"}
    return [(i, s) for i, s in enumerate(explanation.subwords) if i < top or i in sources]


def align_columns(rows: Iterable[Sequence[str]], alignments: str) -> list[str]:
    """Format rows of printable cells as lines. `alignments` has `<` or `>` for each column."""
    rows = list(rows)
    widths = [max(map(_measure_width, column)) for column in zip(*rows, strict=True)]

    def pad_cell(cell: str, width: int, alignment: str) -> str:
        padding = " " * (width - _measure_width(cell))
        return cell + padding if alignment == "<" else padding + cell

    return ["  ".join(map(pad_cell, row, widths, alignments)).rstrip() for row in rows]
