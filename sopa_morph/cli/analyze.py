"""`sopa-morph analyze`: compare a sweep's runs, and write its tables, figures and report."""

from pathlib import Path
from typing import Any

from rich.console import Console

from sopa.analysis.options import AnalysisOptions
from sopa.data.text import escape_control_characters, normalize_text
from sopa.errors import SopaError
from sopa.runs import ANALYSIS, Run, SkippedItem, find_runs
from sopa.tracking.options import TrackingOptions, split_project
from sopa_morph.config.composer import CONFIG_DIRECTORY, compose_settings

_LIST_SETTINGS = ("tasks", "lang", "model")
_FORCE, _INCLUDE_UNTRACKED = "--force", "--include-untracked"


def main(arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        print(_format_help())
        return
    force, include_untracked = _FORCE in arguments, _INCLUDE_UNTRACKED in arguments
    settings = _parse_settings([a for a in arguments if a not in (_FORCE, _INCLUDE_UNTRACKED)])
    out, source, tracking = (
        Path(settings.pop("out")),
        settings.pop("wandb"),
        settings.pop("tracking"),
    )
    options = AnalysisOptions(**settings)
    directory = out / ANALYSIS
    if source:
        _check_directory(directory, [], force)
        runs, skipped = _fetch_wandb_runs(source, out, tracking)
        tracking |= split_project(source)
    else:
        runs, skipped = _find_local_runs(out)
    _check_directory(directory, runs, force)

    from rich.progress import track

    from sopa.analysis.study import analyze_runs
    from sopa.report.output_directory import REPORT, write_analysis
    from sopa.report.summary import render_summary
    from sopa.tracking.analysis import choose_analysis_options, log_analysis

    console = Console(markup=False, emoji=False, highlight=False)
    progress_options: dict[str, Any] = {
        "console": console,
        "transient": True,
        "disable": not console.is_terminal,
    }
    study = analyze_runs(
        runs, options, skipped, lambda groups: track(groups, "Comparing", **progress_options)
    )
    with console.status("Drawing"):
        missing_characters = write_analysis(study, directory, force)
    for renderable in render_summary(study):
        console.print(renderable)
    if missing_characters:
        characters = escape_control_characters(missing_characters[:8])
        print(
            f"No installed font has {characters}, so the PNG files show boxes "
            "there. Install Noto fonts and delete Matplotlib's font cache, or use the SVG files."
        )
    print(
        escape_control_characters(
            f"Wrote the tables and figures to {directory}. Open {directory / REPORT}"
        )
    )
    # Fetched runs are already in the project that the analysis is sent to.
    local_runs = [] if source else study.source_runs
    tracking_options, notice = choose_analysis_options(local_runs, tracking, include_untracked)
    status = log_analysis(directory, tracking_options)
    if tracking_message := notice or status:
        print(escape_control_characters(tracking_message))


def _check_directory(directory: Path, runs: list[Run], force: bool) -> None:
    from sopa.analysis.selection import group_runs
    from sopa.report.output_directory import check_analysis_directory

    models = dict.fromkeys(group.model for group in group_runs(runs)[0])
    check_analysis_directory(directory, models, force)


def _format_help() -> str:
    settings = (CONFIG_DIRECTORY / "analyze.yaml").read_text("utf-8").partition("\n\n")[2]
    return (
        f"Usage: sopa-morph analyze [KEY=VALUE ...] [{_FORCE}] [{_INCLUDE_UNTRACKED}]\n\n"
        f"Compare the runs of a sweep. The settings and their defaults:\n\n{settings}"
        "tracking: wandb  # or offline, off: whether the results are logged to W&B\n\n"
        f"{_FORCE}              Overwrite files in analysis/ that analyze did not write.\n"
        f"{_INCLUDE_UNTRACKED}  Send the analysis to W&B even if training did not send its runs."
    )


def _parse_settings(arguments: list[str]) -> dict[str, Any]:
    """Parse the overrides. As in `train`, lists need no brackets; their items stay strings."""
    list_settings, overrides = {}, []
    for argument in arguments:
        key, separator, value = argument.partition("=")
        if separator and key in _LIST_SETTINGS:
            names = (normalize_text(name).strip("'\"") for name in value.strip("[]").split(","))
            list_settings[key] = [name for name in names if name]
        elif argument.startswith(("+", "~")):
            raise SopaError(f"{argument}: settings cannot be added or removed. See --help.")
        else:
            overrides.append(argument)
    settings = compose_settings("analyze", overrides)
    TrackingOptions.parse(settings["tracking"])
    return settings | list_settings


def _find_local_runs(out: Path) -> tuple[list[Run], list[SkippedItem]]:
    runs, skipped = find_runs(out)
    _require_runs(runs, skipped, str(out), "Train first, or set the sweep directory with out=DIR.")
    return runs, skipped


def _fetch_wandb_runs(
    source: str, out: Path, tracking: dict[str, Any]
) -> tuple[list[Run], list[SkippedItem]]:
    from sopa.tracking.fetch import fetch_runs

    runs, skipped = fetch_runs(source, out / ".wandb-runs", **tracking)
    _require_runs(runs, skipped, f"W&B's {source}", "Upload runs with sopa-morph upload.")
    return runs, skipped


def _require_runs(
    runs: list[Run], skipped: list[SkippedItem], location: str, error_hint: str
) -> None:
    if not runs:
        if skipped:
            error_hint = (
                f"{len(skipped)} cannot be used, such as {skipped[0].subject}: {skipped[0].reason}"
            )
        raise SopaError(f"There is no finished run in {location}. {error_hint}")
