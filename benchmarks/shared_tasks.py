"""Test accuracy on the shared tasks' files, beside their published results. It resumes."""

import csv
import json
import random
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from benchmarks.prediction import measure_command
from benchmarks.trained import print_table
from sopa.files import write_text
from sopa.inference.training_rows import read_training_rows
from sopa.runs import find_runs
from tests.support.paths import COMMAND

LANGUAGES_2023 = ("heb", "jap", "nav", "sqi", "swa")
FEW_ROW_LANGUAGES = ("ara", "deu", "fin", "heb", "hun", "nav", "swa", "tur")
"""No setting for so few rows was tuned on these."""
ENCODER_LANGUAGES = ("asm", "heb", "kor", "pol", "vep")
"""No setting of any encoder was tuned on these."""
TABLES = ("small", "large", "2023", "lemmas", "few-rows", "segmentation", "encoders", "speed")
SPEED_WORD_COUNT = 200_000

type Metrics = dict[str, Any]
type DataSettings = dict[str, Any]


def _format_percent(value: float) -> str:
    return f"{100 * value:.1f}"


def _print_with_mean(header: Sequence[str], rows: dict[str, Sequence[float]]) -> None:
    rows = rows | {"Mean": list(map(fmean, zip(*rows.values(), strict=True)))}
    print_table(tuple(header), *((name, *map(_format_percent, row)) for name, row in rows.items()))


def _compute_single_accuracy(metrics: Metrics) -> float:
    """One model's expected accuracy: for an ensemble, the mean of its members."""
    return fmean(metrics.get("member_test_accuracies") or [metrics["test_accuracy"]])


class Benchmark:
    def __init__(self, data: Path, out: Path, ensemble: int) -> None:
        self.data, self.out, self.ensemble = data.resolve(), out, ensemble
        with (self.data / "sigmorphon2022/official-results.tsv").open(encoding="utf-8") as file:
            self.published = list(csv.DictReader(file, delimiter="\t"))

    def locate_splits(self, prefix: str, train_name: str = "train") -> DataSettings:
        names = {"path": train_name, "dev_path": "dev", "test_path": "test"}
        return {key: str(self.data / f"{prefix}-{name}.tsv.xz") for key, name in names.items()}

    def train(
        self, name: str, sets: dict[str, DataSettings], *overrides: str
    ) -> dict[str, Metrics]:
        """Train one run on each of `sets`, as one sweep; return each one's metrics."""
        out, config_directory = self.out / name, self.out / "conf" / name
        for lang, settings in sets.items():
            content = json.dumps({"lang": lang, "data": settings})
            write_text(config_directory / f"lang/{lang}.yaml", f"# @package _global_\n{content}\n")
        arguments = [f"lang={','.join(sets)}", f"out={out}", "tracking=off", *overrides]
        command = [*COMMAND, "train", "-m", "--config-dir", config_directory, *arguments]
        subprocess.run(command, check=True, stdout=sys.stderr)
        runs = [run for run in find_runs(out)[0] if run.lang in sets]
        if len(runs) != len(sets):
            sys.exit(f"{out} contains runs of other settings. Give another --out.")
        return {run.lang: run.metrics for run in runs}

    def locate_2022_sets(self, size: str, codes: Iterable[str]) -> dict[str, DataSettings]:
        return {
            code: self.locate_splits(f"sigmorphon2022/{code}", f"{size}-train") for code in codes
        }

    def print_2022(self, size: str) -> None:
        published = {row["language"]: row for row in self.published if row["size"] == size}
        sets = self.locate_2022_sets(size, published)
        results = self.train(size, sets, "task=inflection", f"ensemble={self.ensemble}")
        rows = {
            code: (
                _compute_single_accuracy(metrics),
                metrics["test_accuracy"],
                *(float(published[code][name]) / 100 for name in ("CLUZH", "UBC")),
                metrics["baseline_accuracy"],
            )
            for code, metrics in results.items()
        }
        ensemble = f"`ensemble={self.ensemble}`"
        _print_with_mean((f"2022, {size}", "One model", ensemble, "CLUZH", "UBC", "Rules"), rows)

    def print_2023(self) -> None:
        sets = {code: self.locate_splits(f"sigmorphon2023/{code}") for code in LANGUAGES_2023}
        results = self.train("2023", sets, "task=inflection")
        rows = {code: (m["test_accuracy"], m["baseline_accuracy"]) for code, m in results.items()}
        _print_with_mean(("2023", "One model", "Rules"), rows)

    def print_lemmas(self, name: str, sets: dict[str, DataSettings]) -> None:
        edit, attention = (
            self.train(f"{name}-{decoder}", sets, "task=lemma", f"decoder={decoder}")
            for decoder in ("edit", "attention")
        )
        rows = {
            code: (
                metrics["test_accuracy"],
                attention[code]["test_accuracy"],
                metrics["baseline_accuracy"],
                metrics["copy_baseline"],
            )
            for code, metrics in edit.items()
        }
        _print_with_mean((name, "Edit", "Attention", "Rules", "Copying"), rows)

    def locate_few_row_sets(self) -> dict[str, DataSettings]:
        """100 random training rows; the dev and test rows have other lemmas."""
        paths = {
            code: self.data / f"sigmorphon2023/{code}-train.tsv.xz"
            if code in LANGUAGES_2023
            else self.data / f"unimorph/{code}.xz"
            for code in FEW_ROW_LANGUAGES
        }
        sizes = {"train": 100, "dev": 20, "test": 1000}
        return {code: {"path": str(path), **sizes} for code, path in paths.items()}

    def print_segmentation(self) -> None:
        sets = {"ces": self.locate_splits("segmentation/ces")}
        metrics = self.train("segmentation", sets, "task=segmentation")["ces"]
        scores = (metrics[key] for key in ("test_morpheme_f1", "test_accuracy"))
        print_table(
            ("Segmentation", "Morpheme F1", "Words"), ("ces", *map(_format_percent, scores))
        )

    def print_encoders(self) -> None:
        sets = self.locate_2022_sets("small", ENCODER_LANGUAGES)
        encoders = "sopa", "bilstm", "transformer"
        results = [
            self.train(f"encoder-{encoder}", sets, "task=inflection", f"encoder={encoder}")
            for encoder in encoders
        ]
        rows = {code: [result[code]["test_accuracy"] for result in results] for code in sets}
        _print_with_mean(("2022, small", *encoders), rows)

    def print_speed(self) -> None:
        """One large set, and `inflect` on distinct pairs of its lemmas and bundles."""
        sets = self.locate_2022_sets("large", ["hun"])
        seconds = self.train("speed", sets, "task=inflection")["hun"]["train_seconds"]
        (run,), path = find_runs(self.out / "speed")[0], self.out / "inputs.txt"
        rows, generator = read_training_rows(run.directory), random.Random(0)
        lemmas, bundles = sorted({row.lemma for row in rows}), sorted({row.tags for row in rows})
        pairs = generator.sample(list(product(lemmas, bundles)), SPEED_WORD_COUNT)
        command, usages = [*COMMAND, "inflect", str(run.directory)], []
        for count in (1, 1, len(pairs)):  # The first call fills Numba's cache.
            write_text(path, "".join(f"{lemma}\t{tags}\n" for lemma, tags in pairs[:count]))
            usages.append(measure_command(command, path))
        _, start_up, whole = usages
        rates = (len(pairs) / (whole[index] - start_up[index]) for index in range(2))
        print_table(
            ("Training, s", "Start-up, s", "Words a second", "Words a CPU second"),
            (f"{seconds:.0f}", f"{start_up.seconds:.1f}", *(f"{rate:,.0f}" for rate in rates)),
        )

    def print_named_table(self, name: str) -> None:
        match name:
            case "small" | "large":
                self.print_2022(name)
            case "2023":
                self.print_2023()
            case "lemmas":
                self.print_lemmas(name, {"swa": self.locate_splits("sigmorphon2023/swa")})
            case "few-rows":
                self.print_lemmas(name, self.locate_few_row_sets())
            case "segmentation":
                self.print_segmentation()
            case "encoders":
                self.print_encoders()
            case "speed":
                self.print_speed()


def main(
    data: Annotated[Path, typer.Option(help="It has sigmorphon2022/ and the others.")] = Path(
        "../shared/data"
    ),
    out: Path = Path("multirun/shared-tasks"),
    tables: str = ",".join(TABLES),
    ensemble: int = 5,
) -> None:
    if unknown := set(tables.split(",")) - set(TABLES):
        sys.exit(f"--tables must be among {', '.join(TABLES)}, got {', '.join(sorted(unknown))}.")
    benchmark = Benchmark(data, out, ensemble)
    for name in tables.split(","):
        benchmark.print_named_table(name)


if __name__ == "__main__":
    typer.run(main)
