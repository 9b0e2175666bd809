"""Test predefined dev and test files, and runs without a test set."""

import lzma

import pytest

from sopa.data.dataset import load_dataset
from sopa.data.heldout import read_heldout_table
from sopa.data.table import Table
from sopa.errors import SopaError


def build_rows(prefix, lemma_count):
    cells = ("", "N;SG"), ("s", "N;PL")
    return [
        (f"{prefix}{index}", f"{prefix}{index}{suffix}", tags)
        for index in range(lemma_count)
        for suffix, tags in cells
    ]


TRAIN, DEV = build_rows("train", 35), build_rows("dev", 3)
TEST = [*build_rows("test", 3)[::-1], TRAIN[1], TRAIN[1], ("–", "people", "N;PL")]


@pytest.fixture
def load_files(tmp_path):
    def load(train_rows=TRAIN, dev_rows=DEV, test_rows=TEST, **settings):
        files = {"path": train_rows, "dev_path": dev_rows, "test_path": test_rows}
        for key, rows in files.items():
            if rows:
                settings[key] = tmp_path / f"{key}.tsv"
                settings[key].write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
        return load_dataset("mine", **settings)

    return load


def list_values(rows):
    return [row[:3] for row in rows]


def test_files_give_every_row_in_order(load_files):
    dataset = load_files()
    assert (list_values(dataset.dev), list_values(dataset.test)) == (DEV, TEST)
    assert sorted(list_values(dataset.train)) == sorted(TRAIN)
    expected = {"test_rows": 9, "test_rows_in_train": 2, "dev_rows_in_train": 0}
    assert dataset.facts.items() >= (expected | {"split": "predefined"}).items()
    (warning,) = (note for note in dataset.notes if note.startswith("Warning"))
    assert "test_path.tsv shares 2 rows" in warning


def test_training_file_may_be_too_small_to_split(load_files):
    assert len(load_files(TRAIN[:2]).train) == 2


def test_training_samples_are_nested(load_files):
    small, large = load_files(train=10), load_files(train=30)
    assert (len(large.train), large.train[:10], large.test) == (30, small.train, small.test)


@pytest.mark.parametrize(
    ("settings", "role"),
    [
        ({"dev_rows": None}, "dev"),
        ({"test_rows": None}, "test"),
        ({"dev_rows": None, "test_rows": None, "test": 0}, "dev"),
    ],
)
def test_set_without_a_file_is_split_as_usual(load_files, settings, role):
    dataset = load_files(**settings)
    heldout = getattr(dataset, role)
    assert heldout == getattr(load_files(TRAIN, None, None), role)
    assert sorted(list_values(dataset.train + heldout)) == sorted(TRAIN)
    assert not {row.lemma for row in heldout} & {row.lemma for row in dataset.train}


def test_no_test_set_has_null_baselines(load_files):
    dataset = load_files(test=0)
    assert (dataset.test, dataset.facts["test_rows"]) == ([], 0)
    assert any("test_path.tsv was not read" in note for note in dataset.notes)
    assert set(dataset.compute_baselines(["form"], ["lemma"]).values()) == {None}


def test_copy_baseline_ignores_input_tags(load_files):
    assert load_files().compute_baselines(["lemma", "tags"], ["form"])["copy_baseline"] == 3 / 9


def test_hash_covers_content_and_roles(load_files):
    cases = [
        (TRAIN, DEV, TEST),
        (TRAIN, TEST, DEV),
        (TRAIN, DEV, None),
        (TRAIN, None, DEV),
        (TRAIN[1:], DEV, TEST),
        (TRAIN, DEV + DEV[:1], TEST),
        (TRAIN, DEV, TEST[::-1]),
        (TRAIN, None, None),
    ]
    hashes = [load_files(*case).facts["data_hash"] for case in cases]
    assert len(set(hashes)) == len(cases)
    reordered = load_files(TRAIN[::-1], [(lemma, tags, form) for lemma, form, tags in DEV]).facts
    assert (reordered["data_hash"], reordered["table_hash"]) == (hashes[0], hashes[-1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dev": 5}, r"data\.dev=5 cannot be combined with data\.dev_path"),
        ({"dev": 0}, r"data\.dev must be an integer of at least 1"),
        ({"kind": "words"}, r"data\.kind must be paradigms or segmentations"),
        ({"test_rows": None, "test_path": "absent.tsv"}, r"no file absent\.tsv"),
    ],
)
def test_invalid_settings_are_rejected(load_files, settings, message):
    with pytest.raises(SopaError, match=message):
        load_files(**settings)


def test_valid_targets_cover_all_files_in_one_pass(load_files, monkeypatch):
    dataset = load_files(dev_rows=[("train0", "train0s", "N;GEN")])
    calls, iter_blocks = [], Table.iter_blocks
    monkeypatch.setattr(Table, "iter_blocks", lambda table: calls.append(1) or iter_blocks(table))
    for _ in range(2):
        assert dataset.collect_valid_targets(["form"], ["tags"])["train0s"] == ["N;PL", "N;GEN"]
    assert len(calls) == 1


def test_shared_task_files_lose_no_row(shared):
    paths = [
        *shared.glob("data/sigmorphon202?/*-test.tsv.xz"),
        *shared.glob("data/segmentation/ces-test.tsv.xz"),
    ]
    assert len(paths) == 26
    for path in paths:
        kind = "segmentations" if path.parent.name == "segmentation" else "paradigms"
        lines = lzma.decompress(path.read_bytes()).splitlines()
        assert read_heldout_table(path, kind).row_count == len(list(filter(None, lines))), path
