"""Compare the runs of one language by one measure, with chance and same-task controls."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from sopa.analysis.noise import Estimate, Floats, PairScores, SeedNoise, estimate_weighted_sum
from sopa.analysis.run_data import RunData
from sopa.analysis.similarity import IMPORTANCE, PAPER, Measure, Spans

Cell = tuple[str, str]
"""A pair of tasks. If they are equal, the cell compares different seeds."""

Row = dict[str, Any]

# The (trained, untrained) seed standard deviation to assume for a single seed, by recipe.
# Each is the root mean square over the nine languages of docs/results.md that have three seeds.
_ASSUMED_SEED_SD = {
    "default": {PAPER: (0.046, 0.013), IMPORTANCE: (0.018, 0.015)},
    "paper": {PAPER: (0.024, 0.021), IMPORTANCE: (0.014, 0.011)},
}
_VERDICT_BY_SIGN = {1: "above", 0: "within noise", -1: "below"}


class Comparison:
    """The similarity of every pair of runs, on the test words that both predict correctly.

    `runs` must be sorted by task and have the same test words.
    """

    def __init__(self, runs: Sequence[RunData], measure: Measure) -> None:
        self._tasks = list(dict.fromkeys(run_data.run.task for run_data in runs))
        pairs = np.array(list(combinations(range(len(runs)), 2)))
        correct = np.stack([run_data.predictions["correct"].to_numpy() for run_data in runs])
        form_ids = runs[0].predictions["form"].rank("dense").to_numpy().astype(np.int64)

        def score_pairs(spans: list[Spans], word_mask: np.ndarray) -> Floats:
            return np.where(
                word_mask, [measure.compare_spans(spans[a], spans[b]) for a, b in pairs], np.nan
            )

        trained = score_pairs(
            [run_data.trained[measure] for run_data in runs], correct[pairs].all(1)
        )
        is_comparable = np.isfinite(trained).any(1)
        pairs, trained = pairs[is_comparable], trained[is_comparable]
        incidence = np.eye(len(runs))[pairs].sum(1)
        self._pair_cells = [(runs[a].run.task, runs[b].run.task) for a, b in pairs]
        self.cells = [cell for cell in self._list_all_cells() if cell in self._pair_cells]
        """The cells with at least one comparable word."""
        cell_indices = np.array([self.cells.index(cell) for cell in self._pair_cells])

        trained_sd, untrained_sd = _ASSUMED_SEED_SD.get(
            runs[0].run.recipe, _ASSUMED_SEED_SD["default"]
        )[measure]
        self._trained = PairScores(trained, incidence, form_ids)
        self._fitted_noise = SeedNoise.from_pair_means(self._trained.means, incidence, cell_indices)
        self._noise = self._fitted_noise or SeedNoise.from_sd(trained_sd)
        self._untrained = self._untrained_noise = None
        if self.cells and all(measure in run_data.untrained for run_data in runs):
            scores = score_pairs(
                [run_data.untrained[measure] for run_data in runs], np.isfinite(trained)
            )
            if np.isfinite(scores).any(1).all():
                self._untrained = PairScores(scores, incidence, form_ids)
                fitted = SeedNoise.from_pair_means(self._untrained.means, incidence, cell_indices)
                self._untrained_noise = fitted or SeedNoise.from_sd(untrained_sd)

    @property
    def has_chance(self) -> bool:
        return self._untrained is not None

    def build_similarity_rows(self) -> list[Row]:
        """Return one row per pair of tasks, and one per task that has several seeds."""
        letters = self._assign_letters()
        rows = []
        for cell in self._list_all_cells():
            row: Row = {"task_a": cell[0], "task_b": cell[1], "samples": 0, "pairs": 0}
            if cell in self.cells:
                rows.append(row | self._build_cell_columns(cell) | {"letters": letters[cell]})
            elif cell[0] != cell[1]:
                rows.append(row)
        return rows

    def build_contrast_rows(self) -> list[Row]:
        """Return one row per pair of cells, with their difference and its interval."""
        rows = []
        for first, second in combinations(self.cells, 2):
            difference = self._estimate_difference([first], [second])
            names = {"first": "-".join(first), "second": "-".join(second)}
            verdict = {"verdict": _VERDICT_BY_SIGN[difference.sign]}
            rows.append(names | _to_columns("difference", difference, "") | verdict)
        return rows

    def build_separation_rows(self) -> list[Row]:
        """Return one row with the same-task minus different-task gap, or none for one seed."""
        same_task_cells = [cell for cell in self.cells if cell[0] == cell[1]]
        different_task_cells = [cell for cell in self.cells if cell[0] != cell[1]]
        if not (same_task_cells and different_task_cells and self._fitted_noise):
            return []
        same_mean, different_mean = (
            self._estimate_mean(same_task_cells),
            self._estimate_mean(different_task_cells),
        )
        gap = self._estimate_difference(same_task_cells, different_task_cells)
        seed_sd = float(np.sqrt(self._fitted_noise.pooled.value))
        columns = _to_columns("same_task", same_mean) | _to_columns(
            "different_task", different_mean
        )
        columns |= self._build_chance_columns("same_task_chance", same_task_cells)
        columns |= self._build_chance_columns("different_task_chance", different_task_cells)
        columns |= _to_columns("gap", gap) | {"seed_sd": seed_sd}
        columns |= {"gap_in_sd": gap.value / seed_sd if seed_sd > 1e-12 else None}
        return [columns | {"separated": same_mean.low > different_mean.high}]

    def _list_all_cells(self) -> list[Cell]:
        cells = combinations_with_replacement(self._tasks, 2)
        return sorted(cells, key=lambda cell: cell[0] == cell[1])

    def _compute_pair_weights(self, cells: list[Cell]) -> Floats:
        """Return each pair's weight in the mean of the cell means of `cells`."""
        membership = np.array([[other == cell for other in self._pair_cells] for cell in cells])
        return (membership / membership.sum(1, keepdims=True)).mean(0)

    def _estimate_mean(self, cells: list[Cell]) -> Estimate:
        return _clip_interval(
            estimate_weighted_sum([(self._trained, self._noise, self._compute_pair_weights(cells))])
        )

    def _build_chance_columns(self, name: str, cells: list[Cell]) -> Row:
        if self._untrained is None:
            return {}
        component = self._untrained, self._untrained_noise, self._compute_pair_weights(cells)
        return _to_columns(name, _clip_interval(estimate_weighted_sum([component])))

    def _estimate_difference(self, first: list[Cell], second: list[Cell]) -> Estimate:
        weights = self._compute_pair_weights(first) - self._compute_pair_weights(second)
        return estimate_weighted_sum([(self._trained, self._noise, weights)])

    def _build_cell_columns(self, cell: Cell) -> Row:
        weights = self._compute_pair_weights([cell])
        word_estimate = estimate_weighted_sum([(self._trained, None, weights)])
        row = _to_columns("similarity", self._estimate_mean([cell]), "") | {
            "samples": round(float(weights @ self._trained.word_counts)),
            "pairs": self._pair_cells.count(cell),
            "noise": "measured" if self._fitted_noise else "assumed",
            "word_margin": word_estimate.high - word_estimate.value,
        }
        if self._untrained is not None:
            chance_difference = estimate_weighted_sum(
                [
                    (self._trained, self._noise, weights),
                    (self._untrained, self._untrained_noise, -weights),
                ]
            )
            row |= self._build_chance_columns("chance", [cell]) | {
                "versus_chance": _VERDICT_BY_SIGN[chance_difference.sign]
            }
        same_task_cells = [(task, task) for task in cell if (task, task) in self.cells]
        if same_task_cells and cell not in same_task_cells:
            row |= _to_columns("same_task", self._estimate_mean(same_task_cells))
            row["versus_same_task"] = _VERDICT_BY_SIGN[
                self._estimate_difference([cell], same_task_cells).sign
            ]
        return row

    def _assign_letters(self) -> dict[Cell, str]:
        """Assign letters so that two cells share one iff their difference is within noise."""
        significant_pairs = {
            frozenset(cell_pair)
            for cell_pair in combinations(self.cells, 2)
            if self._estimate_difference([cell_pair[0]], [cell_pair[1]]).sign
        }
        ranked = sorted(
            self.cells, key=lambda cell: -self._compute_pair_weights([cell]) @ self._trained.means
        )
        # Insert and absorb: split each group that contains a significant pair, and keep the
        # maximal groups. Enumerating all subsets would be exponential in the number of cells.
        groups = [frozenset(ranked)]
        for cell_pair in significant_pairs:
            split = {
                cells - {cell} if cell_pair <= cells else cells
                for cells in groups
                for cell in cell_pair
            }
            groups = [cells for cells in split if not any(cells < other for other in split)]
        groups.sort(key=lambda cells: sorted(map(ranked.index, cells)))
        return {
            cell: "".join(chr(ord("a") + i) for i, cells in enumerate(groups) if cell in cells)
            for cell in self.cells
        }


def _clip_interval(level: Estimate) -> Estimate:
    return Estimate(level.value, *map(float, np.clip([level.low, level.high], 0, 1)))


def _to_columns(name: str, level: Estimate, prefix: str | None = None) -> Row:
    prefix = f"{name}_" if prefix is None else prefix
    return {name: level.value, f"{prefix}low": level.low, f"{prefix}high": level.high}
