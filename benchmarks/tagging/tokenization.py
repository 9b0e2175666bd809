"""Token and sentence F1 of a model's tokenizer, on the `# text` comments of a treebank."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from benchmarks.tagging.commands import Row
from sopa.tagging.parsing.lines import split_lines
from sopa.tagging.parsing.paragraphs import tokenize_lines
from sopa.tagging.parsing.sentences import FORM, Sentence
from sopa.tagging.parsing.tokenizer import Tokenizer
from sopa.tagging.sources import read_tokens
from sopa.tagging.system import load_system

_TEXT_PREFIX = "# text = "


def _find_spans(sentences: list[Sentence]) -> dict[str, set[tuple[int, int]]]:
    """Return spans over the non-blank characters. The treebank must have no multiword tokens."""
    lengths = [[len("".join(word[FORM].split())) for word in item.words] for item in sentences]
    units = {"tokens": [n for row in lengths for n in row], "sentences": list(map(sum, lengths))}
    return {unit: set(pairwise(accumulate(sizes, initial=0))) for unit, sizes in units.items()}


def benchmark_tokenization(model: Path, test: Path) -> Iterator[Row]:
    gold, text = list(read_tokens(test).sentences), ""
    for sentence in gold:
        for comment in sentence.comments:
            if comment.startswith(("# newdoc", "# newpar")):
                text += "\n\n"
            elif comment.startswith(_TEXT_PREFIX):
                text += comment.removeprefix(_TEXT_PREFIX) + " "
    gold_spans = _find_spans(gold)
    for name, tokenizer in (("ICU alone", Tokenizer()), (model.name, load_system(model).tokenizer)):
        sentences = list(filter(None, tokenize_lines(split_lines(text), tokenizer)))
        for unit, spans in _find_spans(sentences).items():
            f1 = 2 * len(spans & gold_spans[unit]) / (len(spans) + len(gold_spans[unit]))
            yield f"{name}, F1 of {unit}", f"{f1:.2%}", ""
