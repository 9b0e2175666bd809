"""Test that splits depend only on content and data seed, and that the metadata is correct."""

import json
import random
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.data import lines
from sopa.data.dataset import load_dataset
from sopa.data.demo import demo_entries
from sopa.data.hashing import hash_strings
from sopa.data.languages import load_paper_languages
from sopa.data.splits import SPLITS
from sopa.errors import SopaError
from tests.sopa.data.samples import INPUT_DIRECTORY, format_rows, to_triples, write_file
from tests.support.paths import ROOT

ENGLISH_ROWS = to_triples(demo_entries("demo_eng"))
SMALL_SIZES = {"train": 500, "dev": 100, "test": 100}


def get_split_triples(dataset):
    return [to_triples(rows) for rows in (dataset.train, dataset.dev, dataset.test)]


def compute_reference_hash(text):
    """Compute the hash with Python integers."""
    data, modulus = f"{text}\n".encode(), 1 << 64
    value = sum(byte * pow(0x9E3779B97F4A7C15, i, modulus) for i, byte in enumerate(data)) % modulus
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % modulus
    value = (value ^ value >> 27) * 0x94D049BB133111EB % modulus
    return value ^ value >> 31


@given(st.lists(st.text(max_size=30), min_size=1))
def test_vectorized_hash_matches_reference(texts):
    assert hash_strings(pl.Series(texts)).tolist() == list(map(compute_reference_hash, texts))


def test_split_matches_golden_values(tmp_path):
    # Golden values: a change here changes the test set of every published run.
    rows = [(f"ő{i // 3}", f"ő{i}k", f"N;{i % 3}") for i in range(100)]
    dataset = load_dataset(
        "x",
        write_file(tmp_path, format_rows(rows)),
        split="form",
        train=3,
        dev=2,
        test=2,
        holdout="proportional",
    )
    assert dataset.facts["data_hash"] == "57b55f4d8b1df562"
    assert [[row[1] for row in split_rows] for split_rows in get_split_triples(dataset)] == [
        ["ő92k", "ő15k", "ő24k"],
        ["ő10k", "ő39k"],
        ["ő29k", "ő25k"],
    ]


@pytest.mark.parametrize("split", SPLITS)
def test_split_ignores_row_order_duplicates_and_format(split, tmp_path, monkeypatch):
    first = load_dataset(
        "a", write_file(tmp_path, format_rows(ENGLISH_ROWS)), split=split, **SMALL_SIZES
    )
    rows = ENGLISH_ROWS + ENGLISH_ROWS[:40]
    random.Random(1).shuffle(rows)
    monkeypatch.setattr(lines, "_BLOCK_RECORDS", 1000)
    path = write_file(
        tmp_path, "form,lemma,tags\r\n" + format_rows(rows, "{1},{0},{2}\r\n"), "b.csv"
    )
    second = load_dataset("b", path, split=split, **SMALL_SIZES)
    assert get_split_triples(first) == get_split_triples(second)
    assert first.facts["data_hash"] == second.facts["data_hash"]
    assert second.facts["dropped_duplicates"] == 40
    assert all(row.line == rows.index(row[:3]) + 2 for row in second.train)


def test_seed_changes_split_and_edit_changes_hash(tmp_path):
    first, second = (load_dataset("demo_eng", seed=seed, **SMALL_SIZES) for seed in (0, 1))
    assert len(set(first.test) & set(second.test)) < 15
    assert first.facts["data_hash"] == second.facts["data_hash"]
    edited = load_dataset(
        "x", write_file(tmp_path, format_rows([*ENGLISH_ROWS[1:], "abN"])), **SMALL_SIZES
    )
    assert edited.facts["data_hash"] != first.facts["data_hash"]
    # Editing one row leaves most other rows in the same split.
    assert len(set(to_triples(first.test)) & set(to_triples(edited.test))) > 90


@pytest.mark.parametrize(("split", "index"), [("form", 1), ("lemma", 0), ("random", slice(3))])
@given(
    rows=st.sets(st.tuples(*[st.sampled_from("abcdefgh")] * 2, st.sampled_from("NV")), min_size=17),
    sizes=st.tuples(*[st.integers(1, 60)] * 3),
    seed=st.integers(0, 9),
)
def test_splits_are_nonempty_and_share_no_group(split, index, rows, sizes, seed, tmp_path_factory):
    rows |= {("x", "x", "N"), ("y", "y", "N")}
    path = write_file(
        tmp_path_factory.getbasetemp(), "lemma\tform\ttags\n" + format_rows(sorted(rows))
    )
    splits = get_split_triples(load_dataset("x", path, "current", split, seed, *sizes))
    groups = [{row[index] for row in split_rows} for split_rows in splits]
    assert sum(map(len, groups)) == len(set.union(*groups))
    for split_rows, size in zip(splits, sizes, strict=True):
        assert 1 <= len(set(split_rows)) == len(split_rows) <= size
        assert set(split_rows) <= rows
    if split == "random" and len(rows) >= sum(sizes) and max(sizes[1:]) <= len(rows) // 3:
        assert tuple(map(len, splits)) == sizes


def test_lemma_split_samples_from_many_lemmas():
    # Whole paradigms of 34 rows would fill the test set with three lemmas.
    facts = load_dataset("demo_hun", split="lemma", **SMALL_SIZES).facts
    assert facts["test_lemmas"] > 25
    assert facts["test_lemmas_in_train"] == 0


@pytest.mark.parametrize(("row_count", "sizes"), [(7, [5, 1, 1]), (700, [500, 100, 100])])
def test_small_file_is_split_five_to_one_to_one(row_count, sizes, tmp_path):
    rows = [("a", f"a{i}", "N;SG") for i in range(row_count)]
    dataset = load_dataset("x", write_file(tmp_path, format_rows(rows)))
    assert [len(split_rows) for split_rows in get_split_triples(dataset)] == sizes
    assert "fewer than 3 lemmas, so it was split by form" in dataset.notes[0]
    assert dataset.facts["split"] == "form"


def test_file_of_eight_lemmas_holds_out_one_lemma_for_each_set(tmp_path):
    rows = [(lemma, f"{lemma}{i}", f"N;{i + 1}") for lemma in "abcdefgh" for i in range(8)]
    dataset = load_dataset("x", write_file(tmp_path, format_rows(rows)))
    assert [len(split_rows) for split_rows in get_split_triples(dataset)] == [48, 8, 8]
    assert "has only 1 lemma," in dataset.notes[-1]


def test_whole_file_is_used_and_test_lemmas_are_unseen(tmp_path):
    rows = [(f"w{i // 4}", f"w{i}s", f"N;{i % 4 + 1}") for i in range(20_000)]
    dataset = load_dataset("x", write_file(tmp_path, format_rows(rows)))
    assert sorted(row for part in get_split_triples(dataset) for row in part) == sorted(rows)
    assert dataset.facts["test_lemmas_in_train"] == 0
    assert dataset.compute_baselines(["form"], ["tags"])["ceiling"] is None


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("holdout_size", [None, 100, 900])
@pytest.mark.parametrize("is_file", [False, True])
def test_training_size_changes_neither_dev_nor_test(split, holdout_size, is_file, tmp_path):
    path = write_file(tmp_path, format_rows(ENGLISH_ROWS)) if is_file else None
    settings = {"path": path, "split": split, "dev": holdout_size, "test": holdout_size}
    datasets = [load_dataset("demo_eng", train=size, **settings) for size in (9, 500, 10**6, None)]
    for dataset in datasets:
        assert (dataset.dev, dataset.test) == (datasets[0].dev, datasets[0].test)
        assert dataset.train[:9] == datasets[0].train
        reloaded = load_dataset("demo_eng", **settings | {"train": len(dataset.train)})
        assert reloaded.train == dataset.train


def test_resolved_settings_reproduce_the_rows():
    dataset = load_dataset("demo_hun", split="form")
    assert dataset.resolved_settings["holdout"] == "proportional"
    reloaded = load_dataset("demo_hun", split="form", **dataset.resolved_settings)
    assert get_split_triples(reloaded) == get_split_triples(dataset)


def test_oversized_train_size_uses_remaining_rows():
    dataset = load_dataset("demo_eng", split="random", train=10**9, dev=300, test=200)
    assert [len(split_rows) for split_rows in get_split_triples(dataset)] == [
        len(ENGLISH_ROWS) - 500,
        300,
        200,
    ]


def test_insufficient_rows_raise_error(tmp_path):
    with pytest.raises(SopaError, match=r"clean\.tsv: there are only 6 usable rows"):
        load_dataset("x", INPUT_DIRECTORY / "clean.tsv")
    with pytest.raises(SopaError, match="fewer than 3 different forms"):
        load_dataset(
            "x", write_file(tmp_path, format_rows([("a", "b", f"N;{i}") for i in range(9)]))
        )
    with pytest.raises(SopaError, match="only 0 usable rows"):
        load_dataset(
            "x", write_file(tmp_path, format_rows(ENGLISH_ROWS, "to {}\t{}\t{}\n")), multiword=False
        )


@pytest.mark.parametrize(
    "setting",
    [
        {"split": "forms"},
        {"train": 0},
        {"dev": 0.1},
        {"seed": -1},
        {"multiword": "no"},
        {"release": "latest"},
    ],
)
def test_invalid_setting_is_named_in_error(setting):
    with pytest.raises(SopaError, match=f"data.{next(iter(setting))} must be"):
        load_dataset("demo_eng", **setting)


def test_row_counts_sum_to_file_size(tmp_path):
    extra_rows = (
        [("give up", "gave up", "V;PST")] * 2 + [("must", "--", "V;PST")] * 3 + ENGLISH_ROWS[:4]
    )
    path = write_file(tmp_path, format_rows(ENGLISH_ROWS + extra_rows))
    for multiword, multiword_count, duplicate_count in ((True, 0, 5), (False, 2, 4)):
        facts = json.loads(
            json.dumps(load_dataset("x", path, multiword=multiword, **SMALL_SIZES).facts)
        )
        dropped = [facts[f"dropped_{reason}"] for reason in ("multiword", "duplicates", "gaps")]
        assert dropped == [multiword_count, duplicate_count, 3]
        assert sum(dropped) + 700 + facts["unsampled_rows"] == len(ENGLISH_ROWS + extra_rows)


def test_facts_match_reference_counts():
    dataset = load_dataset("demo_eng", split="random", train=2000, dev=100, test=300)
    train, dev, test = get_split_triples(dataset)
    for column, index in (("lemma", 0), ("form", 1)):
        overlap = {row[index] for row in train} & {row[index] for row in test}
        assert dataset.facts[f"test_{column}s_in_train"] == len(overlap) > 0
    valid_tags = {form: {t for _, f, t in ENGLISH_ROWS if f == form} for _, form, _ in dev + test}
    assert {
        form: set(tags) for form, tags in dataset.collect_valid_targets(["form"], ["tags"]).items()
    } == valid_tags
    assert dataset.compute_baselines(["form"], ["form"]) == {"copy_baseline": 1, "ceiling": 1}
    assert (
        dataset.compute_baselines(["form"], ["lemma"])["copy_baseline"]
        == sum(r[0] == r[1] for r in test) / 300
    )
    ceiling = sum(1 / len(valid_tags[form]) for _, form, _ in test) / 300
    assert dataset.compute_baselines(["form"], ["tags"])["ceiling"] == pytest.approx(ceiling)


@pytest.mark.parametrize("code", load_paper_languages())
def test_paper_languages_load(code, unimorph):
    dataset = load_dataset(code, split="form")
    sizes = [8572, 1714, 1714] if code == "klr" else [10000, 2000, 2000]
    assert [len(split_rows) for split_rows in get_split_triples(dataset)] == sizes
    assert dataset.facts["test_forms_in_train"] == 0
    assert dataset.facts["dropped_gaps"] == (3 if code == "bul" else 0)
    if expected_ceiling := {"slv": 0.39, "eng": 0.80}.get(code):
        assert dataset.compute_baselines(["form"], ["tags"])["ceiling"] == pytest.approx(
            expected_ceiling, abs=0.02
        )


def test_data_modules_do_not_import_torch():
    script = (
        "import sys, sopa.data.dataset, sopa.data.statistics, sopa.data.demo, sopa_morph.cli.data;"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_file_above_the_row_limit_must_be_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr("sopa.data.dataset.MAX_SPLIT_ROWS", 2000)
    path = write_file(tmp_path, format_rows(ENGLISH_ROWS))
    with pytest.raises(SopaError, match="at most 2,000 rows"):
        load_dataset("x", path)
    assert len(load_dataset("x", path, train=500).train) == 500
