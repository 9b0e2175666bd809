"""TnT, C4.5 and CN2 against NLTK, Weka and Orange, on the same data and at the same settings."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tagging.commands import Row
from sopa.tagging.combination.features import Features
from sopa.tagging.combination.folds import train_and_tag_fold
from sopa.tagging.combination.votes import Votes
from sopa.tagging.corpus import Corpus
from sopa.tagging.learners.c45 import C45
from sopa.tagging.learners.cn2 import CN2
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.sources import read_tokens
from sopa.tagging.system import BUILT_IN_TRAINERS
from sopa.tagging.taggers.tnt import TnT

# Separate from the project's environment, because Orange is GPL and has about 30 dependencies.
VENV_DIRECTORY = Path(__file__).resolve().parents[2] / ".venv-taggers"
PACKAGES = ("nltk==3.10.4", "Orange3==3.40.0")
WEKA_JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))


def compare_implementations(path: Path, temporary_directory: Path) -> Iterator[Row]:
    if not WEKA_JAR.exists():
        sys.exit("Install Weka (apt install weka), or set WEKA_JAR.")
    corpus = read_tokens(path).build_corpus()
    folds = corpus.assign_folds(10)
    for capitals in (False, True):
        yield from _compare_tnt(
            corpus.select_tokens(folds != 0), corpus.select_tokens(folds == 0), capitals
        )
    rows, labels, token_folds = _build_dispute_dataset(corpus, folds)
    # Two-fold cross-validation, so that every row is scored once.
    test_masks = [token_folds % 2 == 0, token_folds % 2 == 1]
    yield from _compare_c45(rows, labels, test_masks, temporary_directory)
    yield from _compare_cn2(rows, labels, test_masks)


def _run_peer(peer: str, **request: Any) -> dict[str, Any]:
    python = VENV_DIRECTORY / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", VENV_DIRECTORY], check=True)
    subprocess.run([python, "-m", "pip", "install", "-qq", *PACKAGES], check=True)
    script = Path(__file__).with_name("peer_runner.py")
    return json.loads(
        subprocess.check_output([python, script, peer], input=json.dumps(request).encode())
    )


def _compare_tnt(training: Corpus, test: Corpus, capitals: bool) -> Iterator[Row]:
    tags = iter(training.tags)
    tagged = [
        [(form, next(tags)) for form in sentence] for sentence in training.text.get_sentences()
    ]
    response = _run_peer("nltk", training=tagged, test=test.text.get_sentences(), capitals=capitals)
    tagger = TnT.from_corpus(
        training, Lexicon.from_corpus(training), guesser=False, capitals=capitals
    )
    # Warm up: load the kernel and build the suffix model, which NLTK does during training.
    tagger.tag(training.text.select_tokens(training.text.sentence_indices == 0))
    start = time.process_time()
    predictions = tagger.tag(test.text).tags
    seconds = time.process_time() - start
    name = f"TnT against NLTK, C={capitals}"
    agreement = np.mean(np.array(predictions) == np.array(response["tags"]))
    yield f"{name}: same tag on {len(test):,} tokens", f"{agreement:.2%}", "99.5%"
    speeds = f"{len(test) / seconds:,.0f} against {len(test) / response['seconds']:,.0f}"
    yield f"{name}: tokens a CPU-second", f"{speeds}, {response['seconds'] / seconds:.0f}x", "30x"


def _build_dispute_dataset(
    corpus: Corpus, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the basic features with context, labels and folds of the decidable tokens."""
    trainers = {name: BUILT_IN_TRAINERS[name] for name in ("tnt", "rules")}
    parts = [
        (np.flatnonzero(folds == fold), train_and_tag_fold(corpus, folds == fold, trainers)[1])
        for fold in np.unique(folds)
    ]
    votes = Votes.from_parts(corpus.text, corpus.tagset, parts)
    tokens, labels = votes.select_training_examples(corpus.tags)
    return Features.fit(votes, "basic", "tokens").build_matrix(votes, tokens), labels, folds[tokens]


def _format_accuracies(
    predictions: np.ndarray, peer_predictions: np.ndarray, labels: np.ndarray
) -> str:
    return f"{np.mean(predictions == labels):.2%} against {np.mean(peer_predictions == labels):.2%}"


def _compare_c45(
    rows: np.ndarray, labels: np.ndarray, test_masks: list[np.ndarray], temporary_directory: Path
) -> Iterator[Row]:
    table = np.column_stack([rows, labels])
    header = "@relation disputes\n" + "".join(
        f"@attribute x{index} {{{','.join(map(str, range(max_value + 1)))}}}\n"
        for index, max_value in enumerate(table.max(axis=0))
    )
    predictions, peer_predictions = np.zeros_like(labels), np.zeros_like(labels)
    for test in test_masks:
        for name, mask in (("train", ~test), ("test", test)):
            np.savetxt(
                temporary_directory / f"{name}.arff",
                table[mask],
                "%d",
                ",",
                header=f"{header}@data",
                comments="",
            )
        command = ["weka.classifiers.trees.J48", "-t", "train.arff", "-T", "test.arff", "-p", "0"]
        output = subprocess.check_output(
            ["java", "-cp", WEKA_JAR, *command], cwd=temporary_directory, text=True
        )
        lines = (line.split() for line in output.splitlines())
        peer_predictions[test] = [
            int(fields[2].split(":")[1]) for fields in lines if fields and fields[0].isdigit()
        ]
        predictions[test] = C45().fit(rows[~test], labels[~test]).predict(rows[test])
    yield (
        f"C4.5 against J48: right on {len(rows):,} rows",
        _format_accuracies(predictions, peer_predictions, labels),
        "1 point",
    )
    yield "C4.5 against J48: same answer", f"{np.mean(predictions == peer_predictions):.2%}", ""


def _compare_cn2(
    rows: np.ndarray, labels: np.ndarray, test_masks: list[np.ndarray]
) -> Iterator[Row]:
    predictions, peer_predictions = np.zeros_like(labels), np.zeros_like(labels)
    seconds = peer_seconds = 0.0
    CN2().fit(rows[:200], labels[:200])  # loads the kernels
    for test in test_masks:
        response = _run_peer(
            "orange",
            rows=rows[~test].tolist(),
            labels=labels[~test].tolist(),
            test=rows[test].tolist(),
            **CN2().get_params(),
        )
        start = time.process_time()
        model = CN2().fit(rows[~test], labels[~test])
        seconds += time.process_time() - start
        peer_seconds += response["seconds"]
        predictions[test], peer_predictions[test] = model.predict(rows[test]), response["labels"]
    yield (
        f"CN2 against Orange: right on {len(rows):,} rows",
        _format_accuracies(predictions, peer_predictions, labels),
        "1 point",
    )
    times = f"{seconds:.2f} against {peer_seconds:.1f}, {peer_seconds / seconds:.0f}x"
    yield "CN2 against Orange: CPU-seconds to train", times, "10x"
