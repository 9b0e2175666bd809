"""Figure 1: test accuracy by language, task and model."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sopa.analysis.accuracy import BASELINE_COLUMNS
from sopa.analysis.models import Model
from sopa.analysis.options import PAPER_TASKS, AnalysisOptions
from sopa.analysis.trials import MAX_DETAILED_MODELS
from sopa.report.figures.figure_layout import (
    COLOURS,
    GRID_COLOUR,
    MARGIN,
    MUTED_COLOUR,
    TEXT_COLOUR,
    FigureLayout,
)
from sopa.report.splits import LEMMA_KINDS, format_split, format_split_note, has_lemma_scores
from sopa.tasks import TASKS

_PANEL_WIDTH, _VALUE_LABEL_WIDTH = 1.45, 0.55
_LEMMA_COLUMN_WIDTH = 0.42
_HATCHES = ("", "////", "....", "xxxx")
_MAX_PANEL_COLUMNS = 3
_BASELINE_MARKER: dict[str, Any] = {
    "linestyle": "",
    "marker": "x",
    "markersize": 4,
    "color": TEXT_COLOUR,
}
_LEMMA_MARKERS: dict[str, dict[str, Any]] = {
    kind: {"linestyle": "", "markersize": 3.6, "markeredgewidth": 0.6, "color": TEXT_COLOUR} | style
    for kind, style in (
        ("seen", {"marker": "o", "markerfacecolor": "white"}),
        ("unseen", {"marker": "D", "markersize": 3.0}),
    )
}


def draw_accuracy_figure(
    accuracy: pl.DataFrame, models: Sequence[Model], options: AnalysisOptions
) -> FigureLayout:
    """Draw one panel per task, with one bar per language and model."""
    layout = FigureLayout()
    row_count = accuracy.height
    accuracy = _select_bars(accuracy, options)
    models = [model for model in models if model.name in accuracy["model"]]
    languages = sorted(set(accuracy["language"]), key=str.casefold)
    tasks = [task for task in TASKS if task in accuracy["task"]]
    accuracy = accuracy.with_columns(
        split_label=pl.Series(map(format_split, accuracy.iter_rows(named=True))),
        has_lemma_scores=pl.Series(map(has_lemma_scores, accuracy.iter_rows(named=True))),
    )
    split_left = MARGIN + layout.measure_text_width(languages) + 0.1
    splits = set(accuracy["split_label"])
    # One plain split is named in the title, and anything else beside each bar.
    has_split_column = len(splits) > 1 or splits != set(accuracy["split"])
    title = "Dev accuracy" if accuracy["is_dev"].all() else "Test accuracy"
    title += "" if has_split_column else f" on the {min(splits)} split"
    left = split_left + has_split_column * (layout.measure_text_width([*splits, "split"], 7) + 0.12)
    lemma_kinds = LEMMA_KINDS if accuracy["has_lemma_scores"].any() else ()
    value_width = _VALUE_LABEL_WIDTH + len(lemma_kinds) * _LEMMA_COLUMN_WIDTH
    panel_width = _PANEL_WIDTH * {1: 2.2, 2: 1.4}.get(len(tasks), 1)
    legend_width = (
        layout.measure_text_width([model.title for model in models], 7.5) + 0.3 + 2 * MARGIN
    )
    layout.draw_title(
        title,
        max(
            left + min(len(tasks), _MAX_PANEL_COLUMNS) * (panel_width + value_width) + MARGIN,
            legend_width,
        ),
    )

    styles: list[dict[str, Any]] = [
        {"facecolor": COLOURS[i % len(COLOURS)], "hatch": _HATCHES[i // len(COLOURS) % 4]}
        for i in range(len(models))
    ]
    handles: list[Patch | Line2D] = [
        Patch(label=model.title, **style) for model, style in zip(models, styles, strict=True)
    ]
    seed_counts = accuracy["seeds"].to_list()
    if max(seed_counts) > 1:
        handles.append(Line2D([], [], color=TEXT_COLOUR, linewidth=1, label="range over seeds"))
    if accuracy["ceiling"].is_not_null().any():
        handles.append(
            Line2D([], [], color=TEXT_COLOUR, marker="|", linestyle="", label="ambiguity ceiling")
        )
    if accuracy["baseline"].is_not_null().any():
        handles.append(Line2D([], [], label="rule baseline", **_BASELINE_MARKER))
    handles += [Line2D([], [], label=f"{k} lemmas", **_LEMMA_MARKERS[k]) for k in lemma_kinds]
    layout.draw_legend(handles)

    model_names = [model.name for model in models]
    for offset in range(0, len(tasks), _MAX_PANEL_COLUMNS):
        row_tasks = tasks[offset : offset + _MAX_PANEL_COLUMNS]
        row_accuracy = accuracy.filter(pl.col("task").is_in(row_tasks))
        row_languages = [name for name in languages if name in row_accuracy["language"]]
        bars, bar_height, height = _position_bars(row_accuracy, row_languages, model_names)
        top, font_size = layout.bottom + 0.22, min(7, bar_height * 62)
        labels = bars.unique("y").sort("y")
        for language, y in (
            labels.group_by("language", maintain_order=True).agg(pl.mean("y")).rows()
        ):
            layout.draw_text(split_left - 0.08, top + y, language, ha="right")
        if has_split_column:
            layout.draw_text(split_left, top - 0.12, "split", 7, color=MUTED_COLOUR)
            for y, label in labels["y", "split_label"].iter_rows():
                layout.draw_text(split_left, top + y, label, font_size, color=MUTED_COLOUR)
        for index, task in enumerate(row_tasks):
            x = left + index * (panel_width + value_width)
            layout.draw_text(x, top - 0.12, task, weight="bold")
            axes = layout.add_axes((x, top, panel_width, height))
            axes.set(xlim=(0, 1), ylim=(height, 0))
            axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "25", "50", "75", "100%"])
            axes.grid(axis="x", color=GRID_COLOUR, linewidth=0.5)
            rows = bars.filter(task=task)
            for (style_index,), model_rows in rows.group_by("slot", maintain_order=True):
                axes.barh(
                    model_rows["y"],
                    model_rows["value"],
                    bar_height * 0.88,
                    **styles[style_index],
                )
            multi_seed = rows.filter(pl.col("seeds") > 1, ~pl.col("is_dev"))
            axes.hlines(
                multi_seed["y"],
                multi_seed["test_min"],
                multi_seed["test_max"],
                TEXT_COLOUR,
                linewidth=1,
            )
            with_ceiling = rows.drop_nulls("ceiling")
            tick_bounds = with_ceiling["y"] - bar_height / 2, with_ceiling["y"] + bar_height / 2
            axes.vlines(
                with_ceiling["ceiling"], *tick_bounds, TEXT_COLOUR, linewidth=1, clip_on=False
            )
            axes.plot(rows["baseline"], rows["y"], clip_on=False, **_BASELINE_MARKER)
            value_right = x + panel_width + 0.31
            for y, value, is_dev, is_below_threshold in rows[
                "y", "value", "is_dev", "is_below_threshold"
            ].rows():
                label = f"{'†' * is_below_threshold}{'*' * is_dev}{value * 100:.1f}"
                colour = MUTED_COLOUR if is_below_threshold else TEXT_COLOUR
                layout.draw_text(value_right, top + y, label, font_size, ha="right", color=colour)
            if lemma_kinds:
                _draw_lemma_scores(layout, axes, rows, (value_right, top), font_size)
        layout.bottom = top + height + 0.26

    caption = _format_caption(accuracy, options.min_accuracy)
    if accuracy.height < row_count:
        caption += f" Only the {MAX_DETAILED_MODELS} best models by dev accuracy are drawn."
    return layout.finish(caption)


def _select_bars(accuracy: pl.DataFrame, options: AnalysisOptions) -> pl.DataFrame:
    """Return the rows to draw, with `value`, `baseline`, `is_dev` and `is_below_threshold`."""
    # A table stored by version 0.1 has no baselines.
    accuracy = accuracy.with_columns(
        pl.lit(None, pl.Float64).alias(name) for name in BASELINE_COLUMNS if name not in accuracy
    )
    rank = pl.col("dev_accuracy").rank("ordinal", descending=True).over("language", "task")
    has_threshold = pl.col("task").is_in([*PAPER_TASKS, *options.tasks])
    return accuracy.filter(rank <= MAX_DETAILED_MODELS).with_columns(
        value=pl.coalesce("test_accuracy", "dev_accuracy"),
        baseline=pl.coalesce(BASELINE_COLUMNS),
        is_dev=pl.col("test_accuracy").is_null(),
        is_below_threshold=has_threshold & (pl.col("selection_score") < options.min_accuracy),
    )


def _position_bars(
    accuracy: pl.DataFrame, languages: list[str], model_names: list[str]
) -> tuple[pl.DataFrame, float, float]:
    """Add the columns `slot`, the model's index, and `y`. Also return the bar and total heights.

    A language has no space for models that it lacks, which would detach its bars from its label.
    """
    slot = pl.col("model").replace_strict(model_names, range(len(model_names)))
    language_index = pl.col("language").replace_strict(languages, range(len(languages)))
    bar_index = (language_index * len(model_names) + slot).rank("dense") - 1
    bar_count = accuracy.n_unique(["language", "model"])
    bar_height = max(0.095, min(0.2, 4.0 / bar_count))
    gap = max(0.05, bar_height / 2)
    y = (bar_index + 0.5) * bar_height + (language_index + 0.5) * gap
    height = bar_count * bar_height + len(languages) * gap
    return accuracy.with_columns(slot=slot, y=y), bar_height, height


def _draw_lemma_scores(
    layout: FigureLayout,
    axes: Axes,
    rows: pl.DataFrame,
    origin: tuple[float, float],
    font_size: float,
) -> None:
    """Mark the scores on the bars, and list them to the right of `origin`, the top of a column."""
    right, top = origin
    header_style: dict[str, Any] = {"size": 6.5, "ha": "right", "color": MUTED_COLOUR}
    layout.draw_text(right, top - 0.12, "all", **header_style)
    rows = rows.filter("has_lemma_scores")
    for kind in LEMMA_KINDS:
        right += _LEMMA_COLUMN_WIDTH
        layout.draw_text(right, top - 0.12, kind, **header_style)
        scores = rows[f"test_accuracy_{kind}_lemmas"]
        axes.plot(scores, rows["y"], clip_on=False, **_LEMMA_MARKERS[kind])
        for y, score in zip(rows["y"], scores, strict=True):
            label = "–" if score is None else f"{score * 100:.1f}"
            layout.draw_text(right, top + y, label, font_size, ha="right")


def _format_caption(accuracy: pl.DataFrame, min_accuracy: float) -> str:
    seed_counts = accuracy["seeds"].to_list()
    caption = "Exact match of the whole output"
    seed_range = (
        f"{min(seed_counts)} to {max(seed_counts)}"
        if min(seed_counts) < max(seed_counts)
        else max(seed_counts)
    )
    caption += (
        f", averaged over {seed_range} seeds." if max(seed_counts) > 1 else ", from one seed."
    )
    caption = f"{caption} {format_split_note(accuracy)}".rstrip()
    if accuracy["ceiling"].is_not_null().any():
        caption += " A form may have several right answers, so models level off at the ceiling."
    if accuracy["ceiling"].has_nulls():
        caption += " No ceiling is drawn where the data may lack a form's other answers."
    if accuracy["is_dev"].any():
        caption += " *\u00a0Dev accuracy, because the run has no test set."
    if accuracy["is_below_threshold"].any():
        caption += f" †\u00a0Below the {min_accuracy * 100:g}% that a comparison of subwords needs."
    return caption
