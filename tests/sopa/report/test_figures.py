"""Test that the figures support any number of tasks."""

from math import comb

import pytest

from sopa.report.figures import intervals
from sopa.report.figures.figure_layout import COLOURS
from sopa.report.figures.rendering import draw_figures

BUILTIN_TASKS = ["lemma", "copy", "analysis"]


@pytest.mark.parametrize("extra_count", [0, 1, 10])
def test_extra_tasks_get_distinct_styles_and_keep_builtin_styles(extra_count):
    tasks = BUILTIN_TASKS + [f"task{index}" for index in range(extra_count)]
    styles = {
        name: (style["color"], style["marker"])
        for name, style in intervals.build_series_styles(tasks).items()
    }
    assert len(set(styles.values())) == comb(len(tasks), 2) + 1
    assert styles["lemma–copy"] == (COLOURS[0], "o")
    assert styles["lemma–analysis"] == (COLOURS[1], "s")
    assert styles["copy–analysis"] == (COLOURS[2], "D")


def test_figures_render_five_tasks(tmp_path, write_sweep, analyze_directory):
    tasks = [*BUILTIN_TASKS, "parse", "segmentation"]
    write_sweep(tmp_path, tasks=tasks, seeds=(0, 1))
    figures, _ = draw_figures(analyze_directory(tmp_path, tasks=tasks))
    svgs = {figure.name: figure.svg.decode() for figure in figures}
    assert "parse–segmentation" in svgs["controls"]
    assert ">segmentation<" in svgs["accuracy"]
