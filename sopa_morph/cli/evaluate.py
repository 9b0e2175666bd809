"""`sopa-morph evaluate`: the scores of a run on a data file."""

from pathlib import Path
from typing import Annotated

import typer

from sopa_morph.cli import scored_file
from sopa_morph.cli.arguments import run_command
from sopa_morph.cli.words import RunArgument


def evaluate(
    run: RunArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A data file, as for training.")],
    top_k: Annotated[int, typer.Option(help="Score the best 1 to this many outputs.")] = 5,
    as_json: scored_file.JsonOption = False,
    encoding: scored_file.EncodingOption = None,
    columns: scored_file.ColumnsOption = None,
    sheet: scored_file.SheetOption = None,
) -> None:
    """Score every row of FILE, beside affix rules that are trained on the run's own rows."""
    from sopa.api import load
    from sopa.report.evaluation import format_evaluation

    with scored_file.prepare_scoring():
        result = load(run).evaluate(file, top_k, encoding=encoding, columns=columns, sheet=sheet)
    if as_json:
        scored_file.print_json(result.to_dict())
    else:
        print(format_evaluation(result), flush=True)
    scored_file.print_notes(result.notes)


def main(arguments: list[str]) -> None:
    run_command(evaluate, arguments)
