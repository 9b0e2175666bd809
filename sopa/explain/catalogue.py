"""Summarize the usage of each pattern of a run from its matches table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from math import log
from typing import NamedTuple

import polars as pl

from sopa.data.symbols import MORPH_BOUNDARY, split_subword, unify_boundaries
from sopa.data.text import split_tags
from sopa.explain.affixes import find_affix_change
from sopa.explain.record import decode_path
from sopa.tasks import TASKS
from sopa.tasks.base import MORPHS

MATCH_COLUMNS = ["sample", "pattern", "importance", "key_subword", "key_path"]
TOP_PATTERN_COUNT = 5
"""A word counts as using a pattern if it is among this many most important ones."""

_MAX_SUBWORDS, _MAX_EXAMPLES, _MAX_OUTPUTS, _MAX_SYMBOLS = 6, 4, 3, 4
_MIN_LIFT, _MIN_SHARE = 1.5, 0.05
"""An output is listed if its share of the pattern's words has this lift and this minimum value."""
_MIN_WORD_COUNT = 3

Shares = tuple[tuple[str, float], ...]


class PatternUse(NamedTuple):
    form: str
    subword: str
    path: str
    importance: float
    outputs: Sequence[str]


class StateUsage(NamedTuple):
    """The transitions into a state and its self-loop, each as a share of the pattern's uses."""

    main: Shares
    epsilon: float
    loop: Shares


class PatternEntry(NamedTuple):
    """A pattern's statistics over the test words that use it."""

    pattern: int
    states: int
    words: int
    importance: float
    """The mean over those words."""
    subwords: Shares
    examples: tuple[str, ...]
    outputs: Shares
    """The predicted tags, affixes or morphs that are associated with the pattern."""
    uses: tuple[PatternUse, ...]
    """Sorted by descending importance."""

    def compute_subword_shares(self, output: str) -> Shares:
        """Return the most frequent subwords in the words whose prediction includes `output`."""
        return _compute_shares(
            [use.subword for use in self.uses if output in use.outputs], _MAX_OUTPUTS
        )

    def find_example(self, output: str, subword: str) -> str:
        """Return the word with `output` in which `subword` has the highest importance."""
        return next(u.form for u in self.uses if u.subword == subword and output in u.outputs)

    def build_automaton(self) -> list[StateUsage]:
        """Return the states after the start state, with the symbols that the uses consumed."""
        symbols_by_state: list[dict[str, list[str]]] = [
            {"main": [], "epsilon": [], "self-loop": []} for _ in range(self.states - 1)
        ]
        for use in self.uses:
            # A symbol counts once per use, even if a self-loop consumes it repeatedly.
            state, moves = -1, []
            symbols = split_subword(use.subword, len(use.path) - use.path.count("E"))
            for move, symbol in decode_path(use.path, symbols):
                state += move != "self-loop"
                moves.append((state, move, symbol))
            for state, move, symbol in dict.fromkeys(moves):
                symbols_by_state[state][move].append(symbol)
        return [
            StateUsage(
                _compute_shares(symbols_by_move["main"], _MAX_SYMBOLS, self.words),
                len(symbols_by_move["epsilon"]) / self.words,
                _compute_shares(symbols_by_move["self-loop"], _MAX_SYMBOLS, self.words),
            )
            for symbols_by_move in symbols_by_state
        ]


def _compute_shares(items: Sequence[str], limit: int, total: int = 0) -> Shares:
    counts = Counter(items).most_common(limit)
    return tuple((item, count / (total or len(items))) for item, count in counts)


def extract_outputs(task: str, source: str, prediction: str) -> list[str]:
    """Return the tags of `prediction`, or else its morphs, or its affixes."""
    if task not in TASKS:
        return []
    word, target = source.partition("\t")[0], TASKS[task].target
    if "tags" in target.columns:
        return list(dict.fromkeys(filter(None, split_tags(prediction.rpartition("\t")[2]))))
    if target.tokenizer is MORPHS:
        return list(dict.fromkeys(filter(None, unify_boundaries(prediction).split(MORPH_BOUNDARY))))
    if TASKS[task].has_features:
        return [str(find_affix_change(prediction, word))]
    return [str(find_affix_change(word, prediction))] if target.columns == ("lemma",) else []


def _count_outputs(outputs: Iterable[Sequence[str]]) -> Counter[str]:
    return Counter(chain.from_iterable(outputs))


def _build_entry(
    pattern: int, uses: list[PatternUse], baseline_shares: dict[str, float]
) -> PatternEntry:
    subwords = _compute_shares([use.subword for use in uses], _MAX_SUBWORDS)
    example_by_subword = {use.subword: use.form for use in reversed(uses)}
    counts = _count_outputs(use.outputs for use in uses)
    associated_outputs = [
        (output, share)
        for output, count in counts.items()
        if count >= _MIN_WORD_COUNT
        and (share := count / len(uses)) >= max(_MIN_SHARE, _MIN_LIFT * baseline_shares[output])
    ]
    # Sort by each output's term in the KL divergence from the baseline shares, which favours
    # outputs that are both frequent and specific to the pattern.
    associated_outputs.sort(
        key=lambda pair: pair[1] * log(pair[1] / baseline_shares[pair[0]]), reverse=True
    )
    return PatternEntry(
        pattern,
        len(uses[0].path.replace("L", "")) + 1,
        len(uses),
        sum(use.importance for use in uses) / len(uses),
        subwords,
        tuple(dict.fromkeys(example_by_subword[subword] for subword, _ in subwords))[
            :_MAX_EXAMPLES
        ],
        tuple(associated_outputs[:_MAX_OUTPUTS]),
        tuple(uses),
    )


def select_top_matches(matches: pl.DataFrame) -> pl.DataFrame:
    """Return the `MATCH_COLUMNS` of the patterns that each word uses."""
    importance = pl.col("importance")
    is_top = importance >= importance.top_k(TOP_PATTERN_COUNT).min().over("sample")
    return matches.select(MATCH_COLUMNS).filter(importance > 0, is_top)


def build_catalogue(
    matches: pl.DataFrame, predictions: pl.DataFrame, task: str
) -> list[PatternEntry]:
    """Return the used patterns by descending total importance. Duplicate inputs count once."""
    rows = predictions.unique("form", keep="first").select("sample", "form", "prediction").rows()
    words = {
        sample: (source.partition("\t")[0], extract_outputs(task, source, output))
        for sample, source, output in rows
    }
    counts = _count_outputs(outputs for _, outputs in words.values())
    baseline_shares = {output: count / len(words) for output, count in counts.items()}

    top_matches = select_top_matches(matches).sort(
        "importance", descending=True, maintain_order=True
    )
    uses: dict[int, list[PatternUse]] = {}
    for sample, pattern, value, subword, path in top_matches.rows():
        if sample in words:
            form, outputs = words[sample]
            uses.setdefault(pattern, []).append(PatternUse(form, subword, path, value, outputs))
    entries = [
        _build_entry(pattern, pattern_uses, baseline_shares)
        for pattern, pattern_uses in uses.items()
    ]
    return sorted(entries, key=lambda entry: (-entry.importance * entry.words, entry.pattern))
