"""Runs one part of the tagging benchmark, and prints its measurements beside their targets."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.tagging import commands, memory, peers, pipelines, tokenization
from sopa_morph.cli.tag.terminal import print_table


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.tagging", description=__doc__)
    parser.add_argument(
        "part", choices=["peers", "study", "system", "pipelines", "memory", "tokenization"]
    )
    parser.add_argument("corpus", type=Path, help="jos100k")
    parser.add_argument("--test", type=Path, help="the corpus to score on")
    parser.add_argument(
        "--model",
        type=Path,
        action="append",
        help="a model file; system trains it unless it exists, and pipelines takes several",
    )
    parser.add_argument("--cache", type=Path, help="pipelines: keeps the trained peers")
    parser.add_argument("--peer-python", default="python3.14", help="pipelines: for the peers")
    parser.add_argument("--udpipe-iterations", type=int, default=20)
    parser.add_argument("--spacy-seconds", type=int, default=480)
    return parser


def main() -> None:
    parser = build_parser()
    arguments = parser.parse_args()
    part, corpus, test, models = arguments.part, arguments.corpus, arguments.test, arguments.model
    if part not in ("peers", "study") and not (test and (models or part == "system")):
        parser.error(
            f"part {part!r} requires --test" + ("" if part == "system" else " and --model")
        )
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if part == "peers":
            rows = peers.compare_implementations(corpus, directory)
        elif part == "study":
            rows = commands.benchmark_study(corpus, directory)
        elif part == "system":
            rows = commands.benchmark_system(
                corpus, test, models[0] if models else directory / "model.pt"
            )
        elif part == "memory":
            rows = memory.benchmark_memory(models[0], test, directory)
        elif part == "tokenization":
            rows = tokenization.benchmark_tokenization(models[0], test)
        else:
            budgets = {"udpipe": arguments.udpipe_iterations, "spacy": arguments.spacy_seconds}
            python = pipelines.install_peers(arguments.peer_python)
            rows = pipelines.compare_pipelines(
                corpus, test, models, budgets, python, arguments.cache or directory
            )
        print_table(["Measure", "Measured", "Target"], list(rows))


if __name__ == "__main__":
    main()
