"""`sopa-morph upload`: send finished runs to W&B."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.runs import find_runs, is_finished
from sopa.tracking.options import TrackingOptions, split_project
from sopa.tracking.upload import plan_upload, upload_runs
from sopa_morph.cli.arguments import run_command


def upload(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A run directory, or any ancestor of one.")
    ] = Path("multirun/main"),
    project: Annotated[
        str | None,
        typer.Option(metavar="ENTITY/PROJECT", help="Default: the project of each run."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="Timeout per run, in seconds.")] = 120,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the missing runs.")] = False,
    include_untracked: Annotated[
        bool,
        typer.Option("--include-untracked", help="Also send the runs trained with tracking off."),
    ] = False,
) -> None:
    """Upload the finished runs missing from W&B, with curves, sample table and artifact."""
    settings = (split_project(project) if project else {}) | {"timeout": timeout}
    TrackingOptions.parse(settings)
    if not directory.is_dir():
        raise SopaError(f"{directory} is not a directory; expected the `out` directory of a sweep.")
    runs, skipped = find_runs(directory)
    # Naming a run's own directory is a request to upload it.
    plan = plan_upload(runs, settings, include_untracked or is_finished(directory))
    for item in skipped + plan.skipped:
        print(
            escape_control_characters(f"Skipped {item.subject}: {item.reason}"),
            file=sys.stderr,
        )
    if not runs:
        raise SopaError(f"{directory} contains no finished run.")
    if plan.untracked:
        message = (
            f"Withheld {len(plan.untracked)} of {len(runs)} runs as untracked, such as "
            f"{plan.untracked[0].directory}. To send one, name its directory; to send all, "
            "add --include-untracked."
        )
        print(escape_control_characters(message), file=sys.stderr)
    total_count = len(plan.requests)
    if dry_run:
        for request in plan.requests:
            print(
                escape_control_characters(
                    f"{request.name} -> {request.options.entity}/{request.options.project}"
                )
            )
        print(f"{total_count} to send, {plan.existing_count} already in W&B.")
        return
    sent_count = 0
    for number, (request, result) in enumerate(upload_runs(plan.requests), 1):
        sent_count += result.url is not None
        status = result.url or f"failed: {result.error}"
        print(
            escape_control_characters(f"[{number}/{total_count}] {request.name}  {status}"),
            flush=True,
        )
    print(f"{sent_count} sent, {plan.existing_count} already in W&B.")
    if failed_count := total_count - sent_count + len(plan.skipped):
        raise SopaError(f"{failed_count} not sent. Rerun the command to retry only those.")


def main(arguments: list[str]) -> None:
    run_command(upload, arguments)
