"""`sopa-morph explain`: show which subwords produced each prediction."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.files import write_text
from sopa.inference.locate import find_model
from sopa.report.explanation.layout import DEFAULT_TOP
from sopa.report.explanation.terminal import LEGEND, format_explanation
from sopa.report.output_files import check_output_file, record_output_file
from sopa_morph.cli.arguments import ForceOption, run_command
from sopa_morph.cli.run_files import iter_run_inputs
from sopa_morph.cli.words import (
    EncodingOption,
    JsonOption,
    RunArgument,
    WordsArgument,
    format_json_line,
    load_cli_model,
    read_word_blocks,
    should_use_colour,
    stream_results,
    write_stdout,
)

if TYPE_CHECKING:
    from sopa.api import Explanations

MAX_PAGE_WORDS = 5_000
_BLOCK_BYTES = 1 << 16
_FIRST_BLOCK_POSITIONS, _MAX_BLOCK_POSITIONS = 1 << 16, 1 << 22
"""Estimated ablation work per block: little for a prompt first result, then enough to batch."""
_MAX_BLOCK_SYMBOLS = 1 << 16
"""Output symbols per block. Each has a record and a line of text, so this bounds memory."""


def _split_blocks(
    blocks: Iterable[list[str]], output: str | None, exhaustive: bool
) -> Iterator[list[str]]:
    """Split `blocks` by their estimated work, which their size in bytes does not bound."""
    from sopa.explain.ablation import estimate_ablation_positions

    position_limit = _FIRST_BLOCK_POSITIONS
    for block in blocks:
        start = position_count = symbol_count = 0
        for end, word in enumerate(block, start=1):
            output_length = len(word if output is None else output)
            position_count += estimate_ablation_positions(len(word), output_length, exhaustive)
            symbol_count += output_length
            if position_count >= position_limit or symbol_count >= _MAX_BLOCK_SYMBOLS:
                yield block[start:end]
                start, position_count, symbol_count = end, 0, 0
                position_limit = min(4 * position_limit, _MAX_BLOCK_POSITIONS)
        if start < len(block):
            yield block[start:]


def _collect_page_words(blocks: Iterable[list[str]]) -> list[str]:
    words = list(islice(chain.from_iterable(blocks), MAX_PAGE_WORDS + 1))
    if len(words) > MAX_PAGE_WORDS:
        raise SopaError(f"--html accepts at most {MAX_PAGE_WORDS:,} words. Use --json for more.")
    return words


def explain(
    run: RunArgument,
    words: WordsArgument = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--as", help="Explain this output instead of the prediction. A parse is 'LEMMA TAGS'."
        ),
    ] = None,
    top: Annotated[
        int, typer.Option(min=0, help="Subwords to show, besides those that produced a symbol.")
    ] = DEFAULT_TOP,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Try every subword; several times slower.")
    ] = False,
    morphs: Annotated[bool, typer.Option(help="Show the morphs that each subword covers.")] = True,
    as_json: JsonOption = False,
    html: Annotated[Path | None, typer.Option(help="Write a self-contained page.")] = None,
    encoding: EncodingOption = "utf-8",
    force: ForceOption = False,
) -> None:
    """Show the subwords behind each prediction, the symbols they produced, and their paths.

    For an inflection run, a WORD is a lemma, a space or a tab, and its tags.
    """
    check_output_file(html, "--html", iter_run_inputs(find_model(run)), force, command="explain")
    blocks = read_word_blocks(words, encoding, _BLOCK_BYTES)
    model = load_cli_model(run)

    def explain_block(block: list[str]) -> "Explanations":
        return model.explain(block, output, exhaustive, morphs)

    explain_block([])  # Validate the model and `output` before blocking on stdin.
    colour = should_use_colour()
    blocks = _split_blocks([_collect_page_words(blocks)] if html else blocks, output, exhaustive)

    if html:
        from sopa.report.explanation.html import render_explanation_page

        explanations = list(chain.from_iterable(map(explain_block, blocks)))
        write_text(html, render_explanation_page(explanations, top))
        record_output_file(html, command="explain")
        if as_json:
            for item in explanations:
                write_stdout(format_json_line(item.to_dict()))
        print(f"Wrote {escape_control_characters(str(html))}", file=sys.stderr)
    elif as_json:
        stream_results(
            blocks,
            lambda block: [format_json_line(item.to_dict()) for item in explain_block(block)],
        )
    else:
        stream_results(
            blocks,
            lambda block: [
                f"{format_explanation(item, top, colour)}\n" for item in explain_block(block)
            ],
        )
        write_stdout(f"{LEGEND}\n")


def main(arguments: list[str]) -> None:
    run_command(explain, arguments)
