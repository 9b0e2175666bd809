"""`sopa-morph tag train`: train taggers and their meta-tagger."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sopa.errors import SopaError
from sopa_morph.cli.arguments import ForceOption
from sopa_morph.cli.tag import options as o


def train_model(
    invocation: Context,
    corpus: o.CorpusFile = None,
    *,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    taggers: o.Taggers = "tnt,rules,sopa",
    outside: o.Outside = None,
    learner: o.Learner = "logistic",
    features: o.Features = "basic",
    context: o.Context = "tokens",
    tagset: o.TagsetName = "auto",
    folds: o.Folds = 10,
    networks: Annotated[
        int, Option(min=1, help="SoPa networks; each is trained without one fold.")
    ] = 2,
    epochs: o.Epochs = o.DEFAULT_EPOCHS,
    lemmas: Annotated[bool, Option(help="Train a lemmatizer, if CORPUS has lemmas.")] = True,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    encoding: o.Encoding = "utf-8",
    force: ForceOption = False,
) -> None:
    """Train the best system, and save it."""
    from sopa.report.output_files import check_output_file, record_output_file
    from sopa.tagging.system import add_annotators, save_system, train_system
    from sopa_morph.cli.tag import setup
    from sopa_morph.cli.tag.terminal import create_task_runner, print_status, print_table

    command = invocation.command_path  # `tag combine` calls this function too.
    inputs = filter(None, [corpus, *(outside or [])])
    check_output_file(out, "--out", inputs, force, command=command)
    if networks > folds:
        raise SopaError(f"--networks must be at most --folds ({folds}), got {networks}.")
    trainers = setup.build_trainers(taggers, epochs, seed)
    if not trainers and not outside:
        raise SopaError(f"--taggers must name a tagger unless --outside is set, got {taggers!r}.")
    file, tagged_corpus = setup.load_corpus(corpus, tagset, encoding)
    external_taggers = setup.load_external_taggers(
        outside or [], file, tagged_corpus.tagset, encoding
    )
    setup.check_external_taggers(external_taggers, tagged_corpus)
    meta_trainer = setup.build_meta_trainer(learner, features, context)
    fold_indices = setup.assign_folds(tagged_corpus, folds, seed) if trainers else None
    if "sopa" in trainers:
        print_status("A network takes about two minutes of one core for 100,000 tokens.")
    with create_task_runner(jobs) as runner:
        system, accuracies = train_system(
            tagged_corpus,
            trainers,
            external_taggers,
            meta_trainer,
            fold_indices,
            networks,
            runner,
        )
        train_decoder = setup.build_decoder_trainer(epochs, seed) if lemmas else None
        system = add_annotators(system, file, tagged_corpus, train_decoder)
    save_system(system, out)
    record_output_file(out, command=command)
    rows = ([name, f"{accuracy:.2%}"] for name, accuracy in accuracies.items())
    print_table(["Tagger", "Held-out words right"], rows)
    print_status(f"Saved {out}, which fills {', '.join(system.list_columns()).upper()}.")
