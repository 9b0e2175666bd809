"""Tests that the audit reports wrong labels and accepts valid ones."""

import csv
import json

import pytest

from sopa.data.demo import demo_entries
from sopa.data.demo.hungarian import CASES
from sopa.explain.audit import audit_rows
from sopa.nn.vocabulary import END
from sopa.storage import save_model
from sopa_morph.cli import audit
from tests.support.hungarian_suffixes import has_wrong_case

ROWS = [entry[:3] for entry in demo_entries("demo_hun")[: 34 * 20]]
INESSIVE_INDEX = ROWS.index(("ablak", "ablakban", "N;IN+ESS;SG"))


def replace_inessive_row(row):
    return [*ROWS[:INESSIVE_INDEX], row, *ROWS[INESSIVE_INDEX + 1 :]]


def find_suspects(model, rows):
    return audit_rows(
        model.network, lambda: [(*row, line) for line, row in enumerate(rows, 1)]
    ).suspects


def write_rows(tmp_path, rows):
    path = tmp_path / "words.tsv"
    text = "lemma\tform\ttags\n\n" + "".join("\t".join(row) + "\n" for row in rows)
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("label", ["N;ON+ESS;SG", "N;IN+ES;SG", "N;IN+ESS"])
def test_wrong_tag_ranks_first_with_its_line_number(command, runs, tmp_path, label):
    result = command(
        "audit",
        runs["analysis"],
        write_rows(tmp_path, replace_inessive_row(("ablak", "ablakban", label))),
    )
    header, first_row, *_ = result.rows
    assert header == ["line", "form", "label", "suggestion", "confidence", "evidence"]
    assert first_row[:4] == [str(INESSIVE_INDEX + 3), "ablakban", label, "N;IN+ESS;SG"]
    assert first_row[5] and first_row[5] in "^ablakban$"
    assert f"of {len(ROWS)} rows" in result.err


def test_wrong_lemma_is_reported_and_escaped_in_csv(command, runs, tmp_path):
    path = write_rows(tmp_path, replace_inessive_row(("=ablk", "ablakban", "N;IN+ESS;SG")))
    result = command("audit", runs["lemma"], path, "--json", "--csv", tmp_path / "out.csv")
    first_row = json.loads(result.out.splitlines()[0])
    assert (first_row["line"], first_row["suggestion"]) == (INESSIVE_INDEX + 3, "ablak")
    assert (
        first_row["evidence"]
        == "^ablakban$"[first_row["evidence_start"] : first_row["evidence_end"]]
    )
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["lemma"] == "'=ablk"


@pytest.mark.parametrize(
    "rows",
    [
        replace_inessive_row(("ablak", "ablakban", "SG;IN+ESS;N")),
        [*ROWS, ("ablak", "ablakban", "N;ON+ESS;SG")],
        replace_inessive_row(("ablakban", "ablakban", "N;NOM;SG")),
    ],
    ids=["reordered tags", "both labels in file", "implied by lemma"],
)
def test_valid_second_analysis_is_not_reported(analyser, rows):
    assert "ablakban" not in [suspect.form for suspect in find_suspects(analyser, rows)]


def test_predicted_label_without_like_rows_is_reported(analyser):
    """The model's prediction is the singleton label here, as if it had memorized an error."""
    second_label = analyser.predict("ablakban", beam=2).alternatives[0].prediction
    other_rows = [(lemma, f"{lemma}ban", second_label) for lemma in ("fal", "ház", "dob")]
    rows = [ROWS[INESSIVE_INDEX], *other_rows]
    assert [(s.line, s.suggestion) for s in find_suspects(analyser, rows)] == [(1, second_label)]
    assert find_suspects(analyser, rows[:3]) == []


def test_bilstm_is_audited_without_evidence(command, build_network, tmp_path):
    network = build_network("bilstm", "analysis")
    network.decoder.output.bias.data[END] = 10  # Predict an empty output with high confidence.
    save_model(network, tmp_path / "model.pt")
    path = write_rows(tmp_path, [("ab", "abba", "N;PL")])
    (row,) = command("audit", tmp_path / "model.pt", path).rows[1:]
    assert (row[0], row[5]) == ("3", "")


def test_file_defaults_to_training_data(command, runs, tmp_path):
    result = command("audit", runs["analysis"], "--top", "1", "--csv", tmp_path / "out.csv")
    assert f"of {len(demo_entries('demo_hun')):,} rows" in result.err
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith("line,lemma,form,tags,")


def test_only_terminal_table_is_limited_by_default(command, runs, tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "TERMINAL_ROW_COUNT", 1)
    rows = [(lemma, f"{lemma}ban", f"N;{lemma}") for lemma in ("ablak", "ház", "fal")]
    arguments = "audit", runs["analysis"], write_rows(tmp_path, rows), "--csv", tmp_path / "out.csv"
    assert len(command(*arguments).rows) == 1 + 3
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert len(command(*arguments).rows) == 1 + 1
    assert len((tmp_path / "out.csv").read_bytes().splitlines()) == 1 + 3
    assert len(command(*arguments, "--top", 2).rows) == 1 + 2
    assert len((tmp_path / "out.csv").read_bytes().splitlines()) == 1 + 2


def test_invalid_arguments_are_rejected_without_overwriting_input(
    command, runs, save_network, tmp_path
):
    path = write_rows(tmp_path, ROWS[:3])
    assert "overwrite" in command("audit", runs["analysis"], path, "--csv", path).err
    assert path.read_text("utf-8").startswith("lemma\tform")
    assert "copy model" in command("audit", save_network(task="copy"), path).err
    assert "Specify the FILE" in command("audit", save_network()).err
    path.write_bytes("ház\tházból\tN;IN+ABL;SG\n".encode("cp1250"))
    assert "--encoding" in command("audit", runs["analysis"], path).err


def test_suffix_oracle_agrees_with_demo_grammar():
    for lemma, form, tags, _ in demo_entries("demo_hun")[::7]:
        case = tags.split(";")[1]
        assert not has_wrong_case(lemma, form, tags)
        if lemma[0] == form[0] and lemma[-1] != lemma[-2]:
            assert has_wrong_case(lemma, form, tags.replace(case, CASES[CASES.index(case) - 1]))
