"""The arguments that the `tag` commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

CorpusFile = Annotated[
    Path | None,
    Argument(
        metavar="[CORPUS]",
        help="A tagged CoNLL-U or one-token-a-line file. Default: download UD Slovenian SSJ.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="From tag train or tag combine.")]
Format = Annotated[
    Literal["auto", "conllu", "tokens", "numbered", "text", "sentences"],
    Option(
        "--format", help="tokens and numbered have one token a line, and sentences one sentence."
    ),
]
TagsetName = Annotated[
    Literal["auto", "msd", "msd-sl", "feats", "positional", "atomic"],
    Option(help="Slovene MSDs in English or Slovene codes, UPOS with FEATS, other MSDs, any XPOS."),
]
Taggers = Annotated[
    str,
    Option(help="Built-in taggers, with commas: tnt, tnt-plain, tnt-caps, rules, sopa; or none."),
]
Outside = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="An outside tagger's output for the same tokens. Repeatable."),
]
Learner = Annotated[Literal["logistic", "c45", "cn2", "bayes"], Option(help="The meta-tagger.")]
Features = Annotated[
    Literal["full", "decomposed", "basic", "union"], Option(help="For c45, cn2 and bayes.")
]
Context = Annotated[
    Literal["none", "words", "tokens"],
    Option(help="For c45, cn2 and bayes. words skips punctuation."),
]
Folds = Annotated[int, Option(min=3, max=20, help="Folds, split by document.")]
Epochs = Annotated[
    int, Option(min=1, help="Epochs of each tagger network; scales the lemmatizer's too.")
]
Seed = Annotated[int, Option(min=0, help="Random seed for the folds and the networks.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Processes. Default: one for each core, at most 8.")
]
Encoding = Annotated[str, Option(help="The encoding of the input files.")]
Confidence = Annotated[bool, Option("--confidence", help="Add TagConfidence to MISC.")]
Explain = Annotated[
    bool, Option("--explain", help="Comment on the taggers' disputes and each lemma's source.")
]

DEFAULT_EPOCHS = 12
