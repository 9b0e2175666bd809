"""`inflect`, paradigms, and `predict` on parse and segmentation runs."""

import json
from itertools import product

import pytest

import sopa
from sopa.data.table import Row
from sopa.inference.inflection import Inflection
from sopa.inference.paradigms import Paradigms
from sopa.report.paradigm import format_paradigm
from sopa_morph.cli.main import main

STEMS = ["".join(letters) for letters in product("bdklm", "aiu", "nrst")]
NOUN_SUFFIXES = {"N;NOM;SG": "", "N;NOM;PL": "ok", "N;DAT;SG": "ne", "N;DAT;PL": "okne"}
NOUN_SUFFIXES |= {"N;ESS;SG": "va", "N;INS;SG": "va"}
SETTINGS = "lang=toy", "data.test=0", "tracking=off", "optimizer.schedule_epochs=3"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inflect")
    rows = [(stem, stem + end, tags) for stem in STEMS for tags, end in NOUN_SUFFIXES.items()]
    rows += [(f"{stem}ze", f"{stem}zt", "V;PST") for stem in STEMS]
    (directory / "rows.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    for task in ("inflection", "parse"):
        paths = f"data.path={directory / 'rows.tsv'}", f"out={directory / task}"
        main(["train", *SETTINGS, f"task={task}", *paths])
    return {task: directory / task for task in ("inflection", "parse")}


def test_each_input_line_gives_five_columns(runs, command):
    expected = {
        "sur\tN;DAT;PL": ("surokne", ""),
        "Sur\tn;pl;dat\r": ("Surokne", ""),
        " sur N;DAT;PL ": ("surokne", ""),
        "sur\tN, DAT, PL": ("surokne", ""),
        "sжr\tN;DAT;PL": ("sжrokne", "unseen:ж"),
        "": ("", ""),
        "sur\tFOO": ("", "unseen-tag:FOO"),
        "sur\tsurok\tN;NOM;PL": ("", "has-tab"),
        "sur\t" + "N" * 100_000: ("", "too-long:256"),
    }
    rows = command("inflect", runs["inflection"], stdin="\n".join(expected)).rows
    assert [(form, flags) for _, _, form, _, flags in rows] == list(expected.values())
    assert rows[0][:2] == rows[3][:2] == ["sur", "N;DAT;PL"]


def test_lemma_alone_gives_the_grid_of_its_part_of_speech(runs, command):
    lines = command("inflect", runs["inflection"], "sur").out.splitlines()
    assert [line.split() for line in lines] == [
        ["sur", "N", "(guessed-paradigm)"],
        [],
        ["SG", "PL"],
        ["DAT", "surne", "surokne"],
        ["ESS", "surva"],
        ["INS", "surva"],
        ["NOM", "sur", "surok"],
    ]
    (record,) = command("inflect", runs["inflection"], "surze", "--json").out.splitlines()
    assert (json.loads(record)["tags"], json.loads(record)["form"]) == ("V;PST", "surzt")
    assert len(command("inflect", runs["inflection"], "surze", "--pos", "N", "--tsv").rows) == 6
    assert "one of N, V" in command("inflect", runs["inflection"], "sur", "--pos", "ADJ").err


def test_other_tasks_are_refused(runs, command):
    assert "task=inflection" in command("inflect", runs["parse"], "sur").err
    assert command("predict", runs["inflection"], "sur").rows == [["sur", "", "", "", "no-tags"]]


def test_parse_gives_lemma_and_tags_and_every_reading(runs, command):
    rows = command("predict", runs["parse"], stdin="Surokne\n\n").rows
    assert [row[:3] for row in rows] == [["Surokne", "Sur", "N;DAT;PL"], ["", "", ""]]
    assert list(map(len, rows)) == [5, 5]
    record = sopa.load(runs["parse"]).predict("surva", beam=4, min_probability=0.2).to_dict()
    readings = {(item["lemma"], item["tags"]) for item in (record, *record["alternatives"])}
    assert readings == {("sur", "N;ESS;SG"), ("sur", "N;INS;SG")}


def test_paradigm_has_only_the_gender_of_its_lemma():
    rows = [
        Row(stem + ending, "", f"N;{gender};{number}", 0)
        for stem in STEMS
        for ending, gender in (("a", "FEM"), ("o", "MASC"))
        for number in ("SG", "PL")
    ]
    paradigms = Paradigms(rows)
    assert paradigms.list_bundles("bana") == (["N;FEM;PL", "N;FEM;SG"], False)
    assert paradigms.list_bundles("xyzo") == (["N;MASC;PL", "N;MASC;SG"], True)


def test_grid_keeps_every_cell_and_escapes_control_characters():
    bundles = ["V;NFIN", "V;1;SG;2;PL", "V;2;SG;1;PL", "V;PRS;SG", "V;PRS;PL", "V;PST;SG"]
    items = [Inflection("x", tags, f"\x1bform{i}", 0.4) for i, tags in enumerate(bundles)]
    text = format_paradigm(items)
    assert all(f"\\x1bform{index}?" in text for index in range(len(bundles)))
