"""Running a function as a command, with its parameters as the arguments."""

from collections.abc import Callable
from typing import Annotated

import typer

ForceOption = Annotated[
    bool,
    typer.Option("--force", help="Overwrite an input, or a file that this command did not write."),
]


def run_command(command: Callable[..., None], arguments: list[str]) -> None:
    """The function's name is the command's."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(context_settings={"help_option_names": ["-h", "--help"]})(command)
    app(arguments, prog_name=f"sopa-morph {command.__name__}")
