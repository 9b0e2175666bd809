"""Time and memory of a whole two-epoch job with ten times the rows, patterns or word length."""

import random
import tempfile
from pathlib import Path

from benchmarks.prediction import measure_cost
from benchmarks.trained import COMMAND, print_table
from sopa.data.dataset import load_dataset
from sopa.runs import find_runs


def write_rows(path: Path, row_count: int, words_per_row: int) -> None:
    """Write Hungarian rows of `words_per_row` joined words, made distinct by random prefixes."""
    rows = [row for row in load_dataset("hun").train if len(row.form) < 15]
    generator = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for _ in range(row_count):
            parts = [
                (generator.choice(rows), generator.choice(rows).form[:3])
                for _ in range(words_per_row)
            ]
            forms = [prefix + row.form[3:] for row, prefix in parts]
            last_row, prefix = parts[-1]
            lemma = "".join([*forms[:-1], prefix, last_row.lemma[3:]])
            file.write(f"{lemma}\t{''.join(forms)}\t{last_row.tags}\n")


def main() -> None:
    cases = {
        "3,500 rows, 120 patterns, words of 11 letters": (1, 1, 1),
        "Ten times the rows": (10, 1, 1),
        "Ten times the patterns": (1, 10, 1),
        "Ten times the word length": (1, 1, 10),
    }
    table = []
    for name, (row_factor, pattern_factor, length_factor) in cases.items():
        with tempfile.TemporaryDirectory() as directory:
            data_path, output_directory = Path(directory, "rows.tsv"), Path(directory, "out")
            write_rows(data_path, 4000 * row_factor, length_factor)
            settings = [
                *(
                    "lang=grown",
                    f"data.path={data_path}",
                    f"out={output_directory}",
                    "tracking=off",
                ),
                *(
                    f"data.train={2500 * row_factor}",
                    f"data.dev={500 * row_factor}",
                    f"data.test={500 * row_factor}",
                ),
                *(f"encoder.patterns.{states}={40 * pattern_factor}" for states in (3, 4, 5)),
                *("task=lemma", "trainer.max_epochs=2", "trainer.accelerator=cpu"),
            ]
            usage = measure_cost([*COMMAND, "train", *settings])
            train_seconds = find_runs(output_directory)[0][0].metrics["train_seconds"]
        table.append(
            (name, f"{train_seconds:.2f} s", f"{usage.seconds:.1f} s", f"{usage.megabytes:.0f}")
        )
    print_table(("Job", "Two epochs", "Whole command", "Peak memory, MB"), *table)


if __name__ == "__main__":
    main()
