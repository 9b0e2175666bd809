"""`sopa-morph tag combine`: `train` and `apply` with only external taggers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from sopa.errors import SopaError
from sopa_morph.cli.arguments import ForceOption
from sopa_morph.cli.tag import options as o
from sopa_morph.cli.tag.apply import apply_model
from sopa_morph.cli.tag.train import train_model


def combine_taggers(
    invocation: Context,
    files: Annotated[
        list[Path], Argument(metavar="FILE FILE...", help="Each tagger's output for one text.")
    ],
    gold: Annotated[Path | None, Option(help="Learn: the same text with gold tags.")] = None,
    out: Annotated[Path | None, Option(metavar="MODEL", help="Learn: the file to write.")] = None,
    model: Annotated[Path | None, Option(help="Apply: a model trained with --gold.")] = None,
    learner: o.Learner = "logistic",
    features: o.Features = "basic",
    context: o.Context = "tokens",
    tagset: o.TagsetName = "auto",
    confidence: o.Confidence = False,
    explain: o.Explain = False,
    encoding: o.Encoding = "utf-8",
    force: ForceOption = False,
) -> None:
    """Learn to combine outside taggers' files (--gold, --out), or apply that (--model).

    Give the taggers in the same order both times. They must not have been trained on the gold text.
    """
    if len(files) < 2:
        raise SopaError(f"combine requires at least 2 FILE arguments, got {len(files)}.")
    if gold and out and not model:
        train_model(
            invocation,
            gold,
            out=out,
            taggers="none",
            outside=files,
            learner=learner,
            features=features,
            context=context,
            tagset=tagset,
            encoding=encoding,
            force=force,
        )
    elif model and not gold and not out:
        apply_model(model, files[0], files, confidence, explain, encoding=encoding)
    else:
        raise SopaError("Pass either --gold and --out (to train) or only --model (to apply).")
