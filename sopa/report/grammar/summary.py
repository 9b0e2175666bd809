"""Text and rows that all views of the exponent table share."""

import polars as pl

from sopa.grammar.records import INFIX, PREFIX, SUFFIX
from sopa.grammar.table import Allomorph, Exponent, Grammar
from sopa.report.grammar.interlinear import add_mark_base

MIN_MAIN_SHARE = 0.01
MAX_MAIN_ALLOMORPHS = 16

_CSV_SCHEMA = {
    **dict.fromkeys(("feature", "allomorph", "position"), pl.String),
    "count": pl.Int64,
    "share": pl.Float64,
    **dict.fromkeys(("examples", "part_of_speech", "unit", "gloss"), pl.String),
    "slot": pl.Int64,
    "condition": pl.String,
    **dict.fromkeys(("condition_accuracy", "condition_coverage"), pl.Float64),
    "condition_test_count": pl.Int64,
    **dict.fromkeys(("exceptions", "usual_unit"), pl.String),
}


def format_allomorph(allomorph: Allomorph) -> str:
    templates = {PREFIX: "{}-", SUFFIX: "-{}", INFIX: "<{}>"}
    return templates.get(allomorph.position, "{}").format(add_mark_base(allomorph.text))


def format_position(allomorph: Allomorph) -> str:
    return f"{allomorph.position} {abs(allomorph.slot)}" if allomorph.slot else allomorph.position


def split_allomorphs(exponent: Exponent) -> tuple[list[Allomorph], list[Allomorph]]:
    """Return the main allomorphs, and those that are rare or suggest wrong tags."""
    main = [
        item
        for item in exponent.allomorphs
        if item.share >= MIN_MAIN_SHARE
        and (item.count > 2 or item.share >= 0.1)
        and (item.condition or not item.usual_unit)
    ][:MAX_MAIN_ALLOMORPHS] or [exponent.allomorphs[0]]
    main_keys = {item[:2] for item in main}
    return main, [item for item in exponent.allomorphs if item[:2] not in main_keys]


def list_warnings(grammar: Grammar) -> list[str]:
    warnings = []
    if not grammar.is_concatenative:
        warnings.append(
            f"This language is not concatenative: {grammar.stem_change_share:.0%} of its stems "
            "differ from the lemma inside. Stem templates are listed beside the affixes, and "
            "the boundaries between them are less reliable."
        )
    if grammar.unexplained_count >= 0.05 * grammar.row_count:
        warnings.append(
            f"{grammar.unexplained_count:,} of {grammar.row_count:,} forms have symbols that "
            "belong to no recurring morph, so the table is incomplete."
        )
    return warnings


def build_exponent_frame(grammar: Grammar) -> pl.DataFrame:
    """Return the rows of `exponents.csv`: one for each feature of each allomorph."""
    rows = [
        (
            *(feature, item.text, item.position, item.count, item.share, ", ".join(item.examples)),
            *(exponent.part_of_speech, exponent.unit, item.label, item.slot),
            *(item.condition[:4] if item.condition else [None] * 4),
            *(", ".join(item.exceptions) or None, item.usual_unit or None),
        )
        for exponent in grammar.exponents
        for feature in exponent.features
        for item in exponent.allomorphs
    ]
    return pl.DataFrame(rows, _CSV_SCHEMA, orient="row")
