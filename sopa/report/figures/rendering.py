"""Draw and render every figure of a study."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from sopa.analysis.models import Model
from sopa.analysis.similarity import MEASURES, PAPER, Measure
from sopa.analysis.study import Study
from sopa.report.figures.accuracy import draw_accuracy_figure
from sopa.report.figures.figure_layout import FigureLayout, use_figure_style
from sopa.report.figures.fonts import format_subword, select_fonts
from sopa.report.figures.heatmaps import draw_heatmap_figure
from sopa.report.figures.intervals import draw_interval_figure
from sopa.report.figures.search import collect_searched_values, draw_search_figure
from sopa.report.figures.subwords import draw_subword_figure

FigureKind = Literal["accuracy", "search", "similarity", "controls", "subwords"]


@dataclass(frozen=True)
class RenderedFigure:
    """A rendered figure. `name` is its file stem."""

    kind: FigureKind
    name: str
    model: Model | None
    caption: str
    png: bytes
    svg: bytes


def get_file_stem(table: str, measure: Measure) -> str:
    """Return the file stem of `table`. The paper's measure has no suffix."""
    return table if measure is PAPER else f"{table}-{measure.name}"


def list_figure_names(models: Iterable[Model]) -> list[str]:
    """Return every file stem that `draw_figures` could use for `models`."""
    stems = [get_file_stem(kind, m) for kind in ("similarity", "subwords") for m in MEASURES]
    suffixes = ["", *(f"-{model.name}" for model in models)]
    return [
        "accuracy",
        "search",
        *(stem + suffix for stem in (*stems, "controls") for suffix in suffixes),
    ]


def draw_figures(study: Study) -> tuple[list[RenderedFigure], str]:
    """Return the rendered figures, and their characters that no installed font covers."""
    texts = [*study.accuracy["language"], *(model.title for model in study.models)]
    for tables in study.measure_tables.values():
        texts += map(format_subword, tables.subwords["subword"])
    fonts, missing = select_fonts(texts)
    # The file names of the first model with patterns have no model suffix.
    main_model = study.examples[0][0].model if study.examples else None
    figures = []
    with use_figure_style(fonts):
        for kind, name, model, layout in _iterate_layouts(study):
            name = f"{name}-{model.name}" if model and model != main_model else name
            rendered = layout.render("png"), layout.render("svg")
            figures.append(RenderedFigure(kind, name, model, layout.caption, *rendered))
    return figures, missing


def _iterate_layouts(study: Study) -> Iterator[tuple[FigureKind, str, Model | None, FigureLayout]]:
    top = study.options.top
    layout = draw_accuracy_figure(study.accuracy, study.models, study.options)
    yield "accuracy", "accuracy", None, layout
    if searched_values := collect_searched_values(study.models):
        yield "search", "search", None, draw_search_figure(study.accuracy, searched_values)
    for model in study.models:
        interval_tables = {}
        for measure, tables in study.measure_tables.items():
            similarity = tables.similarity.filter(model=model.name)
            if similarity["similarity"].is_not_null().any():
                interval_tables[measure] = similarity, tables.separation.filter(model=model.name)
                layout = draw_heatmap_figure(similarity, model, measure, top)
                yield "similarity", get_file_stem("similarity", measure), model, layout
            subwords = tables.subwords.filter(model=model.name)
            if not subwords.is_empty():
                layout = draw_subword_figure(subwords, model, measure, top)
                yield "subwords", get_file_stem("subwords", measure), model, layout
        if interval_tables:
            yield "controls", "controls", model, draw_interval_figure(interval_tables, model)
