"""Build the tables of docs/results.md from the `results` directory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

import polars as pl
from scipy import stats

from benchmarks.study.results import OPTIONS, Tables, get_models
from benchmarks.study.training import MULTI_SEED_LANGUAGES, STUDY_TASKS
from sopa.analysis.selection import Model
from sopa.analysis.similarity import IMPORTANCE, MEASURES, PAPER, Measure
from sopa.report.figures.rendering import get_file_stem

Rows = Iterator[tuple[object, ...]]
"""Table rows; the first is the header."""

CLOSER_TO_COPY = {
    **dict.fromkeys(("hye", "hun", "kmr", "tur"), "analysis"),
    **dict.fromkeys(("dan", "eng", "kat"), "lemma"),
}
"""The paper's findings. Georgian is its exception: highly inflected, but grouped with Danish."""

_MEASURE_LABELS = {PAPER: "paper's", IMPORTANCE: "importance"}
_SIGNS = {"above": 1, "within noise": 0, "below": -1}
_LOWEST_VERDICTS = {-1: "yes", 0: "noise", 1: "no"}
_OTHER_CELLS = "lemma-copy", "copy-analysis"


def format_mean_interval(values: pl.Series, digits: int) -> str:
    """Format the mean and its 95% interval, treating `values` as independent samples."""
    if len(values) < 2:
        return "–"
    mean = values.mean()
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values.to_numpy())
    return f"{mean:+.{digits}f} [{mean - margin:+.{digits}f}, {mean + margin:+.{digits}f}]"


def get_passing_languages(tables: Tables, model: Model) -> list[str]:
    """Return the languages whose three seed-0 runs all reach 40% dev accuracy."""
    runs = tables["runs"].filter(model=model.name, seed=0)
    min_accuracies = runs.group_by("lang").agg(pl.col("dev_accuracy").min())
    return sorted(min_accuracies.filter(pl.col("dev_accuracy") >= OPTIONS.min_accuracy)["lang"])


def compute_contrast(
    tables: Tables, model: Model, measure: Measure, cell: str, baseline_cell: str
) -> pl.DataFrame:
    """Return `lang difference margin sign` for `cell` minus `baseline_cell`."""
    table = tables[get_file_stem("contrasts", measure)].filter(model=model.name)
    return pl.concat(
        table.filter(first=first, second=second).select(
            "lang",
            difference=pl.col("difference") * direction,
            margin=(pl.col("high") - pl.col("low")) / 2,
            sign=pl.col("verdict").replace_strict(_SIGNS, return_dtype=pl.Int64) * direction,
        )
        for first, second, direction in ((cell, baseline_cell, 1), (baseline_cell, cell, -1))
    )


def tabulate_accuracy(tables: Tables) -> Rows:
    yield "Model", "Languages", "Reach 40%", "Mean lemma", "Mean copy", "Mean analysis"
    for model in get_models(tables):
        rows = tables["accuracy"].filter(model=model.name)
        means = (
            f"{100 * rows.filter(task=task)['test_accuracy'].mean():.1f}" for task in STUDY_TASKS
        )
        yield (
            model.title,
            rows["lang"].n_unique(),
            len(get_passing_languages(tables, model)),
            *means,
        )


def tabulate_bilstm_comparison(tables: Tables) -> Rows:
    yield (
        *("Model", "Languages", "Analysis, less the BiLSTM's", "At least the BiLSTM's in"),
        "Hardest task: lemma / copy / analysis",
    )
    accuracy = tables["accuracy"]
    baseline = accuracy.filter(model="bilstm").select("lang", "task", bilstm="test_accuracy")
    for model in _get_sopa_models(tables):
        all_rows = accuracy.filter(model=model.name).join(baseline, ["lang", "task"])
        passing_rows = all_rows.filter(pl.col("lang").is_in(get_passing_languages(tables, model)))
        for label, rows in (("the {} at 40%", passing_rows), ("all {}", all_rows)):
            analysis = rows.filter(task="analysis")
            differences = 100 * (analysis["test_accuracy"] - analysis["bilstm"])
            hardest = Counter(rows.sort("test_accuracy").unique("lang", keep="first")["task"])
            counts = " / ".join(str(hardest[task]) for task in STUDY_TASKS)
            yield (
                model.title,
                label.format(len(differences)),
                format_mean_interval(differences, 1),
                (differences >= 0).sum(),
                counts,
            )


def tabulate_least_similar(tables: Tables) -> Rows:
    yield "Model", "Measure", "Lowest in", "Yes / noise / no", "Quechua"
    for model, measure in product(_get_sopa_models(tables), MEASURES):
        contrasts = (
            compute_contrast(tables, model, measure, "lemma-analysis", cell)
            for cell in _OTHER_CELLS
        )
        by_language = (
            pl.concat(contrasts)
            .group_by("lang")
            .agg(
                lowest=pl.col("difference").max() < 0,
                verdict=pl.col("sign").max().replace_strict(_LOWEST_VERDICTS),
            )
        )
        others, quechua = (
            by_language.filter(pl.col("lang") != "que"),
            by_language.filter(lang="que"),
        )
        verdicts = Counter(others["verdict"])
        yield (
            *(model.title, _MEASURE_LABELS[measure], f"{others['lowest'].sum()} of {len(others)}"),
            " / ".join(str(verdicts[verdict]) for verdict in _LOWEST_VERDICTS.values()),
            quechua["verdict"].first() or "–",
        )


def tabulate_mean_least_similar(tables: Tables) -> Rows:
    """Yield raw and chance-adjusted differences, since a cell's word set alone can lower it."""
    headers = [f"Less {cell.replace('-', '–')}" for cell in _OTHER_CELLS]
    yield "Model", "Measure", headers[0], "Net of chance", headers[1], "Net of chance"
    for model, measure in product(_get_sopa_models(tables), MEASURES):
        cells = (
            tables[get_file_stem("similarity", measure)]
            .filter(pl.col("lang") != "que", model=model.name)
            .select(
                "lang",
                cell=pl.format("{}-{}", "task_a", "task_b"),
                raw="similarity",
                net=pl.col("similarity") - pl.col("chance"),
            )
        )
        pairs = (
            cells.filter(cell="lemma-analysis").join(cells.filter(cell=c), "lang")
            for c in _OTHER_CELLS
        )
        means = (
            format_mean_interval(joined[column] - joined[f"{column}_right"], 3)
            for joined in pairs
            for column in ("raw", "net")
        )
        yield model.title, _MEASURE_LABELS[measure], *means


def tabulate_closer_to_copy(tables: Tables) -> Rows:
    columns = list(product(_get_sopa_models(tables), MEASURES))
    yield (
        "Language",
        "The paper",
        *(f"{m.title}: {_MEASURE_LABELS[measure]}" for m, measure in columns),
    )
    contrasts = [
        compute_contrast(tables, *column, "copy-analysis", "lemma-copy") for column in columns
    ]
    for lang, language in _get_language_names(tables, CLOSER_TO_COPY):
        expected = 1 if CLOSER_TO_COPY[lang] == "analysis" else -1
        cells = []
        for table in contrasts:
            row = next(table.filter(lang=lang).iter_rows(named=True), None)
            verdict = row and ("noise", "**agrees**", "**opposite**")[row["sign"] * expected]
            cells.append(
                f"{row['difference']:+.3f} ± {row['margin']:.3f} {verdict}" if row else "–"
            )
        yield language, "+" if expected > 0 else "−", *cells


def tabulate_subword_overlap(tables: Tables) -> Rows:
    yield (
        *("Model", "Language", "Shared: lemma / copy / analysis", "Mean", "Untrained"),
        *("Other tasks' lists", "Our other seeds"),
    )
    for model in _get_sopa_models(tables):
        model_rows = tables["overlap"].filter(model=model.name)
        for name, rows in (
            *model_rows.group_by("language", maintain_order=True),
            (("All",), model_rows),
        ):
            shared = " / ".join(
                _format_mean(rows.filter(task=task)["shared"]) for task in STUDY_TASKS
            )
            means = (
                _format_mean(rows[c]) for c in ("shared", "untrained", "other_tasks", "other_seeds")
            )
            yield model.title, *name, shared, *means


def tabulate_chance_comparison(tables: Tables) -> Rows:
    yield "Model", "Measure", "Mean", "Chance", "Above / within noise of / below chance"
    for model, measure in product(_get_sopa_models(tables), MEASURES):
        rows = tables[get_file_stem("similarity", measure)].filter(
            pl.col("task_a") != pl.col("task_b"), model=model.name
        )
        verdict_counts = Counter(rows["versus_chance"])
        means = (_format_mean(rows[name], 3) for name in ("similarity", "chance"))
        yield (
            model.title,
            _MEASURE_LABELS[measure],
            *means,
            " / ".join(str(verdict_counts[s]) for s in _SIGNS),
        )


def tabulate_separation(tables: Tables) -> Rows:
    yield (
        *("Model", "Language", "Same task", "Different tasks", "Apart", "Gap in SDs"),
        *("Paper's: apart", "Paper's: gap in SDs"),
    )
    for model, (lang, language) in product(
        _get_sopa_models(tables), _get_language_names(tables, MULTI_SEED_LANGUAGES)
    ):
        importance_row, paper_row = (
            next(table.filter(model=model.name, lang=lang).iter_rows(named=True), None)
            for table in (
                tables[get_file_stem("separation", measure)] for measure in (IMPORTANCE, PAPER)
            )
        )
        if importance_row and paper_row:
            levels = (f"{importance_row[name]:.3f}" for name in ("same_task", "different_task"))
            gaps = (
                cell
                for row in (importance_row, paper_row)
                for cell in ("yes" if row["separated"] else "no", f"{row['gap_in_sd']:.1f}")
            )
            yield model.title, language, *levels, *gaps


CLAIMS = (
    tabulate_accuracy,
    tabulate_bilstm_comparison,
    tabulate_least_similar,
    tabulate_mean_least_similar,
    tabulate_closer_to_copy,
    tabulate_subword_overlap,
    tabulate_chance_comparison,
    tabulate_separation,
)


def _get_sopa_models(tables: Tables) -> list[Model]:
    return [model for model in get_models(tables) if model.encoder == "sopa"]


def _get_language_names(tables: Tables, langs: Iterable[str]) -> list[tuple[str, str]]:
    names = dict(tables["sources"].select("lang", "language").iter_rows())
    return [(lang, names[lang]) for lang in langs if lang in names]


def _format_mean(values: pl.Series, digits: int = 1) -> str:
    return "–" if values.mean() is None else f"{values.mean():.{digits}f}"
