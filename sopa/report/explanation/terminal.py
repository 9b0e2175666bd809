"""Format an explanation as terminal text."""

from collections.abc import Sequence

from sopa.data.text import escape_control_characters
from sopa.explain.record import STRONG_EFFECT, Explanation, Subword
from sopa.report.explanation.layout import (
    DEFAULT_TOP,
    align_columns,
    build_path_arcs,
    format_edits,
    format_missed_exponent,
    format_morph_labels,
    format_morph_texts,
    format_step,
    mark_span,
    render_markers,
    select_subwords,
)

LEGEND = (
    "Effect and importance: how far the log-odds of the symbol, and of the whole output, fall\n"
    "without the subword. Without: the output's probability then.\n"
    f"Evidence is strong from an effect of {STRONG_EFFECT}, at which the odds halve.\n"
    "Morphs are inferred from the output, not read from the network.\n"
    "Paths: →x main step, ↻x self-loop, ε epsilon step; ^ and $ are the word's edges."
)


def _mark_subword(explanation: Explanation, subword: Subword) -> str:
    return mark_span(explanation.word, subword.start, subword.end)


def _format_path(path: str, symbols: Sequence[str]) -> str:
    return " ".join(
        (arcs.epsilon or f"→{arcs.main}") + (arcs.loop and f" ↻{arcs.loop}")
        for arcs in build_path_arcs(path, symbols)
    )


def _align_used_columns(rows: list[tuple[str, ...]], alignments: str) -> list[str]:
    """Align a header and rows, without the columns that are empty in every row."""
    indices = [i for i in range(len(alignments)) if any(row[i] for row in rows[1:])]
    used_rows = ([row[index] for index in indices] for row in rows)
    return align_columns(used_rows, "".join(alignments[index] for index in indices))


def _format_output_table(explanation: Explanation) -> list[str]:
    rows: list[tuple[str, ...]] = [
        ("Output", "From", "Effect", "Evidence", "Morphs", "", "Input tag", "Effect")
    ]
    for output in explanation.outputs:
        source_cells = "no one subword", "", "", "", ""
        if source := explanation.source(output):
            source_cells = (
                _mark_subword(explanation, source),
                f"{output.effect:.1f}",
                output.strength or "",
                format_morph_labels(explanation.find_morphs(source)),
                format_missed_exponent(explanation, output),
            )
        feature = escape_control_characters(output.feature or "")
        feature_effect = feature and f"{output.feature_effect:.1f}"
        rows.append((format_step(output), *source_cells, feature, feature_effect))
    return _align_used_columns(rows, "<<><<<<>")


def _format_subword_table(explanation: Explanation, top: int) -> list[str]:
    rows: list[tuple[str, ...]] = [
        ("Subword", "Morphs", "Importance", "Without", "Pattern", "Score", "Path")
    ]
    for _, subword in select_subwords(explanation, top):
        leading_cells = (
            _mark_subword(explanation, subword),
            format_morph_labels(explanation.find_morphs(subword)),
            f"{subword.importance:.1f}",
            f"{subword.probability_without:.2f}",
        )
        for pattern, score, _, path in subword.matches:
            rows.append(
                (*leading_cells, str(pattern), f"{score:.1f}", _format_path(path, subword.symbols))
            )
            leading_cells = "", "", "", ""
        if not subword.matches:
            rows.append((*leading_cells, "", "", ""))
    return _align_used_columns(rows, "<<>>>><")


def format_explanation(
    explanation: Explanation, top: int = DEFAULT_TOP, colour: bool = False
) -> str:
    """Format the prediction, the source subword of each symbol, and the subwords by importance."""
    title = escape_control_characters(
        " ".join(filter(None, (explanation.word, explanation.input_tags)))
    )
    notes = [*map(escape_control_characters, explanation.flags)]
    if explanation.probability is not None:
        title += " → " + escape_control_characters(explanation.prediction.replace("\t", " "))
        notes.insert(0, f"probability {explanation.probability:.2f}")
    if colour:
        title = f"\x1b[1m{title}\x1b[0m"
    lines = [f"{title}  ({', '.join(notes)})" if notes else title]
    summary = []
    if morphs := explanation.morphs:
        texts, labels = format_morph_texts(morphs), format_morph_labels(morphs)
        summary.append(f"  Morphs: {texts}" + f"  {labels}" * (labels != texts))
    if edits := format_edits(explanation):
        summary.append("  Edits: " + ", ".join(map(" ".join, edits)))
    lines += ["", *summary] * bool(summary)
    if explanation.outputs:
        lines += ["", *(f"  {line}" for line in _format_output_table(explanation))]
    if explanation.subwords:
        lines += ["", *(f"  {line}" for line in _format_subword_table(explanation, top))]
    return render_markers("\n".join([*lines, ""]), colour)
