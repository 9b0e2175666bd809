"""Print the ranking of a search. Only the selected trial's test accuracy is shown."""

from rich.table import Column, Table
from rich.text import Text

from sopa_morph.sweep.display import format_failure, format_result
from sopa_morph.sweep.progress import Progress
from sopa_morph.sweep.search import Search
from sopa_morph.training.job import State


def print_ranking(search: Search, progress: Progress) -> None:
    """Print the trials by dev accuracy, and the best one if the search is complete."""
    display, statuses, results = progress.display, progress.statuses, progress.results
    ranked = search.rank_trials(results)
    unranked = [trial for trial in search.trials if trial.job not in results]
    keys = [interval.key for interval in search.intervals]
    columns = [Column(name, justify="right") for name in ("Trial", *keys, "Dev", "Epochs")]
    table = Table(*columns, "Status", "Run", box=None, pad_edge=False)
    for trial in [*ranked, *unranked]:
        run = results.get(trial.job)
        scores = [f"{run.dev_accuracy:.1%}", run.metrics["epochs"]] if run else ["", ""]
        values = [trial.values[key] for key in keys]
        cells = [trial.index + 1, *values, *scores, statuses[trial.job].state, trial.job.name]
        table.add_row(*(Text(str(cell)) for cell in cells))
    display.print_table(table)
    for trial in unranked:
        if (status := statuses[trial.job]).state == State.FAILED:
            display.print_once(f"{trial.job.name}: {format_failure(status)}", "red")
    is_complete = not search.remaining_count and not search.active_trials
    if ranked and is_complete:
        best, run = ranked[0], results[ranked[0].job]
        count = f"{len(ranked)} finished trial{'s' * (len(ranked) != 1)}"
        display.print_line(f"Best of {count} for {search.name}:", "bold")
        display.print_line(f"  {' '.join(best.overrides)}")
        test_result = "" if run.metrics["test_accuracy"] is None else f", {format_result(run)}"
        display.print_line(f"  {run.dev_accuracy:.1%} on dev{test_result}")
        display.print_line(f"  {best.job.directory}")
        prefix, split = ("", "test") if run.has_test_set else ("dev_", "dev")
        baseline = run.metrics.get(f"{prefix}baseline_accuracy")
        if baseline is not None and round(baseline, 6) > round(run.metrics[f"{split}_accuracy"], 6):
            display.print_line(
                f"  The rule baseline is better: {baseline:.1%} on {split}.", "yellow"
            )
