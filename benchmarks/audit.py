"""Measure audit precision and recall on real Hungarian errors and injected Turkish errors."""

import random
from collections import defaultdict
from pathlib import Path

import typer

import sopa
from benchmarks.trained import OUTPUT_DIRECTORY, get_or_train_run, print_table
from sopa.data.dataset import load_table
from sopa.data.table import Row
from sopa.explain.audit import Suspect, audit_rows
from sopa.files import write_text
from tests.support.hungarian_suffixes import has_wrong_case, infer_cases

ROW_COUNT, INJECTED_ERROR_COUNT = 30_000, 600


def inject_errors(rows: list[Row]) -> tuple[list[Row], dict[int, str]]:
    """Return a sample in which some rows have one wrong tag, and their correct tags by line."""
    rng = random.Random(0)
    valid_tags = defaultdict(set)
    for row in rows:
        valid_tags[row.form].add(row.tags)
    sample = [row._replace(line=line) for line, row in enumerate(rng.sample(rows, ROW_COUNT), 1)]
    tag_sets = {tags: set(tags.split(";")) for tags in sorted({row.tags for row in sample})}
    original_tags: dict[int, str] = {}
    for row in rng.sample(sample, len(sample)):
        replacements = [
            tags
            for tags, other in tag_sets.items()
            if len(other - tag_sets[row.tags]) == 1 == len(tag_sets[row.tags] - other)
            and tags not in valid_tags[row.form]
        ]
        if replacements:
            sample[row.line - 1], original_tags[row.line] = (
                row._replace(tags=rng.choice(replacements)),
                row.tags,
            )
        if len(original_tags) == INJECTED_ERROR_COUNT:
            break
    return sample, original_tags


def summarize_audit(
    name: str, rows: list[Row], suspects: list[Suspect], error_lines: set[int], corrected_count: int
) -> tuple[object, ...]:
    hits = [suspect.line in error_lines for suspect in suspects]
    shares = sum(hits) / len(hits), sum(hits) / len(error_lines), corrected_count / sum(hits)
    counts = len(rows), len(error_lines), len(suspects), sum(hits[:100])
    return name, *(f"{count:,}" for count in counts), *(f"{share:.1%}" for share in shares)


def evaluate_hungarian(output_directory: Path) -> tuple[object, ...]:
    rows = load_table("hun")[0].rows
    suspects = audit_rows(
        sopa.load(get_or_train_run(output_directory, "hun", "analysis").directory).network,
        lambda: rows,
    ).suspects
    error_lines = {row.line for row in rows if has_wrong_case(*row[:3])}
    corrected_count = sum(
        s.line in error_lines
        and not infer_cases(s.lemma, s.form).isdisjoint(s.suggestion.split(";"))
        for s in suspects
    )
    return summarize_audit("hun, real errors", rows, suspects, error_lines, corrected_count)


def evaluate_turkish(output_directory: Path) -> tuple[object, ...]:
    """Train on the corrupted file, as a user would, and audit it."""
    rows, original_tags = inject_errors(load_table("tur")[0].rows)
    path = output_directory / "tur_planted.tsv"
    write_text(path, "".join("\t".join(row[:3]) + "\n" for row in rows))
    run = get_or_train_run(output_directory, "tur_planted", "analysis", f"data.path={path}")
    suspects = audit_rows(sopa.load(run.directory).network, lambda: rows).suspects
    corrected_count = sum(
        original_tags.get(suspect.line) == suspect.suggestion for suspect in suspects
    )
    return summarize_audit(
        "tur, planted errors", rows, suspects, set(original_tags), corrected_count
    )


def main(out: Path = OUTPUT_DIRECTORY) -> None:
    header = "Data", "Rows", "Errors", "Reported", "Errors in top 100", "Precision", "Recall"
    print_table((*header, "Right suggestion"), evaluate_hungarian(out), evaluate_turkish(out))


if __name__ == "__main__":
    typer.run(main)
