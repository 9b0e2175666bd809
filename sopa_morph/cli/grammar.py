"""`sopa-morph grammar`: a table of a language's affixes and their conditions."""

import gc
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.files import write_text
from sopa_morph.cli.arguments import ForceOption, run_command

CSV, LATEX, PAGE = "exponents.csv", "exponents.tex", "grammar.html"
MAX_ROWS = 200_000
"""A larger table is sampled."""


class _Source(NamedTuple):
    name: str
    rows: Sequence[Sequence]
    notation: str


def _print_note(note: str) -> None:
    print(escape_control_characters(note), file=sys.stderr)


def _read_run(path: Path) -> _Source:
    from sopa.grammar.storage import read_run_rows
    from sopa.inference.locate import find_model
    from sopa.runs import read_run

    run_directory = find_model(path).parent
    metrics = read_run(run_directory).metrics
    return _Source(str(metrics.get("language") or metrics["lang"]), *read_run_rows(run_directory))


def _read_table(
    source: str, release: str, encoding: str, columns: str | None, sheet: str | None
) -> _Source:
    from sopa.data.dataset import load_table
    from sopa.data.languages import get_language
    from sopa_morph.cli.data import translate_setting_names

    path = Path(source).expanduser()
    is_file = (path.exists() and not path.is_dir()) or not re.fullmatch(r"\w[\w-]*", source)
    try:
        table, _ = load_table(source, path if is_file else None, release, encoding, columns, sheet)
    except SopaError as error:
        raise SopaError(translate_setting_names(str(error))) from None
    for note in table.notes:
        _print_note(translate_setting_names(note))
    blocks = table.iter_blocks()
    if (fraction := MAX_ROWS / max(1, table.row_count)) < 1:
        _print_note(f"{source} has {table.row_count:,} rows; using a sample of {MAX_ROWS:,}.")
        blocks = (block.sample(fraction=fraction, seed=seed) for seed, block in enumerate(blocks))
    rows = [row for block in blocks for row in block.select("lemma", "form", "tags").rows()]
    name = path.name if is_file else get_language(source).name or source
    return _Source(name, rows, "spaced" if table.has_spaced_symbols else "auto")


def grammar(
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE_OR_CODE_OR_RUN",
            help="A file of lemmas, forms and tags, a UniMorph code, or a run's training rows.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help=f"For {CSV}, {LATEX} and {PAGE}.")],
    release: Annotated[
        Literal["current", "paper"], typer.Option(help="The release to download.")
    ] = "current",
    encoding: Annotated[str, typer.Option(help="As data.encoding.")] = "utf-8",
    columns: Annotated[
        str | None, typer.Option(help="As data.columns, for example lemma,tags,form.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="As data.sheet, for a workbook.")] = None,
    force: ForceOption = False,
) -> None:
    """Tabulate each feature's allomorphs, their slots and conditions. No network is needed."""
    from sopa.grammar.model import fit_exponent_model
    from sopa.grammar.table import build_grammar
    from sopa.report.grammar.html import render_grammar_page
    from sopa.report.grammar.latex import render_grammar_document
    from sopa.report.grammar.summary import build_exponent_frame, list_warnings
    from sopa.report.output_files import check_output_file, record_output_file
    from sopa.report.spreadsheet import write_csv

    path, output_paths = Path(source).expanduser(), [out / name for name in (CSV, LATEX, PAGE)]
    for output_path in output_paths:
        check_output_file(output_path, "--out", [path], force, command="grammar")
    # The millions of tuples have no reference cycles, so scanning them only costs time.
    gc.set_threshold(1_000_000)
    is_run = path.suffix == ".pt" or (path.is_dir() and not _is_language_directory(source))
    name, rows, notation = (
        _read_run(path) if is_run else _read_table(source, release, encoding, columns, sheet)
    )
    table = build_grammar(fit_exponent_model(rows, notation), rows)
    if not table.exponents:
        raise SopaError(f"{source} has no tags besides parts of speech, so it has no exponents.")

    write_csv(build_exponent_frame(table), out / CSV)
    write_text(out / LATEX, render_grammar_document(table, name))
    write_text(out / PAGE, render_grammar_page(table, name))
    for output_path in output_paths:
        record_output_file(output_path, command="grammar")
    for warning in list_warnings(table):
        _print_note(f"Warning: {warning}")
    summary = f"{len(table.exponents):,} features in {table.row_count:,} forms of {name}"
    print(escape_control_characters(f"{summary}. Wrote {', '.join(map(str, output_paths))}"))


def _is_language_directory(source: str) -> bool:
    """Return whether `source` is a code that an earlier `--out` used as a directory's name."""
    return bool(re.fullmatch(r"\w[\w-]*", source)) and not any(Path(source).rglob("model.pt"))


def main(arguments: list[str]) -> None:
    run_command(grammar, arguments)
