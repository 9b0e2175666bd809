"""Tests of `patterns --tag` and `patterns --words`."""

import json

import pytest
import torch

from sopa.explain.catalogue import PatternUse
from sopa.explain.markers import CoreFinder, select_tags
from sopa.explain.matches import build_match_table
from sopa.nn.vocabulary import Vocabulary
from sopa.storage import save_model
from tests.support.networks import make_network

TAGS = ["V", "FUT", "IN+ESS", "NOM(3,PL)", "PRIM(1,SG)"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fut", ["FUT"]),
        ("ESS", ["IN+ESS"]),
        ("IN+ESS", ["IN+ESS"]),
        ("NOM.PL", ["NOM(3,PL)"]),
        ("NOM(PL,3)", ["NOM(3,PL)"]),
        ("SG", ["PRIM(1,SG)"]),
        ("PRIM.1;FUT", ["FUT", "PRIM(1,SG)"]),
        ("NOM.SG", []),
        ("FUT;NEG", []),
        ("", []),
    ],
)
def test_query_selects_nested_features(query, expected):
    assert select_tags(query, TAGS) == expected


@pytest.mark.parametrize(
    ("subwords", "other_words", "expected"),
    [
        (["tak", "tam", "taniso", "ki"], ["toa", "ali"], ("ta", 0.75)),
        (["ban", "ban", "ben"], ["bon", "on", "en", "an", "ba"], ("ban", 2 / 3)),
        (["a tʃ i", "tʃ i n"], [], ("tʃ i", 1.0)),
        (["ab", "cd", "ef"], [], ("", 0.0)),
    ],
)
def test_core_is_shared_by_the_subwords_and_rare_in_other_words(subwords, other_words, expected):
    words = [text.split() if " " in text else text for text in subwords]
    uses = [PatternUse("", s, "M" * len(w), 1.0, ()) for s, w in zip(subwords, words, strict=True)]
    assert CoreFinder(words, other_words).find_core(uses) == expected


@pytest.mark.parametrize(("action", "has_importance"), [("\tPL", True), ("\tSG", False)])
def test_importance_for_an_action_ignores_the_other_actions(action, has_importance):
    network = make_network("edit", "parse")
    table = build_match_table(network, ["abk"], ["ab\tN;PL"], [True], [network.target.ids[action]])
    assert (table["importance"].abs().sum() > 0) == has_importance


def test_tag_leads_with_a_core_in_its_suffix(command, get_edit_run, tmp_path):
    run, path = get_edit_run("parse")
    forms = [line.split("\t")[1] for line in path.read_text("utf-8").splitlines()]
    (tmp_path / "words.txt").write_text("\n".join([*forms[:200], ""]), "utf-8")
    arguments = "patterns", run, "--tag", "ess", "--words", tmp_path / "words.txt"
    record = json.loads(command(*arguments, "--json").out.splitlines()[0])
    assert record["core"] and any(record["core"] in suffix for suffix in ("kban$", "kben$"))
    assert set(record["examples"]) <= {form for form in forms if form.endswith(("ban", "ben"))}
    assert command(*arguments).out.splitlines()[3].startswith(record["core"])
    assert "overwrite" in command(*arguments, "--html", tmp_path / "words.txt").err
    assert "has 'FUT'" in command("patterns", run, "--tag", "FUT").err


def test_words_need_only_a_model_file(command, tmp_path):
    network = make_network("edit", "inflection", features=Vocabulary(["N"]))
    with torch.no_grad():
        network.decoder.output.bias[[2, 4]] = 5  # END and COPY.
    save_model(network, tmp_path / "model.pt")
    arguments = "patterns", tmp_path / "model.pt", "--words", tmp_path / "words.txt"
    (tmp_path / "words.txt").write_text("Abba\tN\n\nbank N\n", "utf-8")
    records = map(json.loads, command(*arguments, "--json").out.splitlines())
    assert {form for record in records for form in record["examples"]} == {"abba", "bank"}
    (tmp_path / "words.txt").write_text("abba\n", "utf-8")
    assert "needs a lemma and its tags" in command(*arguments).err
