"""Find where a form matches its lemma, and list the positions at which its stem may end.

Both edges of the stem use the same code: the left edge is the right edge of the reversed strings.
"""

from functools import lru_cache
from typing import NamedTuple

from sopa.data.alignment import COPY, DELETE, INSERT, align_symbols
from sopa.data.text import count_common_prefix

GAP, EDGE, UNCHANGED, DOUBLING = "gap", "edge", "unchanged", "doubling"

_MAX_RETREATS = 3, 4
"""How many matching symbols may belong to a prefix or a suffix that the lemma also has."""
_MAX_REPLACEMENT_LENGTH = 2
_MAX_GAP_LENGTH = 6
_LEMMA_OFFSET_PENALTY = 0.4
"""Per symbol. A lemma's ending often matches an unrelated suffix; its start rarely does."""


class Rule(NamedTuple):
    """A difference between lemma and stem, read outward from the anchor."""

    kind: str
    source: str
    """The lemma's symbols; for `UNCHANGED`, its outermost symbol."""
    target: str


class StemEdge(NamedTuple):
    """A hypothesis on one edge of the stem."""

    length: int
    """The number of the form's symbols that belong to the stem, counted from the side's start."""
    rules: tuple[Rule, ...]
    """Any gaps, then the rule at the edge."""
    gap_offsets: tuple[int, ...]
    """The index of each gap's target, counted like `length`."""


class Anchor(NamedTuple):
    """The most reliable common substring of a form and its lemma. It may be empty."""

    form_start: int
    lemma_start: int
    length: int


class Side(NamedTuple):
    """The parts of a form and its lemma on one side of the stem's core, read outward."""

    form: str
    """The whole form, reversed for the left side."""
    start: int
    """The index in `form` of the outermost symbol that certainly belongs to the stem."""
    lemma_part: str
    """The lemma from the same symbol on."""


def find_anchor(form: str, lemma: str) -> Anchor:
    best, best_score = Anchor(0, 0, 0), float("-inf")
    for lemma_start in range(len(lemma)):
        penalty = _LEMMA_OFFSET_PENALTY * lemma_start
        if len(lemma) - lemma_start - penalty <= best_score:
            break
        tail = lemma[lemma_start:]
        if (form_start := form.rfind(tail)) >= 0:
            # The lemma may also occur by chance inside an affix, but rarely at a word's edge.
            is_initial = form.startswith(tail)
            return Anchor(0 if is_initial else form_start, lemma_start, len(tail))
        length = max(1, int(best_score + penalty) + 1) if best.length else 1
        while (form_start := form.find(tail[:length])) >= 0:
            best, best_score = Anchor(form_start, lemma_start, length), length - penalty
            length += 1
    return best


def split_sides(form: str, lemma: str) -> tuple[Side, Side]:
    """Return the left and the right side. The non-empty `form` need not resemble `lemma`."""
    form_start, lemma_start, length = find_anchor(form, lemma)
    if not length:
        # Suppletion: the longest word is the stem.
        word = max(form.split(" "), key=len) or form
        form_start, lemma, lemma_start, length = form.index(word), word, 0, len(word)
        first, last = 0, length - 1
    else:
        first = min(_MAX_RETREATS[0], (length - 1) // 3)
        last = max(first, length - 1 - _MAX_RETREATS[1])
    return (
        Side(form[::-1], len(form) - 1 - form_start - first, lemma[lemma_start + first :: -1]),
        Side(form, form_start + last, lemma[lemma_start + last :]),
    )


def find_particle(form: str, lemma: str) -> int:
    """Return the length of a detached start of `lemma` that is the last word of `form`, or 0."""
    rest, _, word = form.rpartition(" ")
    is_particle = rest and 2 <= len(word) <= len(lemma) - 3 and lemma.startswith(word)
    return len(word) if is_particle and " " not in lemma and word not in rest else 0


@lru_cache(1 << 16)
def list_stem_edges(form_part: str, lemma_part: str) -> tuple[StemEdge, ...]:
    """Return the hypotheses for one side. Both strings start with the same symbol."""
    edges = []
    for form_end, lemma_end, gaps, offsets in _list_matches(form_part, lemma_part):
        ending = lemma_part[lemma_end:]
        if not ending:
            edges.append(StemEdge(form_end, (*gaps, Rule(UNCHANGED, lemma_part[-1], "")), offsets))
            if form_part[form_end : form_end + 1] == lemma_part[-1]:
                edges.append(StemEdge(form_end + 1, (*gaps, Rule(DOUBLING, "", "")), offsets))
            continue
        edges.append(StemEdge(form_end, (*gaps, Rule(EDGE, ending, "")), offsets))
        for length in range(1, min(_MAX_REPLACEMENT_LENGTH, len(ending)) + 1):
            target = form_part[form_end : form_end + length]
            if len(target) < length or target[0] == ending[0] or " " in target:
                break
            if target[-1] == ending[-1]:  # That is a gap before a matching symbol.
                continue
            edges.append(StemEdge(form_end + length, (*gaps, Rule(EDGE, ending, target)), offsets))
    return tuple(edges)


def _list_matches(
    form_part: str, lemma_part: str
) -> list[tuple[int, int, tuple[Rule, ...], tuple[int, ...]]]:
    """Return the end in both strings of each aligned symbol, and the gaps before it."""
    form_end = lemma_end = count_common_prefix(form_part, lemma_part)
    gaps: tuple[Rule, ...] = ()
    offsets: tuple[int, ...] = ()
    matches = [(end, end, gaps, offsets) for end in range(1, form_end + 1)]
    form_rest, lemma_rest = form_part[form_end:], lemma_part[lemma_end:]
    form_rest = " ".join(form_rest.split(" ")[: lemma_rest.count(" ") + 1])
    if set(lemma_rest).isdisjoint(form_rest):
        return matches
    form_index, lemma_index = form_end, lemma_end
    for operation in _align_cached(lemma_rest, form_rest):
        if operation == COPY and (form_index, lemma_index) != (form_end, lemma_end):
            gap = Rule(GAP, lemma_part[lemma_end:lemma_index], form_part[form_end:form_index])
            if len(gap.target) > _MAX_GAP_LENGTH:
                break
            gaps, offsets = (*gaps, gap), (*offsets, form_end)
        form_index += operation != DELETE
        lemma_index += operation != INSERT
        if operation == COPY:
            form_end, lemma_end = form_index, lemma_index
            matches.append((form_end, lemma_end, gaps, offsets))
    return matches


_align_cached = lru_cache(1 << 14)(align_symbols)
