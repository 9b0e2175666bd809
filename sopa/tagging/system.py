"""Training, applying, saving and loading a system of taggers and their meta-tagger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sopa.errors import SopaError
from sopa.tagging.columns import ColumnPredictor
from sopa.tagging.combination.base import MetaTagger
from sopa.tagging.combination.folds import TaskRunner, train_and_tag_fold
from sopa.tagging.combination.ranker import Ranker
from sopa.tagging.combination.votes import Votes
from sopa.tagging.corpus import Corpus, Text
from sopa.tagging.files import TokenFile
from sopa.tagging.lemmas.lemmatizer import DecoderTrainer, Lemmatizer
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.parsing.tokenizer import Tokenizer
from sopa.tagging.taggers.base import Tagger, Tagging, Trainer
from sopa.tagging.taggers.external_tagger import ExternalTagger
from sopa.tagging.taggers.rule_tagger import RuleTagger
from sopa.tagging.taggers.tnt import TnT
from sopa.tagging.tagsets import TAGSETS, Tagset

RECORD_KIND = "tagging model"
FORMAT_VERSION = 2
"""Format 2 adds the lemmatizer, the other tag columns, the tokenizer and the lexicon's evidence."""
RULES, SOPA = "rules", "sopa"
BUILT_IN_TRAINERS: dict[str, Trainer] = {
    "tnt": TnT.from_corpus,
    "tnt-caps": partial(TnT.from_corpus, capitals=True),
    "tnt-plain": partial(TnT.from_corpus, guesser=False, capitals=True),
    RULES: RuleTagger.from_corpus,
}
"""The SoPa tagger's trainer depends on Lightning, so it is in `models.tagger.train_sopa`."""

MetaTrainer = Callable[[Votes, Sequence[str]], MetaTagger]


@dataclass(frozen=True, eq=False)
class System:
    tagset: Tagset
    lexicon: Lexicon | None
    taggers: Mapping[str, Tagger]
    external_names: Sequence[str]
    """The names of the external taggers, whose output is required for every input text."""
    meta_tagger: MetaTagger | None
    """None if the system has only one tagger."""
    lemmatizer: Lemmatizer | None = None
    column_predictor: ColumnPredictor | None = None
    tokenizer: Tokenizer = field(default_factory=Tokenizer)

    def list_columns(self) -> list[str]:
        """Return the names of the CoNLL-U columns that the system predicts."""
        columns = ["lemma"] if self.lemmatizer else []
        columns += self.tagset.columns
        return columns + (self.column_predictor.names if self.column_predictor else [])

    def collect_votes(self, text: Text, external_taggers: Sequence[Tagger] = ()) -> Votes:
        taggers = {**self.taggers, **dict(zip(self.external_names, external_taggers, strict=True))}
        taggings = {name: tagger.tag(text) for name, tagger in taggers.items()}
        return Votes.from_taggings(text, self.tagset, taggings)

    def combine_votes(self, votes: Votes) -> Tagging:
        return (
            self.meta_tagger.combine_votes(votes)
            if self.meta_tagger
            else votes.get_tagging(votes.taggers[0])
        )

    def tag(self, text: Text, external_taggers: Sequence[Tagger] = ()) -> Tagging:
        return self.combine_votes(self.collect_votes(text, external_taggers))


def train_system(
    corpus: Corpus,
    trainers: Mapping[str, Trainer],
    external_taggers: Mapping[str, ExternalTagger],
    meta_trainer: MetaTrainer,
    folds: np.ndarray | None,
    network_count: int,
    runner: TaskRunner,
) -> tuple[System, dict[str, float]]:
    """Train a system, and return it with each tagger's accuracy on the held-out words.

    TnT and the rule tagger are retrained on the whole corpus. A network takes minutes to train, so
    with the SoPa tagger only the first `network_count` folds are held out, and their networks are
    kept. `folds` may be None if there are only external taggers.
    """
    folds = np.zeros(len(corpus), int) if folds is None else folds
    fold_count = int(folds.max()) + 1
    held_out_folds = range(min(network_count, fold_count) if SOPA in trainers else fold_count)
    all_trainers = {
        **trainers,
        **{name: tagger.get_trained_tagger for name, tagger in external_taggers.items()},
    }
    tasks = [(corpus, folds == fold, all_trainers) for fold in held_out_folds]
    results = list(runner.run_tasks("Folds", _run_fold, tasks))

    held_out_mask = folds < len(held_out_folds)
    held_out_corpus = corpus.select_tokens(held_out_mask)
    parts = [
        (np.flatnonzero(folds[held_out_mask] == fold), tags)
        for fold, (_, tags) in enumerate(results)
    ]
    votes = Votes.from_parts(held_out_corpus.text, corpus.tagset, parts)
    meta_tagger = meta_trainer(votes, held_out_corpus.tags) if len(all_trainers) > 1 else None
    is_correct = (votes.top_ids == votes.encode_tags(held_out_corpus.tags))[
        :, held_out_corpus.is_word
    ]

    lexicon = Lexicon.from_corpus(corpus)
    members = [member for fold_members, _ in results for member in fold_members]
    taggers = {
        name: _restore_tagger(name, lexicon, {"members": members})
        if name == SOPA
        else train(corpus, lexicon)
        for name, train in trainers.items()
    }
    system = System(
        corpus.tagset, lexicon if taggers else None, taggers, list(external_taggers), meta_tagger
    )
    return system, dict(
        zip(
            all_trainers,
            (is_correct.sum(axis=1) / max(is_correct.shape[1], 1)).tolist(),
            strict=True,
        )
    )


def add_annotators(
    system: System, file: TokenFile, corpus: Corpus, train_decoder: DecoderTrainer | None
) -> System:
    """Learn the tokenization of `file`, its other tag columns and, with `train_decoder`, lemmas.

    A system of only external taggers is returned unchanged, so that it contains no corpus words.
    """
    if not (lexicon := system.lexicon):
        return system
    lemmas, lemmatizer = file.get_lemmas(), None
    if train_decoder and set(lemmas) != {"_"}:
        lemmatizer = Lemmatizer.from_corpus(corpus, lemmas, lexicon, train_decoder)
    return replace(
        system,
        lemmatizer=lemmatizer,
        column_predictor=ColumnPredictor.from_file(file, corpus, lexicon),
        tokenizer=Tokenizer.from_sentences(file.sentences),
    )


def _run_fold(*arguments: Any) -> tuple[list[dict[str, Any]], dict[str, Tagging]]:
    taggers, taggings = train_and_tag_fold(*arguments)
    return taggers[SOPA].get_state()["members"] if SOPA in taggers else [], taggings


def _restore_tagger(name: str, lexicon: Lexicon, state: dict[str, Any]) -> Tagger:
    from sopa.tagging.taggers.sopa_tagger import SopaTagger

    factories: dict[str, Callable[..., Tagger]] = {RULES: RuleTagger, SOPA: SopaTagger.from_state}
    return factories.get(name, TnT)(lexicon, **state)


def _convert_nested(data: Any, source_type: type, convert: Callable[[Any], Any]) -> Any:
    if isinstance(data, dict):
        return {key: _convert_nested(value, source_type, convert) for key, value in data.items()}
    if isinstance(data, list):
        return [_convert_nested(value, source_type, convert) for value in data]
    return convert(data) if isinstance(data, source_type) else data


def save_system(system: System, path: Path) -> None:
    import torch

    from sopa.storage import save_record

    content = {
        "tagset": system.tagset.name,
        "lexicon": system.lexicon and system.lexicon.get_state(),
        "taggers": {name: tagger.get_state() for name, tagger in system.taggers.items()},
        "outside": list(system.external_names),
        "meta": system.meta_tagger and system.meta_tagger.get_state(),
        "lemmatizer": system.lemmatizer and system.lemmatizer.get_state(),
        "columns": system.column_predictor and system.column_predictor.get_state(),
        "tokenizer": system.tokenizer.get_state(),
    }
    # Tensors can be loaded without executing pickled code; NumPy arrays cannot.
    content = _convert_nested(content, np.ndarray, torch.tensor)
    save_record(path, RECORD_KIND, content, FORMAT_VERSION)


def load_system(path: str | Path) -> System:
    import torch

    from sopa.storage import load_record

    content = _convert_nested(
        load_record(Path(path), RECORD_KIND), torch.Tensor, torch.Tensor.numpy
    )
    try:
        lexicon = content["lexicon"] and Lexicon.from_state(content["lexicon"])
        taggers = {
            name: _restore_tagger(name, lexicon, state)
            for name, state in content["taggers"].items()
        }
        meta_tagger = content["meta"] and _restore_meta_tagger(content["meta"])
        lemmatizer, columns = content.get("lemmatizer"), content.get("columns")
        return System(
            TAGSETS[content["tagset"]],
            lexicon,
            taggers,
            content["outside"],
            meta_tagger,
            lemmatizer and Lemmatizer.from_state(lexicon, **lemmatizer),
            columns and ColumnPredictor(lexicon, **columns),
            Tokenizer(**content.get("tokenizer", {})),
        )
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError) as error:
        raise SopaError(
            f"{path} is damaged: its stored components are missing or inconsistent."
        ) from error


def _restore_meta_tagger(state: dict[str, Any]) -> MetaTagger:
    if "classifier" not in state:
        return Ranker(**state)
    # Imported lazily: the default system does not need scikit-learn for inference.
    from sopa.tagging.combination.meta_classifiers import MetaClassifier

    return MetaClassifier.from_state(state)
