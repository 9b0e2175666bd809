"""Find the morphs of an explained word, to show beside its subwords. They change no attribution."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from sopa import runs
from sopa.data.symbols import MORPH_BOUNDARY, unify_boundaries
from sopa.data.text import escape_control_characters, split_tags
from sopa.errors import SopaError
from sopa.explain.affixes import AffixChange, find_affix_change
from sopa.explain.record import STEM, Explanation, Morph
from sopa.inference.input_encoding import get_normalizer, normalize_target
from sopa.inference.word_normalizer import TRUNCATED
from sopa.nn.network import Network
from sopa.tasks.base import CHARACTERS

if TYPE_CHECKING:
    from sopa.grammar.model import ExponentModel

log = logging.getLogger(__name__)


class LemmaRules:
    """Derives a lemma from a form and its tags, by the affixes of training rows with those tags."""

    def __init__(self, rows: Iterable[Sequence]) -> None:
        self._pairs: defaultdict[frozenset[str], list[tuple[str, str]]] = defaultdict(list)
        for lemma, form, tags, *_ in rows:
            self._pairs[frozenset(split_tags(tags))].append((form, lemma))
        self._changes: dict[frozenset[str], list[AffixChange]] = {}

    def derive_lemma(self, form: str, tags: str) -> str:
        """Apply the longest rule that fits `form`, or return an empty text if none does."""
        key = frozenset(split_tags(tags))
        if key in self._pairs and key not in self._changes:
            counts = Counter(find_affix_change(*pair) for pair in self._pairs[key])
            self._changes[key] = sorted(
                counts, key=lambda c: (-len(c.prefix + c.suffix), -counts[c])
            )
        for prefix, suffix, lemma_prefix, lemma_suffix in self._changes.get(key, ()):
            stem = form[len(prefix) : len(form) - len(suffix)]
            if stem and prefix + stem + suffix == form:
                return lemma_prefix + stem + lemma_suffix
        return ""


def _build_morphs(word: str, parts: Iterable[tuple[int, str]]) -> tuple[Morph, ...]:
    """Convert the lengths and labels of consecutive parts of `word` to morphs."""
    lengths, labels = zip(*parts, strict=True)
    return tuple(
        Morph(word[end - length : end], end - length + 1, end + 1, label)
        for length, end, label in zip(lengths, accumulate(lengths), labels, strict=True)
        if length
    )


def _split_at_lemma(word: str, lemma: str) -> tuple[Morph, ...]:
    prefix, suffix, *_ = find_affix_change(word.lower(), lemma.lower())
    stem_length = len(word) - len(prefix) - len(suffix)
    if stem_length <= 0 or len(word.lower()) != len(word):
        return ()
    return _build_morphs(
        word, [(len(prefix), "prefix"), (stem_length, STEM), (len(suffix), "suffix")]
    )


def _split_at_boundaries(word: str, segmentation: str) -> tuple[Morph, ...]:
    texts = unify_boundaries(segmentation).split(MORPH_BOUNDARY)
    return _build_morphs(word, [(len(t), t) for t in texts]) if "".join(texts) == word else ()


class MorphAnnotator:
    """Adds morphs to the explanations of one network, whose run is in `run_directory`."""

    def __init__(self, network: Network, run_directory: Path | None) -> None:
        self.network, self.run_directory = network, run_directory

    @cached_property
    def _models(self) -> "tuple[ExponentModel, LemmaRules] | None":
        from sopa.grammar.storage import load_exponent_model
        from sopa.inference.training_rows import read_training_rows

        if self.run_directory is None or not runs.is_finished(self.run_directory):
            return None
        try:
            rows = [] if self.network.task.outputs_word else read_training_rows(self.run_directory)
            return load_exponent_model(self.run_directory), LemmaRules(rows)
        except SopaError as error:
            log.warning("Explanations have no morphs: %s", escape_control_characters(str(error)))
            return None

    def annotate[Record: Explanation](self, explanations: Sequence[Record]) -> list[Record]:
        """Return `explanations` with the morphs that their outputs imply, where there are any."""
        task, results = self.network.task, list(explanations)
        indices = [i for i, e in enumerate(results) if e.outputs and TRUNCATED not in e.flags]
        selected = [results[index] for index in indices]
        if "tags" in task.target.columns and selected:
            morphs = self._find_exponents(selected)
        elif task.outputs_morphs:
            morphs = [_split_at_boundaries(item.word, item.prediction) for item in selected]
        elif task.target.columns == ("lemma",) and task.source.tokenizer is CHARACTERS:
            morphs = [_split_at_lemma(item.word, item.prediction) for item in selected]
        else:
            return results
        for index, word_morphs in zip(indices, morphs, strict=True):
            results[index] = replace(results[index], morphs=word_morphs)
        return results

    def _find_exponents(self, explanations: Sequence[Explanation]) -> list[tuple[Morph, ...]]:
        if self._models is None:
            return [()] * len(explanations)
        (model, lemma_rules), normalizer = self._models, get_normalizer(self.network)
        rows, typed_words = [], []
        for explanation in explanations:
            word = normalizer.normalize_word(explanation.word)
            target = normalize_target(self.network, word, explanation.prediction)
            lemma, _, tags = target.rpartition("\t")
            lemma = lemma or lemma_rules.derive_lemma(word.letters, tags)
            # An empty form gets no segments.
            rows.append((lemma, word.letters if lemma and tags else "", tags))
            spans = [(start - 1, end - 1) for start, end in normalizer.locate_symbols(word)[1:-1]]
            typed_words.append((word.word, spans))
        return [
            tuple(
                Morph(
                    item.text, item.start + 1, item.end + 1, item.label or item.kind, item.features
                )
                for item in segmentation.segments
                if item.text and item.kind != "separator"
            )
            for segmentation in model.segment_rows(rows, typed_words)
        ]
