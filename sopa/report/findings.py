"""State each finding as one plain sentence, for the page and the summary."""

from typing import NamedTuple

from sopa.analysis.findings import Finding, Verdict
from sopa.analysis.similarity import IMPORTANCE

_TEMPLATES = {
    Verdict.DIFFERENT: (
        "use different pieces",
        "they overlap by {similarity}, less than the {same_task} of two seeds of one task",
    ),
    Verdict.PARTLY_SHARED: (
        "share only some pieces",
        "they overlap by {similarity}, more than chance ({chance}) but less than the {same_task} "
        "of two seeds of one task",
    ),
    Verdict.SAME: (
        "use the same pieces, as far as these runs show",
        "they overlap by {similarity}, more than chance ({chance}) and not measurably less than "
        "the {same_task} of two seeds of one task",
    ),
    Verdict.NO_DIFFERENCE_FOUND: (
        "cannot be told apart",
        "they overlap by {similarity}, not measurably less than the {same_task} of two seeds of "
        "one task, but no control shows that they are alike",
    ),
    Verdict.PROBABLY_DIFFERENT: (
        "probably use different pieces",
        "they overlap by {similarity}, far less than chance ({chance}), but one seed cannot "
        "confirm it",
    ),
    Verdict.ABOVE_CHANCE: (
        "share some pieces",
        "they overlap by {similarity}, more than chance ({chance}), but one seed cannot show "
        "whether they also differ",
    ),
    Verdict.UNDECIDED: (
        "need more seeds for an answer",
        "they overlap by {similarity} (chance: {chance}), as two seeds of one task also might",
    ),
    Verdict.NO_WORDS: ("cannot be compared", "no word is predicted correctly in both"),
}


class Sentence(NamedTuple):
    subject: str
    predicate: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.subject} {self.predicate}: {self.evidence}."


def format_finding(finding: Finding) -> Sentence:
    row = finding.row
    predicate, template = _TEMPLATES[finding.verdict]
    values = {
        name: "unknown" if row[name] is None else f"{row[name]:.2f}"
        for name in ("similarity", "chance", "same_task")
    }
    clauses = [template.format_map(values)]
    if finding.measure is not IMPORTANCE:
        clauses.append("this is by the paper's measure")
    elif not finding.is_confirmed:
        clauses.append("the paper's measure does not show the difference")
    if finding.decoders[0] != finding.decoders[1]:
        clauses.append(f"their decoders also differ ({' and '.join(finding.decoders)})")
    subject = f"{row['task_a'].capitalize()} and {row['task_b']}"
    return Sentence(subject, predicate, "; ".join(clauses))
