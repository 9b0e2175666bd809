"""Format glosses as aligned text."""

from collections.abc import Iterable

from rich.cells import cell_len

from sopa.data.text import escape_control_characters
from sopa.grammar.glossing import Gloss
from sopa.report.grammar.interlinear import build_words, is_right_to_left

_LEFT_TO_RIGHT_MARK = "\u200e"


def _protect(text: str) -> str:
    """Escape `text`, and keep a terminal from reordering it with what follows."""
    if not text.isprintable():
        text = escape_control_characters(text)
    return text + _LEFT_TO_RIGHT_MARK * is_right_to_left(text)


def _align_columns(columns: Iterable[tuple[str, str]]) -> list[str]:
    upper = lower = ""
    for text, gloss in columns:
        difference = cell_len(text) - cell_len(gloss)
        upper += text + " " * (2 + max(0, -difference))
        lower += gloss + " " * (2 + max(0, difference))
    return [upper.rstrip(" "), lower.rstrip(" ")]


def _format_reading(gloss: Gloss) -> str:
    flags = f"  {_protect(','.join(gloss.flags))}" if gloss.flags else ""
    if gloss.probability is None:
        return f"{_protect(gloss.word)}{flags}\n"
    columns = [
        (
            "-".join([_protect(cell.text) for cell in cells]),
            "-".join([_protect(cell.gloss) for cell in cells]),
        )
        for cells in build_words(gloss)
    ]
    upper, lower = columns[0] if len(columns) == 1 else _align_columns(columns)
    summary = f"{_protect(gloss.lemma)}  {_protect(gloss.tags)}  {gloss.probability:.2f}"
    return f"{upper}\n{lower}\n({summary}{flags})\n"


def format_gloss(gloss: Gloss) -> str:
    """Return three lines for each reading: morphs, glosses, and the parse with its probability."""
    return "or\n".join(map(_format_reading, (gloss, *gloss.alternatives)))
