"""The explanation record, from which every view is rendered."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sopa.data.features import parse_tag

STRONG_EFFECT = 0.7
"""The smallest log-odds drop that counts as strong evidence: the odds halve."""
STEM = "stem"

Action = Literal["tag", "emit", "keep", "delete", "insert", "end"]
"""The attention decoder emits a letter; the edit decoder keeps, deletes or inserts one."""
Move = Literal["main", "self-loop", "epsilon"]
MOVES: dict[str, Move] = {"M": "main", "L": "self-loop", "E": "epsilon"}


def decode_path(path: str, symbols: Iterable[str]) -> Iterator[tuple[Move, str]]:
    """Yield each move of `path` with the symbol that it consumes; an epsilon step consumes none."""
    remaining = iter(symbols)
    return ((MOVES[move], "" if move == "E" else next(remaining)) for move in path)


class Match(NamedTuple):
    """One pattern's match of a subword."""

    pattern: int
    score: float
    share: float
    """This pattern's estimated share of the subword's support for the output's symbols."""
    path: str
    """M for a main step, L for a self-loop, E for an epsilon step."""


class Morph(NamedTuple):
    """A span of `^word$` that the output implies to be a morph. The network did not report it."""

    text: str
    start: int
    end: int
    label: str
    """`stem`, the features as a gloss writes them, or another kind of morph."""
    features: tuple[str, ...] = ()


class Subword(NamedTuple):
    """A span of `^word$`, and the effect of removing every match of exactly that span."""

    text: str
    start: int
    end: int
    importance: float
    """The drop in the log-odds of the whole output."""
    probability_without: float
    matches: tuple[Match, ...]
    """The matches with the largest shares."""
    symbols: tuple[str, ...] = ()
    """What the network read in this span, which the paths consume: `g` for `G`, or jamo."""


class Output(NamedTuple):
    """One step of the decoder: a tag, a letter or an edit. The end has the symbol `""`."""

    symbol: str
    probability: float
    subword: int | None
    """The index of the subword whose removal lowers this symbol's log-odds most, if any does."""
    effect: float
    """The drop in this symbol's log-odds without that subword."""
    action: Action = "emit"
    position: int | None = None
    """For an edit, the index in `^word$` of the letter, or of the one after an insertion."""
    feature: str | None = None
    """The feature of the input tags whose removal lowers the log-odds most, if any does."""
    feature_effect: float = 0.0

    @property
    def strength(self) -> Literal["strong", "weak"] | None:
        """The strength of the evidence in `subword`, or None if there is no subword."""
        if self.subword is None:
            return None
        return "strong" if self.effect >= STRONG_EFFECT else "weak"


@dataclass(frozen=True)
class Explanation:
    """A prediction, its symbols, and its subwords by descending importance."""

    word: str
    prediction: str
    probability: float | None
    flags: tuple[str, ...] = ()
    outputs: tuple[Output, ...] = ()
    subwords: tuple[Subword, ...] = ()
    input_tags: str | None = None
    """The tags of an inflection, whose `word` is the lemma."""
    morphs: tuple[Morph, ...] = ()

    @property
    def tag_outputs(self) -> tuple[Output, ...]:
        return tuple(output for output in self.outputs if output.action == "tag")

    @property
    def predicted_word(self) -> str:
        """The prediction without its tags."""
        word, tab, _ = self.prediction.partition("\t")
        return word if tab or not self.tag_outputs else ""

    def source(self, output: Output) -> Subword | None:
        """Return the subword that produced `output`, an item of `outputs`."""
        return None if output.subword is None else self.subwords[output.subword]

    def evidence(self, symbol: str) -> Subword | None:
        """Return the subword that produced a tag, or else the first step with a letter."""
        for output in (*self.tag_outputs, *self.outputs):
            if output.symbol == symbol:
                return self.source(output)
        raise KeyError(f"{symbol!r} is not in the prediction {self.prediction!r}")

    def find_morphs(self, subword: Subword) -> list[Morph]:
        """Return the morphs that `subword` overlaps."""
        return [m for m in self.morphs if m.start < subword.end and subword.start < m.end]

    def find_exponents(self, output: Output) -> list[Morph]:
        """Return the morphs that express `output`, if it is a tag."""
        features = set(parse_tag(output.symbol)) if output.action == "tag" else set()
        return [morph for morph in self.morphs if not features.isdisjoint(morph.features)]

    def overlaps_exponent(self, output: Output) -> bool | None:
        """Whether a tag's subword overlaps its exponent; None if it lacks either."""
        if output.action != "tag" or output.subword is None:
            return None
        exponents = set(self.find_exponents(output))
        morphs = self.find_morphs(self.subwords[output.subword])
        return not exponents.isdisjoint(morphs) if exponents else None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON-serializable record that `sopa-morph explain --json` writes."""
        lemma, tab, tags = self.prediction.partition("\t")
        return {
            "word": self.word,
            **({} if self.input_tags is None else {"input_tags": self.input_tags}),
            "prediction": self.prediction,
            **({"lemma": lemma, "tags": tags} if tab else {}),
            "probability": self.probability,
            "flags": list(self.flags),
            "outputs": [
                {
                    **output._asdict(),
                    "strength": output.strength,
                    "overlaps_exponent": self.overlaps_exponent(output),
                }
                for output in self.outputs
            ],
            "subwords": [
                {
                    **subword._asdict(),
                    "matches": [match._asdict() for match in subword.matches],
                    "symbols": list(subword.symbols),
                    "morphs": list(map(self.morphs.index, self.find_morphs(subword))),
                }
                for subword in self.subwords
            ],
            "morphs": [m._asdict() | {"features": list(m.features)} for m in self.morphs],
        }
