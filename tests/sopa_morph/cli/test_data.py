"""Test `sopa-morph data`, which prints the paper's Table 1."""

import pytest

from sopa.data.dataset import load_dataset
from sopa.data.languages import load_paper_languages
from sopa_morph.cli.main import main
from tests.sopa.data.samples import (
    CLEAN_ROWS,
    CLEAN_TEXT,
    INPUT_DIRECTORY,
    TABLE_DIRECTORY,
    read_records,
    write_file,
    write_workbook,
)


@pytest.fixture
def run_data(capsys):
    def run_data_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(["data", *map(str, arguments)])
        return exit_info.value.code, *capsys.readouterr()

    return run_data_command


def test_statistics_match_paper_table_1(run_data, shared, unimorph, tmp_path):
    status, out, _ = run_data("--no-multiword", "--csv", tmp_path / "table.csv")
    assert status == 0
    paper_rows = read_records(shared / "data/paper-table1.tsv")
    checked_count = 0
    for actual, paper in zip(read_records(tmp_path / "table.csv", ","), paper_rows, strict=True):
        assert (actual["code"], actual["language"]) == (paper["code"], paper["language"])
        assert f"{int(actual['lemmas']):,}" in next(
            line for line in out.splitlines() if line.startswith(f"{paper['code']} ")
        )
        if paper["code"] != "que":  # The paper lists it under Quechan's family.
            assert (actual["family"], actual["genus"]) == (paper["family"], paper["genus"])
        assert (actual["source"] == "sample") == (paper["local_copy"] == "sample")
        if paper["local_copy"] == "whole" and paper["code"] != "olo":
            checked_count += 1
            assert (actual["lemmas"], actual["paradigms"]) == (paper["lemmas"], paper["paradigms"])
            assert f"{int(actual['samples']) // 1000}k" == paper["samples"]
            ratio = float(paper["forms_per_lemma"])
            assert float(actual["forms_per_lemma"]) == pytest.approx(ratio, abs=0.1)
    assert checked_count == 14


@pytest.mark.parametrize(
    ("option", "expected"),
    [(["--no-multiword"], "11 11 5 28 1.0 NV 1 1"), ([], "12 12 5 31 1.0 NV 1 0")],
)
def test_statistics_of_data_file(run_data, option, expected):
    _, out, _ = run_data(INPUT_DIRECTORY / "odd-words.tsv", *option)
    assert out.splitlines()[2].split() == ["odd-words.tsv", *expected.split(), "file"]


def test_failed_language_does_not_stop_others(run_data):
    status, out, err = run_data("xyz,demo_hun", INPUT_DIRECTORY / "cp1250.tsv", "demo_eng")
    assert status == 1
    assert out.count("generated") == 2 and "Ugric" in out
    assert "no file xyz" in err and "--encoding=cp1250" in err
    assert run_data(INPUT_DIRECTORY / "cp1250.tsv", "--encoding=cp1250")[0] == 0


def test_unreachable_server_stops_after_one_download(run_data, server):
    commit = load_paper_languages()["ara"].releases["current"].commit
    server.files[f"/unimorph/ara/{commit}/ara"] = lambda handler: None  # No response.
    status, _, err = run_data()
    assert (status, len(server.requests), err.count("Error")) == (1, 1, 1)


def test_file_names_are_escaped(run_data, tmp_path):
    path = write_file(tmp_path, CLEAN_TEXT, "=[red]\x1b[2J:smile:.tsv")
    _, out, _ = run_data(path, "--csv", tmp_path / "table.csv")
    assert r"=[red]\x1b[2J:smile:.tsv" in out
    assert read_records(tmp_path / "table.csv", ",")[0]["code"].startswith("'=")


def test_csv_option_does_not_overwrite_data_file(run_data, tmp_path):
    path = write_file(tmp_path, CLEAN_TEXT)
    assert run_data(path, "--csv", path)[0] == 1
    assert path.read_text(encoding="utf-8") == CLEAN_TEXT


def test_csv_option_replaces_only_its_own_output(run_data, tmp_path):
    path = write_file(tmp_path, "my notes", "table.csv")
    status, _, err = run_data("demo_eng", "--csv", path)
    assert (status, path.read_text(encoding="utf-8")) == (1, "my notes") and "--force" in err
    assert run_data("demo_eng", "--csv", path, "--force")[0] == 0
    assert run_data("demo_hun", "--csv", path)[0] == 0
    assert read_records(path, ",")[0]["code"] == "demo_hun"


def test_samples_equal_rows_that_training_uses(run_data, tmp_path):
    path = write_file(tmp_path, CLEAN_TEXT * 2 + "give up\tgave up\tV;PST\nmust\t_\tV;PST\n")
    run_data(path, "--csv", tmp_path / "table.csv")
    (record,) = read_records(tmp_path / "table.csv", ",")
    assert int(record["samples"]) == load_dataset("mine", path).facts["data_rows"] == 7
    assert record["dropped"] == "7"


def test_phonemes_are_counted_as_symbols(run_data):
    _, out, _ = run_data(TABLE_DIRECTORY / "phonemes.tsv", "--no-multiword")
    assert out.splitlines()[2].split()[1:] == ["9", "3", "3", "9", "3.0", "V", "0", "0", "file"]


def test_sheet_option_selects_sheet(run_data, tmp_path):
    path = write_workbook(tmp_path, nouns=CLEAN_ROWS, verbs=CLEAN_ROWS[:4])
    assert "Set --sheet to one of 'nouns', 'verbs'" in run_data(path)[2]
    assert run_data(path, "--sheet", "verbs")[1].splitlines()[2].split()[1] == "4"
