"""`sopa-morph audit`: list the probably mislabelled rows of a data file."""

import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.inference.locate import find_model
from sopa.report.output_files import check_output_file, record_output_file
from sopa_morph.cli.arguments import ForceOption, run_command
from sopa_morph.cli.data import translate_setting_names
from sopa_morph.cli.run_files import iter_run_inputs
from sopa_morph.cli.words import (
    JsonOption,
    RunArgument,
    format_json_line,
    load_cli_model,
    should_use_colour,
    write_stdout,
)

if TYPE_CHECKING:
    from sopa.data.table import Table
    from sopa.explain.audit import AuditResult, Suspect
    from sopa.tasks.base import Task

TERMINAL_ROW_COUNT = 100
"""The default of `--top` for a table on a terminal. Files and pipes get every row."""


def _read_table(
    run_directory: Path, file: Path | None, options: dict[str, Any], verify: bool
) -> tuple["Table", str]:
    """Return the rows of `file`, or else of the run's data, and their name."""
    from sopa.data.dataset import load_table
    from sopa_morph.cli.audit_data import load_training_table

    settings = {key: value for key, value in options.items() if value is not None}
    try:
        if file:
            table, name = load_table(file.name, file, **settings)[0], str(file)
        else:
            table, name = load_training_table(run_directory, settings, verify)
    except SopaError as error:
        raise SopaError(translate_setting_names(str(error))) from None
    for note in table.notes:
        print(escape_control_characters(translate_setting_names(note)), file=sys.stderr)
    return table, name


def _format_text(text: str) -> str:
    """Put a space between the lemma and the tags of a parse."""
    return escape_control_characters(text.replace("\t", " "))


def _format_table(suspects: list["Suspect"], task: "Task") -> str:
    """Format `suspects` as aligned columns for a terminal, and otherwise as TSV."""
    from sopa.report.explanation.layout import align_columns, mark_span, render_markers

    rows = [("line", *task.source.columns, "label", "suggestion", "confidence", "evidence")]
    for suspect in suspects:
        inputs = [getattr(suspect, column) for column in task.source.columns]
        evidence = escape_control_characters(suspect.evidence)
        if (
            sys.stdout.isatty()
            and suspect.evidence_start is not None
            and suspect.evidence_end is not None
        ):
            evidence = mark_span(inputs[0], suspect.evidence_start, suspect.evidence_end)
        texts = map(_format_text, (*inputs, task.target.read(suspect), suspect.suggestion))
        rows.append((str(suspect.line), *texts, f"{suspect.confidence:.3f}", evidence))
    alignments = f">{'<' * len(task.source.columns)}<<><"
    lines = align_columns(rows, alignments) if sys.stdout.isatty() else map("\t".join, rows)
    return render_markers("\n".join([*lines, ""]), should_use_colour())


def _format_summary(name: str, result: "AuditResult", displayed_count: int) -> str:
    text = f"{name}: {len(result.suspects):,} of {result.row_count:,} rows look wrong."
    if displayed_count < len(result.suspects):
        text += f" These are the first {displayed_count:,}; --top 0 gives all."
    if result.ambiguous_count:
        text += f" Taken as valid second analyses: {result.ambiguous_count:,}."
    if result.skipped_count:
        text += (
            f" Not checked, for an unseen symbol or an endless output: {result.skipped_count:,}."
        )
    return escape_control_characters(text)


def audit(
    run: RunArgument,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="Default: the run's data.path or language."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=0,
            help=f"Rows to report; 0 for all. Default: {TERMINAL_ROW_COUNT} in a table on a "
            "terminal, otherwise all.",
        ),
    ] = None,
    as_json: JsonOption = False,
    csv: Annotated[Path | None, typer.Option(help="Also write the rows to this file.")] = None,
    encoding: Annotated[str | None, typer.Option(help="As data.encoding.")] = None,
    columns: Annotated[
        str | None, typer.Option(help="As data.columns, for example lemma,tags,form.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="As data.sheet, for a workbook.")] = None,
    verify: Annotated[
        bool, typer.Option(help="Without FILE, require the rows that the run was trained on.")
    ] = True,
    force: ForceOption = False,
) -> None:
    """Rank the rows whose tags, lemma, form or morphs the model confidently contradicts."""
    model_path = find_model(run)
    inputs = chain([file.expanduser()] if file else [], iter_run_inputs(model_path))
    check_output_file(csv, "--csv", inputs, force, command="audit")
    network = load_cli_model(model_path).network

    from sopa.data.table import PARADIGMS, SEGMENTATIONS
    from sopa.explain import audit as auditing

    kind = SEGMENTATIONS if network.task.outputs_morphs else PARADIGMS
    options = {"encoding": encoding, "columns": columns, "sheet": sheet, "kind": kind}
    table, source_name = _read_table(model_path.parent, file, options, verify)
    result = auditing.audit_rows(
        network, lambda: (row for block in table.iter_blocks() for row in block.rows())
    )
    is_terminal_table = sys.stdout.isatty() and not as_json
    display_limit = TERMINAL_ROW_COUNT if top is None and is_terminal_table else top or None
    suspects = auditing.add_evidence(
        network, result.suspects[: (top or None) if csv else display_limit]
    )
    if csv:
        import polars as pl

        from sopa.report.spreadsheet import write_csv

        fields = auditing.Suspect._fields
        rows = [item._replace(suggestion=item.suggestion.replace("\t", " ")) for item in suspects]
        write_csv(pl.DataFrame(rows, fields, orient="row", infer_schema_length=None), csv)
        record_output_file(csv, command="audit")
    suspects = suspects[:display_limit]
    if as_json:
        write_stdout("".join(format_json_line(suspect._asdict()) for suspect in suspects))
    else:
        write_stdout(_format_table(suspects, network.task))
    print(_format_summary(source_name, result, len(suspects)), file=sys.stderr)


def main(arguments: list[str]) -> None:
    run_command(audit, arguments)
