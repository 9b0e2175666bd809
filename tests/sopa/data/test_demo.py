"""Test that the generated languages are valid Hungarian and English, and marked as generated."""

from collections import defaultdict

import pytest

from sopa.data.dataset import load_dataset, load_table
from sopa.data.demo import demo_entries

# Square brackets mark the span of the first tag.
HUNGARIAN = """
    ablak:IN+ESS;SG:ablak[ban] lepke:IN+ESS;PL:lepkék[ben] erdő:IN+ABL;SG:erdő[ből]
    kör:AT+ALL;SG:kör[höz] kert:AT+ALL;SG:kert[hez] papír:DAT;SG:papír[nak] híd:ON+ALL;SG:híd[ra]
    könyv:AT+ALL;PL:könyvek[hez] könyv:ON+ESS;SG:könyv[ön] kör:ON+ESS;PL:körök[ön]
    kör:ACC;PL:körök[et] ablak:ACC;PL:ablakok[at] ház:ACC;SG:ház[at] bor:ACC;SG:bor[t]
    kulcs:ACC;SG:kulcs[ot] alma:ACC;SG:almá[t] alma:FRML;SG:alma[ként] alma:TERM;SG:almá[ig]
    kulcs:INST;SG:kulc[csal] toll:INST;SG:toll[al] meggy:INST;SG:meggy[el] víz:TRANS;SG:víz[zé]
    kapu:INST;SG:kapu[val] kéz:ACC;SG:kez[et] kéz:ON+ESS;SG:kéz[en] bokor:ON+ESS;SG:bokr[on]
    tükör:ACC;SG:tükr[öt] ló:ACC;SG:lov[at] kő:AT+ALL;SG:kő[höz] gyár:ACC;SG:gyár[at]
    ház:PL;DAT:ház[ak]nak lepke:PL;NOM:lepké[k] kő:PL;INST:köv[ek]kel
"""
ENGLISH = """
    hug:V.PTCP;PRS:hugg[ing] bake:V.PTCP;PRS:bak[ing] die:V.PTCP;PRS:dy[ing] see:V.PTCP;PRS:see[ing]
    try:3;SG;PRS:tri[es] play:3;SG;PRS:play[s] go:3;SG;PRS:go[es] watch:3;SG;PRS:watch[es]
    try:PST:tri[ed] bake:PST:bak[ed] admit:PST:admitt[ed] visit:PST:visit[ed] fix:PST:fix[ed]
    sing:PST:s[a]ng go:PST:[went] take:V.PTCP;PST:take[n] put:PST:put
"""


@pytest.mark.parametrize(("lang", "cases"), [("demo_hun", HUNGARIAN), ("demo_eng", ENGLISH)])
def test_forms_and_spans(lang, cases):
    entries = {(e.lemma, frozenset(e.tags.split(";")[1:])): e for e in demo_entries(lang)}
    for lemma, bundle, expected in (case.split(":") for case in cases.split()):
        tags = bundle.split(";")
        _, form, _, affixes = entries[lemma, frozenset(tags)]
        if tags[0] in affixes:
            start, end = affixes[tags[0]]
            form = f"{form[:start]}[{form[start:end]}]{form[end:]}"
        assert form == expected


@pytest.mark.parametrize("lang", ["demo_hun", "demo_eng"])
def test_paradigm_cells_are_unique_and_spans_are_in_bounds(lang):
    entries = demo_entries(lang)
    cells = len({e.lemma for e in entries}) * len({e.tags for e in entries})
    assert len(entries) == len({(e.lemma, e.tags) for e in entries}) == cells
    for entry in entries:
        assert set(entry.affixes) <= set(entry.tags.split(";"))
        assert all(0 <= start < end <= len(entry.form) for start, end in entry.affixes.values())


@pytest.mark.parametrize("lang", ["demo_hun", "demo_eng"])
def test_demo_dataset_is_marked_as_generated(lang, server):
    dataset = load_dataset(lang)
    assert dataset.facts["generated"] and "generated" in dataset.notes[0]
    assert all(demo_entries(lang)[row.line - 1][:3] == row[:3] for row in dataset.test)
    assert server.requests == []


def test_english_matches_unimorph(unimorph):
    unimorph_rows = {row[:3] for row in load_table("eng")[0].rows}
    cells = {(lemma, tags) for lemma, _, tags in unimorph_rows}
    generated_rows = {e[:3] for e in demo_entries("demo_eng") if (e.lemma, e.tags) in cells}
    assert len(generated_rows) > 3600
    assert generated_rows <= unimorph_rows


def test_hungarian_includes_unimorph_forms(unimorph):
    generated = defaultdict(set)
    for entry in demo_entries("demo_hun"):
        generated[entry.lemma].add(entry.form)
    # Tags are not compared, because many are shifted in that release. It also has table
    # headings as forms, and the rare essive -ul, which the grammar omits.
    unimorph_rows = [
        row
        for row in load_table("hun")[0].rows
        if row.lemma in generated and row.tags[0] == "N"
        if row.form not in ("singular", "plural") and not row.form.endswith(("ul", "ül"))
    ]
    assert len(unimorph_rows) > 350
    assert [row for row in unimorph_rows if row.form not in generated[row.lemma]] == []
