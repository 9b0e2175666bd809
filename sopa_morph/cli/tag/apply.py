"""`sopa-morph tag apply`: annotate a file with a saved system, as a stream."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sopa_morph.cli.tag import options as o


def apply_model(
    model: o.ModelFile,
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="Text, CoNLL-U, or one token a line; - is standard input."),
    ],
    outside: o.Outside = None,
    confidence: o.Confidence = False,
    explain: o.Explain = False,
    input_format: o.Format = "auto",
    keep: Annotated[
        str,
        Option(help="Columns to leave as FILE has them, with commas: lemma, upos, xpos, feats."),
    ] = "",
    encoding: o.Encoding = "utf-8",
) -> None:
    """Write FILE as CoNLL-U to standard output, with its tags and lemmas filled in."""
    from sopa.tagging.annotation import format_annotation, iter_annotations
    from sopa.tagging.parsing.lines import LineReader
    from sopa.tagging.system import load_system
    from sopa_morph.cli.tag.setup import check_tagger_order
    from sopa_morph.cli.tag.terminal import report_stream_progress

    system, reader = load_system(model), LineReader(file, encoding)
    check_tagger_order(model, system.external_names, outside or [])
    annotations = iter_annotations(
        system,
        reader,
        outside or [],
        None if input_format == "auto" else input_format,
        keep.lower().replace(",", " ").split(),
    )
    with report_stream_progress(writes_stdout=True) as on_progress:
        for chunk, annotation in annotations:
            # CoNLL-U is UTF-8 with LF line endings, regardless of the platform and locale.
            output = format_annotation(system, chunk, annotation, confidence, explain)
            sys.stdout.buffer.write(output.encode())
            sys.stdout.buffer.flush()
            on_progress(reader, len(chunk.words))
