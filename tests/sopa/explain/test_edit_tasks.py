"""Tests of explanations, catalogues and audits for the edit decoder and its tasks."""

import json

import pytest
import torch

import sopa
from sopa.explain.audit import audit_rows
from sopa.explain.matches import build_match_table
from sopa.nn.ensemble import Ensemble
from sopa.nn.search import compute_log_probabilities
from sopa.nn.vocabulary import Vocabulary
from sopa.report.explanation.html import render_explanation_page
from sopa.storage import save_model
from tests.support.networks import make_network


def read_json_lines(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_edits_name_their_letters_in_every_view():
    explanation = sopa.Model(make_network("edit", "parse")).explain("Øbakn", "Øbal N;PL")
    assert [(o.action, o.symbol, o.position) for o in explanation.outputs] == [
        *(("keep", "Ø", 1), ("keep", "b", 2), ("keep", "a", 3), ("delete", "k", 4)),
        *(("delete", "n", 5), ("insert", "l", 6), ("tag", "N", None), ("tag", "PL", None)),
    ]
    record, page = explanation.to_dict(), render_explanation_page([explanation])
    assert (record["lemma"], record["tags"]) == ("Øbal", "N;PL")
    assert "Øbakn → Øbal N;PL" in str(explanation)
    assert "keep Øba, delete kn, insert l" in str(explanation)
    assert "<small>delete</small> <bdi>kn</bdi>" in page
    for view in (json.dumps(record), str(explanation), page):
        assert not any(raw in view for raw in ("\\ncopy", "\\ndelete", "\\tPL", "\ncopy"))


def test_output_that_needs_an_unlearned_insertion_is_flagged_for_that_word():
    copied, inserted = sopa.Model(make_network("edit")).explain(["abø", "ab"], "abø")
    assert copied.probability > 0 and len(copied.outputs) == 4
    assert (inserted.probability, inserted.flags, inserted.outputs) == (0, ("cannot-insert:ø",), ())


@pytest.mark.parametrize(
    ("output", "message"), [("ab N;DU", "'DU' is not in the target"), ("N;PL", "needs a lemma")]
)
def test_invalid_parse_is_rejected(output, message):
    with pytest.raises(sopa.SopaError, match=message):
        sopa.Model(make_network("edit", "parse")).explain([], output)


def test_label_with_an_unlearned_insertion_has_probability_zero():
    network = make_network("edit", target=Vocabulary(["\ncopy", "\ndelete", "a"]))
    network.decoder.output.bias.data[[2, 4]] = 20  # END and COPY.
    (suspect,) = audit_rows(network, lambda: [("abø", "ab", "N", 1)]).suspects
    assert (suspect.suggestion, suspect.label_probability) == ("ab", 0)


def test_feature_effect_equals_decoding_without_the_feature():
    network = make_network("edit", "inflection")
    network.decoder.output.weight.data *= 10
    explanation = sopa.Model(network).explain("ab N;PL", "abk")
    assert (explanation.word, explanation.input_tags) == ("ab", "N;PL")
    target = network.tokenize_targets(["ab"], ["abk"])

    def compute_log_odds(tags, step):
        encoded = network.encode(*network.tokenize_sources([f"ab\t{tags}"]))
        before, after = (
            compute_log_probabilities(network, encoded, target[:, :end]) if end > 1 else 0
            for end in (step + 1, step + 2)
        )
        return float(torch.logit((after - before).exp()))

    steps = [(step, output) for step, output in enumerate(explanation.outputs) if output.feature]
    assert steps
    for step, output in steps:
        remaining = {"N": "PL", "PL": "N"}[output.feature]
        expected = compute_log_odds("N;PL", step) - compute_log_odds(remaining, step)
        assert output.feature_effect == pytest.approx(expected, abs=0.01)


def test_ensemble_numbers_its_members_patterns_consecutively(command, tmp_path):
    members = [make_network("edit", "inflection", seed=seed) for seed in range(2)]
    arguments = ["abba\tN;PL"], ["abbak"], [True]
    table = build_match_table(Ensemble(members), *arguments)
    second = build_match_table(members[1], *arguments)
    assert table["importance"].is_finite().all() and set(table["form"]) == {"abba"}
    scores = dict(table.select("pattern", "score").rows())
    assert all(scores[120 + i] == score for i, score in second.select("pattern", "score").rows())
    save_model(Ensemble(members), tmp_path / "model.pt")
    (record,) = read_json_lines(command("explain", tmp_path / "model.pt", "abba N;PL", "--json"))
    assert record["prediction"] == sopa.Model(Ensemble(members)).predict("abba N;PL").prediction


def test_inflection_credits_the_suffix_to_its_tag(get_edit_run):
    explanation = sopa.load(get_edit_run("inflection")[0]).explain("ablak\tN;DAT;SG")
    assert explanation.prediction == "ablaknak"
    assert next(o for o in explanation.outputs if o.action == "insert").feature in ("DAT", "SG")
    assert "Input tag" in str(explanation) and "Input tag" in explanation._repr_html_()


@pytest.mark.parametrize(
    ("task", "row", "wrong_row", "suggestion"),
    [
        ("inflection", "\tablakban\t", "\tablakben\t", "ablakban"),
        ("parse", "ablak\tablakban\t", "abla\tablakban\t", "ablak N;IN+ESS;SG"),
        ("parse", "\tablakban\tN;IN+ESS", "\tablakban\tN;DAT", "ablak N;IN+ESS;SG"),
        ("segmentation", "\tablak|ban", "\tablakb|an", "ablak|ban"),
    ],
)
def test_wrong_row_ranks_first(command, get_edit_run, tmp_path, task, row, wrong_row, suggestion):
    run, path = get_edit_run(task)
    text = path.read_text("utf-8")
    (tmp_path / "rows.tsv").write_text(text.replace(row, wrong_row), "utf-8")
    header, first_row, *_ = command("audit", run, tmp_path / "rows.tsv").rows
    cells = dict(zip(header, first_row, strict=True))
    expected_line = text[: text.index(row)].count("\n") + 1
    assert (int(cells["line"]), cells["suggestion"]) == (expected_line, suggestion)


def test_segmentations_are_audited_in_either_notation(command, get_edit_run, tmp_path):
    run, path = get_edit_run("segmentation")
    text = path.read_text("utf-8").replace("\tablak|ban", "\tablakb|an")
    results = []
    for boundary in "|", " @@":
        (tmp_path / "rows.tsv").write_text(text.replace("|", boundary), "utf-8")
        records = read_json_lines(command("audit", run, tmp_path / "rows.tsv", "--json"))
        results.append([(r["line"], r["label_probability"], r["evidence"]) for r in records])
    assert results[0] and results[0] == results[1]


@pytest.mark.parametrize(
    ("task", "output"), [("inflection", "-"), ("parse", "IN+ESS"), ("segmentation", "b")]
)
def test_run_with_a_dev_file_and_no_test_set(command, get_edit_run, task, output):
    run, path = get_edit_run(task)
    assert "of 480 rows" in command("audit", run).err
    assert "overwrite" in command("audit", run, "--csv", path.with_name("dev.tsv")).err
    records = read_json_lines(command("patterns", run, "--json"))
    outputs = [item["output"] for record in records for item in record["outputs"]]
    assert any(text.startswith(output) for text in outputs)
    assert not any("\t" in text for text in (*outputs, *records[0]["examples"]))
    assert "A dev word uses" in command("patterns", run).out
