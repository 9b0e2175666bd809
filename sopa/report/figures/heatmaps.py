"""Figure 2: for each language, the similarity of each pair of tasks beside its controls."""

import math
from typing import Any

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.colors import Normalize

from sopa.analysis.models import Model
from sopa.analysis.similarity import Measure
from sopa.report.captions import describe_measure, format_noise_note
from sopa.report.figures.figure_layout import (
    GRID_COLOUR,
    MARGIN,
    MUTED_COLOUR,
    TEXT_COLOUR,
    Box,
    FigureLayout,
)
from sopa.tasks import TASKS

_CELL_WIDTH, _CELL_HEIGHT, _CELL_GAP = 0.72, 0.56, 0.025
_LABEL_WIDTH, _HEADER_HEIGHT, _FOOTER_HEIGHT, _GUTTER = 0.2, 0.24, 0.32, 0.2
_NOISE_STYLE = {"facecolor": "#f4f4f4", "hatch": "////", "hatchcolor": "#d6d6d6"}
# The minimum half-range of the colour scale, so that small differences are not exaggerated.
_MIN_COLOUR_LIMIT = 0.1


def draw_heatmap_figure(
    similarity: pl.DataFrame, model: Model, measure: Measure, top: int
) -> FigureLayout:
    """Draw one lower-triangular heatmap per language. The diagonal compares seeds."""
    layout = FigureLayout()
    panels = similarity.partition_by("language")
    tasks = [task for task in TASKS if task in {*similarity["task_a"], *similarity["task_b"]}]
    has_diagonal = (similarity["task_a"] == similarity["task_b"]).any()
    column_tasks, row_tasks = (tasks, tasks) if has_diagonal else (tasks[:-1], tasks[1:])
    # Scale up a small number of panels to fill the page width.
    column_count = _get_column_count(len(panels))
    zoom = min(
        1.45,
        max(1.0, 6.2 / column_count / (_LABEL_WIDTH + len(column_tasks) * _CELL_WIDTH + _GUTTER)),
    )
    cell_width, cell_height = _CELL_WIDTH * zoom, _CELL_HEIGHT * zoom
    heading_width = layout.measure_text_width(similarity["language"], 9, bold=True)
    step_x = _LABEL_WIDTH + max(len(column_tasks) * cell_width, heading_width) + _GUTTER
    step_y = _HEADER_HEIGHT + len(row_tasks) * cell_height + _FOOTER_HEIGHT
    width = max(column_count * step_x - _GUTTER + 2 * MARGIN, 4.6)
    layout.draw_title(f"Similarity of tasks by {measure.title.lower()}: {model.title}", width)

    chance_differences = (
        (similarity["similarity"] - similarity["chance"]).drop_nulls().abs().to_list()
    )
    colour_limit = math.ceil(max([*chance_differences, _MIN_COLOUR_LIMIT]) * 20) / 20
    cells = _CellBatch(layout, colour_limit, zoom)
    grid_top = layout.bottom
    for index, panel in enumerate(panels):
        x = MARGIN + index % column_count * step_x + _LABEL_WIDTH
        y = grid_top + index // column_count * step_y + _HEADER_HEIGHT
        layout.draw_text(x, y - 0.12, panel["language"][0], 9, weight="bold")
        for position, task in enumerate(column_tasks):
            layout.draw_text(
                x + (position + 0.5) * cell_width,
                y + len(row_tasks) * cell_height + 0.07,
                task,
                7.5,
                ha="center",
            )
        for position, task in enumerate(row_tasks):
            rotated_style = {"rotation": 90, "rotation_mode": "anchor", "ha": "center"}
            layout.draw_text(
                x - 0.06, y + (position + 0.5) * cell_height - 0.04, task, 7.5, **rotated_style
            )
        rows = {(row["task_a"], row["task_b"]): row for row in panel.iter_rows(named=True)}
        for column_index, task_a in enumerate(column_tasks):
            for row_index, task_b in enumerate(row_tasks):
                if tasks.index(task_a) < tasks.index(task_b) or (has_diagonal and task_a == task_b):
                    box = (
                        x + column_index * cell_width,
                        y + row_index * cell_height,
                        cell_width - _CELL_GAP,
                        cell_height - _CELL_GAP,
                    )
                    cells.add_cell(box, rows.get((task_a, task_b)))
    cells.draw_boxes()
    layout.bottom = grid_top + math.ceil(len(panels) / column_count) * step_y
    if chance_differences:
        _draw_colour_bar(layout, colour_limit)
    return layout.finish(
        f"{describe_measure(measure, top)}, on the n test words that both models get right, "
        "with its 95% interval. Chance is the level of two untrained models on the same words. "
        + ("The outlined diagonal is the same task with different seeds. " if has_diagonal else "")
        + "Within a language, cells that share a letter differ by no more than noise. "
        + format_noise_note(similarity)
    )


def _get_column_count(panel_count: int) -> int:
    return panel_count if panel_count <= 3 else math.ceil(math.sqrt(panel_count * 0.85))


def _map_to_colour(chance_differences: Any, colour_limit: float) -> Any:
    # Exclude the ends of the colour map, which are too dark behind text.
    return colormaps["RdBu"](
        Normalize(-colour_limit / 0.58, colour_limit / 0.58)(chance_differences)
    )


class _CellBatch:
    """Draws each cell's text immediately, and collects the boxes to draw them in batches."""

    def __init__(self, layout: FigureLayout, colour_limit: float, zoom: float) -> None:
        self.layout, self.colour_limit, self.zoom = layout, colour_limit, zoom
        self.box_colours: dict[Box, Any] = {}
        self.noise_boxes: list[Box] = []
        self.blank_boxes: list[Box] = []
        self.diagonal_boxes: list[Box] = []

    def add_cell(self, box: Box, row: dict[str, Any] | None) -> None:
        x, y, width, height = box
        centre_x = x + width / 2
        if row is None or row["similarity"] is None:
            self.blank_boxes.append(box)
            placeholder = "no words" if row else "one seed"
            self.layout.draw_text(
                centre_x, y + height / 2, placeholder, 6.5, ha="center", color=MUTED_COLOUR
            )
            return
        if row["chance"] is None:
            self.blank_boxes.append(box)
        elif row["versus_chance"] == "within noise":
            self.noise_boxes.append(box)
        else:
            self.box_colours[box] = _map_to_colour(
                row["similarity"] - row["chance"], self.colour_limit
            )
        if row["task_a"] == row["task_b"]:
            self.diagonal_boxes.append(box)
        lines = [
            "no interval" if row["low"] is None else f"{row['low']:.2f} to {row['high']:.2f}",
            "chance unknown" if row["chance"] is None else f"chance {row['chance']:.2f}",
            f"n = {row['samples']:,}",
        ]
        zoom = self.zoom**0.7
        value = f"{row['similarity']:.2f}"
        self.layout.draw_text(
            centre_x, y + 0.21 * height, value, 9 * zoom, weight="bold", ha="center"
        )
        letters_x = centre_x + 0.18 * zoom
        self.layout.draw_text(
            letters_x, y + 0.15 * height, row["letters"], 6 * zoom, style="italic"
        )
        for position, line in enumerate(lines):
            self.layout.draw_text(
                centre_x, y + (0.47 + 0.19 * position) * height, line, 5.8 * zoom, ha="center"
            )

    def draw_boxes(self) -> None:
        self.layout.draw_boxes(list(self.box_colours), facecolor=list(self.box_colours.values()))
        self.layout.draw_boxes(self.noise_boxes, **_NOISE_STYLE)
        self.layout.draw_boxes(
            self.blank_boxes, facecolor="white", edgecolor=GRID_COLOUR, linewidth=0.6
        )
        self.layout.draw_boxes(
            self.diagonal_boxes, facecolor="none", edgecolor=TEXT_COLOUR, linewidth=0.6
        )


def _draw_colour_bar(layout: FigureLayout, colour_limit: float) -> None:
    x, y = MARGIN + _LABEL_WIDTH, layout.bottom + 0.16
    layout.draw_text(x, y - 0.09, "Similarity minus chance", 7.5)
    axes = layout.add_axes((x, y, 1.9, 0.11))
    gradient = _map_to_colour(np.linspace(-colour_limit, colour_limit, 128)[None], colour_limit)
    axes.imshow(gradient, aspect="auto", extent=(-colour_limit, colour_limit, 0, 1))
    axes.set_xticks(
        [-colour_limit, 0, colour_limit], [f"−{colour_limit:.2f}", "0", f"+{colour_limit:.2f}"]
    )
    layout.draw_boxes([(x + 2.25, y - 0.04, 0.3, 0.19)], **_NOISE_STYLE)
    layout.draw_text(x + 2.62, y + 0.055, "within noise of chance", 7.5)
    layout.bottom = y + 0.38
