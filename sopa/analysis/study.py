"""Analyse the finished runs of a sweep and return the result tables."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from sopa.analysis.accuracy import build_accuracy_table, build_run_table
from sopa.analysis.comparison import Comparison, Row
from sopa.analysis.models import Model
from sopa.analysis.options import PAPER_TASKS, AnalysisOptions
from sopa.analysis.run_data import RunData, read_run_data
from sopa.analysis.selection import Group, group_runs
from sopa.analysis.similarity import MEASURES, Measure
from sopa.analysis.subwords import rank_subwords
from sopa.analysis.threshold import format_low_accuracy, get_exclusion_reason, reaches_threshold
from sopa.analysis.trials import MAX_DETAILED_MODELS, select_detailed_groups
from sopa.errors import SopaError
from sopa.runs import MATCHES, UNTRAINED_MATCHES, Run, SkippedItem
from sopa.tasks import TASKS


def _parse_schema(columns: str) -> pl.Schema:
    """Parse column specs: `name` is a float, `name:i` an int, `name:s` a str, `name:b` a bool."""
    dtypes = {"": pl.Float64, "i": pl.Int64, "s": pl.String, "b": pl.Boolean}
    specs = f"lang:s {columns} language:s model:s variant:s".split()
    return pl.Schema(
        {name: dtypes[type_code] for name, _, type_code in (spec.partition(":") for spec in specs)}
    )


_SCHEMAS = {
    "similarity": _parse_schema(
        "task_a:s task_b:s similarity samples:i low high chance chance_low chance_high "
        "same_task same_task_low same_task_high versus_chance:s versus_same_task:s letters:s "
        "pairs:i noise:s word_margin"
    ),
    "contrasts": _parse_schema("first:s second:s difference low high verdict:s"),
    "separation": _parse_schema(
        "same_task same_task_low same_task_high different_task different_task_low "
        "different_task_high gap gap_low gap_high seed_sd gap_in_sd separated:b "
        "same_task_chance same_task_chance_low same_task_chance_high "
        "different_task_chance different_task_chance_low different_task_chance_high"
    ),
    "subwords": _parse_schema("task:s rank:i subword:s count:i share starts_word:b ends_word:b"),
}


@dataclass(frozen=True)
class MeasureTables:
    """The result tables of one measure. docs/analysis.md describes the columns."""

    similarity: pl.DataFrame
    contrasts: pl.DataFrame
    separation: pl.DataFrame
    subwords: pl.DataFrame


@dataclass(frozen=True)
class Study:
    """Everything that `analyze` reports."""

    options: AnalysisOptions
    models: list[Model]
    """The main model comes first."""
    runs: pl.DataFrame
    accuracy: pl.DataFrame
    measure_tables: dict[Measure, MeasureTables]
    examples: list[tuple[Group, list[RunData]]]
    """For each group, the usable run with the lowest seed of each task."""
    skipped: list[SkippedItem]
    source_runs: Sequence[Run] = ()
    """The runs that contribute to any table."""
    exclusions: Sequence[tuple[Group, str]] = ()
    """The groups whose tasks could not be compared, with the reason."""


@dataclass
class _ResultCollector:
    """Processes one group at a time, so that memory does not grow with the seed count."""

    options: AnalysisOptions
    skipped: list[SkippedItem]
    rows: dict[tuple[Measure, str], list[Row]] = field(default_factory=lambda: defaultdict(list))
    examples: list[tuple[Group, list[RunData]]] = field(default_factory=list)
    exclusions: list[tuple[Group, str]] = field(default_factory=list)

    def add_group(self, group: Group) -> None:
        readable, usable = self._read_group(group)
        reason = get_exclusion_reason(readable, self.options)
        if reason:
            if any(run.task in self.options.tasks for run in group.runs):
                self.exclusions.append((group, reason))
                note = f"left out of the similarity: {reason}"
                self.skipped.append(SkippedItem(group.subject, note))
        else:
            for run in readable:
                if not reaches_threshold(run, self.options):
                    accuracy_note = format_low_accuracy([run], self.options)
                    self.skipped.append(
                        SkippedItem(run.name, f"only its accuracy is used: {accuracy_note}")
                    )
        if not usable:
            return
        by_task = defaultdict(list)
        for run_data in usable:
            by_task[run_data.run.task].append(run_data)
        self.examples.append((group, [task_runs[0] for task_runs in by_task.values()]))
        for measure in MEASURES:
            if not all(measure in run_data.trained for run_data in usable):
                detail = f"not every {MATCHES} has {', '.join(measure.columns)}"
                self.skipped.append(
                    SkippedItem(group.subject, f"no {measure.name} measure: {detail}")
                )
                continue
            for task, task_runs in by_task.items():
                table = rank_subwords(task_runs, measure, self.options.subwords)
                labels = group.labels | {"task": task, "variant": task_runs[0].run.variant}
                self.rows[measure, "subwords"] += [row | labels for row in table.to_dicts()]
            if not reason:
                compared = [data for data in usable if data.run.task in self.options.tasks]
                self._compare_runs(group, measure, compared)

    def build_tables(self, measure: Measure) -> MeasureTables:
        tables = {
            name: pl.DataFrame(self.rows[measure, name], schema).fill_nan(None)
            for name, schema in _SCHEMAS.items()
        }
        return MeasureTables(**tables)

    def _read_group(self, group: Group) -> tuple[list[Run], list[RunData]]:
        """Return the readable runs of the compared tasks, and the data of the usable runs.

        `min_accuracy` does not apply to a task beyond the paper's, unless it is compared.
        """
        readable: list[Run] = []
        usable: list[RunData] = []
        for run in group.runs:
            is_compared = run.task in self.options.tasks
            if not is_compared and run.task in PAPER_TASKS:
                continue
            if not is_compared or reaches_threshold(run, self.options):
                try:
                    is_first_seed = all(other.run.task != run.task for other in usable)
                    run_data = read_run_data(run, self.options.top, with_patterns=is_first_seed)
                    _check_same_words(run_data, usable)
                except SopaError as error:
                    reason = str(error).replace(f"{run.directory}{os.sep}", "").rstrip(".")
                    self.skipped.append(
                        SkippedItem(run.name, f"only its accuracy is used: {reason}")
                    )
                    continue
                usable.append(run_data)
            if is_compared:
                readable.append(run)
        return readable, usable

    def _compare_runs(self, group: Group, measure: Measure, usable: list[RunData]) -> None:
        comparison = Comparison(usable, measure)
        self._append_rows(group, measure, "similarity", comparison.build_similarity_rows())
        self._append_rows(group, measure, "contrasts", comparison.build_contrast_rows())
        self._append_rows(group, measure, "separation", comparison.build_separation_rows())
        if not comparison.cells:
            reason = f"no {measure.name} similarity: no two runs get the same word right"
            self.skipped.append(SkippedItem(group.subject, reason))
        elif not comparison.has_chance:
            reason = f"a {UNTRAINED_MATCHES} is missing, damaged or incomplete"
            self.skipped.append(
                SkippedItem(
                    group.subject, f"no chance level for the {measure.name} measure: {reason}"
                )
            )

    def _append_rows(
        self, group: Group, measure: Measure, table_name: str, rows: list[Row]
    ) -> None:
        self.rows[measure, table_name] += [row | group.labels for row in rows]


def _check_same_words(run_data: RunData, others: Sequence[RunData]) -> None:
    """Raise SopaError unless `run_data` has the test rows of `others`."""
    forms, columns = run_data.predictions["form"], TASKS[run_data.run.task].source.columns
    for other in others:
        other_forms = other.predictions["form"]
        is_same_input = TASKS[other.run.task].source.columns == columns
        if len(forms) != len(other_forms) or (is_same_input and not forms.equals(other_forms)):
            raise SopaError(f"its test words are not those of {other.run.name}.")


def analyze_runs(
    runs: Iterable[Run],
    options: AnalysisOptions,
    skipped: Sequence[SkippedItem] = (),
    progress: Callable[[Sequence[Group]], Iterable[Group]] = iter,
) -> Study:
    """Analyse each model and language separately. `skipped` comes from run discovery."""
    groups, ungrouped = group_runs(runs)
    groups = _filter_groups(groups, "lang", options.lang)
    groups = _filter_groups(groups, "model", options.model)
    if not groups:
        raise SopaError(f"No run has a supported task: expected one of {', '.join(TASKS)}.")
    collector = _ResultCollector(options, [*skipped, *ungrouped])
    pattern_groups = [group for group in groups if group.runs[0].has_patterns]
    detailed_groups = select_detailed_groups(pattern_groups)
    for group in progress(detailed_groups):
        collector.add_group(group)
    if omitted_count := len(pattern_groups) - len(detailed_groups):
        reason = (
            f"only their accuracy is used: subwords are listed for the {MAX_DETAILED_MODELS} "
            "models with the best dev accuracy in a language and task; select others with model="
        )
        collector.skipped.append(SkippedItem(f"{omitted_count} single-task models", reason))
    table = build_run_table(groups, options.exact_match)
    return Study(
        options,
        models=list(dict.fromkeys(group.model for group in groups)),
        runs=table,
        accuracy=build_accuracy_table(table),
        measure_tables={measure: collector.build_tables(measure) for measure in MEASURES},
        examples=collector.examples,
        skipped=collector.skipped,
        source_runs=[run for group in groups for run in group.runs],
        exclusions=collector.exclusions,
    )


def _filter_groups(groups: list[Group], label: str, requested: Sequence[str]) -> list[Group]:
    """Keep the groups whose `label` is requested. A directory's prefix also selects its model."""
    available = list(dict.fromkeys(group.labels[label] for group in groups))
    values = {name: name for name in available}
    if label == "model":
        values |= {f"{r.encoder}-{r.variant}": g.model.name for g in groups for r in g.runs}
    for name in requested:
        if name not in values:
            raise SopaError(
                f"No finished run has {label}={name}. Available: {', '.join(available)}."
            )
    selected = {values[name] for name in requested}
    return [group for group in groups if not requested or group.labels[label] in selected]
