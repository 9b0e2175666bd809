"""Lay out a paradigm as a grid."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from sopa.data.text import escape_control_characters, split_tags
from sopa.report.explanation.layout import align_columns

if TYPE_CHECKING:
    from sopa.inference.inflection import Inflection

UNCERTAIN_PROBABILITY = 0.5
LEGEND = f"? marks a form with a probability below {UNCERTAIN_PROBABILITY}."
_MAX_COLUMNS, _MAX_SEED_TAGS = 4, 12
_COLUMN_ORDER = ("SG", "DU", "PL", "Number=Sing", "Number=Dual", "Number=Plur")

type Tags = tuple[str, ...]


def _remove_tags(bundle: Tags, tags: Sequence[str]) -> Tags:
    return tuple(tag for tag in bundle if tag not in tags)


def select_columns(bundles: Sequence[Tags]) -> list[str]:
    """Return the number tags, or else the mutually exclusive tags that leave the fewest rows."""
    counts = Counter(chain.from_iterable(map(dict.fromkeys, bundles)))
    # The other tags of each bundle with a tag. Two tags of one dimension share such contexts.
    contexts = {
        tag: {frozenset(bundle) - {tag} for bundle in bundles if tag in bundle} for tag in counts
    }
    best_columns: list[str] = []
    best_saving = 0
    number_tags = [tag for tag in _COLUMN_ORDER if tag in counts]
    for seed in [*number_tags[:1], *dict(counts.most_common(_MAX_SEED_TAGS))]:
        columns, rows, saving = [seed], set(contexts[seed]), 0
        while len(columns) < _MAX_COLUMNS:
            used = set().union(*rows, columns)
            overlaps = {tag: len(rows & contexts[tag]) for tag in counts if tag not in used}
            tag = max(overlaps, key=overlaps.__getitem__, default="")
            if 3 * overlaps.get(tag, 0) < len(rows):
                break
            columns.append(tag)
            rows |= contexts[tag]
            saving += overlaps[tag]
        if saving > best_saving:
            best_columns, best_saving = columns, saving
            if seed in number_tags:
                break
    order = {tag: index for index, tag in enumerate(_COLUMN_ORDER)}
    return sorted(best_columns, key=lambda tag: (order.get(tag, len(order)), tag))


def _format_cell(inflection: "Inflection") -> str:
    is_uncertain = (inflection.probability or 0) < UNCERTAIN_PROBABILITY
    forms = [inflection.form + "?" * is_uncertain, *(form for form, _ in inflection.alternatives)]
    return escape_control_characters(" / ".join(forms))


def format_paradigm(inflections: Sequence["Inflection"]) -> str:
    """Format the forms of one lemma. The title has the tags that all of them share."""
    bundles = [tuple(split_tags(item.tags)) for item in inflections]
    shared = [tag for tag in bundles[0] if all(tag in bundle for bundle in bundles)]
    bundles = [_remove_tags(bundle, shared) for bundle in bundles]
    columns = select_columns(bundles)
    labels: dict[frozenset[str], str] = {}
    cells: dict[frozenset[str], dict[str, str]] = {}
    for bundle, inflection in zip(bundles, inflections, strict=True):
        column = next((tag for tag in columns if tag in bundle), "")
        key = frozenset(row_tags := _remove_tags(bundle, [column]))
        if column in cells.get(key, ()):  # The order of the tags distinguishes two cells.
            key = frozenset([label := ";".join(row_tags), "\t"])
            labels[key] = label
        labels.setdefault(key, ";".join(row_tags))
        cells.setdefault(key, {})[column] = _format_cell(inflection)
    columns = [""] * any("" in row for row in cells.values()) + columns
    rows = [["", *map(escape_control_characters, columns)]] * (len(columns) > 1)
    for key in sorted(cells, key=labels.__getitem__):
        label = escape_control_characters(labels[key])
        rows.append([label, *(cells[key].get(column, "") for column in columns)])
    flags = dict.fromkeys(chain.from_iterable(item.flags for item in inflections))
    title = "  ".join(filter(None, [inflections[0].lemma, ";".join(shared)]))
    title += f"  ({', '.join(flags)})" * bool(flags)
    lines = [escape_control_characters(title), "", *align_columns(rows, "<" * (len(columns) + 1))]
    if any((item.probability or 0) < UNCERTAIN_PROBABILITY for item in inflections):
        lines += ["", LEGEND]
    return "\n".join([*lines, ""])
