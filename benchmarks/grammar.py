"""Measure the exponent model: morph boundaries, features on morphs, and speed.

Lemmas are assigned by hash to a tuning half and a reporting half; no model trains on either.
"""

import lzma
import resource
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.grammar_references import Affix, parse_swahili, parse_turkish
from benchmarks.trained import print_table
from sopa.data.text import count_common_prefix
from sopa.grammar.model import fit_exponent_model
from sopa.grammar.records import SEPARATOR, Segment
from tests.support.paths import COMMAND

type Triple = tuple[str, str, str]

TAGGED_FILES = {
    "hun": ["unimorph/hun.xz"],
    "hun-2022": [f"sigmorphon2022/hun-{part}.tsv.xz" for part in ("large-train", "dev", "test")],
    "eng": ["unimorph/eng.xz"],
}
"""The segmentations have no tags, so the test words are those that these files also have."""
TRAINING_SIZES = {"hun": "data.train=10000"} | dict.fromkeys(
    ("eng", "hun-verbs"), "data.train=2000 data.dev=200 data.test=200"
)


def read_columns(path: Path) -> list[Triple]:
    lines = lzma.decompress(path.read_bytes()).decode().splitlines()
    return [(a, b, c) for a, b, c in (line.split("\t") for line in lines if line)]


def is_tuning_lemma(lemma: str) -> bool:
    return zlib.crc32(lemma.encode()) % 2 == 0


def load_boundary_data(
    data: Path, name: str, is_tuning: bool
) -> tuple[list[Triple], list[Triple], list[set[int]]]:
    """Return training rows, test rows of other lemmas, and the gold boundaries of each."""
    gold = {
        (lemma, form): set(accumulate(map(len, segments.split("|")[:-1])))
        for form, lemma, segments in read_columns(
            data / f"segmentation/{name[:3]}-inflection-boundaries.tsv.xz"
        )
    }
    rows = [row for path in TAGGED_FILES[name] for row in read_columns(data / path)]
    shared = {row[:2]: row for row in rows if row[:2] in gold}
    lemmas, forms = {key[0] for key in shared}, {key[1] for key in shared}
    training_rows = [row for row in rows if row[0] not in lemmas and row[1] not in forms]
    cells = {row[2] for row in training_rows}
    test_rows = [
        row for row in shared.values() if is_tuning_lemma(row[0]) == is_tuning and row[2] in cells
    ]
    return training_rows, test_rows, [gold[row[:2]] for row in test_rows]


def get_boundaries(segments: Sequence[Segment]) -> set[int]:
    """A hyphen between two morphs makes one boundary, after it."""
    return {segment.start for segment in segments if segment.kind != SEPARATOR} - {0}


def score_boundaries(predicted: Sequence[set[int]], gold: Sequence[set[int]]) -> list[str]:
    correct = sum(len(a & b) for a, b in zip(predicted, gold, strict=True))
    predicted_count, gold_count = sum(map(len, predicted)), sum(map(len, gold))
    counts = predicted_count, gold_count, (predicted_count + gold_count) / 2
    return [f"{100 * correct / max(1, count):.1f}" for count in counts]


def get_or_train_parse_run(directory: Path, rows: Sequence[Triple]) -> Path:
    if not list(directory.rglob("metrics.json")):
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / "rows.tsv"
        path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        settings = f"lang={directory.name}", f"data.path={path}", f"out={directory}"
        sizes = TRAINING_SIZES[directory.name].split()
        command = [*COMMAND, "train", "task=parse", *sizes, "tracking=off", *settings]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return next(directory.rglob("metrics.json")).parent


def measure_boundaries(data: Path, out: Path | None, is_tuning: bool) -> None:
    table = []
    for name in TAGGED_FILES:
        training_rows, test_rows, gold = load_boundary_data(data, name, is_tuning)
        segmentations = fit_exponent_model(training_rows).segment_rows(test_rows)
        predictions = {
            "Common prefix with the gold lemma": [
                {count_common_prefix(lemma, form)} - {0, len(form)} for lemma, form, _ in test_rows
            ],
            "Gold lemma and tags": [get_boundaries(item.segments) for item in segmentations],
        }
        if out and name != "hun-2022":
            from sopa.grammar.glossing import gloss_words
            from sopa.grammar.storage import load_exponent_model
            from sopa.storage import load_model

            run = get_or_train_parse_run(out / name, training_rows)
            network, words = load_model(run / "model.pt").eval(), [row[1] for row in test_rows]
            glosses = gloss_words(network, load_exponent_model(run), words)
            predictions["The word alone"] = [get_boundaries(item.segments) for item in glosses]
        table += [
            (name, len(test_rows), method, *score_boundaries(boundaries, gold))
            for method, boundaries in predictions.items()
        ]
    print_table(("Data", "Words", "Input", "Precision", "Recall", "F1"), *table)


def load_feature_data(data: Path, lang: str, is_tuning: bool) -> tuple[list[Triple], list[Triple]]:
    """Return a shared task's training rows, and its dev or test rows with unseen forms."""
    part = "dev" if is_tuning else "test"
    if lang == "swa":
        paths = (data / f"sigmorphon2023/swa-{name}.tsv.xz" for name in ("train", part))
        training_rows, rows = ([(a, c, b) for a, b, c in read_columns(path)] for path in paths)
    else:
        paths = (data / f"sigmorphon2022/tur-{name}.tsv.xz" for name in ("large-train", part))
        training_rows, rows = map(read_columns, paths)
    forms = {row[1] for row in training_rows}
    return training_rows, [row for row in rows if row[1] not in forms]


def judge_affix(affix: Affix, segments: Sequence[Segment]) -> tuple[bool, bool, bool]:
    """Return whether an overlapping segment has the affix's features, whether the segment with
    its exact span has them, and whether that segment also has no other feature."""

    def has_features(segment: Segment) -> bool:
        return all(options.intersection(segment.features) for options in affix.required)

    overlapping = [s for s in segments if s.start < affix.end and affix.start < s.end]
    exact = [s for s in overlapping if (s.start, s.end) == affix[:2] and has_features(s)]
    licensed = affix.allowed.union(*affix.required)
    return (
        any(map(has_features, overlapping)),
        bool(exact),
        any(licensed.issuperset(segment.features) for segment in exact),
    )


REFERENCE_PARSERS: dict[str, Callable[[str, str, str], list[Affix] | None]] = {
    "swa": parse_swahili,
    "tur": parse_turkish,
}


def measure_features(data: Path, is_tuning: bool) -> None:
    table = []
    for lang, parse_reference in REFERENCE_PARSERS.items():
        training_rows, rows = load_feature_data(data, lang, is_tuning)
        segmentations = fit_exponent_model(training_rows).segment_rows(rows)
        references = [parse_reference(*row) for row in rows]
        verdicts = [
            judge_affix(affix, segmentation.segments)
            for affixes, segmentation in zip(references, segmentations, strict=True)
            for affix in affixes or ()
        ]
        shares = (f"{sum(column) / len(column):.1%}" for column in zip(*verdicts, strict=True))
        covered_count = sum(affixes is not None for affixes in references)
        table.append((lang, f"{covered_count} of {len(rows)}", len(verdicts), *shares))
    heading = "Language", "Words that the grammar parses", "Affixes"
    print_table((*heading, "Overlapping morph", "Exact morph", "And no other feature"), *table)


def measure_cpu_seconds(*arguments: object, stdin: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [*COMMAND, *map(str, arguments)]
    subprocess.run(command, input=stdin.encode(), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_speed(data: Path, out: Path | None) -> None:
    table = []
    with tempfile.TemporaryDirectory() as directory:
        for lang in ("eng", "gle"):
            rows = read_columns(data / f"unimorph/{lang}.xz")[:100_000]
            path = Path(directory, f"{lang}.tsv")
            path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
            seconds = measure_cpu_seconds("grammar", path, "--out", Path(directory, lang))
            table.append((f"grammar, {lang}", f"{len(rows):,}", f"{seconds:.1f}"))
    if out:
        run = get_or_train_parse_run(out / "hun", load_boundary_data(data, "hun", False)[0])
        words = [
            row[0] for row in read_columns(data / "segmentation/hun-inflection-boundaries.tsv.xz")
        ]
        for count in (20_000,):
            for command in ("predict", "gloss"):
                seconds = measure_cpu_seconds(command, run, stdin="\n".join(words[:count]))
                table.append((f"{command}, hun", f"{count:,}", f"{seconds:.1f}"))
    print_table(("Command", "Rows or words", "CPU seconds"), *table)


def measure_flags(data: Path, out: Path) -> None:
    """Give nouns and verbs of unseen lemmas to a model of Hungarian verbs."""
    from sopa.grammar.glossing import gloss_words
    from sopa.grammar.records import OUTSIDE_GRAMMAR
    from sopa.grammar.storage import load_exponent_model
    from sopa.storage import load_model

    rows = read_columns(data / "unimorph/hun.xz")
    is_held_out = {row[0]: zlib.crc32(row[0].encode()) % 10 == 1 for row in rows}
    verbs = [row for row in rows if row[2].startswith("V") and not is_held_out[row[0]]]
    run = get_or_train_parse_run(out / "hun-verbs", verbs)
    test_rows = [row for row in rows if is_held_out[row[0]]]
    network, words = load_model(run / "model.pt").eval(), [row[1] for row in test_rows]
    counts = Counter(
        (row[2][0], any(flag.startswith(OUTSIDE_GRAMMAR) for flag in gloss.flags))
        for row, gloss in zip(
            test_rows, gloss_words(network, load_exponent_model(run), words), strict=True
        )
    )
    totals = {part: counts[part, True] + counts[part, False] for part in "NV"}
    table = [(part, total, f"{counts[part, True] / total:.1%}") for part, total in totals.items()]
    print_table(("Part of speech", "Words", "Flagged as outside the grammar"), *table)


def main(
    data: Annotated[Path, typer.Argument(help="Has unimorph/, segmentation/ and sigmorphon*/.")],
    out: Annotated[Path | None, typer.Option(help="Train or reuse parse runs here.")] = None,
    parts: str = "boundaries,features,flags,speed",
    tuning: Annotated[bool, typer.Option(help="Score the tuning words.")] = False,
) -> None:
    if "boundaries" in parts:
        measure_boundaries(data, out, tuning)
    if "features" in parts:
        measure_features(data, tuning)
    if "flags" in parts and out:
        measure_flags(data, out)
    if "speed" in parts:
        measure_speed(data, out)


if __name__ == "__main__":
    typer.run(main)
