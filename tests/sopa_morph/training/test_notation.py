"""End-to-end tests of training on Hangul, space-separated phonemes and UD features."""

from itertools import product

import pytest

import sopa
from sopa import runs
from sopa.data.symbols import decompose_hangul
from tests.sopa_morph.conftest import QUICK_SETTINGS

SETTINGS = [item for item in QUICK_SETTINGS if not item.startswith(("data.", "lang="))]
PHONEME_ROWS = [
    (" ".join(stem), " ".join(stem) + suffix, tags)
    for stem in product("twhk", ("aɪ", "ɔː", "əʊ"), "pk")
    for suffix, tags in (("", "V;NFIN"), (" t", "V;PST"), (" s", "V;PRS;3;SG"))
]
HANGUL_ROWS = [
    (f"{stem}다", stem + suffix, tags)
    for stem in "깎뽑먹잡입읽씻웃찾받"
    for suffix, tags in (("습니다", "V;FORM"), ("었어요", "V;PST"), ("고", "V.CVB"))
]


@pytest.fixture
def train_rows(train, tmp_path):
    def train_on_rows(rows, *settings):
        path = tmp_path / "rows.tsv"
        path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        result = train("lang=own", f"data.path={path}", *settings, base=SETTINGS)
        assert result.status == 0, result.err
        return train.directories

    return train_on_rows


def read_symbol_kind(directory):
    return sopa.load(directory).network.notation.symbols


def test_hangul_is_modelled_as_jamo_in_a_run_of_its_own(train_rows, command):
    directories = train_rows(HANGUL_ROWS, "-m", "data.symbols=auto,jamo,characters")
    syllable_run, jamo_run = sorted(directories, key=read_symbol_kind)
    assert (read_symbol_kind(syllable_run), read_symbol_kind(jamo_run)) == ("characters", "jamo")
    assert "다" in sopa.load(syllable_run).network.source.symbols

    # No training word has this syllable, but its jamo are known.
    explanation = sopa.load(jamo_run).explain("덧다", output="덧다", exhaustive=True)
    assert (explanation.prediction, explanation.flags) == ("덧다", ())
    assert "".join(output.symbol for output in explanation.outputs) == decompose_hangul("덧다")
    matches = runs.read_matches(jamo_run).select("form", "start", "end", "subword")
    for form, start, end, subword in matches.rows():
        assert decompose_hangul(subword) in decompose_hangul(f"^{form}$"[start:end])
    assert command("patterns", jamo_run, "--json").status == 0


def test_phonemes_are_symbols(train_rows, command):
    (directory,) = train_rows(PHONEME_ROWS)
    model = sopa.load(directory)
    assert set(model.network.source.symbols) == {*"twhkps", "aɪ", "ɔː", "əʊ"}
    spaced, unspaced, unseen = model.predict(["t aɪ p t", "/taɪpt/", "t aʊ p t"])
    assert (unspaced.prediction, unspaced.flags) == (spaced.prediction, ("ignored:/",))
    assert unseen.flags == ("unseen:aʊ",) and "aʊ" in unseen.prediction.split()
    explanation = model.explain("t aɪ p t", output="t aɪ p")
    assert [output.symbol for output in explanation.outputs] == ["t", "aɪ", "p", ""]
    for form, start, end, subword in (
        runs.read_matches(directory).select("form", "start", "end", "subword").rows()
    ):
        assert (
            subword.split() == f"^{form}$"[start:end].replace("^", "^ ").replace("$", " $").split()
        )
    assert command("patterns", directory, "--json").status == 0


@pytest.mark.parametrize("prefix", ["", "N;", "NOUN|"])
def test_ud_features_are_symbols_and_keep_their_notation(train_rows, prefix):
    rows = [
        (stem, stem + suffix, f"{prefix}Case={case}|Number=Sing")
        for stem in map("".join, product("ktpmh", "ao", "lz"))
        for suffix, case in (("nak", "Dat"), ("ban", "Ine"))
    ]
    (directory,) = train_rows(rows, "task=analysis")
    explanation = sopa.load(directory).explain("kalban", output=rows[1][2])
    assert explanation.prediction == rows[1][2]
    assert [output.symbol for output in explanation.outputs][-2:] == ["Case=Ine", "Number=Sing"]
    assert set(runs.read_predictions(directory)["target"]) == {row[2] for row in rows}


def test_invalid_notation_is_rejected(train):
    assert "data.symbols must be one of auto" in train("data.symbols=phonemes").err
