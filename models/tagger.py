"""Training the SoPa tagger with Lightning."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor
from torch.nn import functional

from sopa.nn.vocabulary import UNKNOWN
from sopa.tagging.corpus import Corpus
from sopa.tagging.lexicon.lexicon import Lexicon, Shape
from sopa.tagging.taggers.network import Batch, WordInputs
from sopa.tagging.taggers.sopa_tagger import EnsembleMember, SopaTagger, batch_by_length, make_batch

_INNER_FOLD_COUNT = 10
_BATCH_TOKENS = 512
_MIN_STEPS_PER_EPOCH = 20
"""Small corpora use smaller batches, so that an epoch has about this many steps."""
_WORD_DROPOUT = 0.25
_SUBSTITUTION_RATE = 0.3
"""The share of infrequent words that an epoch replaces by another one with the same tag."""
_MAX_SUBSTITUTED_COUNT = 20
_MISSING_READING_PROBABILITY = 1e-4


class _TrainingBatchLoader:
    """Yields shuffled batches of a corpus, with the column index of each token's gold tag.

    A word's readings come from a lexicon built from the other documents. Otherwise the network
    would learn that the lexicon contains every word, which does not hold for new text.
    """

    def __init__(self, corpus: Corpus, lexicon: Lexicon, member: EnsembleMember, seed: int) -> None:
        self._text, self._rng = corpus.text, np.random.default_rng(seed)
        self._gold = torch.tensor([lexicon.tag_ids[tag] for tag in corpus.tags])
        self._word_indices = np.zeros(len(corpus), int)
        folds = corpus.assign_folds(max(2, min(_INNER_FOLD_COUNT, len(corpus.text.lengths))))
        fold_inputs: list[WordInputs] = []
        for fold in np.unique(folds):
            fold_lexicon = Lexicon.from_corpus(corpus.select_tokens(folds != fold))
            text = corpus.text.select_tokens(folds == fold)
            readings = fold_lexicon.get_readings(text)
            self._word_indices[folds == fold] = readings.word_indices + sum(
                len(inputs.lengths) for inputs in fold_inputs
            )
            words = member.build_word_inputs(readings)
            tag_id_map = torch.tensor([lexicon.tag_ids[tag] for tag in fold_lexicon.tags])
            fold_inputs.append(words._replace(tags=tag_id_map[words.tags]))
        self._words = WordInputs(*map(_concatenate_padded, zip(*fold_inputs, strict=True)))
        self._group_substitutable_tokens()
        max_tokens = min(_BATCH_TOKENS, len(corpus) // _MIN_STEPS_PER_EPOCH)
        lengths = corpus.text.lengths
        self._batch_boundaries = np.cumsum(
            [len(batch) for batch in batch_by_length(lengths, lengths.argsort(), max_tokens)]
        )[:-1]

    def _group_substitutable_tokens(self) -> None:
        """Sort the infrequent words by tag and shape, and store the range of each one's group."""
        counts, shapes = (
            column.numpy()[self._word_indices]
            for column in (self._words.counts, self._words.shapes)
        )
        tokens = np.flatnonzero(counts <= _MAX_SUBSTITUTED_COUNT)
        keys = (self._gold.numpy() * len(Shape) + shapes)[tokens]
        self._substitutable_tokens = tokens[np.argsort(keys, kind="stable")]
        keys.sort()
        self._group_ranges = keys.searchsorted(keys), keys.searchsorted(keys, side="right")

    def _substitute_words(self) -> np.ndarray:
        """Return word indices [tokens] that keep the tags, so that no context is memorized."""
        tokens, word_indices = self._substitutable_tokens, self._word_indices.copy()
        substitutes = tokens[self._rng.integers(*self._group_ranges)]
        is_replaced = self._rng.random(len(tokens)) < _SUBSTITUTION_RATE
        word_indices[tokens[is_replaced]] = self._word_indices[substitutes[is_replaced]]
        return word_indices

    def __len__(self) -> int:
        return len(self._batch_boundaries) + 1

    def __iter__(self) -> Iterator[tuple[WordInputs, Batch, Tensor]]:
        lengths, word_indices = self._text.lengths, self._substitute_words()
        batches = np.split(
            np.argsort(lengths + self._rng.random(len(lengths))), self._batch_boundaries
        )
        for index in self._rng.permutation(len(batches)):
            batch, rows, tokens = make_batch(self._text, self._words, word_indices, batches[index])
            words = self._words.select_rows(rows)
            words.word_ids[torch.rand(len(rows)) < _WORD_DROPOUT] = UNKNOWN
            gold = self._gold[tokens]
            is_gold = (batch.tags == gold[:, None]) & (batch.probabilities > 0)
            # If the gold tag is not among the readings, put it in the last column.
            is_missing = ~is_gold.any(1)
            batch.tags[is_missing, -1] = gold[is_missing]
            batch.probabilities[is_missing, -1] = _MISSING_READING_PROBABILITY
            batch.evidence[is_missing, -1] = 0
            is_gold[is_missing, -1] = True
            yield words, batch, is_gold.int().argmax(1)


def _concatenate_padded(columns: tuple[Tensor, ...]) -> Tensor:
    """Concatenate `columns`, zero-padding rows to the same width."""
    if columns[0].ndim == 1:
        return torch.cat(columns)
    width = max(column.shape[1] for column in columns)
    padding = (0, 0) * (columns[0].ndim - 2)
    return torch.cat(
        [functional.pad(column, (*padding, 0, width - column.shape[1])) for column in columns]
    )


class TaggerModule(LightningModule):
    """Trains for a fixed number of steps, so that no validation split is required."""

    def __init__(self, member: EnsembleMember, lexicon: Lexicon, total_steps: int) -> None:
        super().__init__()
        self.network, self.tag_parts = member.network, member.build_tag_parts(lexicon)
        self.total_steps = total_steps

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch

    def training_step(self, example: tuple[WordInputs, Batch, Tensor]) -> Tensor:
        words, batch, targets = example
        encoded = self.network.encode_words(words, self.tag_parts)
        return functional.cross_entropy(self.network(encoded, batch, self.tag_parts), targets)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(
            self.parameters(), lr=0.004, betas=(0.9, 0.95), weight_decay=0.1, fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer,
            lambda step: min(30 * (step + 1) / self.total_steps, 1 - step / self.total_steps),
        )
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


@contextmanager
def isolate_training(seed: int) -> Iterator[None]:
    """Seed torch and silence Lightning within the block, and restore the caller's state after."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        torch.manual_seed(seed)
        # Adam's moments for rare words decay into denormal numbers, which are slow.
        torch.set_flush_denormal(True)
        try:
            yield
        except SystemExit as error:
            # Lightning converts KeyboardInterrupt to SystemExit; re-raise the original.
            if isinstance(error.__context__, KeyboardInterrupt):
                raise error.__context__ from None
            raise
        finally:
            torch.set_flush_denormal(False)


def build_cpu_trainer(epoch_count: int) -> Trainer:
    """Return a Trainer that does not validate, print, log or save."""
    return Trainer(
        accelerator="cpu",
        devices=1,
        max_epochs=epoch_count,
        limit_val_batches=0,
        barebones=True,
        plugins=[LightningEnvironment()],
    )


def train_sopa(corpus: Corpus, lexicon: Lexicon, epochs: int, seed: int = 0) -> SopaTagger:
    """Train a single-network tagger. The result is deterministic given `corpus` and `seed`."""
    # Initialise each fold's network differently, which increases the gain from averaging.
    seed = int(np.random.SeedSequence([seed, len(corpus)]).generate_state(1)[0])
    with isolate_training(seed):
        member = EnsembleMember.from_corpus(corpus, lexicon, reads_evidence=True)
        loader = _TrainingBatchLoader(corpus, lexicon, member, seed)
        build_cpu_trainer(epochs).fit(TaggerModule(member, lexicon, epochs * len(loader)), loader)
    return SopaTagger(lexicon, [member])
