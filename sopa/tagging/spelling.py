"""Reduce a token to its lexicon key, with the shared normalization layer."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import chain

from sopa.data.alphabet import Alphabet
from sopa.data.casing import to_lowercase
from sopa.data.characters import is_punctuation
from sopa.data.normalization import Normalizer
from sopa.data.orthography import Orthography
from sopa.data.text import MAX_WORD_LENGTH

_DIGIT_TRANSLATION = str.maketrans("123456789", "000000000")


def mask_digits(word: str) -> str:
    """Replace each ASCII digit with 0."""
    return word if word.isalpha() else word.translate(_DIGIT_TRANSLATION)


class Spelling:
    """The letters and case conventions of a corpus's distinct `forms`."""

    def __init__(self, forms: Collection[str]) -> None:
        self._forms = forms
        counts = Counter(chain.from_iterable(map(set, map(to_lowercase, forms))))
        self._orthography = Orthography(len(forms), dict(counts))
        self._characters = frozenset(counts).union("0123456789")
        self.has_dotless_i = Alphabet(self._characters, self._orthography).has_dotless_i

    @cached_property
    def _normalizer(self) -> Normalizer:
        return Normalizer(self._characters, self._orthography)

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(to_lowercase(form, self.has_dotless_i) for form in self._forms)

    def fold_case(self, form: str) -> str:
        """Lowercase `form`. With a dotless i in the alphabet, `I` is `i` only in a known word."""
        word = to_lowercase(form, self.has_dotless_i)
        if self.has_dotless_i and "I" in form and word not in self._words:
            dotted = to_lowercase(form)
            return dotted if dotted in self._words else word
        return word

    def respell_word(self, word: str) -> str:
        """Remove the invisible characters and replace the look-alikes that the corpus lacks."""
        if (
            self._characters.issuperset(to_lowercase(word, self.has_dotless_i))
            or len(word) > MAX_WORD_LENGTH
            or not any(map(str.isalpha, word))
        ):
            return word
        # The normalizer strips punctuation at the edges, which belongs to a token such as `dr.`.
        indices = [index for index, character in enumerate(word) if not is_punctuation(character)]
        start, end = indices[0], indices[-1] + 1
        result = self._normalizer.normalize(word[start:end])
        core = result.restore_casing(word[start:end], "".join(result.originals))
        return word[:start] + core + word[end:] if core else word

    def normalize_word(self, form: str) -> str:
        """Return the lexicon key of `form`: respelled, in lowercase, and with 0 for each digit."""
        word = self.fold_case(form)
        if not self._characters.issuperset(word):
            word = self.fold_case(self.respell_word(form))
        return mask_digits(word)
