"""`sopa-morph data`: the paper's Table 1, for any languages or files."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sopa.data.languages import DEMOS, Language, get_language, load_paper_languages
from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa_morph.cli.arguments import run_command

_HEADINGS = {
    "code": "Code",
    "language": "Language",
    "family": "Family",
    "genus": "Genus",
    "samples": "Samples",
    "lemmas": "Lemmas",
    "paradigms": "Paradigms",
    "alphabet": "Alphabet",
    "forms_per_lemma": "F/L",
    "pos": "POS",
    "multiword": "Multi-word",
    "dropped": "Dropped",
    "source": "Source",
}


def data(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CODE|FILE",
            help="UniMorph codes, demo_hun, demo_eng or data files. Default: the paper's 29.",
        ),
    ] = None,
    release: Annotated[
        Literal["current", "paper"], typer.Option(help="The release to download.")
    ] = "current",
    multiword: Annotated[
        bool, typer.Option(help="As data.multiword. The paper excludes rows with spaces.")
    ] = True,
    encoding: Annotated[str, typer.Option(help="As data.encoding.")] = "utf-8",
    columns: Annotated[
        str | None, typer.Option(help="As data.columns, for example lemma,tags,form.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="As data.sheet, for an .xlsx file.")] = None,
    kind: Annotated[
        Literal["paradigms", "segmentations"] | None,
        typer.Option(help="As data.kind. Default: detected for each text file."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to this file.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --csv replace any file.")] = False,
) -> None:
    """Count the rows that training can use, as in the paper's Table 1; download if needed."""
    import polars as pl

    from sopa.data.dataset import load_table
    from sopa.data.download import UnreachableError
    from sopa.data.reader import detect_kind
    from sopa.data.sources import get_local_directory
    from sopa.data.statistics import count_statistics
    from sopa.report.output_files import check_output_file, record_output_file
    from sopa.report.spreadsheet import write_csv

    get_local_directory()  # Report an invalid UNIMORPH_DIR once, not once per language.
    requested_names = _expand_names(names) if names else list(load_paper_languages())
    input_paths = [Path(name).expanduser() for name in requested_names if _is_file(name)]
    check_output_file(csv, "--csv", input_paths, force)
    records, errors = [], []
    for name in requested_names:
        path = name if _is_file(name) else None
        try:
            table_kind = kind or (detect_kind(path, encoding) if path else "paradigms")
            table, source = load_table(name, path, release, encoding, columns, sheet, table_kind)
        except SopaError as error:
            errors.append(translate_setting_names(str(error)))
            if isinstance(error, UnreachableError):
                break
            continue
        for note in table.notes:
            print(escape_control_characters(translate_setting_names(note)), file=sys.stderr)
        if table_kind == "segmentations":
            note = f"{name} has segmentations, for task=segmentation; Lemmas counts distinct ones."
            print(escape_control_characters(note), file=sys.stderr)
        language = Language(Path(name).name) if path else get_language(name)
        records.append(
            {
                "code": language.code,
                "language": language.name,
                "family": language.family,
                "genus": language.genus,
                **asdict(count_statistics(table, multiword)),
                "source": release if source == "download" else source,
            }
        )
    if records:
        _print_statistics(records, multiword)
        if csv:
            write_csv(pl.DataFrame(records), csv)
            record_output_file(csv)
    for message in errors[:-1]:
        print(f"Error: {escape_control_characters(message)}", file=sys.stderr)
    if errors:
        raise SopaError(errors[-1])


def _expand_names(names: list[str]) -> list[str]:
    """Split comma-separated codes such as `hun,eng`, as `train` does, and remove duplicates."""
    name_groups = ([name] if _is_file(name) else name.split(",") for name in names)
    return list(dict.fromkeys(item for group in name_groups for item in group if item))


def _is_file(name: str) -> bool:
    """Return whether `name` is a path. Codes take precedence: use `./hun` for a file `hun`."""
    if name in DEMOS or (len(name) == 3 and name.isalpha()):
        return False
    return "." in name or Path(name).name != name or Path(name).is_file()


def translate_setting_names(message: str) -> str:
    """Replace the `train` setting names in `message` with this command's option names."""
    for setting, option in (
        ("set data.path=FILE", "give its path"),
        ("or data.path=FILE", "or give the file's path"),
        ("data.encoding", "--encoding"),
        ("data.columns", "--columns"),
        ("data.sheet", "--sheet"),
        ("data.release", "--release"),
    ):
        message = message.replace(setting, option)
    return message


def _print_statistics(records: list[dict[str, Any]], multiword: bool) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for key, heading in _HEADINGS.items():
        is_text = isinstance(records[0][key], str)
        table.add_column(heading, justify="left" if is_text else "right")
    for record in records:
        table.add_row(*(_format_cell(record[key]) for key in _HEADINGS))
    # Wide enough that no value is truncated; a narrow terminal wraps the lines itself.
    console = Console(width=1000, markup=False, emoji=False, highlight=False)
    console.print(table)
    console.print(
        "\nSamples: distinct rows for the training, dev and test sets. Paradigms: distinct tag "
        "bundles.\nF/L: distinct forms per lemma. Dropped: gaps, malformed rows"
        + (" and duplicates." if multiword else ", duplicates and multi-word rows.")
    )
    if any(record["source"] == "sample" for record in records):
        console.print("A sample is a file in UNIMORPH_DIR with far fewer rows than the paper had.")


def _format_cell(value: str | float) -> str:
    if isinstance(value, str):
        return escape_control_characters(value)
    return f"{value:.1f}" if isinstance(value, float) else f"{value:,}"


def main(arguments: list[str]) -> None:
    run_command(data, arguments)
