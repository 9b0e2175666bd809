"""Test that file format variants parse to the same rows or raise an error with the cause."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sopa.data import lines, reader
from sopa.data.reader import read_files, read_rows
from sopa.errors import SopaError
from sopa.tasks import TASKS
from tests.sopa.data.samples import (
    CLEAN_ROWS,
    CLEAN_TEXT,
    INPUT_DIRECTORY,
    format_rows,
    get_read_error,
    to_triples,
    write_file,
)


@pytest.mark.parametrize(
    "name",
    [
        "clean.tsv",
        "windows.tsv",
        "blank-and-comment.tsv",
        "title-and-header.tsv",
        "header-reordered.tsv",
        "comma.csv",
        "semicolon.csv",
        "decomposed.tsv",
        "padded.tsv",
        "tags-second.tsv",
        "gaps.tsv",
    ],
)
def test_sample_files_parse_to_clean_rows(name):
    assert len(CLEAN_ROWS) == 6
    assert to_triples(read_rows(INPUT_DIRECTORY / name).rows) == CLEAN_ROWS


EQUIVALENT_TEXTS = {
    "old Mac line ends": CLEAN_TEXT.replace("\n", "\r"),
    "two files joined": f"\ufeff{format_rows(CLEAN_ROWS[:3])}\ufeff{format_rows(CLEAN_ROWS[3:])}",
    "header repeated": "".join(
        "lemma\tform\ttags\n" + format_rows(r) for r in (CLEAN_ROWS[:3], CLEAN_ROWS[3:])
    ),
    "header sorted into the rows": format_rows(
        [*CLEAN_ROWS[:2], ("Lemma", "Form", "Tags"), *CLEAN_ROWS[2:]]
    ),
    "header as a comment": "# lemma\tform\ttags\n" + CLEAN_TEXT,
    "header in other words": "Lexeme\tInflected form\tFeatures (UniMorph)\n" + CLEAN_TEXT,
    "header in Hungarian": "szótő\talak\tcímkék\n" + CLEAN_TEXT,
    "header in capitals": "LEMMA\tTAGS\tFORM\n" + format_rows(CLEAN_ROWS, "{0}\t{2}\t{1}\n"),
    "tags by another name": "form\tgrammar\tlemma\n" + format_rows(CLEAN_ROWS, "{1}\t{2}\t{0}\n"),
    "title without a header": "My words\t\t\n\n" + CLEAN_TEXT,
    "title with commas": "Words, Pécs, 2024\nlemma,form,tags\n" + CLEAN_TEXT.replace("\t", ","),
    "comment with commas": CLEAN_TEXT.replace("\t", ",") + "# checked, mostly, twice\n",
    "commas, no header": CLEAN_TEXT.replace("\t", ", "),
    "Excel's separator line": "sep=;\nlemma;form;tags\n"
    + format_rows(CLEAN_ROWS, '{0};{1};"{2}"\n'),
    "semicolons, tags unquoted": CLEAN_TEXT.replace("\t", ";"),
    "semicolons, tags spread by Excel": "lemma;form;tags;;;\n"
    + format_rows(CLEAN_ROWS, "{0};{1};{2};;\n"),
    "semicolons, tags unquoted inside": "form;tags;lemma\n"
    + format_rows(CLEAN_ROWS, "{1};{2};{0}\n"),
    "semicolons, then a gloss": format_rows(CLEAN_ROWS, "{0};{1};{2};a gloss\n"),
    "bars": CLEAN_TEXT.replace("\t", " | "),
    "pandas index": ",lemma,form,tags\n" + format_rows(CLEAN_ROWS, "7,{0},{1},{2}\n"),
    "R's quotes": '"lemma"\t"form"\t"tags"\n' + format_rows(CLEAN_ROWS, '"{0}"\t"{1}"\t"{2}"\n'),
    "notes over two lines": "lemma,form,tags,notes\n"
    + format_rows(CLEAN_ROWS, '{0},{1},{2},"a\nb"\n'),
    "notes left out": "lemma\tform\ttags\tnotes\n" + CLEAN_TEXT,
    "a column of counts": format_rows(CLEAN_ROWS, "{0}\t{1}\t{2}\t12\n"),
    "a note on one row": CLEAN_TEXT.replace("SG\n", "SG\tcheck this\n", 1),
    "no-break and zero-width spaces": format_rows(CLEAN_ROWS, "\xa0{0}\u200b\t{1}\u3000\t{2}\n"),
    "spaces after semicolons": CLEAN_TEXT.replace(";", "; "),
    "a last semicolon": CLEAN_TEXT.replace("\n", ";\n"),
    "tags as the paper prints them": CLEAN_TEXT.replace(";", " "),
    "one tag per column": CLEAN_TEXT.replace(";", "\t"),
    "empty first column": format_rows(CLEAN_ROWS, "\t{0}\t{1}\t{2}\n"),
    "header in Russian": "Форма\tЛемма\tТеги\n" + format_rows(CLEAN_ROWS, "{1}\t{0}\t{2}\n"),
    "DOS end of file": CLEAN_TEXT + "\x1a",
}


@pytest.mark.parametrize("variant", EQUIVALENT_TEXTS)
def test_format_variants_parse_to_clean_rows(variant, tmp_path):
    assert to_triples(read_rows(write_file(tmp_path, EQUIVALENT_TEXTS[variant])).rows) == CLEAN_ROWS


EXPECTED_ERRORS = {
    "": "no row",
    "lemma\tform\ttags\n": "no row",
    format_rows(CLEAN_ROWS, "\t{1}\t{2}\n"): "6 rows with gaps",
    CLEAN_TEXT.replace("\t", " "): "separated by tabs",
    "tó tavak N;NOM;PL\n" + CLEAN_TEXT: "line 1: expected 3 fields",
    CLEAN_TEXT + "tó\n": "line 7: expected 3 fields",
    format_rows(CLEAN_ROWS, "{1}\t{2}\n"): "line 1: expected 3 fields",
    format_rows(CLEAN_ROWS, "{1},{2}\n"): "three columns",
    format_rows(CLEAN_ROWS, "{1};{2}\n"): "both look like tags",
    format_rows(CLEAN_ROWS, "{0};{2};{1}\n"): "both look like tags",
    "form,tags\n" + format_rows(CLEAN_ROWS, "{1},{2}\n"): "no column called lemma",
    "lemma\tgloss\ttags\n" + CLEAN_TEXT: "no column called form",
    "word\ttoken\tlemma\ttags\n": "could both be the form",
    "form\tszótő\tcímkék\n" + CLEAN_TEXT: "does not name every column",
    format_rows(CLEAN_ROWS, "{2}\t{1}\t{0}\n"): "data.columns",
    format_rows(CLEAN_ROWS, "{0}\tnoun plural\t{1}\n"): "column order",
    format_rows(CLEAN_ROWS, "1\t{0}\t{1}\t{2}\n"): "tags are in column 4",
    CLEAN_TEXT + "tó\tN;NOM;PL\ttavak\n": "line 7: there are tags where a word should be",
    CLEAN_TEXT + "tó\t\ttavak\tN;NOM;PL\n": "line 7: there are tags past the last column",
    CLEAN_TEXT + "tó\ttavak\tN;PL\tTODO\n": "as in [lemma,form,tags,tags]",
    "lemma,form,tags\nwalk,walks,V;NOM(3,SG)\n": "line 2: there are tags past",
    'lemma,form,tags\n"cite,cites,V;SG\ncite",cited,V;PST\n': "line 2: a quote opens",
    CLEAN_TEXT + f"a\t{'b' * 257}\tN;SG\n": "line 7: a field is over the limit of 256",
    "lemma\tform\ttags" + "\tx" * 5000: "limit of 1,000 columns",
    "a" * 3_000_000: "more than 100,000 characters",
}


@pytest.mark.parametrize("text", EXPECTED_ERRORS, ids=EXPECTED_ERRORS.values())
def test_error_names_file_and_cause(text, tmp_path):
    message = get_read_error(write_file(tmp_path, text))
    assert EXPECTED_ERRORS[text] in message
    assert "rows.tsv" in message


def test_short_row_raises_error():
    assert "short-row.tsv, line 4" in get_read_error(INPUT_DIRECTORY / "short-row.tsv")


def test_published_file_tolerates_few_malformed_rows(tmp_path):
    table = read_files([write_file(tmp_path, CLEAN_TEXT * 20 + "tó\ttavak\n")], published=True)
    assert (table.row_count, table.dropped["malformed"]) == (120, 1)
    assert "line 121" in table.notes[0]
    with pytest.raises(SopaError, match="line 4"):
        read_files([INPUT_DIRECTORY / "short-row.tsv"], published=True)


def test_gaps_produce_one_warning(tmp_path):
    table = read_rows(INPUT_DIRECTORY / "gaps.tsv")
    (note,) = table.notes
    assert "2 rows" in note and "lines 3, 4" in note
    assert [row.line for row in table.rows] == [1, 2, 5, 6, 7, 8]
    table = read_rows(
        write_file(tmp_path, CLEAN_TEXT + "a\t—\tN;SG\na\t-\tN;SG\na\tb\t\na\t\t\n" * 5)
    )
    assert (table.row_count, table.dropped["gaps"]) == (6, 20)
    assert "and 10 more" in table.notes[0]


def test_inferred_column_order_is_reported_and_overridable(tmp_path):
    assert (
        "data.columns=[lemma,tags,form]" in read_rows(INPUT_DIRECTORY / "tags-second.tsv").notes[0]
    )
    path = write_file(tmp_path, format_rows(CLEAN_ROWS, "{2}\tX\t{1}\t{0}\n"))
    for columns in (["tags", "_", "form", "lemma"], "tags,_,form,lemma"):
        assert to_triples(read_rows(path, columns=columns).rows) == CLEAN_ROWS
    assert "once each" in get_read_error(path, columns=["lemma", "form"])
    assert "tags where a word" in get_read_error(
        INPUT_DIRECTORY / "tags-second.tsv", columns="lemma,form,tags"
    )


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16", "utf-16-le", "iso8859-2"])
def test_non_utf8_encoding_must_be_specified(encoding, tmp_path):
    path = write_file(tmp_path, CLEAN_TEXT.encode(encoding))
    assert all(part in get_read_error(path) for part in ("rows.tsv", "not UTF-8", "data.encoding"))
    assert to_triples(read_rows(path, encoding).rows) == CLEAN_ROWS


def test_unreadable_file_raises_error(tmp_path):
    assert "cp1250.tsv is not UTF-8" in get_read_error(INPUT_DIRECTORY / "cp1250.tsv")
    assert "known text encoding" in get_read_error(
        INPUT_DIRECTORY / "clean.tsv", encoding="klingon"
    )
    assert "no file" in get_read_error(tmp_path / "absent.tsv")
    assert "is a directory" in get_read_error(tmp_path)
    assert "Save it as .xlsx" in get_read_error(write_file(tmp_path, b"PK\3\4", "rows.ods"))


@pytest.mark.parametrize(("suffix", "module"), [("xz", lzma), ("gz", gzip), ("bz2", bz2)])
def test_compressed_files(suffix, module, tmp_path):
    compressed = module.compress(CLEAN_TEXT.encode())
    assert to_triples(read_rows(write_file(tmp_path, compressed, f"a.{suffix}")).rows) == CLEAN_ROWS
    assert "Could not read" in get_read_error(write_file(tmp_path, compressed[:-20], f"a.{suffix}"))


@pytest.mark.parametrize(("name", "count"), [("odd-words.tsv", 12), ("nested-tags.tsv", 3)])
def test_unusual_rows_are_read_verbatim(name, count):
    file_lines = (INPUT_DIRECTORY / name).read_text(encoding="utf-8").splitlines()
    table = read_rows(INPUT_DIRECTORY / name)
    assert ["\t".join(row[:3]) for row in table.rows] == file_lines
    assert (table.row_count, table.notes) == (count, [])


@pytest.mark.parametrize(
    "first", ["word\twords\tN;PL", "#tag\t#tags\tN;PL", "lemma\tform\tN", "USA\tUSA\tN", "-\tis\tV"]
)
def test_first_row_is_not_parsed_as_header_or_comment(first, tmp_path):
    rows = read_rows(write_file(tmp_path, f"{first}\n{CLEAN_TEXT}")).rows
    assert to_triples(rows) == [tuple(first.split("\t")), *CLEAN_ROWS]


@pytest.mark.parametrize(
    "tags", ["Case=Ine|Number=Sing", "n;sg", "PL", "V.PTCP", "IN+ESS", "Vmp-pm", "Z:---"]
)
def test_custom_tag_notation_is_accepted(tags, tmp_path):
    rows = [(lemma, form, tags) for lemma, form, _ in CLEAN_ROWS]
    assert to_triples(read_rows(write_file(tmp_path, format_rows(rows))).rows) == rows


def test_nested_tags_are_not_split():
    task = TASKS["analysis"]
    bundle = read_rows(INPUT_DIRECTORY / "nested-tags.tsv").rows[0].tags
    assert task.target.tokenizer.split(bundle) == ["N", "GEN(DEF;PL)"]
    assert task.target.tokenizer.join(task.target.tokenizer.split(bundle)) == bundle


def test_row_and_character_limits_are_enforced(tmp_path, monkeypatch):
    path = write_file(tmp_path, CLEAN_TEXT)
    monkeypatch.setattr(reader, "MAX_ROWS", 5)
    assert "limit of 5 rows" in get_read_error(path)
    monkeypatch.setattr(lines, "MAX_CHARACTERS", 50)
    assert "limit of 50 characters" in get_read_error(path)


@pytest.mark.parametrize("separator", "\t,")
def test_line_numbers_are_correct_across_blocks(separator, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(lines, "_BLOCK_RECORDS", 7)
    text = ("Title\nlemma\tform\ttags\n" + (CLEAN_TEXT + "\n") * 9 + "\n" * 500 + CLEAN_TEXT).split(
        "\n"
    )
    rows = read_rows(write_file(tmp_path, "\r\n".join(text).replace("\t", separator))).rows
    assert len(rows) == 60
    assert all(text[row.line - 1] == "\t".join(row[:3]) for row in rows)


word_interiors = st.text("abőжל字 -'\",;#$^<=\u200c\u0301😀", max_size=5)
words = st.builds(
    "{}{}{}".format, st.sampled_from("aé#'<"), word_interiors, st.sampled_from('zű"$')
)
bundles = st.sampled_from(["N;SG", "V;PRS;NOM(3,SG)", "N;GEN(DEF;PL)", "ADJ"])
# A comma separates alternative forms.
forms = words.filter(lambda word: "," not in word)
tables = st.lists(st.tuples(words, forms, bundles), min_size=1, max_size=8)


def normalize_rows(rows):
    return [tuple(unicodedata.normalize("NFC", cell) for cell in row) for row in rows]


@given(tables, st.sampled_from(["", " ", "\xa0"]), st.sampled_from(["\n", "\r\n", "\t\n\n"]))
def test_tsv_round_trip(tmp_path_factory, rows, padding, end):
    text = format_rows(CLEAN_ROWS + rows, f"{padding}{{0}}{padding}\t{{1}}{padding}\t{{2}}{end}")
    path = write_file(tmp_path_factory.getbasetemp(), unicodedata.normalize("NFD", text))
    assert to_triples(read_rows(path).rows) == CLEAN_ROWS + normalize_rows(rows)


@given(tables, st.sampled_from(",;\t"), st.permutations(range(3)), st.booleans())
def test_csv_writer_round_trip(tmp_path_factory, rows, separator, order, quote):
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if quote else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [row[i] for i in order] for row in [("lemma", "form", "tags"), *rows]
    )
    path = write_file(tmp_path_factory.getbasetemp(), text.getvalue())
    assert to_triples(read_rows(path).rows) == normalize_rows(rows)


text_fragments = st.sampled_from(
    [*'\t\t\t\n\n,;|"# -', "a", "ő", "N", "N;SG", "lemma", "form", "tags"]
)


@settings(max_examples=300)
@given(st.lists(text_fragments, max_size=30).map("".join), st.sampled_from(["", CLEAN_TEXT]))
def test_arbitrary_text_yields_clean_rows_or_sopa_error(tmp_path_factory, text, trailing_text):
    with suppress(SopaError):
        for row in read_rows(write_file(tmp_path_factory.getbasetemp(), text + trailing_text)).rows:
            assert all(cell and cell == cell.strip() for cell in row[:3])
            assert "" not in row.tags.split(";")
