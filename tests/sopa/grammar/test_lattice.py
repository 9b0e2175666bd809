"""The kernels against an enumeration of all paths."""

import numpy as np
import pytest

from sopa.grammar import affixes, lattice
from sopa.grammar.affixes import SideInput
from sopa.grammar.lattice import BOUNDARY, UNKNOWN
from sopa.grammar.stems import Side, StemEdge

MORPHS = ["a", "ab", "b", "ba"]
STATES = 0, 1, 2, 3, 4


def enumerate_paths(text, state, zone, weights):
    """Yield the probability and the entries of each path over `text`."""
    row = weights.transitions[zone, state] / weights.transitions[zone, state].sum()
    if not text:
        yield row[BOUNDARY], []
        return
    if text[0] == "-":
        steps = [(1.0, 1, state, zone, [])]
    elif text[0] == " ":
        steps = [(row[BOUNDARY], 1, BOUNDARY, 1, [])]
    else:
        start = 1.0 if state == UNKNOWN else lattice.UNKNOWN_START_PROBABILITY
        steps = [(start * lattice.UNKNOWN_SYMBOL_PROBABILITY, 1, UNKNOWN, zone, [])]
        for entry, target in enumerate(weights.entry_states):
            if text.startswith(morph := MORPHS[entry // 3]):
                weight = row[target] * weights.emissions[entry, 0]
                steps.append((weight, len(morph), target, zone, [entry]))
    for weight, length, target, next_zone, entries in steps:
        for rest, others in enumerate_paths(text[length:], target, next_zone, weights):
            yield weight * rest, entries + others


@pytest.mark.parametrize("text", ["abab", "ab ba", "b-axb"])
def test_counts_and_best_score_equal_enumeration(text):
    generator = np.random.default_rng(0)
    weights = lattice.Weights(
        np.arange(0, 13, 3),
        np.tile([2, 3, 4], 4),
        generator.uniform(0.1, 1, (12, 2)),
        affixes.forbid_transitions(generator.uniform(0.1, 1, (2, 5, 5))),
    )
    inputs = [SideInput(Side(f"s{text}", 0, "s"), "", STATES)]
    edges, edge_weights = [[StemEdge(1, (), ()), StemEdge(2, (), ())]], np.array([0.7, 0.2])
    lattices = affixes.build_lattices(inputs, edges, "", affixes.index_morphs(MORPHS))
    paths = [
        (edge_weights[start] * probability, entries)
        for start in range(2)
        for probability, entries in enumerate_paths(text[start:], BOUNDARY, 0, weights)
    ]
    expected = sum(
        weight * np.bincount(entries, minlength=12) for weight, entries in paths if entries
    )
    counts = lattice.accumulate_counts(lattices, weights, edge_weights)[0]
    assert counts[:, 0] == pytest.approx(expected / sum(path[0] for path in paths), abs=1e-5)
    scores = lattice.find_best_paths(lattices, weights, np.log(edge_weights))[1]
    assert np.exp(scores[0]) == pytest.approx(max(paths)[0])
