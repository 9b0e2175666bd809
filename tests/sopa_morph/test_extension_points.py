"""A task, an encoder or a decoder is one source file and one config file."""

import json
import shutil
import subprocess

import polars as pl

from sopa import runs
from tests.sopa_morph.conftest import QUICK_SETTINGS
from tests.support.paths import COMMAND, ROOT

NEW_FILES = {
    "sopa/tasks/reverse_lemma.py": """
from sopa.tasks.base import CHARACTERS, Field, Task

TASK = Task(
    "reverse_lemma", Field(("lemma",), CHARACTERS), Field(("form",), CHARACTERS), ("accuracy",)
)
""",
    "conf/task/reverse_lemma.yaml": """# @package _global_
defaults: [{/decoder: backwards}, _self_]
task: reverse_lemma
""",
    "sopa/nn/decoders/backwards.py": """
from torch import nn
from sopa.nn.decoders.base import Decoded, Decoder

class BackwardsDecoder(Decoder):
    '''A GRU, whose state is one tensor. Its actions spell the output backwards, in capitals.'''

    emits_symbols = False

    def __init__(self, spec, size):
        super().__init__()
        self.bridge = nn.Linear(spec.summary_size, size)
        self.gru = nn.GRU(spec.input_size, size, batch_first=True)
        self.output = nn.Linear(size, spec.action_count)

    build_actions = staticmethod(lambda source, target: target.upper()[::-1])
    apply_actions = staticmethod(lambda source, actions: "".join(actions).lower()[::-1])

    def init_state(self, encoded):
        return self.bridge(encoded.summary)

    def reorder_state(self, state, indices):
        return state[indices]

    def forward(self, previous, state, encoded):
        hidden, state = self.gru(previous.gather(), state[None])
        return Decoded(self.output(hidden), state[0])

DECODER = BackwardsDecoder
""",
    "conf/decoder/backwards.yaml": "name: backwards\nsize: 64\n",
}


def test_new_task_with_new_decoder_trains_and_predicts(tmp_path):
    for package in ("sopa", "sopa_morph", "conf"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for name, content in NEW_FILES.items():
        (tmp_path / name).write_text(content)
    pairs = [("go", "went"), ("see", "saw"), ("eat", "ate")]
    rows = [f"{lemma}\t{form}\tV;T{index}\n" for lemma, form in pairs for index in range(60)]
    (tmp_path / "verbs.tsv").write_text("".join(rows))

    def run_command(*arguments):
        return subprocess.check_output([*COMMAND, *arguments], cwd=tmp_path, text=True)

    settings = "task=reverse_lemma", "data.path=verbs.tsv", "data.split=random", "out=runs"
    run_command("train", *QUICK_SETTINGS, *settings, "trainer.max_epochs=15", "optimizer.lr=0.03")
    (directory,) = tmp_path.glob("runs/*/reverse_lemma/*")
    assert runs.read_run(directory).metrics["test_accuracy"] == 1
    output = run_command("predict", directory, "see", "go", "--beam", "3", "--json")
    assert [json.loads(line)["prediction"] for line in output.splitlines()] == ["saw", "went"]


def test_every_command_handles_the_transformer(train, command):
    base = [item for item in QUICK_SETTINGS if not item.startswith("encoder.")]
    assert train("-m", "encoder=transformer", "task=lemma,analysis", base=base).status == 0
    directory = train.directories[0]
    stored = runs.read_predictions(directory).row(0, named=True)
    assert command("predict", directory, stored["form"]).rows[0][1] == stored["prediction"]
    assert command("audit", directory).status == 0
    assert "no patterns" in command("explain", directory, "walked").err
    assert "no patterns" in command("patterns", directory).err
    assert command("analyze", f"out={train.out}", "tracking=off").status == 0
    accuracy = pl.read_csv(train.out / "analysis/accuracy.csv")
    assert accuracy["model"].to_list() == ["transformer"] * 2
