"""Small untrained networks of each kind, built from the project's own configs."""

import torch

from sopa.nn.decoders import DECODERS
from sopa.nn.seq2seq import Seq2Seq
from sopa.nn.vocabulary import Vocabulary
from sopa.tasks import TASKS
from sopa_morph.config.composer import compose_settings
from sopa_morph.config.recipe import apply_recipe

RECIPES = {
    "sopa": [],
    "bilstm": ["encoder=bilstm"],
    "transformer": ["encoder=transformer"],
    "edit": ["decoder=edit"],
    "paper": ["experiment=paper"],
    "paper-bilstm": ["experiment=paper", "encoder=bilstm"],
}
LETTERS = "abkln^$"


def compose_recipe(kind):
    config = compose_settings("train", ["lang=demo_hun", *RECIPES[kind]])
    apply_recipe(config, 10_000)
    return config


def make_network(kind, task="lemma", source=None, target=None, features=None, seed=0):
    config = compose_recipe(kind)
    source = source or Vocabulary.build([LETTERS])
    actions = DECODERS[config["decoder"]["name"]].fixed_actions
    symbols = source.symbols if TASKS[task].outputs_word else ["N", "PL", "SG"]
    if TASKS[task].target.tag_tokenizer:
        symbols = [*symbols, "\tN", "\tPL", "\tSG"]
    if TASKS[task].shares_vocabulary and not actions:
        target = target or source
    target = target or Vocabulary([*actions, *symbols])
    features = features or Vocabulary(["N", "PL", "SG"])
    torch.manual_seed(seed)
    components = config["encoder"], config["decoder"]
    return Seq2Seq(task, source, target, *components, **config["model"], features=features).eval()
