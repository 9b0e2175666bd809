"""Render the report template from a study and its figures."""

import base64
from collections.abc import Sequence
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from sopa.analysis.findings import iterate_findings
from sopa.analysis.study import Study
from sopa.data.text import escape_control_characters
from sopa.explain.catalogue import TOP_PATTERN_COUNT
from sopa.report.figures.rendering import RenderedFigure
from sopa.report.findings import format_finding
from sopa.report.page import tables as page_tables
from sopa.report.page.language import SPANS_PER_WORD, build_language_data


def _select_best_rows(accuracy: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each language and task's row with the best dev accuracy, and `model_count`."""
    dev_accuracy, keys = pl.col("dev_accuracy"), ("language", "task")
    return (
        accuracy.with_columns(model_count=pl.len().over(keys))
        .filter(dev_accuracy.rank("ordinal", descending=True).over(keys) == 1)
        .to_dicts()
    )


def render_page(study: Study, figures: Sequence[RenderedFigure]) -> str:
    """Return the page's HTML. The browser parses a language's data only when it is selected."""
    environment = Environment(
        loader=PackageLoader("sopa.report.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(
        encode_base64=lambda data: base64.b64encode(data).decode(),
        format_finding=format_finding,
        escape_control_characters=escape_control_characters,
    )
    subwords = {
        measure.name: tables.subwords.drop("lang", "variant").to_dicts()
        for measure, tables in study.measure_tables.items()
        if not tables.subwords.is_empty()
    }
    return environment.get_template("report.html").render(
        study=study,
        figures=figures,
        page_tables=page_tables,
        findings={model.name: list(iterate_findings(study, model.name)) for model in study.models},
        best_rows=_select_best_rows(study.accuracy),
        top_pattern_count=TOP_PATTERN_COUNT,
        models=list(dict.fromkeys(group.model for group, _ in study.examples)),
        shared={"subwords": subwords, "spansPerWord": SPANS_PER_WORD},
        languages=((group, build_language_data(runs)) for group, runs in study.examples),
    )
