"""Tests that commands find a run's data by its hash, and overwrite none of a user's files."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import xlsxwriter
import yaml

from sopa.data.dataset import load_dataset
from sopa.data.demo import demo_entries
from sopa.report.output_files import record_output_file

ROWS = [entry[:3] for entry in demo_entries("demo_hun")[:170]]


def write_rows(path, rows, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding)
    return path


@pytest.fixture
def create_run(runs, tmp_path, monkeypatch):
    """Return a factory for a run as trained in `project/study`; it then changes to `other`."""

    def copy_run(out="multirun", lang="mine", **data):
        working_directory = tmp_path / "project/study"
        working_directory.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(working_directory)
        run = shutil.copytree(runs["analysis"], Path(out, lang, "analysis/sopa-0-seed0").resolve())
        config = yaml.safe_load((run / "config.yaml").read_bytes()) | {"out": out, "lang": lang}
        config["data"] |= data
        if "sheet" not in data:
            config["data"].pop("sheet", None)  # As in format 1.
        (run / "config.yaml").write_text(yaml.safe_dump(config), "utf-8")
        metrics = json.loads((run / "metrics.json").read_bytes())
        metrics["data_hash"] = load_dataset(lang, **data).facts["data_hash"]
        (run / "metrics.json").write_text(json.dumps(metrics), "utf-8")
        write_rows(tmp_path / "other/data/words.tsv", ROWS[:50])
        monkeypatch.chdir(tmp_path / "other")
        return run

    return copy_run


@pytest.fixture
def training_file(tmp_path):
    return write_rows(tmp_path / "project/study/data/words.tsv", ROWS)


@pytest.mark.parametrize("out", ["multirun", "sweeps/first", ".", "../runs"])
def test_training_file_is_found_from_another_directory(command, create_run, training_file, out):
    result = command("audit", create_run(out, path="data/words.tsv"))
    assert f"{training_file}: " in result.err and "of 170 rows" in result.err


def test_training_file_is_found_after_project_moves(command, create_run, training_file, tmp_path):
    run = create_run(path=str(training_file))
    project = training_file.parents[2]
    moved_run = project.rename(tmp_path / "moved") / run.relative_to(project)
    assert "of 170 rows" in command("audit", moved_run).err


def test_file_of_same_name_is_not_audited(command, create_run, training_file, tmp_path):
    run = create_run(path="data/words.tsv")
    training_file.unlink()
    result = command("audit", run)
    assert (result.status, result.out) == (1, "") and "data_hash" in result.err
    other_file = write_rows(tmp_path / "other/data/words.tsv", ROWS[::-1])
    assert "of 170 rows" in command("audit", run).err
    other_file.unlink()
    assert "data/words.tsv was not found" in command("audit", run).err


def test_changed_file_is_reported_with_working_command(command, create_run, training_file):
    write_rows(training_file, ROWS, "cp1250")
    run = create_run(path="data/words.tsv", encoding="cp1250", columns=["lemma", "form", "tags"])
    write_rows(training_file, ROWS[1:], "cp1250")
    result = command("audit", run)
    assert (result.status, result.out) == (1, "") and f"{training_file} has changed" in result.err
    arguments = shlex.split(result.err.partition("run: sopa-morph ")[2])
    assert "of 169 rows" in command(*arguments).err


def test_sheet_comes_from_run_or_option(command, create_run, training_file):
    path = training_file.with_suffix(".xlsx")
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in (("draft", ROWS[:60]), ("final", ROWS)):
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    run = create_run(path="data/words.xlsx", sheet="final")
    assert "of 170 rows" in command("audit", run).err
    assert "of 60 rows" in command("audit", run, path, "--sheet", "draft").err


def test_hash_excludes_multiword_rows_as_training_did(command, create_run, training_file):
    write_rows(training_file, [*ROWS, ("ház", "a házban", "N;IN+ESS;SG")])
    assert command("audit", create_run(path="data/words.tsv", multiword=False)).status == 0


def test_changed_unimorph_language_is_reported(command, create_run, tmp_path, monkeypatch):
    path = write_rows(tmp_path / "unimorph/xyz", ROWS)
    monkeypatch.setenv("UNIMORPH_DIR", str(path.parent))
    run = create_run(lang="xyz")
    assert "of 170 rows" in command("audit", run).err
    write_rows(path, ROWS[1:])
    result = command("audit", run)
    assert result.status == 1 and result.err.endswith("--no-verify\n")
    assert "of 169 rows" in command("audit", run, "--no-verify").err


@pytest.mark.parametrize(
    ("name", "options"),
    [("explain", ["házban", "--html"]), ("patterns", ["--html"]), ("audit", ["--csv"])],
)
def test_only_own_output_is_replaced_without_force(
    command, create_run, training_file, tmp_path, name, options
):
    run = create_run(path="data/words.tsv")
    record_output_file(training_file, command=name)  # Even the command's output may be trained on.
    notes = write_rows(tmp_path / "notes.txt", ROWS[:1])
    for path, message in (
        (training_file, "the input"),
        (run / "metrics.json", "the input"),
        (notes, "--force"),
    ):
        before = path.read_bytes()
        result = command(name, run, *options, path)
        assert (result.status, result.out) == (1, "") and message in result.err
        assert path.read_bytes() == before
    assert command(name, run, *options, notes, "--force").status == 0
    assert notes.read_bytes() != before
    assert command(name, run, *options, notes).status == 0
