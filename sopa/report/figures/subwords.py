"""Table 4: the top subwords of each language and task, shaded by their share."""

import math

import polars as pl
from matplotlib import colormaps

from sopa.analysis.models import Model
from sopa.analysis.similarity import PAPER, Measure
from sopa.report.figures.figure_layout import (
    GRID_COLOUR,
    MARGIN,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Box,
    FigureLayout,
)
from sopa.report.figures.fonts import format_subword

_LINE_HEIGHT, _LANGUAGE_GAP, _GUTTER = 0.19, 0.08, 0.3
_MAX_SUBWORD_LENGTH = 12
_MAX_SINGLE_BLOCK_ROWS = 48


def draw_subword_figure(
    subwords: pl.DataFrame, model: Model, measure: Measure, top: int
) -> FigureLayout:
    """Draw one row per language and task. A long table is split into two blocks."""
    layout = FigureLayout()
    labels = [format_subword(_truncate_subword(subword)) for subword in subwords["subword"]]
    languages = subwords.with_columns(label=pl.Series(labels)).partition_by("language")
    rank_count, max_share = max(subwords["rank"]), max(subwords["share"])
    language_width = layout.measure_text_width(subwords["language"], bold=True) + 0.12
    task_width = layout.measure_text_width(subwords["task"]) + 0.1
    longest_labels = sorted(labels, key=len)[-40:]
    cell_width = max(0.44, layout.measure_text_width(longest_labels) + 0.1)
    block_width = language_width + task_width + rank_count * cell_width
    block_count = 1 if subwords.n_unique(["language", "task"]) <= _MAX_SINGLE_BLOCK_ROWS else 2
    width = max(block_count * (block_width + _GUTTER) - _GUTTER + 2 * MARGIN, 4.0)
    layout.draw_title(
        f"Top subwords by {'score' if measure is PAPER else 'importance'}: {model.title}", width
    )

    top_edge = layout.bottom
    shades: dict[Box, float] = {}
    separators: list[Box] = []
    languages_per_block = math.ceil(len(languages) / block_count)
    for block_index in range(block_count):
        left, y = MARGIN + block_index * (block_width + _GUTTER), top_edge + _LINE_HEIGHT
        cells_left = left + language_width + task_width
        for rank in range(rank_count):
            x = cells_left + (rank + 0.5) * cell_width
            layout.draw_text(
                x, y - _LINE_HEIGHT / 2, str(rank + 1), 7, ha="center", color=MUTED_COLOUR
            )
        for language in languages[
            block_index * languages_per_block : (block_index + 1) * languages_per_block
        ]:
            separators.append((left, y, block_width, 0.008))
            y += _LANGUAGE_GAP / 2
            layout.draw_text(left, y + _LINE_HEIGHT / 2, language["language"][0], weight="bold")
            for task in language.partition_by("task"):
                layout.draw_text(left + language_width, y + _LINE_HEIGHT / 2, task["task"][0])
                for rank, text, share in task.select("rank", "label", "share").iter_rows():
                    x = cells_left + (rank - 1) * cell_width
                    shades[x + 0.01, y + 0.01, cell_width - 0.02, _LINE_HEIGHT - 0.02] = (
                        share / max_share
                    )
                    layout.draw_text(
                        x + cell_width / 2,
                        y + _LINE_HEIGHT / 2,
                        text,
                        ha="center",
                        color=TEXT_COLOUR,
                    )
                y += _LINE_HEIGHT
            y += _LANGUAGE_GAP / 2
        separators.append((left, y, block_width, 0.008))
        layout.bottom = max(layout.bottom, y + 0.08)
    layout.draw_boxes(
        list(shades), facecolor=colormaps["Blues"]([0.55 * x for x in shades.values()])
    )
    layout.draw_boxes(separators, facecolor=GRID_COLOUR)
    description = (
        f"The most frequent subwords of the {top} highest-scoring patterns"
        if measure is PAPER
        else "The subwords with the largest share of the importance"
    )
    return layout.finish(
        f"{description}, over the test words that the model gets right. ^ and $ are the word's "
        f"start and end. Darker is a larger share; the darkest is {max_share:.1%}."
    )


def _truncate_subword(subword: str) -> str:
    return subword if len(subword) <= _MAX_SUBWORD_LENGTH else f"{subword[:5]}…{subword[-6:]}"
