"""Score a system's tags and lemmas against a gold file, in constant memory."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sopa.errors import SopaError
from sopa.tagging.annotation import Annotation, iter_annotations
from sopa.tagging.files import TokenFile
from sopa.tagging.parsing.lines import LineReader
from sopa.tagging.system import System
from sopa.tagging.taggers.external_tagger import select_codes
from sopa.tagging.tagsets import Tagset

MEASURES = ("tag", "upos", "xpos", "feats", "lemma", "all")
"""`tag` is the system's tagset, and `all` requires every scored column of a token to be right."""
SUBSETS = ("tokens", "words", "unknown")
"""`words` excludes punctuation, and `unknown` has the tokens that the training corpus lacks."""
_INVALID_TAG = ""


@dataclass(frozen=True)
class Scores:
    counts: dict[str, int]
    """The size of each of `SUBSETS`."""
    accuracy: dict[str, dict[str, float | None]]
    """By measure and subset, for the measures that the system and the gold file both have."""
    lemma_sources: dict[str, dict[str, float]]
    """The `count` and the `accuracy` of the lemmas from each source."""


def evaluate_system(
    system: System,
    gold: str | Path,
    *,
    encoding: str = "utf-8",
    outside: Iterable[str | Path] = (),
    on_progress: Callable[[LineReader, int], None] = lambda reader, token_count: None,
) -> Scores:
    """Annotate the tokens of `gold`, and compare the result with its annotation."""
    reader, tally = LineReader(Path(gold), encoding), _Tally(system)
    for chunk, annotation in iter_annotations(system, reader, list(map(Path, outside))):
        if annotation:
            tally.add_chunk(chunk, annotation)
            on_progress(reader, len(chunk.words))
    if not tally.sizes["tokens"]:
        raise SopaError(f"{reader.name} has no tokens.")
    if not tally.totals:
        columns = ", ".join(system.list_columns()).upper()
        raise SopaError(f"{reader.name} has no gold annotation in the model's columns: {columns}.")
    return tally.compute_scores()


class _Tally:
    """Counts the scored and the correct tokens. A token without a gold value is not scored."""

    def __init__(self, system: System) -> None:
        self._system = system
        self.sizes: Counter[str] = Counter()
        self.totals: Counter[tuple[str, str]] = Counter()
        self._correct_counts: Counter[tuple[str, str]] = Counter()

    def add_chunk(self, chunk: TokenFile, annotation: Annotation) -> None:
        system = self._system
        tagset = select_codes(chunk, system.tagset)
        raw_tags = chunk.get_raw_tags(tagset)
        parsed_tags = {tag: _parse_gold_tag(tag, tagset) for tag in set(raw_tags)}
        gold_tags = [parsed_tags[tag] for tag in raw_tags]
        tags = annotation.tagging.tags
        pairs = {"tag": (tags, gold_tags)}
        predicted_columns = annotation.columns | tagset.build_columns(tags)
        for name, values in predicted_columns.items():
            if name == "lemma":
                pairs[name] = values, chunk.get_lemmas()
            elif chunk.is_conllu:
                pairs[name] = values, chunk.get_column(name)

        results = {}
        for name, (values, gold_values) in pairs.items():
            is_scored = np.array([value != "_" for value in gold_values])
            if name == "feats":  # An empty FEATS is a value wherever UPOS is annotated.
                is_scored |= np.array([value != "_" for value in chunk.get_column("upos")])
                values, gold_values = (list(map(_sort_features, v)) for v in (values, gold_values))
            results[name] = is_scored, np.array(list(map(str.__eq__, values, gold_values)))
        results["all"] = (
            np.any([is_scored for is_scored, _ in results.values()], axis=0),
            np.all([~is_scored | is_correct for is_scored, is_correct in results.values()], axis=0),
        )

        masks = {
            "tokens": np.ones(len(tags), bool),
            "words": ~_find_punctuation(gold_tags, tags, system.tagset),
            "unknown": np.zeros(len(tags), bool),
        }
        if system.lexicon:
            readings = system.lexicon.get_readings(chunk.text)
            masks["unknown"] = readings.counts[readings.word_indices] == 0
        self.sizes.update({subset: int(mask.sum()) for subset, mask in masks.items()})
        for name, (is_scored, is_correct) in results.items():
            self._add_counts(name, masks, is_scored, is_correct)
        if "lemma" in results:
            sources = np.array(annotation.lemma_sources)
            masks = {source: sources == source for source in set(annotation.lemma_sources)}
            self._add_counts("source", masks, *results["lemma"])

    def _add_counts(
        self,
        measure: str,
        masks: dict[str, np.ndarray],
        is_scored: np.ndarray,
        is_correct: np.ndarray,
    ) -> None:
        for subset, mask in masks.items():
            if total := int((mask & is_scored).sum()):
                self.totals[measure, subset] += total
                self._correct_counts[measure, subset] += int((mask & is_scored & is_correct).sum())

    def compute_scores(self) -> Scores:
        shares = {key: self._correct_counts[key] / total for key, total in self.totals.items()}
        return Scores(
            {subset: self.sizes[subset] for subset in SUBSETS},
            {
                measure: {subset: shares.get((measure, subset)) for subset in SUBSETS}
                for measure in MEASURES
                if (measure, "tokens") in shares
            },
            {
                source: {"count": total, "accuracy": shares[measure, source]}
                for (measure, source), total in self.totals.most_common()
                if measure == "source"
            },
        )


def _parse_gold_tag(raw_tag: str, tagset: Tagset) -> str:
    """Return `_` for a missing tag. One outside `tagset` counts as an error."""
    if not raw_tag.strip("_|"):
        return "_"
    try:
        return tagset.parse_tag(raw_tag)
    except ValueError:
        return _INVALID_TAG


def _find_punctuation(gold_tags: list[str], tags: list[str], tagset: Tagset) -> np.ndarray:
    """Return a mask [tokens] by the gold tag, or by the predicted one where that is not valid."""
    names = list({*gold_tags, *tags} - {"_", _INVALID_TAG})
    is_punctuation = dict(zip(names, tagset.get_punctuation_mask(names).tolist(), strict=True))
    pairs = zip(gold_tags, tags, strict=True)
    return np.array([is_punctuation.get(gold, is_punctuation[tag]) for gold, tag in pairs])


def _sort_features(features: str) -> str:
    return "|".join(sorted(features.split("|")))
