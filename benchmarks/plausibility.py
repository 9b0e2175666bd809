"""Measure how often the source subword of a case, tense or plural tag overlaps its affix."""

from pathlib import Path
from statistics import fmean

import typer

from benchmarks.trained import OUTPUT_DIRECTORY, get_or_train_run, print_table
from tests.support.plausibility import TAGS_BY_CATEGORY, collect_tag_spans


def main(out: Path = OUTPUT_DIRECTORY, langs: str = "hun,tur,eng,demo_hun,demo_eng") -> None:
    rows = []
    for lang in langs.split(","):
        overlaps: dict[str, list[list[float]]] = {category: [] for category in TAGS_BY_CATEGORY}
        for category, affix, length, spans in collect_tag_spans(
            lang, get_or_train_run(out, lang, "analysis").directory
        ):
            span_positions = [
                set(range(max(1, start), min(end, length + 1))) for start, end in spans
            ]
            overlaps[category].append(
                [len(positions & affix) / max(1, len(positions)) for positions in span_positions]
            )
        for category, shares in overlaps.items():
            if shares:
                cells = (
                    f"{fmean(share > 0 for share in column):.1%} ({fmean(column):.0%})"
                    for column in zip(*shares, strict=True)
                )
                rows.append((lang, category, f"{len(shares):,}", *cells))
    print_table(("Language", "Tags", "Count", "By importance", "By score", "At random"), *rows)


if __name__ == "__main__":
    typer.run(main)
