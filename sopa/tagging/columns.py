"""Predict the tag columns that the tagset does not cover, such as UPOS and FEATS from an MSD."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sopa.tagging.backoff import BackoffTable
from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.files import TokenFile
from sopa.tagging.lexicon.lexicon import Lexicon

_MIN_MARGINS = (1, 2, 2, 1, 2, 2)
"""By level of `_iter_keys`. Only a whole word is trusted after a single occurrence."""


class ColumnPredictor:
    """Selects one of the value combinations that the corpus has with the token's tag."""

    def __init__(self, lexicon: Lexicon, names: Sequence[str], labels: Mapping[str, str]) -> None:
        self._lexicon, self.names, self._table = lexicon, list(names), BackoffTable(labels)

    @classmethod
    def from_file(
        cls, file: TokenFile, corpus: Corpus, lexicon: Lexicon
    ) -> "ColumnPredictor | None":
        """Return None if `file` has no annotation outside the tagset's columns."""
        columns = {
            name: values
            for name in ("upos", "xpos", "feats")
            if file.is_conllu
            and name not in corpus.tagset.columns
            and set(values := file.get_column(name)) != {"_"}
        }
        if not columns:
            return None
        labels = map("\t".join, zip(*columns.values(), strict=True))
        counts = Counter(zip(_iter_keys(corpus.text, corpus.tags, lexicon), labels, strict=True))
        return cls(lexicon, list(columns), BackoffTable.from_counts(counts, _MIN_MARGINS).labels)

    def get_state(self) -> dict[str, Any]:
        return {"names": self.names, "labels": self._table.labels}

    def predict_columns(self, text: Text, tags: Sequence[str]) -> dict[str, list[str]]:
        """A tag that the corpus lacks, from an external tagger, gives `_`."""
        default = "\t".join("_" * len(self.names))
        rows = [
            (self._table.predict_label(keys) or default).split("\t")
            for keys in _iter_keys(text, tags, self._lexicon)
        ]
        return {name: [row[index] for row in rows] for index, name in enumerate(self.names)}


def _iter_keys(text: Text, tags: Sequence[str], lexicon: Lexicon) -> Iterator[tuple[str, ...]]:
    words = {form: lexicon.spelling.normalize_word(form) for form in set(text.forms)}
    tag_categories = {tag: lexicon.tagset.get_attributes(tag)["Category"] for tag in set(tags)}
    categories = [*map(tag_categories.__getitem__, tags), ""]
    neighbours = (text.find_neighbours(offset).tolist() for offset in (-1, 1))
    for form, tag, previous, following in zip(text.forms, tags, *neighbours, strict=True):
        word = words[form]
        yield (
            f"0{tag}",
            f"1{tag}\t{word[-2:]}",
            f"2{tag}\t{word[-4:]}",
            f"3{tag}\t{word}",
            f"4{tag}\t{word}\t{categories[following]}",
            f"5{tag}\t{word}\t{categories[following]}\t{categories[previous]}",
        )
