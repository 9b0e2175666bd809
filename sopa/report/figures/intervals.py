"""Plot each similarity as a point with its interval, in one panel per measure."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from sopa.analysis.models import Model
from sopa.analysis.similarity import Measure
from sopa.report.captions import format_noise_note
from sopa.report.figures.figure_layout import (
    COLOURS,
    GRID_COLOUR,
    MARGIN,
    TEXT_COLOUR,
    FigureLayout,
)
from sopa.tasks import TASKS

_CHANCE_COLOUR = "#d4d4d4"
_SAME_TASK_SERIES = "same task, other seed"
# 11 markers and 8 colours are coprime, so cycling both gives 88 distinct styles.
_MARKERS = "osDvPX*<>ph"
_GUTTER = 0.3


def build_series_styles(tasks: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return the colour and marker of each pair of `tasks`, and of the same-task series."""
    # Order by the second task, so that appending a task does not restyle the existing pairs.
    names = [f"{a}–{b}" for index, b in enumerate(tasks) for a in tasks[:index]]
    return {
        name: {"color": colour, "marker": marker}
        for name, colour, marker in zip(names, cycle(COLOURS), cycle(_MARKERS))
    } | {_SAME_TASK_SERIES: {"color": TEXT_COLOUR, "marker": "^"}}


def draw_interval_figure(
    tables: Mapping[Measure, tuple[pl.DataFrame, pl.DataFrame]], model: Model
) -> FigureLayout:
    """Draw the figure from each measure's (similarity, separation) tables."""
    layout = FigureLayout()
    points = {measure: _collect_points(*table_pair) for measure, table_pair in tables.items()}
    all_points = pl.concat(points.values())
    languages = list(dict.fromkeys(all_points["language"]))
    styles = build_series_styles(list(TASKS))
    series = [name for name in styles if name in all_points["series"]]
    left = MARGIN + layout.measure_text_width(languages) + 0.1
    panel_width = (5.7 - _GUTTER * (len(points) - 1)) / len(points)
    layout.draw_title(
        f"Similarity of tasks beside its controls: {model.title}", left + 5.7 + 2 * MARGIN
    )
    handles: list[Line2D | Patch] = [
        Line2D([], [], markersize=3.5, linewidth=1, label=name, **styles[name]) for name in series
    ]
    layout.draw_legend([*handles, Patch(color=_CHANCE_COLOUR, label="chance")])

    line_height = max(0.06, min(0.16, 5.0 / (len(languages) * len(series))))
    row_height = line_height * (len(series) + 0.8)
    top, height = layout.bottom + 0.22, row_height * len(languages)
    for index, language in enumerate(languages):
        layout.draw_text(left - 0.08, top + (index + 0.5) * row_height, language, ha="right")
    language_index = pl.col("language").replace_strict(languages, range(len(languages)))
    series_offset = (
        pl.col("series").replace_strict(series, range(len(series))) - (len(series) - 1) / 2
    )
    for index, (measure, table) in enumerate(points.items()):
        x = left + index * (panel_width + _GUTTER)
        layout.draw_text(x, top - 0.12, measure.title, weight="bold")
        axes = layout.add_axes((x, top, panel_width, height))
        axes.set_ylim(height, 0)
        for row in range(len(languages)):
            axes.axhline(row * row_height, color=GRID_COLOUR, linewidth=0.5, clip_on=False)
        _draw_points(
            axes,
            table.with_columns(y=(language_index + 0.5) * row_height + series_offset * line_height),
            line_height,
            styles,
        )
    layout.bottom = top + height + 0.26
    similarity = pl.concat(similarity for similarity, _ in tables.values())
    return layout.finish(
        "Lines are 95% intervals. The grey band behind a point is the interval of two untrained "
        f"models on the same words. Each panel has its own scale. {format_noise_note(similarity)}"
    )


def _collect_points(similarity: pl.DataFrame, separation: pl.DataFrame) -> pl.DataFrame:
    """Return one row per pair of tasks, and one for the mean of the same-task pairs."""
    columns = "language", "similarity", "low", "high", "chance_low", "chance_high"
    pairs = similarity.filter(pl.col("task_a") != pl.col("task_b")).select(
        *columns, series=pl.format("{}–{}", "task_a", "task_b")
    )
    same_task = separation.select(
        "language",
        similarity="same_task",
        low="same_task_low",
        high="same_task_high",
        chance_low="same_task_chance_low",
        chance_high="same_task_chance_high",
        series=pl.lit(_SAME_TASK_SERIES),
    )
    return pl.concat([pairs, same_task]).drop_nulls("similarity")


def _draw_points(
    axes: Axes, points: pl.DataFrame, line_height: float, styles: Mapping[str, dict[str, Any]]
) -> None:
    bands = points.drop_nulls("chance_low")
    axes.hlines(
        bands["y"],
        bands["chance_low"],
        bands["chance_high"],
        _CHANCE_COLOUR,
        lw=line_height * 72 * 0.9,
    )
    for (name,), series_points in points.group_by("series", maintain_order=True):
        style = styles[name]
        with_interval = series_points.drop_nulls("low")
        axes.hlines(
            with_interval["y"],
            with_interval["low"],
            with_interval["high"],
            style["color"],
            linewidth=1,
        )
        marker_size = min(4.0, line_height * 46)
        axes.plot(
            series_points["similarity"],
            series_points["y"],
            linestyle="",
            markersize=marker_size,
            **style,
        )
    low, high = axes.get_xlim()
    # Span at least 0.2, so that small differences are not exaggerated.
    padding = max(0.0, 0.2 - (high - low)) / 2
    axes.set_xlim(max(low - padding, -0.01), min(high + padding, 1.01))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="x", color="#eeeeee", linewidth=0.5)
