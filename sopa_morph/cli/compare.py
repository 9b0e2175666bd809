"""`sopa-morph compare`: a paired test between two runs or two sets of seeds."""

from pathlib import Path
from typing import Annotated

import typer

from sopa_morph.cli import scored_file
from sopa_morph.cli.arguments import run_command

_RUNS_HELP = "A run, a directory of its seeds, or its path without -seedN."


def compare(
    run_a: Annotated[Path, typer.Argument(metavar="RUN_A", help=_RUNS_HELP)],
    run_b: Annotated[Path, typer.Argument(metavar="RUN_B", help="Likewise.")],
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A data file. Default: the runs' test rows."),
    ] = None,
    as_json: scored_file.JsonOption = False,
    encoding: scored_file.EncodingOption = None,
    columns: scored_file.ColumnsOption = None,
    sheet: scored_file.SheetOption = None,
) -> None:
    """Test the difference in accuracy against the variance between lemmas and between seeds."""
    from sopa.evaluation.comparison import compare_runs
    from sopa.evaluation.data_file import ReaderOptions
    from sopa.report.evaluation import format_comparison

    with scored_file.prepare_scoring():
        result = compare_runs(run_a, run_b, file, ReaderOptions(encoding, columns, sheet))
    if as_json:
        scored_file.print_json(result.to_dict())
    else:
        print(format_comparison(result), flush=True)
    scored_file.print_notes(result.notes)


def main(arguments: list[str]) -> None:
    run_command(compare, arguments)
