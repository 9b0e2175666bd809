"""`sopa-morph dashboard`: create the W&B dashboard."""

from typing import Annotated

import typer

from sopa.data.text import escape_control_characters
from sopa.tracking.dashboard import save_dashboard
from sopa.tracking.options import TrackingOptions, split_project
from sopa_morph.cli.arguments import run_command


def dashboard(
    project: Annotated[
        str | None,
        typer.Argument(metavar="[ENTITY/PROJECT]", help="Default: the project that training uses."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Reset an existing dashboard; its edits are lost.")
    ] = False,
) -> None:
    """Create a W&B view with curves, accuracy bars, subword tables and heatmaps."""
    url, saved = save_dashboard(
        TrackingOptions.parse(split_project(project) if project else {}), replace
    )
    message = "The dashboard is at" if saved else "The dashboard exists (--replace resets it):"
    print(message, escape_control_characters(url))


def main(arguments: list[str]) -> None:
    run_command(dashboard, arguments)
