"""Test languages whose repository has several files or unusual file names."""

import lzma

import pytest

from sopa.data.dataset import load_table
from sopa.errors import SopaError
from tests.sopa.data.samples import CLEAN_TEXT, write_file

REPOSITORY_FILES = {
    "kaz": ["kaz", "kaz.noun.tsv", "kaz.sm"],
    "uzb": ["uzb", "uzb_verbs"],
    "krl": ["krl", "krl-new-written-karelian", "krl-new-written-tver", "krl-padany"],
    "vep": ["vep-new-written-veps", "vep-northern-veps"],
    "lud": ["lud-new-written-ludian", "lud-mikhailovskoye"],
    "poma": ["poma"],
    "slk": ["slk.xz"],
    "pol": ["pol", "pol.xz"],
}


@pytest.fixture(params=["download", "clone"], autouse=True)
def repositories(request, server, tmp_path, monkeypatch):
    """Provide each file with one row, whose lemma is the file's name."""
    for code, names in REPOSITORY_FILES.items():
        for name in names:
            body = f"{name}\tform\tN;PL\n".encode()
            body = lzma.compress(body) if name.endswith(".xz") else body
            server.files[f"/unimorph/{code}/HEAD/{name}"] = body
            write_file(tmp_path / code, body, name)
    if request.param == "clone":
        monkeypatch.setenv("UNIMORPH_DIR", str(tmp_path))


def list_loaded_files(lang):
    return [row.lemma for row in load_table(lang)[0].rows]


@pytest.mark.parametrize("code", ["kaz", "uzb", "poma", "slk"])
def test_all_files_of_language_are_loaded(code):
    assert list_loaded_files(code) == REPOSITORY_FILES[code]


@pytest.mark.parametrize(
    ("code", "expected", "alternative", "alternative_file"),
    [
        ("krl", "krl-new-written-karelian", "krl-new-written-tver", "krl-new-written-tver"),
        ("krl", "krl-new-written-karelian", "krl-wiktionary", "krl"),
        ("vep", "vep-new-written-veps", "vep-northern-veps", "vep-northern-veps"),
        ("lud", "lud-new-written-ludian", "lud-mikhailovskoye", "lud-mikhailovskoye"),
        ("pol", "pol", "pol-sgjp", "pol.xz"),
    ],
)
def test_note_names_loadable_alternative(code, expected, alternative, alternative_file):
    assert list_loaded_files(alternative) == [alternative_file]
    assert list_loaded_files(code) == [expected]
    assert alternative in load_table(code)[0].notes[0]


def test_unlisted_file_is_loaded_by_name():
    assert list_loaded_files("krl-padany") == ["krl-padany"]
    with pytest.raises(SopaError, match=r"no (file )?krl-absent"):
        load_table("krl-absent")


@pytest.mark.parametrize(("code", "missing"), [("kaz", "kaz.sm"), ("krl", "krl-new-written")])
def test_local_fragment_produces_warning(code, missing, tmp_path, monkeypatch):
    monkeypatch.setenv("UNIMORPH_DIR", str(write_file(tmp_path / "flat", CLEAN_TEXT, code).parent))
    note = load_table(code)[0].notes[0]
    assert "may be incomplete" in note and missing in note
