"""One model: embeddings, an encoder and a decoder."""

from typing import Any

from torch import Tensor, nn

from sopa.data.orthography import Orthography
from sopa.data.symbols import Notation
from sopa.nn.decoders import DECODERS
from sopa.nn.decoders.base import Decoded, DecoderSpec
from sopa.nn.dropout import WindowDropout
from sopa.nn.encoders import ENCODERS
from sopa.nn.encoders.base import Encoded
from sopa.nn.lstm import Lookup
from sopa.nn.network import Network
from sopa.nn.vocabulary import UNKNOWN, Vocabulary
from sopa.scan import Scan


class Seq2Seq(Network):
    """`encoder` and `decoder` hold a `name` and the keyword arguments of that component."""

    def __init__(
        self,
        task: str,
        source: Vocabulary,
        target: Vocabulary,
        encoder: dict[str, Any],
        decoder: dict[str, Any] | None = None,
        embedding_size: int = 50,
        tag_embedding_size: int = 20,
        hidden_size: int = 64,
        attention_scale: float = 0.1,
        dropout: float = 0.0,
        *,
        features: Vocabulary | None = None,
        notation: Notation | None = None,
        orthography: Orthography | None = None,
    ) -> None:
        super().__init__(task, source, target, features, notation, orthography)
        decoder = decoder or {"name": "attention"}  # Format 1 stores no decoder.
        self.architecture = {
            "encoder": encoder,
            "decoder": decoder,
            "embedding_size": embedding_size,
            "tag_embedding_size": tag_embedding_size,
            "hidden_size": hidden_size,
            "attention_scale": attention_scale,
            "dropout": dropout,
        }
        encoder_options, decoder_options = dict(encoder), dict(decoder)
        encoder_class: Any = ENCODERS[encoder_options.pop("name")]
        decoder_class: Any = DECODERS[decoder_options.pop("name")]
        self.decoder_class, self.has_patterns = decoder_class, encoder_class.has_patterns
        is_shared = self.task.shares_vocabulary and decoder_class.emits_symbols
        if is_shared and source.symbols != target.symbols:
            raise ValueError(f"task={task} shares embeddings, so source and target must be equal")
        # The embedding of UNKNOWN stays zero.
        self.embedding = nn.Embedding(len(source), embedding_size, padding_idx=UNKNOWN)
        self.target_embedding = (
            self.embedding if is_shared else nn.Embedding(len(target), tag_embedding_size)
        )
        self.encoder = encoder_class(embedding_size, **encoder_options)
        self.dropout = WindowDropout(dropout)
        spec = DecoderSpec(
            self.target_embedding.embedding_dim,
            self.encoder.memory_size,
            self.encoder.summary_size,
            len(target),
            hidden_size,
            attention_scale,
            len(self.features) if self.task.has_features else 0,
            dropout,
        )
        self.decoder = decoder_class(spec, **decoder_options)

    def match(self, symbols: Tensor, lengths: Tensor) -> Scan:
        return self.encoder.patterns.match(self.embedding.weight, symbols, lengths)

    def encode_scores(
        self, ending: Tensor, best: Tensor, lengths: Tensor, features: Tensor | None = None
    ) -> Encoded:
        return self.encoder.encode_scores(ending, best, lengths)._replace(features=features)

    def encode(self, symbols: Tensor, lengths: Tensor, features: Tensor | None = None) -> Encoded:
        encoded = self.encoder(self.embedding.weight, symbols, lengths)
        return encoded._replace(memory=self.dropout(encoded.memory), features=features)

    def decode(self, previous_ids: Tensor, encoded: Encoded, state: Any = None) -> Decoded:
        state = self.decoder.init_state(encoded) if state is None else state
        decoded = self.decoder(Lookup(self.target_embedding.weight, previous_ids), state, encoded)
        return decoded._replace(logits=decoded.logits + self.forbidden)

    def reorder_state(self, state: Any, indices: Tensor) -> Any:
        return self.decoder.reorder_state(state, indices)
