"""Compute the statistics of the paper's Table 1 over the rows that training can use."""

from dataclasses import dataclass

import numpy as np

from sopa.data.hashing import hash_strings
from sopa.data.splits import build_pool
from sopa.data.table import Table, is_multiword
from sopa.data.text import split_tags

_PARTS_OF_SPEECH = {"N": {"N", "NOUN"}, "V": {"V", "VERB"}, "A": {"ADJ"}}


@dataclass(frozen=True)
class Statistics:
    samples: int
    """Distinct usable rows: `data_rows` in the metrics of a run."""
    lemmas: int
    paradigms: int
    """The number of distinct tag bundles, which the paper calls paradigms."""
    alphabet: int
    """Distinct characters or phonemes in the forms."""
    forms_per_lemma: float
    pos: str
    """Which of nouns, verbs and adjectives occur."""
    multiword: int
    """Rows with a space in the form or lemma, whether or not the other figures include them."""
    dropped: int
    """Gaps, malformed rows, duplicates and, if excluded, multi-word rows."""


def count_statistics(table: Table, multiword: bool = True) -> Statistics:
    """Compute the statistics of `table`; `multiword` is the setting `data.multiword`."""
    sample_count = len(
        build_pool(table, "lemma", 0, multiword or table.has_spaced_symbols).row_indices
    )
    lemmas: set[str] = set()
    bundles: set[str] = set()
    alphabet: set[str] = set()
    form_hashes = [np.empty(0, np.uint64)]
    multiword_count = 0
    for block in table.iter_blocks():
        single_word_rows = block if table.has_spaced_symbols else block.filter(~is_multiword())
        multiword_count += block.height - single_word_rows.height
        rows = block if multiword else single_word_rows
        if rows.is_empty():
            continue
        lemmas.update(rows["lemma"].unique().to_list())
        bundles.update(rows["tags"].unique().to_list())
        text = rows["form"].str.join(" " * table.has_spaced_symbols).item()
        alphabet.update(text.split() if table.has_spaced_symbols else text)
        form_hashes.append(np.unique(hash_strings(rows["form"])))
    tags = {tag.upper() for bundle in bundles for tag in split_tags(bundle)}
    return Statistics(
        sample_count,
        len(lemmas),
        len(bundles - {""}),
        len(alphabet),
        len(np.unique(np.concatenate(form_hashes))) / max(1, len(lemmas)),
        "".join(letter for letter, names in _PARTS_OF_SPEECH.items() if names & tags),
        multiword_count,
        table.row_count - sample_count + sum(table.dropped.values()),
    )
