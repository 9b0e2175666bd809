"""Train the study's runs, publish their tables and figures, or print the claims' numbers."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.study import results
from benchmarks.study.claims import CLAIMS
from benchmarks.study.training import train_study
from benchmarks.trained import print_table
from sopa.data.languages import load_paper_languages
from sopa.errors import SopaError

STEPS = "train", "publish", "claims"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.study", description=__doc__)
    parser.add_argument("--only", choices=STEPS, help="run one step instead of all three")
    parser.add_argument("--lang", help="comma-separated codes (default: all 29)")
    parser.add_argument("--out", type=Path, default=Path("multirun/study"), help="run directory")
    parser.add_argument("--results", type=Path, default=Path("results"), help="table directory")
    arguments = parser.parse_args()
    langs = arguments.lang.split(",") if arguments.lang else list(load_paper_languages())
    if unknown := [lang for lang in langs if lang not in load_paper_languages()]:
        parser.error(f"--lang must be in {', '.join(load_paper_languages())}, got {unknown[0]!r}")
    steps = [arguments.only] if arguments.only else STEPS
    if "train" in steps:
        train_study(arguments.out, langs)
    if "publish" in steps:
        results.store_tables(results.analyze_languages(arguments.out, langs), arguments.results)
        results.write_figures(results.load_tables(arguments.results), arguments.results)
    if "claims" in steps:
        tables = results.load_tables(arguments.results)
        for claim in CLAIMS:
            print_table(*claim(tables))


if __name__ == "__main__":
    try:
        main()
    except SopaError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
