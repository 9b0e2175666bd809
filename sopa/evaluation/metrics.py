"""The metrics that a task may name. Training and `evaluate` both score with them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from sopa.data.symbols import MORPH_BOUNDARY
from sopa.data.text import split_tags
from sopa.tasks.base import Field, Task

_MORPH_SEPARATOR_PATTERN = re.compile(rf"{MORPH_BOUNDARY}|[| ]")


@dataclass(frozen=True)
class Outputs:
    """A system's outputs for some rows. The sequences have one item per row."""

    field: Field
    predictions: Sequence[str]
    targets: Sequence[str]
    valid_targets: Sequence[Collection[str]]
    """Every target that the data has for the row's input."""

    def iter_pairs(self) -> "zip[tuple[str, str]]":
        return zip(self.predictions, self.targets, strict=True)


def compute_accuracy(outputs: Outputs) -> float:
    """Return the fraction of predictions that equal their target."""
    return fmean(prediction == target for prediction, target in outputs.iter_pairs())


def compute_any_valid(outputs: Outputs) -> float:
    """Return the fraction of predictions that are equivalent to a valid target."""
    get_key = outputs.field.get_comparison_key
    pairs = zip(outputs.predictions, outputs.valid_targets, strict=True)
    return fmean(get_key(prediction) in map(get_key, valid) for prediction, valid in pairs)


def compute_lemma_accuracy(outputs: Outputs) -> float:
    """Return the fraction of predictions whose word is correct, whatever their tags."""
    partition = outputs.field.partition
    return fmean(partition(left)[0] == partition(right)[0] for left, right in outputs.iter_pairs())


def compute_character_error_rate(outputs: Outputs) -> float:
    """Return the total Levenshtein distance over the total length of the targets."""
    distance = sum(compute_edit_distance(*pair) for pair in outputs.iter_pairs())
    return distance / max(1, sum(map(len, outputs.targets)))


def compute_tag_f1(outputs: Outputs) -> float:
    """Return the micro-averaged F1 over the sets of tags."""
    shared_count = total_count = 0
    for texts in outputs.iter_pairs():
        predicted, expected = (
            set(split_tags(get_bundle(outputs.field, text))) - {""} for text in texts
        )
        shared_count += len(predicted & expected)
        total_count += len(predicted) + len(expected)
    return 2 * shared_count / max(1, total_count)


def compute_morpheme_f1(outputs: Outputs) -> float:
    """Return the F1 of the SIGMORPHON 2022 segmentation task.

    A word's correct morphs are the longest common subsequence of its predicted and expected morphs.
    Counts are summed over words. A space separates morphs, as in the task's scorer.
    """
    shared_count = total_count = 0
    for texts in outputs.iter_pairs():
        predicted, expected = map(_MORPH_SEPARATOR_PATTERN.split, texts)
        total_count += (length := len(predicted) + len(expected))
        # With a substitution as two edits, each item outside the subsequence costs one.
        shared_count += (length - compute_edit_distance(predicted, expected, 2)) // 2
    return 2 * shared_count / total_count


METRICS: dict[str, Callable[[Outputs], float]] = {
    "accuracy": compute_accuracy,
    "any_valid": compute_any_valid,
    "lemma_accuracy": compute_lemma_accuracy,
    "cer": compute_character_error_rate,
    "tag_f1": compute_tag_f1,
    "morpheme_f1": compute_morpheme_f1,
}


def score_predictions(
    task: Task,
    sources: Sequence[str],
    targets: Sequence[str],
    predictions: Sequence[str],
    valid_targets: Mapping[str, Collection[str]],
) -> dict[str, float]:
    """Compute each of `task.metrics`. `valid_targets` maps a source to all of its targets."""
    outputs = Outputs(task.target, predictions, targets, [valid_targets[text] for text in sources])
    return {name: METRICS[name](outputs) for name in task.metrics}


def get_bundle(field: Field, text: str) -> str:
    """Return the tags in `text`, which are all of it unless `field` also has a word."""
    return field.partition(text)[1] if field.tag_tokenizer else text


def compute_edit_distance(
    first: Sequence[str], second: Sequence[str], substitution_cost: int = 1
) -> int:
    if first == second:
        return 0
    distances = list(range(len(second) + 1))
    for row_index, left in enumerate(first, 1):
        previous, distances = distances, [row_index]
        for index, right in enumerate(second):
            substitution = previous[index] + substitution_cost * (left != right)
            distances.append(min(substitution, previous[index + 1] + 1, distances[index] + 1))
    return distances[-1]
