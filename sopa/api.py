"""The public API: load a trained model, then predict, explain and evaluate with it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, overload

from sopa.data.text import normalize_text
from sopa.errors import SopaError
from sopa.explain import explainer, record
from sopa.explain.morphs import MorphAnnotator
from sopa.files import write_text
from sopa.inference.inflection import Inflection, inflect_texts
from sopa.inference.locate import find_model
from sopa.inference.prediction import Prediction, predict_texts
from sopa.nn.network import Network
from sopa.storage import load_model

if TYPE_CHECKING:
    from sopa.evaluation.evaluation import Evaluation
    from sopa.grammar.glossing import Gloss
    from sopa.grammar.model import ExponentModel

_MAX_NOTEBOOK_EXPLANATIONS = 20


class Explanation(record.Explanation):
    """An explanation record that renders as text with `print`, and as HTML in a notebook."""

    def __str__(self) -> str:
        from sopa.report.explanation.terminal import format_explanation

        return format_explanation(self)

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()

    def save_html(self, path: str | PathLike[str]) -> None:
        """Write a self-contained HTML page to `path`."""
        Explanations([self]).save_html(path)


class Explanations(list[Explanation]):
    """A list of explanations with the same text and HTML views as `Explanation`."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def _repr_html_(self) -> str:
        from sopa.report.explanation.html import render_explanation_fragment

        displayed = self[:_MAX_NOTEBOOK_EXPLANATIONS]
        return render_explanation_fragment(displayed, omitted_count=len(self) - len(displayed))

    def save_html(self, path: str | PathLike[str]) -> None:
        """Write a self-contained HTML page to `path`."""
        from sopa.report.explanation.html import render_explanation_page

        write_text(Path(path), render_explanation_page(self))


def _to_word_list(words: str | Iterable[str]) -> list[str]:
    word_list = [words] if isinstance(words, str) else list(words)
    for index, word in enumerate(word_list):
        if not isinstance(word, str):
            raise TypeError(f"words must be strings, got {word!r} at index {index}")
    return word_list


def _join_pair(pair: Sequence[str], index: int) -> str:
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2
    if not (is_pair and all(isinstance(text, str) for text in pair) and pair[1].strip()):
        raise TypeError(f"expected a pair of a lemma and its tags, got {pair!r} at index {index}")
    return "\t".join(pair)


class Model:
    """A trained network. Methods return one result for a string, and a list for an iterable."""

    def __init__(self, network: Network, directory: Path | None = None) -> None:
        self.network = network.eval().requires_grad_(False)
        self.directory = directory
        """The run directory, which holds the training rows; None for a bare network."""
        self._morph_annotator = MorphAnnotator(self.network, directory)

    @property
    def task(self) -> str:
        """The name of the task, such as `lemma` or `inflection`."""
        return self.network.task.name

    def __repr__(self) -> str:
        encoder = self.network.architecture["encoder"]["name"]
        return f"<sopa.Model task={self.task} encoder={encoder}>"

    @overload
    def predict(  # type: ignore[overload-overlap]
        self, words: str, beam: int = 1, min_probability: float = 0.0
    ) -> Prediction: ...

    @overload
    def predict(
        self, words: Iterable[str], beam: int = 1, min_probability: float = 0.0
    ) -> list[Prediction]: ...

    def predict(
        self, words: str | Iterable[str], beam: int = 1, min_probability: float = 0.0
    ) -> Prediction | list[Prediction]:
        """Return the best output, with the other `beam` outputs that reach `min_probability`."""
        results = predict_texts(self.network, _to_word_list(words), beam, min_probability)
        return results[0] if isinstance(words, str) else results

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, words: str, output: str | None = None, exhaustive: bool = False, morphs: bool = True
    ) -> Explanation: ...

    @overload
    def explain(
        self,
        words: Iterable[str],
        output: str | None = None,
        exhaustive: bool = False,
        morphs: bool = True,
    ) -> Explanations: ...

    def explain(
        self,
        words: str | Iterable[str],
        output: str | None = None,
        exhaustive: bool = False,
        morphs: bool = True,
    ) -> Explanation | Explanations:
        """Return the subwords that support the greedy prediction, or `output` if it is given.

        `exhaustive` ablates every subword, not only the candidates selected by gradient. `morphs`
        adds the morphs that each output implies; for tags, that needs the run directory.
        """
        word_list, outputs = _to_word_list(words), None
        if output is not None:
            # Validate `output` even if `words` is empty.
            explainer.check_output(self.network, normalize_text(output))
            outputs = [normalize_text(output)] * len(word_list)
        results = explainer.explain_words(self.network, word_list, Explanation, outputs, exhaustive)
        if morphs:
            results = self._morph_annotator.annotate(results)
        return results[0] if isinstance(words, str) else Explanations(results)

    @overload
    def inflect(self, lemma_or_pairs: str, tags: str, beam: int = 1) -> Inflection: ...

    @overload
    def inflect(
        self, lemma_or_pairs: str | Iterable[Sequence[str]], tags: None = None, beam: int = 1
    ) -> list[Inflection]: ...

    def inflect(
        self, lemma_or_pairs: str | Iterable[Sequence[str]], tags: str | None = None, beam: int = 1
    ) -> Inflection | list[Inflection]:
        """Return a lemma's form for `tags`, its paradigm without them, or a form for each pair."""
        if isinstance(lemma_or_pairs, str):
            texts = [lemma_or_pairs if tags is None else _join_pair((lemma_or_pairs, tags), 0)]
        elif tags is None:
            texts = [_join_pair(pair, index) for index, pair in enumerate(lemma_or_pairs)]
        else:
            raise TypeError(f"tags must be None with (lemma, tags) pairs, got {tags!r}")
        groups = inflect_texts(self.network, self.directory, texts, beam)
        return [item for group in groups for item in group] if tags is None else groups[0][0]

    @overload
    def gloss(  # type: ignore[overload-overlap]
        self, words: str, beam: int = 1, min_probability: float = 0.01
    ) -> "Gloss": ...

    @overload
    def gloss(
        self, words: Iterable[str], beam: int = 1, min_probability: float = 0.01
    ) -> list["Gloss"]: ...

    def gloss(
        self, words: str | Iterable[str], beam: int = 1, min_probability: float = 0.01
    ) -> "Gloss | list[Gloss]":
        """Return each word's best reading, split into morphs. It needs a `parse` run."""
        from sopa.grammar.glossing import check_can_gloss, gloss_words

        check_can_gloss(self.network)
        word_list = _to_word_list(words)
        results = gloss_words(self.network, self._exponent_model, word_list, beam, min_probability)
        return results[0] if isinstance(words, str) else results

    @cached_property
    def _exponent_model(self) -> "ExponentModel":
        from sopa.grammar.storage import load_exponent_model

        if self.directory is None:
            raise SopaError("gloss needs the run directory of the model, but directory is None.")
        return load_exponent_model(self.directory)

    def evaluate(
        self,
        path: str | PathLike[str],
        top_k: int = 5,
        *,
        encoding: str | None = None,
        columns: str | Sequence[str] | None = None,
        sheet: str | None = None,
    ) -> "Evaluation":
        """Score every row of a data file. The keywords default to the run's `data.*` settings."""
        from sopa.evaluation.data_file import ReaderOptions
        from sopa.evaluation.evaluation import evaluate_model

        options = ReaderOptions(encoding, columns, sheet)
        return evaluate_model(self.network, self.directory, path, top_k, options)


def load(run: str | PathLike[str], device: str = "cpu") -> Model:
    """Load a model from a run directory or its `model.pt`. No code in the file is executed."""
    model_path = find_model(run)
    return Model(load_model(model_path).to(device), model_path.absolute().parent)
