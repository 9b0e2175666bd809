"""Load a language's training, development and test rows, with metadata for the run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from sopa.data import splits
from sopa.data.heldout import (
    combine_hashes,
    count_shared_rows,
    match_training_notation,
    read_heldout_table,
)
from sopa.data.languages import DEMOS, RELEASES, get_language
from sopa.data.reader import read_files, read_table
from sopa.data.sources import (
    describe_file_selection,
    get_local_directory,
    identify_releases,
    is_sample,
    locate_language_files,
)
from sopa.data.splits import MAX_SPLIT_ROWS, SPLITS, UInt32Array
from sopa.data.table import COLUMNS, KINDS, PARADIGMS, SEGMENTATIONS, Row, Table
from sopa.data.text import join_columns
from sopa.errors import SopaError
from sopa.runs import COMPLETE_DATA_SOURCES

FEW_TEST_LEMMAS = 10
FILE_SPLIT = "predefined"
"""The `split` of a run whose test rows, or else dev rows, come from a file of their own."""


@dataclass(frozen=True)
class Dataset:
    """The three splits, notes for the user, and JSON-serializable `facts` for `metrics.json`."""

    train: list[Row]
    dev: list[Row]
    test: list[Row]
    """Empty with `data.test=0`."""
    notes: list[str]
    facts: dict[str, Any]
    table: Table
    """All rows of `data.path` or the language. A set without its own file is a sample of them."""
    resolved_settings: dict[str, Any]
    """The `data.*` settings that reproduce these rows; equal rows then give one run identity."""
    _target_cache: dict[tuple[tuple[str, ...], ...], dict[str, list[str]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def collect_valid_targets(
        self, source_columns: Sequence[str], target_columns: Sequence[str]
    ) -> dict[str, list[str]]:
        """Map each dev and test source to its target in every distinct row of the data.

        The text of several columns is joined by tabs. The result is cached, because computing it
        reads the whole table.
        """
        key = tuple(source_columns), tuple(target_columns)
        if key not in self._target_cache:
            source, target = (pl.concat_str(*columns, separator="\t") for columns in key)
            heldout = pl.DataFrame(self.dev + self.test, Row._fields, orient="row").select(COLUMNS)
            is_requested = source.is_in(heldout.select(source).to_series().implode())
            blocks = (
                block.select(COLUMNS).filter(is_requested) for block in self.table.iter_blocks()
            )
            distinct_rows = pl.concat([*blocks, heldout]).unique(maintain_order=True)
            groups = distinct_rows.group_by(source.alias("source")).agg(target)
            self._target_cache[key] = dict(groups.rows())
        return self._target_cache[key]

    def compute_baselines(
        self, source_columns: Sequence[str], target_columns: Sequence[str]
    ) -> dict[str, float | None]:
        """Return the scores that a test accuracy should be compared with.

        `copy_baseline` is the accuracy of copying the input. `ceiling` is the expected accuracy
        of a model that knows the whole file and gives each input its most frequent target. It is
        None unless the data is complete, because a sample lacks most second analyses.
        """
        if not self.test:
            return {"copy_baseline": None, "ceiling": None}
        pairs = [
            (join_columns(row, source_columns), join_columns(row, target_columns))
            for row in self.test
        ]
        ceiling = None
        if self.facts["data_source"] in COMPLETE_DATA_SOURCES:
            targets = self.collect_valid_targets(source_columns, target_columns)
            majority_fractions = {
                key: max(Counter(texts).values()) / len(texts) for key, texts in targets.items()
            }
            ceiling = fmean(majority_fractions[source] for source, _ in pairs)
        # The input word precedes any tags.
        copy_baseline = fmean(source.partition("\t")[0] == target for source, target in pairs)
        return {"copy_baseline": copy_baseline, "ceiling": ceiling}


def load_table(
    lang: str,
    path: str | Path | None = None,
    release: str = "current",
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    sheet: str | None = None,
    kind: str = PARADIGMS,
) -> tuple[Table, str]:
    """Return all rows of a language and their source.

    The source is `file`, `generated`, `download` or `local`, or `sample` for a local file that
    contains only a subset of one of the paper's languages. A local file of any other language
    is a `file`, since its completeness is unknown.
    """
    if release not in RELEASES:
        raise SopaError(f"data.release must be {' or '.join(RELEASES)}, got {release!r}.")
    if kind not in KINDS:
        raise SopaError(f"data.kind must be {' or '.join(KINDS)}, got {kind!r}.")
    if path is not None:
        return read_table(path, kind, encoding, columns, sheet), "file"
    if kind == SEGMENTATIONS:
        raise SopaError(
            f"task=segmentation needs a file of words and their morphs, and {lang} has only "
            "paradigms: set data.path=FILE."
        )
    if lang in DEMOS:
        from sopa.data.demo import build_demo_table

        return build_demo_table(lang), "generated"
    paths = locate_language_files(lang, release)
    table = read_files(paths, encoding, columns, published=True)
    table.notes += describe_file_selection(lang, paths)
    if not get_local_directory():
        return table, "download"
    language = get_language(lang)
    if is_sample(language, paths, table.row_count):
        return table, "sample"
    if release == "paper" and "paper" not in identify_releases(language, paths):
        table.notes.append(f"Warning: {lang} in UNIMORPH_DIR is not the paper's release.")
    return table, "local" if language.paper_rows else "file"


def load_dataset(
    lang: str,
    path: str | Path | None = None,
    release: str = "current",
    split: str = "lemma",
    seed: int = 0,
    train: int | None = None,
    dev: int | None = None,
    test: int | None = None,
    multiword: bool = True,
    encoding: str = "utf-8",
    columns: str | Sequence[str] | None = None,
    holdout: str = "fixed",
    sheet: str | None = None,
    dev_path: str | Path | None = None,
    test_path: str | Path | None = None,
    kind: str = PARADIGMS,
) -> Dataset:
    """Read, download or generate a language and split it. Parameters are the `data.*` settings."""
    _validate_settings(split, holdout, multiword, seed=seed, train=train, dev=dev, test=test)
    table, source = load_table(str(lang), path, release, str(encoding), columns, sheet, kind)
    name, notes = str(lang if path is None else path), list(table.notes)
    heldout_paths = _select_heldout_paths(dev, test, dev_path, test_path, notes)
    heldout_tables = {
        role: read_heldout_table(heldout_path, kind, str(encoding), columns, sheet)
        for role, heldout_path in heldout_paths.items()
    }
    requested_sizes = (
        train,
        0 if "dev" in heldout_tables else dev,
        0 if "test" in heldout_tables else test,
    )
    multiword = multiword or table.has_spaced_symbols
    if kind == SEGMENTATIONS:
        if not multiword:
            raise SopaError("task=segmentation keeps every word: set data.multiword=true.")
        split = "form"  # The `lemma` column holds morphs, and a word may have several analyses.
    is_split = requested_sizes[1:] != (0, 0)
    if is_split:
        pool, used_split = _build_splittable_pool(table, name, split, seed, multiword)
    else:
        pool, used_split = splits.build_pool(table, split, seed, multiword), split
    if not (usable_count := len(pool.row_indices)):
        raise SopaError(f"{name}: every row has a space, so data.multiword=false leaves none.")
    split_indices, resolved_settings = _split_pool(pool, requested_sizes, holdout, path is not None)
    sizes = list(map(len, split_indices))
    if sum(sizes) > MAX_SPLIT_ROWS:
        raise SopaError(
            f"{name}: a run can use at most {MAX_SPLIT_ROWS:,} rows, got {sum(sizes):,}. "
            "Sample the file with data.train, as in data.train=100000."
        )
    rows = dict(zip(("train", "dev", "test"), _gather_rows(table, split_indices), strict=True))

    if source == "sample":
        notes.append(
            f"{name} in UNIMORPH_DIR is a sample: {_format_row_count(table.row_count)}, "
            f"where the paper had over {get_language(name).paper_rows:,}."
        )
    notes += _describe_dropped_rows(name, pool)
    if used_split != split:
        notes.append(
            f"Warning: {name} has fewer than {splits.MIN_GROUPS} lemmas, so it was split by form. "
            "Its scores say nothing about new lemmas."
        )
    if path is not None or tuple(sizes) != _fill_default_sizes(requested_sizes):
        unit = "word" if kind == SEGMENTATIONS else used_split
        notes.append(_describe_split(name, usable_count, unit, sizes))
    for role, heldout_table in heldout_tables.items():
        rows[role] = match_training_notation(heldout_table.rows, rows["train"], kind)
        notes += heldout_table.notes
        notes += _describe_heldout_file(role, heldout_paths[role], rows, kind)
    if used_split == "lemma" and sizes[2]:
        notes += _check_test_lemma_count(name, rows["test"])

    tables = [table, *heldout_tables.values()]
    facts = {
        "data_hash": combine_hashes(pool.data_hash, {role: rows[role] for role in heldout_tables}),
        "data_source": source,
        "language": get_language(str(lang)).name or str(lang),
        "generated": source == "generated",
        "sample": source == "sample",
        "split": FILE_SPLIT if "test" in heldout_tables or not is_split else used_split,
        "data_rows": usable_count,
        **{f"{role}_rows": len(role_rows) for role, role_rows in rows.items()},
        "dropped_gaps": sum(item.dropped.get("gaps", 0) for item in tables),
        "dropped_malformed": table.dropped.get("malformed", 0),
        "dropped_duplicates": pool.duplicate_count,
        "dropped_multiword": pool.multiword_count,
        "unsampled_rows": usable_count - sum(sizes),
    }
    for column in ("form", "lemma"):
        train_values = {getattr(row, column) for row in rows["train"]}
        test_values = {getattr(row, column) for row in rows["test"]}
        facts[f"test_{column}s"] = len(test_values)
        facts[f"test_{column}s_in_train"] = len(test_values & train_values)
    for role in heldout_tables:
        facts["table_hash"] = pool.data_hash
        facts[f"{role}_rows_in_train"] = count_shared_rows(rows[role], rows["train"])
    return Dataset(rows["train"], rows["dev"], rows["test"], notes, facts, table, resolved_settings)


def _select_heldout_paths(
    dev: int | None,
    test: int | None,
    dev_path: str | Path | None,
    test_path: str | Path | None,
    notes: list[str],
) -> dict[str, str]:
    """Map `dev` and `test` to their files, for those that are read."""
    paths = {}
    for role, size, path in (("dev", dev, dev_path), ("test", test, test_path)):
        if path is None:
            continue
        if size:
            raise SopaError(
                f"data.{role}={size} cannot be combined with data.{role}_path, of which every row "
                f"is scored. Set data.{role}=null."
            )
        if size == 0:
            notes.append(f"data.{role}=0, so {path} was not read.")
        else:
            paths[role] = str(path)
    return paths


def _describe_dropped_rows(name: str, pool: splits.SamplingPool) -> list[str]:
    reasons = (
        (pool.duplicate_count, "as duplicates"),
        (pool.multiword_count, "with a space in the form or lemma"),
    )
    return [
        f"{name}: dropped {_format_row_count(count)} {reason}."
        for count, reason in reasons
        if count
    ]


def _describe_split(name: str, row_count: int, unit: str, sizes: Sequence[int]) -> str:
    unused = f"; {row_count - sum(sizes):,} are unused" * (sum(sizes) < row_count)
    roles = zip(sizes, ("training", "dev", "test"), strict=True)
    *others, last = (f"{size:,} {role}" for size, role in roles if size)
    use = f"split by {unit} into {', '.join(others)} and" if others else "which give"
    return f"{name} has {_format_row_count(row_count)}, {use} {last} rows{unused}."


def _describe_heldout_file(
    role: str, path: str, rows: dict[str, list[Row]], kind: str
) -> list[str]:
    """Return notes on the size of a dev or test file and its overlap with the training rows."""
    column, noun = ("form", "word") if kind == SEGMENTATIONS else ("lemma", "lemma")
    training_values = {getattr(row, column) for row in rows["train"]}
    seen_count = sum(getattr(row, column) in training_values for row in rows[role])
    notes = [
        f"{path} has {len(rows[role]):,} {role} rows, {seen_count:,} of them with a {noun} that "
        "training has."
    ]
    if shared_count := count_shared_rows(rows[role], rows["train"]):
        notes.append(
            f"Warning: {path} shares {_format_row_count(shared_count)} with the training set, "
            f"which raises the {role} scores."
        )
    return notes


def _check_test_lemma_count(name: str, rows: Sequence[Row]) -> list[str]:
    if (count := len({row.lemma for row in rows})) >= FEW_TEST_LEMMAS:
        return []
    return [
        f"Warning: the test set of {name} has only {count} lemma{'s' * (count != 1)}, so its "
        "score depends on which. Compare several splits with -m data.seed=0,1,2."
    ]


def _build_splittable_pool(
    table: Table, name: str, split: str, seed: int, multiword: bool
) -> tuple[splits.SamplingPool, str]:
    """Return the pool and its split, which is `form` if there are too few lemmas."""
    pool = splits.build_pool(table, split, seed, multiword)
    if (row_count := len(pool.row_indices)) < splits.MIN_ROWS:
        raise SopaError(
            f"{name}: there {'is' if row_count == 1 else 'are'} only {row_count} "
            f"usable row{'s' * (row_count != 1)}, too few to split into training, dev and test "
            f"sets. At least {splits.MIN_ROWS} are needed, and a model needs thousands."
        )
    if pool.group_count >= splits.MIN_GROUPS:
        return pool, split
    if split == "lemma":
        return _build_splittable_pool(table, name, "form", seed, multiword)
    raise SopaError(
        f"{name}: there are fewer than {splits.MIN_GROUPS} different forms, too few to split. "
        "Add rows, or set data.split=random."
    )


def _fill_default_sizes(sizes: splits.OptionalSizes) -> splits.SplitSizes:
    train, dev, test = splits.DEFAULT_SIZES
    return sizes[0] or train, sizes[1] or dev, sizes[2] or test


def _split_pool(
    pool: splits.SamplingPool, sizes: splits.OptionalSizes, holdout: str, use_all_rows: bool
) -> tuple[list[UInt32Array], dict[str, Any]]:
    """Return the row indices of each set, and `Dataset.resolved_settings`."""
    if 0 in sizes:
        return splits.sample_partial_splits(pool, sizes, use_all_rows), {"holdout": "fixed"}
    train, dev, test = filled_sizes = _fill_default_sizes(sizes)
    proportional = splits.sample_proportional_splits(pool, filled_sizes)
    if holdout == "fixed":
        fixed = splits.sample_fixed_splits(pool, sizes, use_all_rows)
        if not all(map(np.array_equal, fixed, proportional)):
            return fixed, {}
    return proportional, {"train": train, "dev": dev, "test": test, "holdout": "proportional"}


def _format_row_count(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _validate_settings(
    split: str, holdout: str, multiword: bool, **integer_settings: int | None
) -> None:
    if holdout not in splits.HOLDOUTS:
        raise SopaError(f"data.holdout must be {' or '.join(splits.HOLDOUTS)}, got {holdout!r}.")
    if split not in SPLITS:
        raise SopaError(f"data.split must be one of {', '.join(SPLITS)}, got {split!r}.")
    if not isinstance(multiword, bool):
        raise SopaError(f"data.multiword must be true or false, got {multiword!r}.")
    for key, value in integer_settings.items():
        if value is None and key != "seed":
            continue
        minimum = 0 if key in ("seed", "test") else 1
        if type(value) is not int or not minimum <= value < 1 << 62:
            raise SopaError(f"data.{key} must be an integer of at least {minimum}, got {value!r}.")


def _gather_rows(table: Table, split_indices: list[UInt32Array]) -> list[list[Row]]:
    sorted_indices = np.sort(np.concatenate(split_indices)).astype(np.int64)
    rows: dict[int, Row] = {}
    start = 0
    for block in table.iter_blocks():
        block_indices = sorted_indices[
            slice(*np.searchsorted(sorted_indices, [start, start + block.height]))
        ]
        rows.update(
            zip(
                block_indices.tolist(),
                map(Row._make, block[block_indices - start].rows()),
                strict=True,
            )
        )
        start += block.height
    return [[rows[index] for index in part.tolist()] for part in split_indices]
