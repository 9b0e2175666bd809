"""Accuracy and speed of tags and lemmas together, beside UDPipe 1 and spaCy on the same corpus."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch

from benchmarks.tagging.commands import Row
from sopa.tagging.annotation import annotate_file
from sopa.tagging.files import ANNOTATION_COLUMNS, TokenFile
from sopa.tagging.sources import read_tokens
from sopa.tagging.system import System, load_system

VENV_DIRECTORY = Path(__file__).resolve().parents[2] / ".venv-pipelines"
PACKAGES = ("ufal.udpipe==1.4.0.1", "spacy==3.8.21")
ROUND_COUNT = 3

_RUNNER = Path(__file__).with_name("pipeline_runner.py")
_ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

Annotator = Callable[[Path], tuple[float, str]]
"""Returns the CPU seconds and the CoNLL-U output for a file."""


def install_peers(base_python: str) -> Path:
    """Create the peers' environment from `base_python` unless it exists, and return its Python."""
    python = VENV_DIRECTORY / "bin" / "python"
    if not python.exists():
        subprocess.run([base_python, "-m", "venv", VENV_DIRECTORY], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qq", *PACKAGES], check=True)
    return python


def _write_conllu(file: TokenFile, path: Path, hidden_columns: Sequence[str] = ()) -> Path:
    columns = dict.fromkeys(hidden_columns, ["_"] * len(file.words))
    path.write_text("".join(file.serialize_conllu(columns)), "utf-8")
    return path


def _run_system(system: System, path: Path) -> tuple[float, str]:
    start = time.process_time()
    output = "".join(annotate_file(system, path))
    return time.process_time() - start, output


def _query_peer(process: subprocess.Popen[str], path: Path) -> tuple[float, str]:
    assert process.stdin and process.stdout
    print(path, file=process.stdin, flush=True)
    return tuple(json.loads(process.stdout.readline()))


def compare_pipelines(
    corpus: Path,
    test: Path,
    models: Sequence[Path],
    budgets: Mapping[str, int],
    python: Path,
    cache_directory: Path,
) -> Iterator[Row]:
    """`budgets` has UDPipe's iterations and spaCy's CPU seconds. Trained peers are reused."""
    torch.set_num_threads(1)
    cache_directory.mkdir(parents=True, exist_ok=True)
    training, gold = read_tokens(corpus), read_tokens(test)
    training_path = _write_conllu(training, cache_directory / "train.conllu")
    test_path = _write_conllu(gold, cache_directory / "test.conllu", ANNOTATION_COLUMNS)
    warmup = TokenFile("warmup", training.sentences[:20], "conllu")
    warmup_path = _write_conllu(warmup, cache_directory / "warmup.conllu", ANNOTATION_COLUMNS)

    annotators: dict[str, Annotator] = {
        model.name: partial(_run_system, load_system(model)) for model in models
    }
    with ExitStack() as stack:
        for peer, budget in budgets.items():
            model = cache_directory / f"{corpus.name}-{peer}-{budget}"
            if not model.exists():
                command = [python, _RUNNER, "train", peer, training_path, model, str(budget)]
                seconds = float(subprocess.check_output(command, env=_ENVIRONMENT).split()[-1])
                yield f"{peer}, training", f"{seconds:.0f} CPU-s", ""
            process = subprocess.Popen(
                [python, _RUNNER, "serve", peer, model],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                env=_ENVIRONMENT,
            )
            annotators[peer] = partial(_query_peer, stack.enter_context(process))
        for annotate in annotators.values():
            annotate(warmup_path)
        # Alternate the tools, so that a change in the machine's load affects them alike.
        rounds = [
            {name: annotate(test_path) for name, annotate in annotators.items()}
            for _ in range(ROUND_COUNT)
        ]

    rates, joint_accuracies = {}, {}
    for name, (_, text) in rounds[0].items():
        output = TokenFile(name, text)
        if output.text.forms != gold.text.forms:
            sys.exit(f"{name} changed the tokens of {test}.")
        tags, lemmas = (
            np.array(output.get_column(column)) == np.array(gold.get_column(column))
            for column in ("xpos", "lemma")
        )
        rates[name] = len(gold.words) / median(results[name][0] for results in rounds)
        joint_accuracies[name] = (tags & lemmas).mean()
        accuracies = f"{tags.mean():.2%} / {lemmas.mean():.2%} / {joint_accuracies[name]:.2%}"
        yield f"{name}, tags / lemmas / both", accuracies, ""
        yield f"{name}, tokens a CPU-second", f"{rates[name]:,.0f}", ""
    best_peer = max(budgets, key=joint_accuracies.__getitem__)
    for model in models:
        ratio = rates[model.name] / rates[best_peer]
        yield f"{model.name}, speed against {best_peer}", f"{ratio:.2f}x", "2x"
