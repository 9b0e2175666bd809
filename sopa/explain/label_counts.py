"""Count the rows of a data file that resemble a row with a given label."""

from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np

from sopa.data.symbols import MORPH_BOUNDARY, unify_boundaries
from sopa.data.table import COLUMNS
from sopa.data.text import split_tags
from sopa.explain.affixes import find_affix_change
from sopa.inference.input_encoding import get_normalizer
from sopa.nn.network import Network
from sopa.tasks.base import Field

Row = tuple[str, str, str, int]  # lemma, form, tags, line


def read_field(field: Field, row: Row) -> str:
    """Return the text of `field` in a plain tuple."""
    values = row[:3]
    return "\t".join([values[COLUMNS.index(column)] for column in field.columns])


class LabelCounts:
    """Label statistics of a data file, stored as hashes so that millions of rows fit in memory."""

    def __init__(self, network: Network, rows: Iterable[Row]) -> None:
        self.task, self.outputs_morphs = network.task, network.task.outputs_morphs
        self.normalizer = get_normalizer(network)
        self.signature_counts: Counter[int] = Counter()
        label_hashes = array("q")
        for row in rows:
            normalized_row = self._normalize_row(row, read_field(self.task.target, row))
            for signature in self._hash_signatures(normalized_row):
                self.signature_counts[signature] += 1
            label_hashes.append(self._hash_label(normalized_row))
        self.label_hashes = np.sort(label_hashes)

    def _normalize_row(self, row: Row, label: str) -> Row:
        """Return `row` with `label`, spelled as the network reads it."""
        values: dict[str, str] = dict(zip(COLUMNS, row[:3], strict=True))
        columns = self.task.target.columns
        values.update(zip(columns, label.split("\t", len(columns) - 1), strict=False))
        input_column = self.task.source.columns[0]
        word = self.normalizer.normalize_word(values[input_column])
        if word.normalization is not None and not self.outputs_morphs:
            other_column = "lemma" if input_column == "form" else "form"
            values[other_column] = self.normalizer.normalize_output(word, values[other_column])
            values[input_column] = word.letters
        return values["lemma"], values["form"], values["tags"], row[3]

    def _hash_signatures(self, row: Row) -> Iterable[int]:
        lemma, form, tags, _ = row
        if self.outputs_morphs:
            return set(map(hash, unify_boundaries(lemma).split(MORPH_BOUNDARY)))
        return (hash((find_affix_change(form, lemma), frozenset(split_tags(tags)))),)

    def _hash_label(self, row: Row) -> int:
        fields = self.task.source, self.task.target
        return hash(tuple([field.get_comparison_key(read_field(field, row)) for field in fields]))

    def count_like_rows(self, row: Row, label: str) -> int:
        """Count the rows with the affixes and tags that `row` would have with `label`.

        For a segmentation, count the rows with its rarest morph.
        """
        signatures = self._hash_signatures(self._normalize_row(row, label))
        return min(self.signature_counts[signature] for signature in signatures)

    def has_label(self, row: Row, label: str) -> bool:
        """Whether some row gives the input of `row` this `label`."""
        label_hash = self._hash_label(self._normalize_row(row, label))
        index = self.label_hashes.searchsorted(label_hash)
        return label_hash in self.label_hashes[index : index + 1]
