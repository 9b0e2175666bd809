"""Format the pattern catalogue as text, and convert a pattern's automaton to arcs."""

from collections.abc import Sequence

from sopa.data.text import escape_control_characters
from sopa.explain.catalogue import PatternEntry, Shares
from sopa.explain.markers import Marker, rank_cores
from sopa.report.explanation.layout import Arcs, align_columns, escape_symbols

_MIN_STEP_SHARE = 0.05
"""Steps taken by a smaller share of a pattern's uses are not drawn."""


def _format_label(symbols: Shares) -> str:
    frequent_symbols = [
        escape_symbols(symbol) for symbol, share in symbols if share >= _MIN_STEP_SHARE
    ]
    return " ".join(frequent_symbols)


def build_pattern_arcs(entry: PatternEntry) -> list[Arcs]:
    """Return the arcs of each state, labelled with their most frequent symbols."""
    arcs = []
    for main, epsilon, loop in entry.build_automaton():
        epsilon_label = f"ε {epsilon:.0%}" if epsilon >= _MIN_STEP_SHARE else ""
        arcs.append(
            Arcs(
                _format_label(main) or ("" if epsilon_label else "…"),
                epsilon_label,
                _format_label(loop),
            )
        )
    return arcs


def _join_subwords(shares: Shares) -> str:
    return " ".join(escape_symbols(text) for text, _ in shares)


def format_catalogue_table(entries: Sequence[PatternEntry]) -> str:
    """Format the catalogue as a table with one row per pattern and associated output."""
    rows = [("Pattern", "Words", "Typical subwords", "Predicts", "", "From", "Example")]
    for entry in entries:
        leading_cells = str(entry.pattern), str(entry.words), _join_subwords(entry.subwords[:4])
        for output, share in entry.outputs:
            sources = entry.compute_subword_shares(output)
            example = escape_control_characters(entry.find_example(output, sources[0][0]))
            rows.append(
                (
                    *leading_cells,
                    escape_control_characters(output),
                    f"{share:.0%}",
                    _join_subwords(sources),
                    example,
                )
            )
            leading_cells = "", "", ""
        if not entry.outputs:
            rows.append((*leading_cells, "", "", "", escape_control_characters(entry.examples[0])))
    return "\n".join(align_columns(rows, ">><<><<"))


def format_marker_table(markers: Sequence[Marker], output: str, word_count: int) -> str:
    """Format the main cores of `output`, then one row per pattern, which starts with its core."""
    cores = ", ".join(
        f"{escape_symbols(core)} {share:.0%}" for core, share in rank_cores(markers)[:5]
    )
    title = (
        f"{escape_control_characters(output)} is in {word_count:,} of the predictions. "
        f"Cores by share of importance: {cores or 'none'}"
    )
    rows = [("Core", "Shared by", "Pattern", "Words", "Importance", "Typical subwords", "Example")]
    rows += [
        (
            escape_symbols(core),
            f"{core_share:.0%}" * bool(core),
            str(entry.pattern),
            str(entry.words),
            f"{entry.importance:.1f}",
            _join_subwords(entry.subwords[:4]),
            escape_control_characters(entry.examples[0]),
        )
        for entry, core, core_share, _ in markers
    ]
    return "\n".join([title, "", *align_columns(rows, "<>>>><<")])


def draw_automaton(entry: PatternEntry) -> str:
    """Draw the automaton, with self-loops above the states and epsilon steps below the arrows."""
    loop_row, state_row, epsilon_row = [""], ["(0)"], [""]
    for state_index, arcs in enumerate(build_pattern_arcs(entry), 1):
        state = f"(({state_index}))" if state_index == entry.states - 1 else f"({state_index})"
        loop_row += ["", arcs.loop and f"↻ {arcs.loop}"]
        state_row += [f"── {arcs.main} ─▶" if arcs.main else "┄┄┄┄┄┄▶", state]
        epsilon_row += [arcs.epsilon and f"┄ {arcs.epsilon}", ""]
    rows = [row for row in (loop_row, state_row, epsilon_row) if any(row)]
    return "\n".join(f"  {text}" for text in align_columns(rows, "<" * len(state_row)))


def format_pattern_details(entry: PatternEntry) -> str:
    """Format one pattern's statistics, automaton, subwords, examples and outputs."""
    rows = [
        (
            "Subwords",
            ", ".join(f"{escape_symbols(text)} {share:.0%}" for text, share in entry.subwords),
        ),
        ("Examples", ", ".join(map(escape_control_characters, entry.examples))),
    ]
    for output, share in entry.outputs:
        sources = _join_subwords(entry.compute_subword_shares(output))
        rows.append(
            (
                "Predicts",
                f"{escape_control_characters(output)} in {share:.0%} of its words: {sources}",
            )
        )
    title = (
        f"Pattern {entry.pattern}: {entry.states} states, used by {entry.words:,} words, "
        f"mean importance {entry.importance:.1f}"
    )
    return "\n".join(
        [
            title,
            "",
            draw_automaton(entry),
            "",
            *(f"  {line}" for line in align_columns(rows, "<<")),
            "",
        ]
    )
