"""Plot dev accuracy against each numeric setting that a sweep or search varies widely."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from sopa.analysis.models import Model, parse_number
from sopa.report.figures.figure_layout import COLOURS, GRID_COLOUR, MUTED_COLOUR, FigureLayout

_MIN_VALUE_COUNT = 4
_MIN_LOG_SCALE_RATIO = 10
_WIDTH, _LEFT, _PANEL_HEIGHT, _PANEL_GAP = 6.0, 0.55, 1.5, 0.55
_MARKERS = "osDvP"


def collect_searched_values(models: Sequence[Model]) -> dict[str, dict[str, float]]:
    """Return each model's value by setting key, for the keys with enough distinct numbers."""
    values: dict[str, dict[str, float]] = defaultdict(dict)
    for model in models:
        for key, text in model.settings:
            if (number := parse_number(text)) is not None:
                values[key][model.name] = number
    return {
        key: by_model
        for key, by_model in values.items()
        if len(set(by_model.values())) >= _MIN_VALUE_COUNT
    }


def draw_search_figure(accuracy: pl.DataFrame, values: dict[str, dict[str, float]]) -> FigureLayout:
    """Draw one panel per key of `values`, with one point per model, language and task."""
    layout = FigureLayout()
    layout.draw_title("Dev accuracy by setting", _WIDTH)
    model_names = {name for by_model in values.values() for name in by_model}
    points = accuracy.filter(pl.col("model").is_in(model_names)).with_columns(
        series=pl.format("{}, {}", "language", "task"),
        is_best=pl.col("dev_accuracy") == pl.col("dev_accuracy").max().over("language", "task"),
    )
    # A language and task with one model was not searched, unless none has more.
    model_count = pl.len().over("series")
    points = points.filter((model_count > 1) | (model_count.max() == 1))
    styles: dict[str, dict] = {
        name: {"color": COLOURS[i % len(COLOURS)], "marker": _MARKERS[i % len(_MARKERS)]}
        | {"linestyle": "", "markersize": 3.5}
        for i, name in enumerate(dict.fromkeys(points["series"]))
    }
    layout.draw_legend([Line2D([], [], label=name, **style) for name, style in styles.items()])
    for key, by_model in values.items():
        top = layout.bottom + 0.08
        axes = layout.add_axes((_LEFT, top, _WIDTH - _LEFT - 0.3, _PANEL_HEIGHT))
        rows = points.with_columns(x=pl.col("model").replace_strict(by_model, default=None))
        for (name,), series in rows.drop_nulls("x").group_by("series", maintain_order=True):
            axes.plot(series["x"], series["dev_accuracy"], **styles[name])
        best = rows.filter("is_best").drop_nulls("x")
        axes.plot(best["x"], best["dev_accuracy"], "o", ms=8, mfc="none", color=MUTED_COLOUR)
        if 0 < min(by_model.values()) * _MIN_LOG_SCALE_RATIO <= max(by_model.values()):
            axes.set_xscale("log")
            is_wide = min(by_model.values()) * 1000 < max(by_model.values())
            axes.xaxis.set_major_locator(LogLocator(subs=(1,) if is_wide else (1, 2, 5)))
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        axes.margins(y=0.1)
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y * 100:.4g}%"))
        axes.tick_params(axis="y", length=0, labelsize=7, labelcolor=MUTED_COLOUR)
        axes.grid(color=GRID_COLOUR, linewidth=0.5)
        layout.draw_text(_WIDTH / 2, top + _PANEL_HEIGHT + 0.3, key, ha="center", weight="bold")
        layout.bottom = top + _PANEL_HEIGHT + _PANEL_GAP
    return layout.finish(
        "Each point is one model, averaged over its seeds. The best of each language and task is "
        "circled. Its dev accuracy is optimistic, because it was selected on the dev rows."
    )
