"""Render glosses and the exponent table as documents for XeLaTeX."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from sopa.data.text import escape_control_characters
from sopa.grammar.glossing import Gloss
from sopa.grammar.table import Exponent, Grammar
from sopa.report.grammar import summary
from sopa.report.grammar.interlinear import Cell, build_words

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&{}"},
        # Braces keep brackets from becoming optional arguments, and ligatures from forming.
        **{character: f"{{{character}}}" for character in "[]*`'\""},
        "\\": r"\textbackslash{}",
        "_": r"\textunderscore{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "∅": r"\ensuremath{\emptyset}",
        "→": r"\ensuremath{\rightarrow}",
    }
)
_MAIN_FONT_SCRIPTS = "LATIN", "GREEK", "CYRILLIC", "MODIFIER", "COMBINING"
_FONT_NAMES = {"ARABIC": "Noto Naskh Arabic"} | {
    script: f"Noto Serif CJK {region}"
    for script, region in {"HANGUL": "KR", "CJK": "JP", "HIRAGANA": "JP", "KATAKANA": "JP"}.items()
}
_SHAPED_SCRIPTS = "ARABIC", "HEBREW", "SYRIAC", "DEVANAGARI", "BENGALI", "GUJARATI", "TAMIL"


def _get_script(character: str) -> str:
    """Return the script of a letter that the main font lacks, or an empty string."""
    if character.isascii() or unicodedata.category(character)[0] not in "LM":
        return ""
    script = re.split("[ -]", unicodedata.name(character, ""))[0]
    return "" if script in _MAIN_FONT_SCRIPTS else script


def escape_latex(text: str) -> str:
    """Return `text` so that it prints as typed, with other scripts in their own font."""
    parts = []
    runs = groupby(escape_control_characters(text), lambda c: c == "◌" or bool(_get_script(c)))
    for is_other_script, run in runs:
        escaped = "".join(run).translate(_ESCAPES).replace("--", "-{}-{}")
        parts.append(rf"\mbox{{\scriptfamily{{}}{escaped}}}" if is_other_script else escaped)
    return "".join(parts)


def _build_document(body: str, packages: str) -> str:
    scripts = Counter(filter(None, map(_get_script, body))).most_common(1)
    script = scripts[0][0] if scripts else ""
    font = _FONT_NAMES.get(script, f"Noto Serif {script.title()}".strip())
    options = f"[Script={script.title()}]" if script in _SHAPED_SCRIPTS else ""
    return (
        "% Compile with xelatex, twice for a table.\n"
        "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{fontspec}\n"
        "\\IfFontExistsTF{Noto Serif}{\\setmainfont{Noto Serif}}{}\n"
        f"\\IfFontExistsTF{{{font}}}{{\\newfontfamily\\scriptfamily{{{font}}}{options}}}"
        "{\\newcommand\\scriptfamily{}}\n"
        f"{packages}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )


def _format_label(label: str) -> str:
    """Small capitals show only for lowercase letters. Mixed case, as in `Case=Dat`, is kept."""
    return rf"\textsc{{{escape_latex(label.lower())}}}" if label.isupper() else escape_latex(label)


def _format_cell_gloss(cell: Cell) -> str:
    return _format_label(cell.before) + escape_latex(cell.lemma) + _format_label(cell.label)


def _format_example(gloss: Gloss) -> str:
    flags = f"; {', '.join(gloss.flags)}" if gloss.flags else ""
    if gloss.probability is None or not (words := build_words(gloss)):
        return f"\\ex {escape_latex(gloss.word + flags)}"
    upper = " ".join(f"{{{'-'.join(escape_latex(c.text) for c in cells)}}}" for cells in words)
    lower = " ".join(f"{{{'-'.join(map(_format_cell_gloss, cells))}}}" for cells in words)
    note = escape_latex(f"{gloss.tags}; {gloss.probability:.2f}{flags}")
    return f"\\ex\\gll {upper}\\\\\n  {lower}\\\\\n  \\glt {{\\footnotesize ({note})}}"


def render_gloss_document(glosses: Sequence[Gloss]) -> str:
    """Return numbered gb4e examples. The readings of an ambiguous word are sub-examples."""
    lines = []
    for gloss in glosses:
        if gloss.alternatives:
            readings = map(_format_example, (gloss, *gloss.alternatives))
            lines += [r"\ex\begin{xlist}", *readings, r"\end{xlist}"]
        elif gloss.word:
            lines.append(_format_example(gloss))
    body = "\n".join([r"\begin{exe}", *lines, r"\end{exe}"]) if lines else r"\mbox{}"
    return _build_document(body, "\\usepackage{gb4e}\n\\noautomath")


def _format_exponent_rows(exponent: Exponent) -> Iterator[str]:
    main, rare = summary.split_allomorphs(exponent)
    for index, item in enumerate(main):
        text = rf"\textit{{{escape_latex(summary.format_allomorph(item))}}}"
        if item.label != exponent.unit:
            text += rf" {{\scriptsize {_format_label(item.label).replace('.', r'.\allowbreak{}')}}}"
        condition = item.condition
        cells = (
            "" if index else _format_label(exponent.unit).replace(".", r".\allowbreak{}"),
            text,
            summary.format_position(item),
            f"{item.count:,}",
            escape_latex(f"{item.share:.0%}"),
            escape_latex(condition.description) if condition else "",
            escape_latex(f"{condition.accuracy:.0%}") if condition else "",
            rf"\textit{{{escape_latex(', '.join(item.examples[:2]))}}}",
        )
        yield " & ".join(cells) + r"\\"
    if rare:
        count = sum(item.count for item in rare)
        yield rf" & {len(rare):,} rare & & {count:,} & & & &\\"
    yield r"\addlinespace"


def render_grammar_document(grammar: Grammar, name: str) -> str:
    """Return one long table for each part of speech."""
    lines = [rf"\section*{{Exponents of {escape_latex(name)}}}"]
    lines += (f"{escape_latex(warning)}\n" for warning in summary.list_warnings(grammar))
    lines.append(r"\footnotesize\setlength\tabcolsep{4pt}")
    for part_of_speech, exponents in groupby(grammar.exponents, lambda item: item.part_of_speech):
        lines += (
            r"\begin{longtable}{@{}P{2cm}P{2.2cm}lrrP{3.7cm}rP{3.3cm}@{}}",
            rf"\caption{{{escape_latex(part_of_speech or 'All words')}. Accuracy is that of the "
            r"condition on held-out lemmas.}\\\toprule",
            r"Feature & Allomorph & Position & Count & Share & Condition & Acc. & Examples\\",
            r"\midrule\endfirsthead\toprule",
            r"Feature & Allomorph & Position & Count & Share & Condition & Acc. & Examples\\",
            r"\midrule\endhead\bottomrule\endfoot",
            *(row for exponent in exponents for row in _format_exponent_rows(exponent)),
            r"\end{longtable}",
        )
    packages = (
        "\\usepackage{array,booktabs,longtable}\n"
        r"\newcolumntype{P}[1]{>{\raggedright\arraybackslash}p{#1}}"
    )
    return _build_document("\n".join(lines), packages)
