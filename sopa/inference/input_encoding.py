"""Map a task's input texts to a network's symbols, and restore the typed spelling in its output."""

from functools import lru_cache
from weakref import WeakKeyDictionary

from sopa.data.features import parse_input_features
from sopa.data.normalization import restore_symbols
from sopa.data.symbols import (
    MORPH_BOUNDARY,
    unify_boundaries,
)
from sopa.data.text import MAX_WORD_LENGTH, normalize_text, split_tags
from sopa.inference.word_normalizer import (
    HAS_TAB,
    MAX_INPUT_LENGTH,
    TOO_LONG,
    NormalizedWord,
    WordNormalizer,
)
from sopa.nn.network import Network
from sopa.tasks.base import TAGS

UNSEEN_TAG = "unseen-tag:"
NO_TAGS = "no-tags"

_TAG_CACHE_SIZE = 4096


class InputNormalizer(WordNormalizer):
    """Handles the other parts of a task's texts: input tags, output tags and morph boundaries."""

    def __init__(self, network: Network) -> None:
        super().__init__(network.source, network.orthography, network.task.source.tokenizer)
        self.task, self.copies_symbols = network.task, not network.decoder_class.emits_symbols
        self.features = frozenset(network.features.symbols)
        self._features_by_folded_name = {name.casefold(): name for name in sorted(self.features)}
        self._normalize_tags = lru_cache(_TAG_CACHE_SIZE)(self._read_tags)

    def normalize_input(self, text: str) -> NormalizedWord:
        """Normalize a word, or a lemma followed by a tab, or a space, and its tags."""
        if not self.task.has_features:
            return self.normalize_word(text)
        lemma, tab, typed_tags = text.rstrip().partition("\t")
        if not tab and len(text) <= MAX_INPUT_LENGTH:
            start, _, end = lemma.strip().rpartition(" ")
            if start and self.features.intersection(parse_input_features(end)):
                lemma, typed_tags = start, end
        word = self.normalize_word(lemma)
        tags, flags, is_usable = self._normalize_tags(typed_tags[:MAX_INPUT_LENGTH])
        if not is_usable:
            return NormalizedWord(word.word, "", word.flags + flags * bool(word.word), None, tags)
        return NormalizedWord(word.word, word.letters, word.flags + flags, word.normalization, tags)

    def _read_tags(self, text: str) -> tuple[str, tuple[str, ...], bool]:
        """Return the bundle as the training data spells it, its flags, and whether it is usable."""
        bundle = normalize_text(text)
        if len(bundle) > MAX_WORD_LENGTH:
            return f"{bundle[:MAX_WORD_LENGTH]}…", (f"{TOO_LONG}:{MAX_WORD_LENGTH}",), False
        if not bundle or "\t" in bundle:
            return bundle, (HAS_TAB if bundle else NO_TAGS,), False
        if not self.features.issuperset(parse_input_features(bundle)):
            bundle = self._respell_tags(bundle)
        features = parse_input_features(bundle)
        # A new compound of known parts, or a repeated feature, is a combination like any other.
        unseen = [f for f in features if f not in self.features and not set(f) & set("+#")]
        flags = tuple(UNSEEN_TAG + feature.replace(",", "U+002C") for feature in unseen)
        return bundle, flags, not self.features.isdisjoint(features)

    def _respell_tags(self, bundle: str) -> str:
        """Accept other separators and other casing, if that makes every feature known."""
        for separator in ";", ",", " ", ".", "|":
            parts = split_tags(bundle) if separator == ";" else bundle.split(separator)
            tags = [
                self._features_by_folded_name.get(tag.casefold(), tag.upper())
                for tag in filter(None, map(str.strip, parts))
            ]
            respelled = (self.task.source.tag_tokenizer or TAGS).join(tags)
            if tags and self.features.issuperset(parse_input_features(respelled)):
                return respelled
        return bundle

    def restore_letters(self, normalized_word: NormalizedWord, output: str) -> str:
        """Return `output` with the word's casing, and its letters in place of their substitutes."""
        word, letters, _, normalization, _ = normalized_word
        if normalization is None:
            return output
        text, tab, tags = output.partition("\t")
        originals = "".join(normalization.originals)
        if normalization.unseen or originals != letters:
            split, tokenizer = self.tokenizer.split, self.task.target.tokenizer
            known = self.symbols.union(split(letters)) if self.copies_symbols else self.symbols
            symbols = restore_symbols(
                split(letters), split(originals), tokenizer.split(text), known
            )
            text = tokenizer.join(symbols)
        return normalization.restore_casing(word, text) + tab + tags


_NORMALIZERS: WeakKeyDictionary[Network, InputNormalizer] = WeakKeyDictionary()


def get_normalizer(network: Network) -> InputNormalizer:
    """Return the normalizer of `network`, which is built on first use."""
    if network not in _NORMALIZERS:
        _NORMALIZERS[network] = InputNormalizer(network)
    return _NORMALIZERS[network]


def normalize_target(network: Network, normalized_word: NormalizedWord, target: str) -> str:
    """Return a given output for the word as `network` would produce it, before restoration."""
    task, normalizer = network.task, get_normalizer(network)
    if not task.outputs_word:
        return target
    word, tab, tags = target.partition("\t")
    if task.target.tokenizer is not task.source.tokenizer:
        parts = unify_boundaries(word).split(MORPH_BOUNDARY)
        boundary = "|" if "|" in network.target.ids else MORPH_BOUNDARY
        return boundary.join(normalizer.normalize_output(normalized_word, part) for part in parts)
    return normalizer.normalize_output(normalized_word, word) + tab + tags
