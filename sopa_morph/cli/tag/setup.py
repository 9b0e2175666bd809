"""Builds the corpus, taggers and meta-tagger trainer from command-line arguments."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sopa.errors import SopaError
from sopa.tagging.combination.ranker import Ranker
from sopa.tagging.corpus import Corpus
from sopa.tagging.files import TokenFile
from sopa.tagging.lemmas.lemmatizer import DecoderTrainer
from sopa.tagging.sources import fetch_ssj, read_tokens
from sopa.tagging.system import BUILT_IN_TRAINERS, SOPA, MetaTrainer
from sopa.tagging.taggers.base import Trainer
from sopa.tagging.taggers.external_tagger import ExternalTagger
from sopa.tagging.tagsets import TAGSETS, Tagset
from sopa_morph.cli.tag.options import DEFAULT_EPOCHS
from sopa_morph.cli.tag.terminal import print_status

if TYPE_CHECKING:
    from sopa.tagging.lemmas.decoder import LemmaDecoder

MAX_TAGGERS = 16
MIN_LEAK_CHECK_TOKENS = 300
"""In a shorter text, a good tagger may make no error."""


def load_corpus(path: Path | None, tagset: str, encoding: str) -> tuple[TokenFile, Corpus]:
    file = read_tokens(path, encoding) if path else read_tokens(fetch_ssj())
    selected_tagset = TAGSETS.get(tagset)
    if file.words and not selected_tagset:
        selected_tagset, rejection = file.detect_tagset()
        if rejection:
            print_status(f"Note: {rejection} Using --tagset {selected_tagset.name}.")
    corpus = file.build_corpus(selected_tagset)
    if not corpus.is_word.any():
        raise SopaError(f"{file.name} has only punctuation.")
    print_status(
        f"{file.name}: {len(corpus):,} tokens, {len(corpus.text.lengths):,} sentences, "
        f"{len(set(corpus.tags)):,} tags of the tagset {corpus.tagset.name}."
    )
    return file, corpus


def assign_folds(corpus: Corpus, fold_count: int, seed: int) -> np.ndarray:
    folds = corpus.assign_folds(fold_count, seed)
    if not corpus.has_documents(fold_count):
        print_status(
            f"Fewer than {fold_count} documents are marked `# newdoc`, "
            "so folds are runs of sentences."
        )
    return folds


def build_trainers(names: str, epochs: int, seed: int) -> dict[str, Trainer]:
    trainers: dict[str, Trainer] = {}
    for name in (name.strip() for name in names.split(",")):
        if name == SOPA:
            from models.tagger import train_sopa

            trainers[name] = partial(train_sopa, epochs=epochs, seed=seed)
        elif name in BUILT_IN_TRAINERS:
            trainers[name] = BUILT_IN_TRAINERS[name]
        elif name not in ("none", ""):
            raise SopaError(
                f"--taggers must be among {', '.join([*BUILT_IN_TRAINERS, SOPA])}, got {name!r}; "
                "pass an external tagger's file with --outside."
            )
    return trainers


def build_decoder_trainer(epochs: int, seed: int) -> DecoderTrainer:
    def train_decoder(rows: Sequence[tuple[str, str, str]], tagset: Tagset) -> "LemmaDecoder":
        from sopa_morph.training.lemmatizer import train_lemma_decoder

        print_status(f"Training the lemmatizer on {len(rows):,} distinct tagged words.")
        return train_lemma_decoder(rows, tagset, epochs / DEFAULT_EPOCHS, seed)

    return train_decoder


def _name_external_taggers(paths: Sequence[Path]) -> list[str]:
    """Name taggers after their files, prefixed to avoid collisions with built-in names."""
    if len(paths) > MAX_TAGGERS:
        raise SopaError(f"--outside accepts at most {MAX_TAGGERS} files, got {len(paths)}.")
    names = [f"file:{path.name.split('.')[0]}" for path in paths]
    if len(set(names)) < len(names):
        names = [f"{name}-{number}" for number, name in enumerate(names, start=1)]
    return names


def check_tagger_order(model: Path, expected_names: Sequence[str], paths: Sequence[Path]) -> None:
    """Raise `SopaError` if a file is named like the tagger that `model` has at another index.

    Names are compared by the words that distinguish them, so `tnt-test` matches `tnt-train`.
    """

    def find_distinctive_words(file_names: Sequence[str]) -> list[set[str]]:
        # Numbers are ignored: they may count folds, or have been appended to duplicate names.
        word_sets = [set(re.findall(r"[^\W\d_]+", name.casefold())) for name in file_names]
        return [words - set.intersection(*word_sets) for words in word_sets]

    names = _name_external_taggers(paths)
    if len(names) != len(expected_names):
        return  # `iter_annotations` reports the counts.
    expected_word_sets = find_distinctive_words(expected_names)
    for index, words in enumerate(find_distinctive_words(names)):
        overlaps = [len(words & expected_words) for expected_words in expected_word_sets]
        is_misplaced = names[index] in expected_names and names[index] != expected_names[index]
        if is_misplaced or overlaps[index] < max(overlaps):
            raise SopaError(
                f"{model} requires its taggers in the order {', '.join(expected_names)}, "
                f"got {', '.join(names)}. Reorder or rename the files."
            )


def load_external_taggers(
    paths: Sequence[Path], reference: TokenFile, tagset: Tagset, encoding: str
) -> dict[str, ExternalTagger]:
    names = _name_external_taggers(paths)
    files = [
        reference if str(path) == reference.name else read_tokens(path, encoding) for path in paths
    ]
    return {
        name: ExternalTagger.from_file(file, reference, tagset)
        for name, file in zip(names, files, strict=True)
    }


def check_external_taggers(taggers: Mapping[str, ExternalTagger], corpus: Corpus) -> None:
    """Reject a tagger that reproduces the gold tags, which a meta-tagger would always follow."""
    if len(corpus) < MIN_LEAK_CHECK_TOKENS:
        return
    for name, tagger in taggers.items():
        if list(tagger.tag(corpus.text).tags) == list(corpus.tags):
            raise SopaError(
                f"{name} equals the gold tags on all {len(corpus):,} tokens, so it is the corpus "
                "or was trained on it. Pass the output of a tagger that has not seen this text."
            )


def build_meta_trainer(learner: str, features: str, context: str) -> MetaTrainer:
    if learner == "logistic":
        return Ranker.from_votes
    from sopa.tagging.combination.meta_classifiers import MetaClassifier

    settings: dict = {"classifier": learner, "feature_set": features, "context": context}
    return partial(MetaClassifier.from_votes, **settings)
