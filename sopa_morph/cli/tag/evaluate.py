"""`sopa-morph tag evaluate`: score a saved system on a gold file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sopa_morph.cli.tag import options as o


def evaluate_model(
    model: o.ModelFile,
    gold: Annotated[
        Path, Argument(metavar="GOLD", help="A tagged CoNLL-U or one-token-a-line file.")
    ],
    outside: o.Outside = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    encoding: o.Encoding = "utf-8",
) -> None:
    """Print the accuracy of the tags and lemmas that MODEL gives to the tokens of GOLD."""
    from sopa.tagging.scoring import evaluate_system
    from sopa.tagging.system import load_system
    from sopa_morph.cli.tag.setup import check_tagger_order
    from sopa_morph.cli.tag.terminal import print_table, report_stream_progress

    system = load_system(model)
    check_tagger_order(model, system.external_names, outside or [])
    with report_stream_progress(writes_stdout=False) as on_progress:
        scores = evaluate_system(
            system, gold, encoding=encoding, outside=outside or [], on_progress=on_progress
        )
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    labels = {"tag": f"Tag ({system.tagset.name})", "all": "All of them"}
    print_table(
        ["Accuracy", *(f"{count:,} {subset}" for subset, count in scores.counts.items())],
        (
            [
                labels.get(measure, measure.upper()),
                *("" if share is None else f"{share:.2%}" for share in shares.values()),
            ]
            for measure, shares in scores.accuracy.items()
        ),
    )
    if scores.lemma_sources:
        print_table(
            ["Lemma source", "Tokens", "Accuracy"],
            (
                [source, f"{values['count']:,}", f"{values['accuracy']:.2%}"]
                for source, values in scores.lemma_sources.items()
            ),
        )
