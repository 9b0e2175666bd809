"""`sopa-morph gloss` and `sopa-morph grammar`."""

import csv
import json

import pytest

import sopa
from sopa_morph.cli.main import main
from tests.support import toy_languages as toy


@pytest.fixture(scope="module")
def data_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "toy.tsv"
    rows = toy.build_rows(toy.inflect_harmonic, 80)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def parse_run(data_path):
    settings = f"data.path={data_path}", f"out={data_path.parent}", "trainer.max_epochs=25"
    main(["train", "lang=toy", "task=parse", "tracking=off", *settings])
    return next(data_path.parent.rglob("exponents.json")).parent


def test_text_and_api_give_the_same_gloss(command, parse_run):
    assert command("gloss", parse_run, "ladozokban").out.startswith(
        "ladoz-ok-ban\nladoz-PL-IN+ESS\n"
    )
    segments = sopa.load(parse_run).gloss("ladozokban").segments
    assert [item.features for item in segments] == [(), ("PL",), ("IN+ESS",)]


def test_json_spans_cover_the_word_as_typed(command, parse_run):
    words = ["LADOZOKBAN", "“Ladozokban,”", "ladoz\u00adokban", "", "a" * 100_000]
    result = command("gloss", parse_run, "--json", stdin="\n".join(words))
    records = [json.loads(line) for line in result.out.splitlines()]
    assert [[item["text"] for item in record["segments"]] for record in records] == [
        ["LADOZ", "OK", "BAN"],
        ["“", "Ladoz", "ok", "ban", ",”"],
        ["ladoz\u00ad", "ok", "ban"],
        [],
        [],
    ]
    for record in records:
        assert all(record["word"][s["start"] : s["end"]] == s["text"] for s in record["segments"])
    assert records[-1]["flags"] == ["too-long:256"]


def test_beam_gives_further_readings(command, parse_run):
    options = "--json", "--beam", 3, "--min-probability", 0
    record = json.loads(command("gloss", parse_run, "ladozok", *options).out)
    assert record["alternatives"]
    for reading in record["alternatives"]:
        assert "".join(item["text"] for item in reading["segments"]) == "ladozok"


def test_foreign_word_is_flagged(command, parse_run):
    assert "outside-grammar:" in command("gloss", parse_run, "furidal").out


def test_documents_and_their_limits(command, parse_run, tmp_path):
    page = tmp_path / "glosses.html"
    assert command("gloss", parse_run, "ladozig", "--html", page).status == 0
    page.write_text("edited")
    assert "--force" in command("gloss", parse_run, "ladozig", "--html", page).err
    assert r"\gll {ladoz-ig}" in command("gloss", parse_run, "ladozig", "--latex").out
    assert "at most 5,000" in command("gloss", parse_run, "--latex", stdin="a\n" * 5001).err
    assert "exclude each other" in command("gloss", parse_run, "a", "--latex", "--json").err


def test_other_task_is_refused(command, save_network):
    assert "task=parse" in command("gloss", save_network(), "a").err


def read_exponents(directory):
    with (directory / "exponents.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_grammar_of_a_file_protects_edited_output(command, data_path, tmp_path):
    for _ in range(2):
        assert command("grammar", data_path, "--out", tmp_path).status == 0
    rows = read_exponents(tmp_path)
    assert list(rows[0])[:6] == ["feature", "allomorph", "position", "count", "share", "examples"]
    assert {row["allomorph"] for row in rows if row["feature"] == "PL"} == {"ok", "ek"}
    (tmp_path / "exponents.tex").write_text("edited")
    assert "--force" in command("grammar", data_path, "--out", tmp_path).err
    assert (tmp_path / "exponents.tex").read_text() == "edited"


def test_grammar_of_a_run_uses_its_training_rows(command, parse_run, tmp_path):
    command("grammar", parse_run, "--out", tmp_path)
    count = sum(int(r["count"]) for r in read_exponents(tmp_path) if r["feature"] in ("SG", "PL"))
    assert count == json.loads((parse_run / "metrics.json").read_text())["train_rows"]


def test_grammar_of_a_code_beside_its_output_directory(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xyz").mkdir()
    (tmp_path / "data").mkdir()
    rows = toy.build_rows(toy.inflect_prefixing, 20)
    (tmp_path / "data/xyz").write_text("".join("\t".join(row) + "\n" for row in rows))
    monkeypatch.setenv("UNIMORPH_DIR", str(tmp_path / "data"))
    assert command("grammar", "xyz", "--out", "xyz").status == 0
    rows = read_exponents(tmp_path / "xyz")
    assert {row["allomorph"] for row in rows if row["feature"] == "NOM.PL"} == {"tu", "wa"}


def test_missing_file_is_an_error(command, tmp_path):
    result = command("grammar", tmp_path / "missing.tsv", "--out", tmp_path / "out")
    assert result.status == 1
    assert "missing.tsv" in result.err
    assert not (tmp_path / "out").exists()
