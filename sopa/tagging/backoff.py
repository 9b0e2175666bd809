"""A majority classifier that backs off from specific keys to general ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence


def select_majorities[Key](counts: Counter[tuple[Key, str]]) -> dict[Key, str]:
    """Return the commonest label of each key, from `counts` of (key, label)."""
    majorities: dict[Key, str] = {}
    for (key, label), _ in counts.most_common():
        majorities.setdefault(key, label)
    return majorities


class BackoffTable:
    """Maps an example's keys, listed from general to specific, to the label of the last known one.

    Keys are strings without a line break, and each level must have keys of its own.
    """

    def __init__(self, labels: Mapping[str, str] | None = None) -> None:
        self.labels = dict(labels or {})

    @classmethod
    def from_counts(
        cls,
        counts: Mapping[tuple[tuple[str, ...], str], int],
        min_margins: Sequence[int],
        marked_label: str | None = None,
    ) -> "BackoffTable":
        """Fit to `counts` of (keys, label), and store only the keys that correct a general one.

        A key of level `i` is stored if its label removes at least `min_margins[i]` errors, or
        if it has `marked_label` at least that often, so that it applies in new contexts too.
        """
        table = cls()
        for level, min_margin in enumerate(min_margins):
            label_counts: dict[str, Counter[str]] = defaultdict(Counter)
            correct_counts: Counter[str] = Counter()
            for (keys, label), count in counts.items():
                label_counts[keys[level]][label] += count
                if table.predict_label(keys[:level]) == label:
                    correct_counts[keys[level]] += count
            for key, key_counts in label_counts.items():
                label, count = key_counts.most_common(1)[0]
                margin = count - correct_counts[key]
                if margin >= min_margin or (label == marked_label and count >= min_margin):
                    table.labels[key] = label
        return table

    def predict_label(self, keys: Iterable[str]) -> str | None:
        """Return None if no key is known."""
        label = None
        for key in keys:
            label = self.labels.get(key, label)
        return label
