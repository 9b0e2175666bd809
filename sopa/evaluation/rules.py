"""The rule baseline: affix rewrite rules, extracted from aligned training rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sopa.data.alignment import COPY, DELETE, INSERT, align_symbols
from sopa.data.table import Row
from sopa.tasks.base import Task

type Symbols = tuple[str, ...]
type Pair = tuple[Symbols, Symbols]
type Cut = tuple[int, int]
"""Corresponding offsets in a source and its target."""


def predict_with_rules(task: Task, training_rows: Sequence[Row], rows: Sequence[Row]) -> list[str]:
    """Return the baseline's output for each of `rows`. It ignores the order of `training_rows`."""
    words = [tuple(task.split_source(task.source.read(row))) for row in rows]
    pairs = [
        (tuple(task.split_source(task.source.read(row))), tuple(task.target.split(target)))
        for row, target in zip(training_rows, map(task.target.read, training_rows), strict=True)
    ]
    if not task.outputs_word:
        outputs = _classify_by_suffix(pairs, words)
    elif task.has_features:
        outputs = _inflect(pairs, _list_bundles(training_rows), words, _list_bundles(rows))
    else:
        rules = _SuffixRules(words)
        for source, target in pairs:
            rules.add_pair(source, target, _find_cuts(source, target))
        outputs = list(map(rules.apply, words))
    return list(map(task.target.join, outputs))


def _list_bundles(rows: Sequence[Row]) -> list[str]:
    return [row.tags for row in rows]


def _select_most_frequent[T: (Symbols, Pair)](counts: Counter[T]) -> T:
    return min(counts, key=lambda item: (-counts[item], item))


def _find_cuts(source: Symbols, target: Symbols) -> list[Cut]:
    """Return the offsets before and after each copied symbol, or else those of the start."""
    cuts: dict[Cut, None] = {}
    source_offset = target_offset = 0
    for operation in align_symbols(source, target):
        if operation == COPY:
            cuts[source_offset, target_offset] = cuts[source_offset + 1, target_offset + 1] = None
        source_offset += operation != INSERT
        target_offset += operation != DELETE
    return list(cuts) or [(0, 0)]


class _SuffixRules:
    """Counts the replacements of each suffix of `words`; other suffixes would only use memory."""

    def __init__(self, words: Iterable[Symbols]) -> None:
        self.suffixes = {word[start:] for word in words for start in range(len(word) + 1)}
        self.replacements: defaultdict[Symbols, Counter[Symbols]] = defaultdict(Counter)

    def add_pair(self, source: Symbols, target: Symbols, cuts: Sequence[Cut]) -> None:
        # An insertion has a cut on each side. The earlier one makes it a part of the suffix.
        for source_offset, target_offset in dict(reversed(cuts)).items():
            if (suffix := source[source_offset:]) not in self.suffixes:
                return
            self.replacements[suffix][target[target_offset:]] += 1

    def find_rule(self, word: Symbols) -> tuple[int, Symbols]:
        """Return the start of the longest known suffix, and its most frequent replacement."""
        for start in range(len(word) + 1):
            if counts := self.replacements.get(word[start:]):
                return start, _select_most_frequent(counts)
        return len(word), ()

    def apply(self, word: Symbols) -> Symbols:
        start, replacement = self.find_rule(word)
        return word[:start] + replacement


def _classify_by_suffix(pairs: Sequence[Pair], words: Sequence[Symbols]) -> list[Symbols]:
    """Give each word the most frequent target of the training words with its longest suffix."""
    rules = _SuffixRules(words)
    for source, target in pairs:
        rules.add_pair(source, target, [(start, 0) for start in range(len(source) + 1)])
    return [rules.find_rule(word)[1] for word in words]


def _inflect(
    pairs: Sequence[Pair], bundles: Sequence[str], words: Sequence[Symbols], queries: Sequence[str]
) -> list[Symbols]:
    """Apply one suffix rule and one prefix rule of each word's bundle in `queries`.

    Only suffix rules have context, so the words of a mostly prefixing language are reversed.
    A word with an unseen bundle is copied.
    """
    cut_lists = [_find_cuts(*pair) for pair in pairs]
    prefix_length = sum(sum(cuts[0]) for cuts in cut_lists)
    suffix_length = sum(
        len(source) + len(target) - sum(cuts[-1])
        for (source, target), cuts in zip(pairs, cut_lists, strict=True)
    )
    step = -1 if prefix_length > suffix_length else 1
    words_by_bundle = defaultdict(list)
    for word, bundle in zip(words, queries, strict=True):
        words_by_bundle[bundle].append(word[::step])
    suffix_rules = {bundle: _SuffixRules(items) for bundle, items in words_by_bundle.items()}
    prefix_rules: dict[str, Counter[Pair]] = {bundle: Counter() for bundle in words_by_bundle}
    for (source, target), cuts, bundle in zip(pairs, cut_lists, bundles, strict=True):
        if bundle not in suffix_rules:
            continue
        if step < 0:
            cuts = [(len(source) - left, len(target) - right) for left, right in reversed(cuts)]
            source, target = source[::-1], target[::-1]
        suffix_rules[bundle].add_pair(source, target, cuts)
        prefix_rules[bundle][source[: cuts[0][0]], target[: cuts[0][1]]] += 1
    return [
        _replace_prefix(suffix_rules[bundle].apply(word[::step]), prefix_rules[bundle])[::step]
        for word, bundle in zip(words, queries, strict=True)
    ]


def _replace_prefix(word: Symbols, rules: Counter[Pair]) -> Symbols:
    """Apply the most frequent of the `rules` that match `word`."""
    matching = Counter({rule: rules[rule] for rule in rules if word[: len(rule[0])] == rule[0]})
    if not matching:
        return word
    prefix, replacement = _select_most_frequent(matching)
    return replacement + word[len(prefix) :]
