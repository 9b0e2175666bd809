"""`sopa-morph predict`: one line of output for each word."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from sopa.data.text import escape_control_characters
from sopa_morph.cli.arguments import run_command
from sopa_morph.cli.words import (
    EncodingOption,
    JsonOption,
    RunArgument,
    WordsArgument,
    format_json_line,
    load_cli_model,
    read_word_blocks,
    stream_results,
)

if TYPE_CHECKING:
    from sopa.inference.prediction import Alternative

BLOCK_BYTES = 1 << 18

BeamOption = Annotated[int, typer.Option(help="Search for this many outputs of each input.")]
MinProbabilityOption = Annotated[
    float, typer.Option(help="Leave out further outputs that are less likely than this.")
]


def _split_columns(text: str, column_count: int) -> list[str]:
    return [text] if column_count == 1 else list(text.partition("\t")[::2])


def format_tsv_line(
    input_cells: list[str],
    output: str,
    probability: float | None,
    flags: Sequence[str],
    alternatives: Sequence["Alternative"],
    beam: int,
    output_column_count: int = 1,
) -> str:
    """Format a prediction as a TSV line, padded to the column count of `beam` outputs."""
    cells = [*input_cells, *_split_columns(output, output_column_count)]
    cells += "" if probability is None else f"{probability:.4f}", ",".join(flags)
    for text, value in alternatives:
        cells += *_split_columns(text, output_column_count), f"{value:.4f}"
    if not "".join(cells).isprintable():
        cells = [escape_control_characters(cell) for cell in cells]
    padding_count = (output_column_count + 1) * (beam - 1 - len(alternatives))
    return "\t".join(cells) + "\t" * padding_count + "\n"


def predict(
    run: RunArgument,
    words: WordsArgument = None,
    beam: BeamOption = 1,
    min_probability: MinProbabilityOption = 0.0,
    as_json: JsonOption = False,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Print each word, its prediction, the probability and any flags, separated by tabs.

    A parse run predicts a lemma and tags, as two columns.
    With --beam, each further output and its probability follow on the same line.
    """
    blocks = read_word_blocks(words, encoding, BLOCK_BYTES // max(1, beam))
    model = load_cli_model(run)
    model.predict([], beam, min_probability)  # Validate the options before blocking on stdin.
    task = model.network.task
    input_count, output_count = len(task.source.columns), len(task.target.columns)

    def predict_block(block: list[str]) -> list[str]:
        results = model.predict(block, beam, min_probability)
        if as_json:
            return [format_json_line(result.to_dict()) for result in results]
        return [
            format_tsv_line(
                _split_columns(result.word, input_count), *result[1:], beam, output_count
            )
            for result in results
        ]

    stream_results(blocks, predict_block)


def main(arguments: list[str]) -> None:
    run_command(predict, arguments)
