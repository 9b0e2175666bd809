"""The LightningDataModule: one language's split, for one task."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from pytorch_lightning import LightningDataModule

from datamodules.augmentation import StemAugmenter
from datamodules.batches import EvaluationBatchLoader, TrainingBatchLoader
from datamodules.examples import Examples, PackedSequences
from sopa.data.alignment import align_symbols
from sopa.data.dataset import Dataset
from sopa.data.features import find_ordered_bundles, parse_input_features
from sopa.data.symbols import Notation
from sopa.data.table import Row
from sopa.nn.decoders import DECODERS
from sopa.nn.network import select_features
from sopa.nn.vocabulary import RESERVED, UNKNOWN, Vocabulary
from sopa.tasks import TASKS

EVALUATION_BATCH_SIZE = 256

type Sequences = list[Sequence[str]]


class MorphologyDataModule(LightningDataModule):
    """Builds the vocabularies from the training rows, and serves training and dev batches.

    An epoch has each training row `repeats` times on average. `rate` is the share of their stem
    symbols that augmentation changes.
    """

    def __init__(
        self,
        dataset: Dataset,
        task: str,
        batch_size: int,
        seed: int,
        decoder: str = "attention",
        notation: Notation | None = None,
        rate: float = 0.0,
        repeats: int = 1,
    ) -> None:
        super().__init__()
        self.batch_size, self.seed, self.rate, self.repeats = batch_size, seed, rate, repeats
        self.notation = notation or Notation()
        self.task, self.decoder_class = TASKS[task].apply_notation(self.notation), DECODERS[decoder]
        source, target = self.task.source, self.task.target
        self.orthography = self.task.measure_orthography(
            list(map(source.read, dataset.train)), list(map(target.read, dataset.train))
        )
        self.dev_sources = list(map(source.read, dataset.dev))
        self.dev_targets = [target.canonicalize(target.read(row)) for row in dataset.dev]

        sources, targets, actions = self._tokenize_rows(dataset.train)
        if self.task.shares_vocabulary and self.decoder_class.emits_symbols:
            self.source = self.target = Vocabulary.build([*sources, *actions])
        else:
            self.source = Vocabulary.build(sources)
            self.target = Vocabulary.build(actions, self.decoder_class.fixed_actions)
        bundles = {row.tags for row in dataset.train} if self.task.has_features else set()
        features = set(chain.from_iterable(map(parse_input_features, bundles)))
        self.features = Vocabulary(sorted(features | find_ordered_bundles(bundles)))

        self.train = self._encode_rows(dataset.train, sources, actions)
        dev_sources, _, dev_actions = self._tokenize_rows(dataset.dev)
        self.dev = self._encode_rows(dataset.dev, dev_sources, dev_actions)
        self._cumulative_weights = None
        if self.task.has_features:
            # The features are an input, so sampling rare bundles more often biases no output.
            counts = Counter(row.tags for row in dataset.train)
            weights = np.array([counts[row.tags] for row in dataset.train]) ** -0.5
            self._cumulative_weights = weights.cumsum() / weights.sum()
        self._augmenter = None
        if rate and (self.decoder_class.emits_symbols or self.decoder_class.follows_alignment):
            self._augmenter = self._build_augmenter(dataset.train, sources, targets)

    @property
    def batches_per_epoch(self) -> int:
        return -(-self.train.row_count * self.repeats // self.batch_size)

    def _tokenize_rows(self, rows: list[Row]) -> tuple[Sequences, Sequences, Sequences]:
        """Return the source symbols, the target symbols and the actions."""
        task = self.task
        sources = [task.split_source(task.source.read(row)) for row in rows]
        targets = [task.target.split(task.target.read(row)) for row in rows]
        return sources, targets, list(map(self.decoder_class.build_actions, sources, targets))

    def _encode_rows(self, rows: list[Row], sources: Sequences, actions: Sequences) -> Examples:
        features = None
        if self.task.has_features:
            bundles = {row.tags for row in rows}
            selected = {bundle: select_features(bundle, self.features) for bundle in bundles}
            features = PackedSequences.encode([selected[row.tags] for row in rows], self.features)
        encode = PackedSequences.encode
        return Examples(encode(sources, self.source), encode(actions, self.target), features)

    def _build_augmenter(
        self, rows: list[Row], sources: Sequences, targets: Sequences
    ) -> StemAugmenter:
        if not self.task.outputs_word:
            targets = [self.task.source.tokenizer.split(row.lemma) for row in rows]
        target_ids = None
        if self.task.outputs_word and self.decoder_class.emits_symbols:
            symbol_ids = [self.target.ids.get(symbol, UNKNOWN) for symbol in self.source.symbols]
            target_ids = np.array([*range(RESERVED), *symbol_ids], np.int32)
        alignments = list(map(align_symbols, sources, targets))
        return StemAugmenter(self.train, alignments, target_ids, self.task.outputs_word)

    def build_epoch(self, generator: np.random.Generator) -> Examples:
        row_count = self.train.row_count * self.repeats
        if self._cumulative_weights is None:
            indices = np.arange(row_count) % self.train.row_count
        else:
            # Systematic sampling: a row's count differs from its expectation by less than 1.
            points = (np.arange(row_count) + generator.random()) / row_count
            indices = self._cumulative_weights[:-1].searchsorted(points)
        if self._augmenter:
            return self._augmenter.augment(indices, self.rate, generator)
        return self.train.select(indices)

    def _get_epoch(self) -> int:
        return self.trainer.current_epoch if self.trainer else 0

    def train_dataloader(self) -> TrainingBatchLoader:
        row_count = self.train.row_count * self.repeats
        return TrainingBatchLoader(
            self.build_epoch, row_count, self.batch_size, self.seed, self._get_epoch
        )

    def val_dataloader(self) -> EvaluationBatchLoader:
        return EvaluationBatchLoader(self.dev, EVALUATION_BATCH_SIZE)
