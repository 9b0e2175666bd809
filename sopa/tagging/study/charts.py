"""A study's three charts: outcome classes, the grid, and the overall error rate."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from sopa.report.figures.figure_layout import (
    COLOURS,
    GRID_COLOUR,
    MARGIN,
    MUTED_COLOUR,
    FigureLayout,
)
from sopa.tagging.combination.features import FEATURE_SETS
from sopa.tagging.combination.meta_classifiers import CLASSIFIERS
from sopa.tagging.study.experiment import BASELINE_1, BASELINE_2, ORACLE

_WIDTH, _ROW_HEIGHT = 6.5, 0.22
_BLUE, _ORANGE, _GREEN, _PURPLE, _CYAN, _, _YELLOW, _GREY = COLOURS
_OUTCOME_COLOURS = (_GREEN, _YELLOW, _BLUE, _CYAN, _PURPLE)  # as in the slides
_CLASSIFIER_STYLES = {"bayes": ("Naive Bayes", "s"), "cn2": ("CN2", "^"), "c45": ("C4.5", "o")}
_CONTEXT_TITLES = {
    "none": "No context",
    "words": "Context without punctuation",
    "tokens": "Context with punctuation",
}


def _draw_bars(
    layout: FigureLayout,
    labels: Sequence[str],
    shares: Sequence[float],
    colours: Sequence[str],
    annotations: Sequence[str],
) -> None:
    left = MARGIN + layout.measure_text_width(labels) + 0.1
    scale = (layout.width - left - layout.measure_text_width(annotations) - 2 * MARGIN) / max(
        *shares, 1e-9
    )
    for label, share, colour, annotation in zip(labels, shares, colours, annotations, strict=True):
        y_centre = layout.bottom + _ROW_HEIGHT / 2
        layout.draw_text(left - 0.08, y_centre, label, ha="right")
        layout.draw_boxes([(left, y_centre - 0.075, share * scale, 0.15)], facecolor=colour)
        layout.draw_text(left + share * scale + 0.06, y_centre, annotation)
        layout.bottom += _ROW_HEIGHT
    layout.bottom += 0.1


def draw_outcome_chart(outcomes: pl.DataFrame) -> FigureLayout:
    layout = FigureLayout()
    layout.draw_title("Where the taggers are right and wrong", _WIDTH)
    for (first, second), pair in outcomes.group_by("first", "second", maintain_order=True):
        layout.draw_text(
            MARGIN, layout.bottom + _ROW_HEIGHT / 2, f"{first} and {second}", color=MUTED_COLOUR
        )
        layout.bottom += _ROW_HEIGHT
        annotations = [
            f"{share:.1%} ({word_count:,})" for share, word_count in pair["share", "words"].rows()
        ]
        _draw_bars(
            layout,
            pair["outcome"].to_list(),
            pair["share"].to_list(),
            _OUTCOME_COLOURS,
            annotations,
        )
    return layout.finish(
        "Shares of all words, each tagged out of fold. Choosing between two taggers can only "
        "change the last two classes."
    )


def draw_error_chart(errors: pl.DataFrame, taggers: Sequence[str]) -> FigureLayout:
    layout = FigureLayout()
    layout.draw_title("Overall error rate", _WIDTH)
    methods = errors["method"].to_list()
    method_colours = dict.fromkeys(taggers, _ORANGE) | {
        BASELINE_1: _GREY,
        BASELINE_2: _GREY,
        ORACLE: GRID_COLOUR,
    }
    annotations = [
        f"{rate:.2%}" + ("" if method in taggers or not removed else f" ({-removed:+.1%})")
        for method, rate, removed in errors["method", "error_rate", "errors_removed"].rows()
    ]
    colours = [method_colours.get(method, _BLUE) for method in methods]
    _draw_bars(layout, methods, errors["error_rate"].to_list(), colours, annotations)
    return layout.finish(
        "Words with a wrong tag, by cross-validation; in brackets, the change in errors from the "
        "best single tagger. The oracle is right wherever one tagger is."
    )


def draw_grid_chart(grid: pl.DataFrame, errors: pl.DataFrame, dispute_count: int) -> FigureLayout:
    layout = FigureLayout()
    layout.draw_title("Right choices where the taggers disagree", _WIDTH)
    accuracy_by_method = dict(errors["method", "right_choice"].rows())
    baselines: list[tuple[float, Any]] = [
        (accuracy_by_method[BASELINE_1], ":"),
        (accuracy_by_method[BASELINE_2], "--"),
    ]
    styles: dict[str, dict[str, Any]] = {
        name: {
            "color": colour,
            "marker": _CLASSIFIER_STYLES[name][1],
            "markersize": 4.5,
            "linestyle": "",
        }
        for name, colour in zip(CLASSIFIERS, (_ORANGE, _GREEN, _BLUE), strict=True)
    }
    layout.draw_legend(
        [
            Line2D([], [], label=_CLASSIFIER_STYLES[name][0], **style)
            for name, style in styles.items()
        ]
        + [
            Line2D(
                [],
                [],
                label=f"Baseline {number}",
                color=MUTED_COLOUR,
                linewidth=0.8,
                linestyle=line_style,
            )
            for number, (_, line_style) in enumerate(baselines, start=1)
        ]
    )
    values = [*grid["right_choice"], *(value for value, _ in baselines)]
    left, row_height = MARGIN + layout.measure_text_width(FEATURE_SETS) + 0.15, 0.26
    height = row_height * len(FEATURE_SETS)
    for context, heading in _CONTEXT_TITLES.items():
        layout.draw_text(left, layout.bottom + 0.1, heading, weight="bold")
        layout.bottom += 0.2
        axes = layout.add_axes((left, layout.bottom, _WIDTH - left - 0.25, height))
        axes.set(
            xlim=(min(values) - 0.01, max(values) + 0.01), ylim=(len(FEATURE_SETS) - 0.5, -0.5)
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        for value, line_style in baselines:
            axes.axvline(value, color=MUTED_COLOUR, linewidth=0.8, linestyle=line_style)
        for index, label in enumerate(FEATURE_SETS):
            layout.draw_text(
                left - 0.08, layout.bottom + (index + 0.5) * row_height, label, ha="right"
            )
            axes.axhline(index, color=GRID_COLOUR, linewidth=0.5, zorder=0)
        for shift, (name, style) in enumerate(styles.items(), start=-1):
            cells = grid.filter(classifier=name, context=context)
            y_positions = [
                FEATURE_SETS.index(features) + shift / 6 for features in cells["features"]
            ]
            axes.plot(cells["right_choice"], y_positions, **style)
        layout.bottom += height + 0.25
    return layout.finish(
        f"By feature set, on the {dispute_count:,} disputed words that one tagger has right. "
        "Baseline 1 always follows one tagger; baseline 2 goes by the second tagger's whole tag."
    )
