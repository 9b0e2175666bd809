"""`sopa-morph gloss`: interlinear glosses of words."""

import sys
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sopa.data.text import escape_control_characters
from sopa.errors import SopaError
from sopa.files import write_text
from sopa.inference.locate import find_model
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
    stream_results,
    write_stdout,
)

if TYPE_CHECKING:
    from sopa.grammar.glossing import Gloss

MAX_DOCUMENT_WORDS = 5_000
_BLOCK_BYTES = 1 << 18


def _collect_document_words(blocks: Iterable[list[str]]) -> list[str]:
    words = list(islice(chain.from_iterable(blocks), MAX_DOCUMENT_WORDS + 1))
    if len(words) > MAX_DOCUMENT_WORDS:
        raise SopaError(
            f"--html and --latex accept at most {MAX_DOCUMENT_WORDS:,} words. Use --json for more."
        )
    return words


def gloss(
    run: RunArgument,
    words: WordsArgument = None,
    beam: Annotated[int, typer.Option(help="Search for this many readings of each word.")] = 1,
    min_probability: Annotated[
        float, typer.Option(help="Leave out further readings that are less likely than this.")
    ] = 0.01,
    as_json: JsonOption = False,
    latex: Annotated[bool, typer.Option("--latex", help="Write a gb4e document.")] = False,
    html: Annotated[Path | None, typer.Option(help="Write a self-contained page.")] = None,
    encoding: EncodingOption = "utf-8",
    force: ForceOption = False,
) -> None:
    """Split each word into morphs and gloss them by the Leipzig rules. RUN is a parse run."""
    from sopa.report.output_files import check_output_file, record_output_file

    if as_json + latex + bool(html) > 1:
        raise SopaError("--json, --latex and --html exclude each other. Give one of them.")
    model_path = find_model(run)
    inputs = chain(iter_run_inputs(model_path), model_path.parent.glob("*.json"))
    check_output_file(html, "--html", inputs, force, command="gloss")
    blocks = read_word_blocks(words, encoding, _BLOCK_BYTES // max(1, beam))
    model = load_cli_model(run)

    def gloss_block(block: list[str]) -> list["Gloss"]:
        return model.gloss(block, beam, min_probability)

    gloss_block([])  # Validate the run and the options before blocking on stdin.
    if html:
        from sopa.report.grammar.html import render_gloss_page

        write_text(html, render_gloss_page(gloss_block(_collect_document_words(blocks))))
        record_output_file(html, command="gloss")
        print(f"Wrote {escape_control_characters(str(html))}", file=sys.stderr)
    elif latex:
        from sopa.report.grammar.latex import render_gloss_document

        write_stdout(render_gloss_document(gloss_block(_collect_document_words(blocks))))
    elif as_json:
        stream_results(
            blocks, lambda block: [format_json_line(item.to_dict()) for item in gloss_block(block)]
        )
    else:
        from sopa.report.grammar.terminal import format_gloss

        stream_results(
            blocks, lambda block: [f"{format_gloss(item)}\n" for item in gloss_block(block)]
        )


def main(arguments: list[str]) -> None:
    run_command(gloss, arguments)
