"""Test table shapes and notations other than UniMorph's."""

import lzma
import random

import pytest

from sopa.data.dataset import load_dataset
from sopa.data.reader import read_files, read_rows
from tests.sopa.data.samples import (
    CLEAN_TEXT,
    TABLE_DIRECTORY,
    format_rows,
    get_read_error,
    to_triples,
    write_file,
)

NOUNS_TEXT = (TABLE_DIRECTORY / "nouns.tsv").read_text(encoding="utf-8")
NOUNS = sorted(tuple(line.split("\t")) for line in NOUNS_TEXT.splitlines())
GRID_TEXT = (TABLE_DIRECTORY / "paradigm-grid.csv").read_text(encoding="utf-8")
GRID_HEADER, *GRID_LINES = GRID_TEXT.splitlines()


@pytest.fixture
def read_text(tmp_path):
    return lambda text, **options: read_rows(write_file(tmp_path, text), **options)


@pytest.mark.parametrize(
    "name",
    [
        "form-first.tsv",
        "form-first-spanish-header.csv",
        "pos-column.tsv",
        "tags-dot.tsv",
        "paradigm-grid.csv",
    ],
)
def test_sample_tables_parse_to_nouns(name):
    assert sorted(to_triples(read_rows(TABLE_DIRECTORY / name).rows)) == NOUNS


NOUN_TEXTS = {
    "form first, sorted": format_rows(NOUNS, "{1}\t{0}\t{2}\n"),
    "form first, unknown header": "alak,szótő,címkék\n" + format_rows(NOUNS, "{1},{0},{2}\n"),
    "form, tags, lemma": format_rows(NOUNS, "{1}\t{2}\t{0}\n"),
    "tags, lemma, form": format_rows(NOUNS, "{2}\t{0}\t{1}\n"),
    "tags, form, lemma": format_rows(NOUNS, "{2}\t{1}\t{0}\n"),
    "POS without header": NOUNS_TEXT.replace("\tN;", "\tN\t"),
    "POS repeated in tags": "lemma\tform\ttags\tPOS\n" + NOUNS_TEXT.replace("\n", "\tnoun\n"),
    "one feature per column": "lemma\tform\tPOS\tCase\tNumber\n" + NOUNS_TEXT.replace(";", "\t"),
    "grid with title": "Nouns\n\n" + GRID_TEXT.replace(",", "\t"),
    "grid with unnamed lemma column": GRID_TEXT.removeprefix("lemma"),
    "grid with unknown lemma column": GRID_TEXT.replace("lemma", "szó"),
    "grid with dots and semicolons": GRID_TEXT.replace(";", ".").replace(",", ";"),
    "grid with POS, ID and gloss": f"ID,POS,{GRID_HEADER.replace('N;', '')},Englisch\n"
    + "".join(f"7,N,{line},thing\n" for line in GRID_LINES),
}


@pytest.mark.parametrize("variant", NOUN_TEXTS)
def test_table_variants_parse_to_nouns_with_note(variant, read_text):
    table = read_text(NOUN_TEXTS[variant])
    assert sorted(to_triples(table.rows)) == NOUNS
    assert table.notes or variant == "POS repeated in tags"


PLURALS = [(lemma, form, tags) for lemma, form, tags in NOUNS if tags == "N;NOM;PL"]
EXPECTED_ERRORS = {
    format_rows(PLURALS, "{1}\t{0}\t{2}\n"): "set data.columns=[form,lemma,tags] or",
    (TABLE_DIRECTORY / "derivations.tsv").read_text(encoding="utf-8"): "holds derivations",
    GRID_TEXT.replace(",", ";"): "the header of a paradigm grid",
    "lemma,SG,SG,PL,PL,a,b,c,d\n" + "\n".join(GRID_LINES): "line 1: the header of a paradigm",
    GRID_TEXT + "tó" + ",tavak" * 9: "line 10: there are more fields than the 9",
    "infinitive,past,participle\nwalk,walked,walked\nsing,sang,sung\n": "a column called lemma",
    "cell,ház,kert,szék\n" + "N;PL,házak,kertek,székek\n" * 4: "transpose it",
    "lemma,form,tags\ngo,go,V;NFIN\n" + ",went,V;PST\n" * 3: "Repeat the lemma",
}


@pytest.mark.parametrize("text", EXPECTED_ERRORS, ids=EXPECTED_ERRORS.values())
def test_ambiguous_table_raises_error(text, tmp_path):
    assert EXPECTED_ERRORS[text] in get_read_error(write_file(tmp_path, text))


def test_columns_setting_overrides_word_order(read_text):
    table = read_text(format_rows(NOUNS, "{1}\t{0}\t{2}\n"), columns="lemma,form,tags")
    assert to_triples(table.rows) == [(form, lemma, tags) for lemma, form, tags in NOUNS]


def test_grid_with_plain_column_names_and_gaps(read_text):
    table = read_text("lemma,past,past participle\nwalk,walked,walked\nmust,NA,\nsing,sang,sung\n")
    assert table.rows[2:] == [("sing", "sang", "past", 4), ("sing", "sung", "past;participle", 4)]
    assert "skipped 2 rows with no lemma, form or tags (line 3)" in table.notes[1]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("V.PTCP.PST", "V.PTCP;PST"),
        ("subst:sg:acc", "subst;sg;acc"),
        ("N|IN+ESS|PL", "N;IN+ESS;PL"),
        ("V, NOM(3,SG)", "V;NOM(3,SG)"),
        ("nom. sg.", "nom;sg"),
        ("+N+Pl", "N;Pl"),
        ("<n><pl>", "n;pl"),
        ("N_PL", "N;PL"),
    ],
)
def test_tag_separators_are_converted(typed, expected, read_text):
    table = read_text(f"lemma\tform\ttags\ncat\tcats\t{typed}\n dog\tdogs\t{typed}\n")
    assert [row.tags for row in table.rows] == [expected] * 2


def test_tags_that_differ_in_case_produce_warning(read_text):
    assert "PL and Pl differ only in case" in read_text(CLEAN_TEXT + "tó\ttavak\tN;Pl\n").notes[0]


def test_universal_dependencies_features_are_verbatim(read_text):
    features = "Case=Dat|Number=Plur|Person=3"
    table = read_text(f"ház;házaknak;{features}\nkert;kerteknek;{features}\n")
    assert [row.tags for row in table.rows] == [features] * 2
    table = read_text(
        f"FORM\tLEMMA\tUPOS\tFEATS\nházaknak\tház\tNOUN\t{features}\nés\tés\tCCONJ\t_"
    )
    assert [row.tags for row in table.rows] == [f"NOUN;{features}", "CCONJ"]


def test_paralex_uses_orthographic_forms_if_present(read_text):
    table = read_rows(TABLE_DIRECTORY / "paralex.csv")
    assert (table.row_count, table.dropped["gaps"]) == (12, 1)
    assert table.rows[1][:3] == ("tamo", "tamon", "nom;pl")
    table = read_text("form_id,lexeme,cell,phon_form,orth_form\n1,tamo,nom.pl,t a m o n,\n")
    assert table.rows[0].form == "t a m o n" and not table.has_spaced_symbols
    assert "the lemmas are not" in table.notes[-1]


def test_placeholders_are_gaps(read_text):
    table = read_rows(TABLE_DIRECTORY / "underscore.tsv")
    assert (table.row_count, table.dropped["gaps"]) == (3, 4)
    table = read_text(CLEAN_TEXT + "a\t#NAME?\tN;SG\na\tn/a\tN;SG\na\tb\tNA\nNA\tNA\tN;SG\n")
    assert (table.rows[-1].form, table.dropped["gaps"]) == ("NA", 3)


def test_alternative_forms_are_split_or_reported(read_text):
    text = (TABLE_DIRECTORY / "overabundant.tsv").read_text(encoding="utf-8")
    assert "(lines 3, 4, 5) as typed" in read_text(text).notes[0]
    table = read_text(f"lemma\tform\ttags\n{text}d/l\td/led\tV;PST\nwalk\twalk/s\tV;PRS\n")
    assert " ".join(row.form for row in table.rows[2:]) == (
        "burned burnt learned learnt spelled spelt walked talked d/led walk/s"
    )
    assert "split 3 rows" in table.notes[0] and "(line 10) as typed" in table.notes[1]


def test_phonemes_are_not_multiword_rows(read_text):
    dataset = load_dataset("mine", TABLE_DIRECTORY / "phonemes.tsv", multiword=False)
    assert dataset.table.has_spaced_symbols and dataset.facts["data_rows"] == 9
    assert not read_text("go up\twent up\tV;PST\n가 다\t가 요\tV;POL\n").has_spaced_symbols


def test_fourth_column_is_joined_only_if_it_has_tags(read_text):
    assert {row.tags for row in read_rows(TABLE_DIRECTORY / "fourth.tsv").rows} == {"N;SG", "N;PL"}
    text = "a\tas\tN;PL\tFEM;INAN\nb\tbs\tN;PL\t\nc\tcs\tV;PRS\tIPFV\nd\tds\tADJ\n"
    expected = ["N;PL;FEM;INAN", "N;PL", "V;PRS;IPFV", "ADJ"]
    for columns in (None, "lemma,form,tags,tags"):
        assert [row.tags for row in read_text(text, columns=columns).rows] == expected


def test_published_fourth_column_may_start_late(tmp_path):
    path = write_file(tmp_path, CLEAN_TEXT * 60 + "a\tas\tN;PL\tFEM\nb\tbs\tN;PL\tb|s\n")
    assert [row.tags for row in read_files([path], published=True).rows[-2:]] == [
        "N;PL;FEM",
        "N;PL",
    ]


@pytest.mark.parametrize("directory", ["unimorph", "sigmorphon2022", "sigmorphon2023"])
def test_slices_of_published_files_are_verbatim(directory, shared, tmp_path):
    paths = sorted((shared / "data" / directory).glob("*.xz"))
    assert paths
    for path in paths:
        with lzma.open(path, "rt", encoding="utf-8") as file:
            lines = [line for line in file.readlines(100_000) if line.count("\t") == 2]
        for sample in (lines[:12], random.Random(0).sample(lines, 30)):
            sample_path = write_file(tmp_path, "".join(sample))
            table = read_rows(sample_path)
            assert table.rows == read_files([sample_path], published=True).rows, path
            assert not table.has_spaced_symbols, path
