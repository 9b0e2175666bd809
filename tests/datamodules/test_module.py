from collections import Counter
from types import SimpleNamespace

import pytest

from datamodules.module import MorphologyDataModule
from sopa.data.dataset import load_dataset
from sopa.data.table import Row
from sopa.nn.vocabulary import RESERVED, UNKNOWN


@pytest.fixture(scope="module")
def dataset():
    return load_dataset("demo_hun", train=800, dev=100, test=100)


def build_module(rows, task, decoder="attention", **augmentation):
    rows = [Row(*row, line) for line, row in enumerate(rows)]
    dataset = SimpleNamespace(train=rows, dev=rows[:1])
    return MorphologyDataModule(dataset, task, 8, 0, decoder, **augmentation)


def collect_pairs(datamodule, epoch=0):
    """Return the source and target texts of an epoch, with `?` for an unknown symbol."""
    loader, pairs = datamodule.train_dataloader(), []
    loader.get_epoch = lambda: epoch
    symbol_names = {UNKNOWN: "?"} | dict(enumerate(datamodule.source.symbols, RESERVED))
    for source, target in (batch for batches in loader for batch in batches):
        rows = source.symbols.tolist(), source.lengths, datamodule.target.decode(target)
        for ids, length, actions in zip(*rows, strict=True):
            word = [symbol_names[index] for index in ids[1 : length - 1]]
            output = datamodule.decoder_class.apply_actions(word, actions)
            pairs.append(("".join(word), datamodule.task.target.join(output)))
    return pairs


def test_vocabularies_are_built_from_training_rows(dataset):
    datamodule = MorphologyDataModule(dataset, "analysis", 64, 0)
    assert set(datamodule.source.symbols) == set("".join(row.form for row in dataset.train))
    tags = {tag for row in dataset.train for tag in row.tags.split(";")}
    assert set(datamodule.target.symbols) == tags


@pytest.mark.parametrize("decoder", ["attention", "edit"])
def test_epoch_contains_each_row_repeatedly_in_seeded_order(dataset, decoder):
    first, second = (
        MorphologyDataModule(dataset, "lemma", 48, seed, decoder, repeats=2) for seed in (0, 1)
    )
    assert len(first.train_dataloader()) == len(list(first.train_dataloader())) == 3
    assert sorted(collect_pairs(first)) == sorted([(r.form, r.lemma) for r in dataset.train] * 2)
    assert collect_pairs(first) == collect_pairs(first)
    assert collect_pairs(first, 1) != collect_pairs(first) != collect_pairs(second)


@pytest.mark.parametrize("decoder", ["attention", "edit"])
@pytest.mark.parametrize(
    ("task", "template"), [("lemma", "{}X"), ("parse", "{}X\tV;PST"), ("analysis", "V;PST")]
)
def test_augmentation_changes_the_stem_on_both_sides_and_keeps_affixes(task, template, decoder):
    rows = [(f"{stem}X", f"GE{stem}T", "V;PST") for stem in ("mach", "sag", "lern")]
    pairs = collect_pairs(build_module(rows, task, decoder, rate=0.5, repeats=50))
    for word, output in pairs:
        assert (word[:2], word[-1], output) == ("GE", "T", template.format(word[2:-1]))
    stems = {word[2:-1] for word, _ in pairs}
    assert len(stems) > 50 and len(set(map(len, stems))) > 3 and "mach" in stems
    assert ("?" in "".join(stems)) == (decoder == "edit" or task == "analysis")


def test_augmentation_accepts_rows_without_a_stem():
    datamodule = build_module([("go", "went", "V;PST")], "lemma", rate=0.5, repeats=3)
    assert collect_pairs(datamodule) == [("went", "go")] * 3


def test_rare_bundles_are_sampled_by_the_square_root_of_their_count():
    rows = [("a", "ax", "N;SG")] * 100 + [("a", "ay", "N;PL")]
    counts = Counter(collect_pairs(build_module(rows, "inflection", "edit", repeats=11)))
    assert counts["a", "ax"] == pytest.approx(10 * counts["a", "ay"], abs=11)


def test_long_word_does_not_pad_other_words():
    words = ["a"] * 5000 + ["a" * 256]
    datamodule = build_module([(word, word, "N") for word in words], "copy")
    assert len(datamodule.train.source.ids) == sum(map(len, words))
