"""`sopa-morph tag`: tag running text, and combine taggers."""

import gc

import typer

from sopa_morph.cli.tag.apply import apply_model
from sopa_morph.cli.tag.combine import combine_taggers
from sopa_morph.cli.tag.evaluate import evaluate_model
from sopa_morph.cli.tag.study import cross_validate_taggers
from sopa_morph.cli.tag.train import train_model

app = typer.Typer(
    help="Tag and lemmatize running text, and combine taggers.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("study")(cross_validate_taggers)
app.command("train")(train_model)
app.command("apply")(apply_model)
app.command("evaluate")(evaluate_model)
app.command("combine")(combine_taggers)


def main(arguments: list[str]) -> None:
    # A corpus is about a million small long-lived objects. At the default threshold, cyclic garbage
    # collection takes 10% of the run time.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, *thresholds[1:])
    try:
        app(arguments, prog_name="sopa-morph tag")
    finally:
        gc.set_threshold(*thresholds)
