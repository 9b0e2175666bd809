"""Train the edit decoder of a tagging system, with the settings of `task=inflection`."""

from collections.abc import Sequence

from datamodules.module import MorphologyDataModule
from models.tagger import build_cpu_trainer, isolate_training
from models.transducer import Transducer
from sopa.data.dataset import Dataset
from sopa.data.table import Row, Table
from sopa.nn.seq2seq import Seq2Seq
from sopa.tagging.lemmas.decoder import TASK, LemmaDecoder, format_features
from sopa.tagging.tagsets import Tagset
from sopa_morph.config.composer import compose_settings
from sopa_morph.config.recipe import apply_recipe

_MAX_RECIPE_ROWS = 10_000
"""The recipe for more rows is for harder tasks: most lemmas differ from their form by a suffix."""
_OVERRIDES = ("model.hidden_size=64",)
_UPDATE_SHARE = 0.5
"""The share of the recipe's updates."""


def train_lemma_decoder(
    rows: Sequence[tuple[str, str, str]], tagset: Tagset, update_scale: float = 1.0, seed: int = 0
) -> LemmaDecoder:
    """Train on `rows` of a word, its tag and its lemma. `update_scale` multiplies the updates."""
    # The task's input column is `lemma`, and its output column is `form`.
    examples = [
        Row(lemma=word, form=lemma, tags=format_features(tag, tagset), line=index)
        for index, (word, tag, lemma) in enumerate(rows, start=1)
    ]
    config = compose_settings("train", [f"task={TASK}", "lang=corpus", *_OVERRIDES])
    recipe_rows = min(len(examples), _MAX_RECIPE_ROWS)
    apply_recipe(config, recipe_rows)
    epoch_count = config["optimizer"]["schedule_epochs"] * update_scale * _UPDATE_SHARE
    epoch_count = max(1, round(epoch_count * recipe_rows / len(examples)))
    with isolate_training(seed):
        data = MorphologyDataModule(
            Dataset(examples, examples[:1], [], [], {}, Table(), {}),
            TASK,
            config["batch_size"],
            seed,
            config["decoder"]["name"],
            **config["augmentation"],
        )
        network = Seq2Seq(
            TASK,
            data.source,
            data.target,
            config["encoder"],
            config["decoder"],
            **config["model"],
            features=data.features,
        )
        module = Transducer(network, **config["optimizer"] | {"schedule_epochs": epoch_count})
        build_cpu_trainer(epoch_count).fit(module, datamodule=data)
    return LemmaDecoder(module.network, tagset)
