"""Analysis options, validated on construction."""

from collections.abc import Sequence
from dataclasses import dataclass

from sopa.errors import SopaError
from sopa.tasks import TASKS

MAX_TOP = 1000
MAX_SUBWORDS = 30
PAPER_TASKS = ("lemma", "copy", "analysis")


@dataclass(frozen=True)
class AnalysisOptions:
    """The fields are documented in conf/analyze.yaml."""

    min_accuracy: float = 0.4
    exact_match: bool = False
    top: int = 10
    subwords: int = 10
    tasks: Sequence[str] = PAPER_TASKS
    lang: Sequence[str] = ()
    model: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.min_accuracy is None or not 0 <= self.min_accuracy <= 1:
            raise SopaError(f"min_accuracy must be in [0, 1], got {self.min_accuracy}.")
        for name, value, maximum in (
            ("top", self.top, MAX_TOP),
            ("subwords", self.subwords, MAX_SUBWORDS),
        ):
            if not 1 <= value <= maximum:
                raise SopaError(f"{name} must be in [1, {maximum}], got {value}.")
        if len(set(self.tasks)) < 2 or not set(self.tasks) <= set(TASKS):
            raise SopaError(
                f"tasks must be at least two of {', '.join(TASKS)}, got [{', '.join(self.tasks)}]."
            )
        inputs = {task: " and ".join(TASKS[task].source.columns) for task in self.tasks}
        if len(set(inputs.values())) > 1:
            details = ", ".join(f"{task} reads {columns}" for task, columns in inputs.items())
            raise SopaError(f"tasks must have the same input to be compared, but {details}.")
