"""The SoPa tagger's network: a soft-pattern word encoder and a BiLSTM sentence encoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sopa.nn.encoders.bilstm import BiLstmEncoder
from sopa.nn.patterns import SoftPatterns
from sopa.tagging.lexicon.lexicon import Shape
from sopa.tagging.lexicon.selection import EVIDENCE_SIZE

PADDING_PART_ID = 0
"""Pads a tag's list of parts, and represents a part that is unseen in training."""


class WordInputs(NamedTuple):
    """The input tensors of distinct words, so that each is encoded only once."""

    letters: Tensor  # [W, L]
    lengths: Tensor  # [W]
    word_ids: Tensor  # [W], UNKNOWN for infrequent words
    shapes: Tensor  # [W]
    counts: Tensor  # [W], frequencies in the lexicon
    tags: Tensor  # [W, K], the lexicon's readings
    probabilities: Tensor  # [W, K]
    evidence: Tensor  # [W, K, EVIDENCE_SIZE], on a logarithmic scale

    def select_rows(self, rows: Tensor | slice) -> "WordInputs":
        return WordInputs(*(column[rows] for column in self))


class Batch(NamedTuple):
    word_indices: Tensor  # [B, T], rows of the encoded words
    lengths: Tensor  # [B]
    tags: Tensor  # [N, K], the readings to score, for the N non-padding tokens in order
    probabilities: Tensor  # [N, K]
    evidence: Tensor  # [N, K, EVIDENCE_SIZE]


class TaggerNetwork(nn.Module):
    """Scores a reading as the sum of its parts' scores, so rare tags share parameters.

    With `reads_evidence`, it also weighs each kind of the lexicon's evidence; format 1 does not.
    """

    def __init__(
        self,
        letter_count: int,
        word_count: int,
        part_count: int,
        patterns: int = 40,
        width: int = 160,
        hidden: int = 128,
        layers: int = 2,
        reads_evidence: bool = False,
        dropout: float = 0.4,
    ) -> None:
        super().__init__()
        self.architecture = {
            "patterns": patterns,
            "width": width,
            "hidden": hidden,
            "layers": layers,
            "reads_evidence": reads_evidence,
        }
        self.part_count = part_count
        self.letters = nn.Embedding(letter_count, 32)
        self.patterns = SoftPatterns(32, dict.fromkeys((3, 4, 5), patterns))
        self.from_spelling = nn.Sequential(
            nn.LayerNorm(2 * self.patterns.count), nn.Linear(2 * self.patterns.count, width)
        )
        self.from_lexicon = nn.Linear(part_count + 1, width)
        self.identities = nn.Embedding(word_count, width)
        self.shapes = nn.Embedding(len(Shape), width)
        for embedding in (self.identities, self.shapes):
            nn.init.normal_(embedding.weight, std=0.1)
        self.evidence_size = EVIDENCE_SIZE if reads_evidence else 0
        if reads_evidence:
            self.from_evidence = nn.Linear(EVIDENCE_SIZE, width)
        self.mix = nn.LayerNorm(width)
        self.readers = nn.ModuleList(
            BiLstmEncoder(2 * hidden if layer else width, hidden) for layer in range(layers)
        )
        self.output = nn.Linear(2 * hidden + width, part_count + self.evidence_size + 1)
        self.dropout = nn.Dropout(dropout)

    def encode_words(self, words: WordInputs, tag_parts: Tensor) -> Tensor:
        """Return word encodings [W, width]. `tag_parts` [tags, A] lists each tag's part IDs."""
        matches = self.patterns.match(self.letters.weight, words.letters, words.lengths)
        # Each pattern's best match at any position, and its best suffix match.
        last_positions = torch.arange(len(words.lengths)), words.lengths - 1
        spelling = torch.cat(
            [matches.best[last_positions], matches.ending[last_positions]], 1
        ).relu()

        parts = tag_parts[words.tags]
        part_probabilities = words.probabilities[:, :, None].expand_as(parts)
        lexicon_features = part_probabilities.new_zeros(len(parts), self.part_count)
        lexicon_features.scatter_add_(1, parts.flatten(1), part_probabilities.flatten(1))
        lexicon_features[:, PADDING_PART_ID] = 0
        rarity = (1 + words.counts[:, None]).rsqrt()
        encoded = (
            # Upweight the lexicon features: they are sparser and, early in training, more
            # informative than the patterns.
            0.3 * self.from_spelling(spelling)
            + 3 * self.from_lexicon(torch.cat([lexicon_features.sqrt(), rarity], 1))
            + self.identities(words.word_ids)
            + self.shapes(words.shapes)
        )
        if self.evidence_size:
            encoded = encoded + 0.1 * self.from_evidence(words.evidence.amax(1))
        return self.mix(encoded)

    def forward(self, encoded: Tensor, batch: Batch, tag_parts: Tensor) -> Tensor:
        """Return the logits [N, K] of the batch's readings. `encoded` comes from `encode_words`."""
        words = self.dropout(encoded)
        positions = torch.arange(batch.word_indices.numel()).view_as(batch.word_indices)
        table, symbols = words, batch.word_indices
        for encoder in self.readers:
            memory = self.dropout(encoder(table, symbols, batch.lengths).memory.flatten(0, 1))
            table, symbols = memory if table is words else memory + table, positions
        token_positions = positions[positions[0] < batch.lengths[:, None]]
        word_encodings = functional.embedding(batch.word_indices.flatten()[token_positions], words)
        scores = self.output(
            torch.cat([functional.embedding(token_positions, table), word_encodings], 1)
        )

        token, column = batch.probabilities.nonzero(as_tuple=True)
        parts = tag_parts[batch.tags[token, column]]
        part_scores = scores.flatten().gather(
            0, (token[:, None] * scores.shape[1] + parts).flatten()
        )
        # The last output is the per-token weight of the lexicon's log-probability.
        prior = (0.5 + 0.1 * scores[token, -1]) * batch.probabilities[token, column].log()
        logits = torch.full_like(batch.probabilities, -torch.inf)
        tag_scores = (part_scores.view_as(parts) * (parts != PADDING_PART_ID)).sum(1)
        if self.evidence_size:
            evidence_weights = scores[:, self.part_count : -1].index_select(0, token)
            prior = prior + 0.1 * (evidence_weights * batch.evidence[token, column]).sum(1)
        logits[token, column] = tag_scores + prior
        return logits
