"""Test reading files of words and their morphs."""

import pytest

from sopa.data.dataset import load_dataset
from sopa.data.segmentations import read_segmentations
from sopa.errors import SopaError

PAIRS = [("walked", "walk @@ed"), ("null", "null"), ("ice creams", "ice cream @@s"), ("-", "-")]
TSV = "".join(f"{word}\t{morphs}\n" for word, morphs in PAIRS)


@pytest.fixture
def write_file(tmp_path):
    def write_text(text, name="words.tsv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write_text


@pytest.mark.parametrize(
    "text",
    [
        TSV,
        TSV.replace("\n", "\t100\n"),
        "\ufeff" + TSV.replace("\n", " \r\n\r\n"),
        "My words\n# a comment\nWord\tSegments\n" + TSV,
        TSV.replace("\t", ","),
        "".join(f'"{word}";"{morphs}"\n' for word, morphs in PAIRS),
        "".join(f"{morphs}\t{word}\n" for word, morphs in PAIRS),
        "id\tmorphs\tnote\tword\n" + "".join(f"7\t{m}\tok\t{w}\n" for w, m in PAIRS),
        TSV.replace("walk @@ed", "walk  @@ ed"),
    ],
    ids=["plain", "category", "crlf", "title", "csv", "quoted", "swapped", "header", "padded"],
)
def test_layouts_give_the_same_rows(write_file, text):
    rows = read_segmentations(write_file(text)).rows
    assert [row[:3] for row in rows] == [(morphs, word, "") for word, morphs in PAIRS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TSV + "talked\ttalk|ed\n", r"' @@' on line 1 and '\|' on line 5"),
        (TSV + "talked talk @@ed\n", "line 5: expected 2 fields, got 1"),
        ("talked talk @@ed\n" + TSV, "line 1: expected 2 fields, got 1"),
        (TSV + "tal\tked\ttalk @@ed\n", "line 5: expected 2 fields, got 3"),
        (TSV + "talked\ttalk@@ ed\n", "line 5: '@@' must follow a space"),
        (TSV + "a" * 257 + "\ta\n", "line 5: a field is over the limit"),
        ("walked\twalk-ed\n", "no morph boundary"),
        ("", "has no row"),
        ("walk\twalked\tV;PST\n", "task=segmentation needs words"),
        ("walk\tV;PST\twalked\n", "task=segmentation needs words"),
        ("walked\twalk\twalk|ed\n", r"morphs are in column 3.*\[word,_,morphs\]"),
    ],
)
def test_invalid_file_is_rejected(write_file, text, message):
    with pytest.raises(SopaError, match=message):
        read_segmentations(write_file(text))


def test_columns_setting_selects_word_and_morphs(write_file):
    path = write_file("walked\twalk\twalk|ed\n")
    assert read_segmentations(path, columns="word,_,morphs").rows == [("walk|ed", "walked", "", 1)]
    with pytest.raises(SopaError, match="must list word and morphs"):
        read_segmentations(path, columns="lemma,form,tags")


def test_gaps_are_counted(write_file):
    table = read_segmentations(write_file(TSV + "talked\t\n\ttalk @@ed\nran\t?\n"))
    assert (table.row_count, table.dropped) == (4, {"gaps": 3})
    assert "lines 5, 6, 7" in table.notes[0]


@pytest.mark.parametrize("text", [TSV, TSV.replace("\n", "\t100\n"), "walked\twalk|ed\t100\n"])
def test_other_tasks_name_the_segmentation_task(write_file, text):
    with pytest.raises(SopaError, match="task=segmentation"):
        load_dataset("mine", write_file(text))


def test_segmentation_needs_a_file():
    with pytest.raises(SopaError, match=r"task=segmentation.*data\.path"):
        load_dataset("demo_hun", kind="segmentations")


def test_analyses_of_a_word_share_a_split(write_file):
    path = write_file("".join(f"w{i}ab\tw{i}|ab\nw{i}ab\tw{i}a|b\n" for i in range(40)))
    dataset = load_dataset("mine", path, kind="segmentations")
    words = [{row.form for row in rows} for rows in (dataset.train, dataset.dev, dataset.test)]
    assert all(words)
    assert sum(map(len, words)) == 40


def test_heldout_file_takes_the_training_notation(write_file):
    dev_path = write_file("talked\ttalk|ed\ntalks\ttalk @@s\n", "dev.tsv")
    dataset = load_dataset("mine", write_file(TSV), dev_path=dev_path, test=0, kind="segmentations")
    assert [row.lemma for row in dataset.dev] == ["talk @@ed", "talk @@s"]


def test_data_command_detects_the_kind(write_file, command):
    result = command("data", write_file(TSV))
    assert result.status == 0
    assert "task=segmentation" in result.err
    assert result.out.splitlines()[2].split()[:4] == ["words.tsv", "4", "4", "0"]
