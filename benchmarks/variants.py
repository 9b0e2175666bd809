"""Measure how often a typed variant of a run's test word gets the result of the plain word."""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import typer

import sopa
from benchmarks.trained import print_table
from sopa import runs
from sopa.data.casing import capitalize_initial, remove_greek_accents, to_uppercase
from sopa.inference.locate import find_model

type Transformation = Callable[[str], str]

_VOWELS = "aeiouаеиоуыэюя"
_LOOKALIKES = str.maketrans(
    "\u06cc\u06a9\u064a\u0643\u02bc'", "\u064a\u0643\u06cc\u06a9\u2019\u2019"
)
_HOMOGLYPHS = str.maketrans("o\u043e\u03bf", "\u043eoo")


def add_stress_accent(word: str, alphabet: frozenset[str]) -> str:
    """Accent the first vowel for which that gives no letter of `alphabet`."""
    for index, letter in enumerate(word):
        for accent in "\u0301\u0300" * (letter in _VOWELS):
            if not alphabet.issuperset(unicodedata.normalize("NFC", letter + accent)):
                return word[: index + 1] + accent + word[index + 1 :]
    return word


def build_variants(alphabet: frozenset[str]) -> dict[str, tuple[Transformation, Transformation]]:
    """Map each kind of variant to its effect on a word and on the word's expected lemma."""
    has_dotless_i = "\u0131" in alphabet

    def capitalize_word(word: str) -> str:
        return capitalize_initial(word, has_dotless_i)

    def uppercase_word(word: str) -> str:
        return to_uppercase(word, has_dotless_i)

    def uppercase_greek_word(word: str) -> str:
        return remove_greek_accents(word).upper()

    variants: dict[str, tuple[Transformation, Transformation]] = {
        "Initial capital": (capitalize_word, capitalize_word),
        "All capitals": (uppercase_word, uppercase_word),
        "Direction mark": (lambda word: f"{word}\u200e", str),
        "Soft hyphen": (lambda word: f"{word[:2]}\u00ad{word[2:]}", str),
        "Stress accent": (lambda word: add_stress_accent(word, alphabet), str),
        "Look-alike": (lambda word: word.translate(_LOOKALIKES), str),
        "Letter of another script": (lambda word: word.translate(_HOMOGLYPHS), str),
        "Full stop": (lambda word: f"{word}.", str),
        "Quotes and comma": (lambda word: f"\u201e{word},\u201d", str),
        "Decomposed": (lambda word: unicodedata.normalize("NFD", word), str),
    }
    if "\u03ac" in alphabet:
        variants["Capitals without accents"] = uppercase_greek_word, uppercase_greek_word
    if has_dotless_i:
        variants["Capitals with I for both"] = str.upper, str.upper
    return variants


def main(run_paths: list[Path]) -> None:
    """Print the agreement on the test words that each kind of variant changes."""
    rows = []
    for path in run_paths:
        directory = find_model(path).parent
        model, forms = sopa.load(directory), runs.read_predictions(directory)["form"]
        words = forms.unique(maintain_order=True).to_list()
        outputs = {r.word: r.prediction for r in model.predict(words)}
        variants = build_variants(frozenset(model.network.source.symbols))
        for name, (change_word, change_output) in variants.items():
            if not model.network.task.shares_vocabulary:
                change_output = str
            if changed_words := [word for word in outputs if change_word(word) != word]:
                results = model.predict(map(change_word, changed_words))
                agreement = fmean(
                    result.prediction == change_output(outputs[word])
                    for word, result in zip(changed_words, results, strict=True)
                )
                run_name = f"{directory.parents[1].name} {model.task}"
                rows.append((run_name, name, f"{len(changed_words):,}", f"{agreement:.1%}"))
    print_table(("Run", "Variant", "Words", "Agreement"), *rows)


if __name__ == "__main__":
    typer.run(main)
