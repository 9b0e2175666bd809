"""Give a lowercase lemma the capitals that the corpus gives to lemmas of similar tokens."""

from collections import Counter
from collections.abc import Iterable

from sopa.data.casing import capitalize_initial, is_all_capitals, to_uppercase
from sopa.data.text import count_common_prefix
from sopa.tagging.backoff import BackoffTable, select_majorities
from sopa.tagging.lexicon.lexicon import Lexicon, Shape

_CASINGS = ("lower", "form", "title", "upper")
"""`form` copies the capitals of the form's stem, as in `McDonalda` to `McDonald`."""
_MAX_ACRONYM_LENGTH = 4


class CasingModel:
    """Each of `examples` is a form, its shape, its tag and its lemma."""

    def __init__(self, lexicon: Lexicon, examples: Iterable[tuple[str, int, str, str]]) -> None:
        self._spelling, self._tagset = lexicon.spelling, lexicon.tagset
        self._word_types: dict[str, str] = {}
        counts: Counter[tuple[tuple[str, ...], str]] = Counter()
        spelling_counts: Counter[tuple[tuple[str, str], str]] = Counter()
        for form, shape, tag, lemma in examples:
            folded = self._spelling.fold_case(lemma)
            spelling_counts[(folded, self._get_word_type(tag)), lemma] += 1
            for casing in _CASINGS:
                if self._apply_casing(folded, casing, form) == lemma:
                    counts[self._get_keys(form, shape, tag), casing] += 1
                    break
        self._table = BackoffTable.from_counts(counts, min_margins=(1, 1, 1))
        self._spellings = select_majorities(spelling_counts)

    def restore_casing(self, lemma: str, form: str, shape: int, tag: str) -> str:
        # A heading's capitals say nothing about a lemma whose spelling is known.
        if shape == Shape.UPPER and (
            known := self._spellings.get((lemma, self._get_word_type(tag)))
        ):
            return known
        casing = self._table.predict_label(self._get_keys(form, shape, tag))
        return self._apply_casing(lemma, casing or "form", form)

    def _get_word_type(self, tag: str) -> str:
        if tag not in self._word_types:
            attributes = self._tagset.get_grammar_attributes(tag)
            self._word_types[tag] = f"{attributes['Category']} {attributes.get('Type', '')}"
        return self._word_types[tag]

    def _get_keys(self, form: str, shape: int, tag: str) -> tuple[str, ...]:
        word_type = self._get_word_type(tag)
        is_acronym = shape == Shape.UPPER and len(form) <= _MAX_ACRONYM_LENGTH
        return f"0{word_type}", f"1{word_type}\t{shape}", f"2{word_type}\t{shape}\t{is_acronym}"

    def _apply_casing(self, lemma: str, casing: str, form: str) -> str:
        has_dotless_i = self._spelling.has_dotless_i
        if casing == "lower" or (casing == "form" and form.islower()):
            return lemma
        if casing == "title":
            return capitalize_initial(lemma, has_dotless_i)
        stem_length = count_common_prefix(self._spelling.fold_case(form), lemma)
        if casing == "upper":
            return to_uppercase(lemma, has_dotless_i)
        if is_all_capitals(form):
            return form[:stem_length] + to_uppercase(lemma[stem_length:], has_dotless_i)
        if not stem_length and form[0].isupper():
            return capitalize_initial(lemma, has_dotless_i)
        return form[:stem_length] + lemma[stem_length:]
