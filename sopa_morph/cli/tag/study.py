"""`sopa-morph tag study`: the slides' experiment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sopa.errors import SopaError
from sopa_morph.cli.arguments import ForceOption
from sopa_morph.cli.tag import options as o

if TYPE_CHECKING:
    import polars as pl


def cross_validate_taggers(
    corpus: o.CorpusFile = None,
    out: Annotated[Path, Option(help="The output directory for tables and charts.")] = Path(
        "multirun/tag-study"
    ),
    taggers: o.Taggers = "tnt,rules",
    outside: o.Outside = None,
    tagset: o.TagsetName = "auto",
    folds: o.Folds = 10,
    epochs: o.Epochs = o.DEFAULT_EPOCHS,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    encoding: o.Encoding = "utf-8",
    force: ForceOption = False,
) -> None:
    """Cross-validate taggers and 36 ways to combine them."""
    from sopa.tagging.study.experiment import run_study
    from sopa.tagging.study.output_directory import check_study_directory, write_study
    from sopa_morph.cli.tag import setup
    from sopa_morph.cli.tag.terminal import create_task_runner, print_status

    check_study_directory(out, list(filter(None, [corpus, *(outside or [])])), force)
    trainers = setup.build_trainers(taggers, epochs, seed)
    if (tagger_count := len(trainers) + len(outside or [])) < 2:
        raise SopaError(
            f"--taggers and --outside must specify at least 2 taggers, got {tagger_count}."
        )
    file, tagged_corpus = setup.load_corpus(corpus, tagset, encoding)
    external = setup.load_external_taggers(outside or [], file, tagged_corpus.tagset, encoding)
    setup.check_external_taggers(external, tagged_corpus)
    for name, tagger in external.items():
        trainers[name] = tagger.get_trained_tagger
    fold_indices = setup.assign_folds(tagged_corpus, folds, seed)
    if "sopa" in trainers and folds > 3:
        print_status(
            f"Nested folds train {folds * (folds + 1) // 2} networks; --folds 3 would train 6."
        )
    with create_task_runner(jobs) as runner:
        result = run_study(tagged_corpus, trainers, fold_indices, runner)
    print_study_tables(write_study(result, out))
    print_status(f"Tables and charts are in {out}.")


def print_study_tables(tables: dict[str, "pl.DataFrame"]) -> None:
    from sopa_morph.cli.tag.terminal import print_table

    grid = tables["grid"].pivot("context", index=["classifier", "features"], values="right_choice")
    print_table(
        ["Right choice", *(f"Context: {name}" for name in grid.columns[2:])],
        (
            [f"{name}/{features}", *(f"{value:.1%}" for value in values)]
            for name, features, *values in grid.rows()
        ),
    )
    errors = tables["errors"][
        "method", "right_choice", "error_rate", "errors_removed", "p_permutation"
    ]
    print_table(
        ["Method", "Right choice", "Word errors", "Errors removed", "p"],
        (
            [method, f"{choice:.1%}", f"{rate:.2%}", f"{removed:.1%}", f"{p_value:.4f}"]
            for method, choice, rate, removed, p_value in errors.rows()
        ),
    )
    print_table(
        ["The slides conclude", "Points", "p", "Verdict"],
        (
            [claim, f"{100 * difference:+.1f}", f"{p_value:.4f}", verdict]
            for claim, _, difference, p_value, verdict in tables["conclusions"].rows()
        ),
    )
