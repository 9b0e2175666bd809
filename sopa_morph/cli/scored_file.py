"""The options and messages of the commands that score runs on a data file."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa_morph.cli.data import translate_setting_names

JsonOption = Annotated[bool, typer.Option("--json", help="Write one JSON object.")]
EncodingOption = Annotated[str | None, typer.Option(help="Of FILE. Default: the run's setting.")]
ColumnsOption = Annotated[
    str | None,
    typer.Option(help="Of FILE, as in lemma,tags,form, or auto. Default: the run's setting."),
]
SheetOption = Annotated[str | None, typer.Option(help="Of FILE, if it is an .xlsx file.")]


@contextmanager
def prepare_scoring() -> Iterator[None]:
    """Decode as a training job does, and name options instead of settings in errors."""
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    except SopaError as error:
        raise SopaError(
            translate_setting_names(str(error)).replace("top_k must", "--top-k must")
        ) from None


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(escape_control_characters(translate_setting_names(note)), file=sys.stderr)


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, allow_nan=False))
