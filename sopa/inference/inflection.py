"""Inflect lemmas: for given tags, or through their whole paradigms."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sopa.errors import SopaError
from sopa.inference.input_encoding import get_normalizer
from sopa.inference.paradigms import Paradigms
from sopa.inference.prediction import Alternative, predict_texts
from sopa.nn.network import Network

GUESSED_PARADIGM = "guessed-paradigm"
"""The flag of a new lemma whose part of speech or gender was guessed from its suffix."""


class Inflection(NamedTuple):
    """One form of a lemma. A blank or rejected input has no form and no probability."""

    lemma: str
    tags: str
    form: str
    probability: float | None
    flags: tuple[str, ...] = ()
    alternatives: tuple[Alternative, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-serializable record that `sopa-morph inflect --json` writes."""
        others = [{"form": form, "probability": value} for form, value in self.alternatives]
        return {**self._asdict(), "flags": list(self.flags), "alternatives": others}


def require_inflection(network: Network) -> None:
    if not network.task.has_features:
        raise SopaError(
            f"This is a {network.task.name} model. Inflecting needs a run of task=inflection."
        )


_PARADIGMS: WeakKeyDictionary[Network, Paradigms] = WeakKeyDictionary()


def _get_paradigms(network: Network, run_directory: Path | None) -> Paradigms:
    if run_directory is None:
        raise SopaError("A paradigm needs the run's training rows. Load the model from its run.")
    if network not in _PARADIGMS:
        # Imported here, because it needs Polars and inflecting with tags does not.
        from sopa.inference.training_rows import read_training_rows

        _PARADIGMS[network] = Paradigms(read_training_rows(run_directory))
    return _PARADIGMS[network]


def inflect_texts(
    network: Network,
    run_directory: Path | None,
    texts: Iterable[str],
    beam: int = 1,
    min_probability: float = 0.0,
    part_of_speech: str | None = None,
) -> list[list[Inflection]]:
    """Return one form for each text `lemma TAB tags`, and a paradigm for each lemma alone."""
    require_inflection(network)
    normalizer, sources = get_normalizer(network), []
    groups: list[tuple[int, tuple[str, ...]]] = []
    for text in texts:
        expanded, is_guess = [text], False
        if "\t" not in text.strip():
            word = normalizer.normalize_input(text)
            if not word.tags and (lemma := normalizer.normalize_word(text).letters):
                paradigms = _get_paradigms(network, run_directory)
                bundles, is_guess = paradigms.list_bundles(lemma, part_of_speech)
                expanded = [f"{text.strip()}\t{bundle}" for bundle in bundles]
        sources += expanded
        groups.append((len(expanded), (GUESSED_PARADIGM,) * is_guess))
    predictions = iter(predict_texts(network, sources, beam, min_probability))

    def take_inflection(extra_flags: tuple[str, ...]) -> Inflection:
        text, form, probability, flags, alternatives = next(predictions)
        lemma, _, tags = text.partition("\t")
        return Inflection(lemma, tags, form, probability, flags + extra_flags, alternatives)

    return [[take_inflection(flags) for _ in range(count)] for count, flags in groups]
