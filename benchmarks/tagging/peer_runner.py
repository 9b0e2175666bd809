"""Runs NLTK or Orange in their own environment, with JSON I/O and no project imports."""

import json
import sys
import time
from typing import Any


def run_nltk(training: list[Any], test: list[list[str]], capitals: bool) -> dict[str, Any]:
    from nltk.tag.tnt import TnT

    tagger = TnT(C=capitals)
    tagger.train(training)
    start = time.process_time()
    tags = [tag for sentence in tagger.tagdata(test) for _, tag in sentence]
    return {"tags": tags, "seconds": time.process_time() - start}


def run_orange(
    rows: list[list[int]], labels: list[int], test: list[list[int]], **settings: Any
) -> dict[str, Any]:
    import numpy as np
    from Orange.classification.rules import CN2Learner, LaplaceAccuracyEvaluator
    from Orange.data import DiscreteVariable, Domain, Table

    cardinalities = [*np.max(rows + test, axis=0) + 1, max(labels) + 1]
    *features, label = (
        DiscreteVariable(f"x{index}", [str(value) for value in range(size)])
        for index, size in enumerate(cardinalities)
    )
    table = Table.from_numpy(
        Domain(features, label), np.array(rows, float), np.array(labels, float)
    )
    learner = CN2Learner(restrict_equality=True)
    finder = learner.rule_finder
    finder.quality_evaluator = LaplaceAccuracyEvaluator()
    finder.search_algorithm.beam_width = settings["beam_width"]
    finder.general_validator.max_rule_length = settings["max_length"]
    finder.general_validator.min_covered_examples = settings["min_covered"]
    finder.significance_validator.default_alpha = settings["alpha"]
    start = time.process_time()
    model = learner(table)
    seconds = time.process_time() - start
    return {"labels": model(np.array(test, float)).astype(int).tolist(), "seconds": seconds}


if __name__ == "__main__":
    json.dump(
        {"nltk": run_nltk, "orange": run_orange}[sys.argv[1]](**json.load(sys.stdin)), sys.stdout
    )
