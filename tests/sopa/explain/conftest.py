"""Small trained runs of the tasks that use the edit decoder."""

from functools import cache

import pytest

from sopa.data.demo import demo_entries
from sopa_morph.cli.main import main

CASES = "NOM", "IN+ESS", "DAT", "ON+ABL"
SETTINGS = (
    *("lang=toy", "tracking=off", "data.test=0", "batch_size=32", "encoder.patterns={3:16,4:16}"),
    *("optimizer.schedule_epochs=3", "augmentation.repeats=12", "hydra.launcher.n_jobs=1"),
    *("optimizer.average=0.9", "model.dropout=0.1", "model.hidden_size=48"),
)


@pytest.fixture(scope="session")
def get_edit_run(tmp_path_factory):
    """Return a function from a task to its run and its training file, which has a dev file."""
    entries = [
        (entry.lemma, entry.form, entry.tags)
        for entry in demo_entries("demo_hun")
        if entry.tags.split(";")[1] in CASES
        and entry.form.startswith(entry.lemma)
        and entry.lemma[-1] not in "aáeéiíoóöőuúüű"
    ][:560]

    @cache
    def train_run(task):
        directory = tmp_path_factory.mktemp(task)
        rows = entries
        if task == "segmentation":
            rows = [(form, f"{lemma}|{form[len(lemma) :]}".strip("|")) for lemma, form, _ in rows]
        train_path, dev_path = directory / "train.tsv", directory / "dev.tsv"
        for path, part in (train_path, rows[:480]), (dev_path, rows[480:]):
            path.write_text("".join("\t".join(row) + "\n" for row in part), "utf-8")
        paths = f"data.path={train_path}", f"data.dev_path={dev_path}", f"out={directory / 'out'}"
        main(["train", f"task={task}", *SETTINGS, *paths])
        return next(directory.glob("out/toy/*/sopa-*")), train_path

    return train_run
