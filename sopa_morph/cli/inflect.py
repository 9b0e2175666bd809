"""`sopa-morph inflect`: forms for lemmas and tags, or the paradigm of a lemma."""

from typing import TYPE_CHECKING, Annotated

import typer

from sopa_morph.cli.arguments import run_command
from sopa_morph.cli.predict import BLOCK_BYTES, BeamOption, MinProbabilityOption, format_tsv_line
from sopa_morph.cli.words import (
    EncodingOption,
    JsonOption,
    RunArgument,
    format_json_line,
    load_cli_model,
    read_word_blocks,
    stream_results,
    write_stdout,
)

if TYPE_CHECKING:
    from sopa.inference.inflection import Inflection

_MAX_BLOCK_PARADIGMS = 64
"""A lemma alone can give a thousand forms, so the size of a block does not bound its memory."""


def inflect(
    run: RunArgument,
    lemma: Annotated[
        str | None,
        typer.Argument(help="Default: standard input, with a lemma, a tab and tags on each line."),
    ] = None,
    tags: Annotated[
        str | None, typer.Argument(help="Such as 'N;DAT;PL'. Default: the whole paradigm.")
    ] = None,
    pos: Annotated[
        str | None, typer.Option(help="The part of speech of a paradigm, such as V.")
    ] = None,
    beam: BeamOption = 1,
    min_probability: MinProbabilityOption = 0.0,
    as_tsv: Annotated[bool, typer.Option("--tsv", help="Write a paradigm as lines.")] = False,
    as_json: JsonOption = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Print each lemma, its tags, the form, the probability and any flags, separated by tabs.

    A lemma without tags gives its paradigm, as a grid if it is an argument.
    """
    texts = None if lemma in (None, "-") else ["\t".join(filter(None, [lemma, tags]))]
    blocks = read_word_blocks(texts, encoding, BLOCK_BYTES // max(1, beam))
    model = load_cli_model(run)
    from sopa.inference.inflection import inflect_texts

    def inflect_block(block: list[str]) -> list[list["Inflection"]]:
        return inflect_texts(model.network, model.directory, block, beam, min_probability, pos)

    def format_line(item: "Inflection") -> str:
        if as_json:
            return format_json_line(item.to_dict())
        return format_tsv_line([item.lemma, item.tags], *item[2:], beam)

    inflect_block([])  # Validate the model and the options before blocking on stdin.
    if texts and not (as_tsv or as_json):
        from sopa.report.paradigm import format_paradigm

        (items,) = inflect_block(texts)
        write_stdout(format_paradigm(items) if len(items) > 1 else format_line(items[0]))
        return
    stream_results(
        (chunk for block in blocks for chunk in _split_paradigm_blocks(block)),
        lambda block: ["".join(map(format_line, items)) for items in inflect_block(block)],
    )


def _split_paradigm_blocks(block: list[str]) -> list[list[str]]:
    lemma_indices = [index for index, text in enumerate(block) if "\t" not in text.strip()]
    starts = [0, *lemma_indices[_MAX_BLOCK_PARADIGMS::_MAX_BLOCK_PARADIGMS]]
    return [block[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def main(arguments: list[str]) -> None:
    run_command(inflect, arguments)
