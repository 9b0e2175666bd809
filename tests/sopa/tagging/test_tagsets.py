"""MSDs against the MULTEXT-East table, and UD features."""

import lzma

import pytest

from sopa.tagging.msd import decompose, translate_msd
from sopa.tagging.sources import read_tokens
from sopa.tagging.tagsets import FEATS, MSD, MSD_SL, POSITIONAL


def test_msd_parsing_matches_published_table(shared):
    with lzma.open(shared / "data/slovene/msd-human-sl.tbl.xz", "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    assert len(rows) == 1900
    for _, english, _, english_attributes, slovene, _, slovene_attributes in rows:
        for names, key, attributes in (
            ("en", "Category", english_attributes),
            ("sl", "besedna_vrsta", slovene_attributes),
        ):
            category, *pairs = attributes.split()
            expected = {key: category} | dict(pair.split("=") for pair in pairs)
            assert decompose(english, "en", names) == expected
            assert decompose(slovene, "sl", names) == expected
        assert (translate_msd(english, "en", "sl"), translate_msd(slovene, "sl", "en")) == (
            slovene,
            english,
        )


def test_decompose_slides_example_in_version_6_codes():
    assert decompose("Agpfpa") == {
        "Category": "Adjective",
        "Type": "general",
        "Degree": "positive",
        "Gender": "feminine",
        "Number": "plural",
        "Case": "accusative",
    }


@pytest.mark.parametrize(
    "tag", ["Agufpa", "Ncms", "Ncmsa", "Ncmsnny", "N", "Vm", "NN", "", "Somei"]
)
def test_invalid_msd_is_rejected(tag):
    with pytest.raises(ValueError, match=r"code|category"):
        MSD.parse_tag(tag)


def test_codes_are_interpreted_per_language():
    assert MSD.get_attributes(MSD.parse_tag("Z"))["Category"] == "Punctuation"
    assert MSD_SL.get_attributes(MSD_SL.parse_tag("Zp------k"))["Category"] == "Pronoun"
    assert MSD_SL.format_columns("Sl") == ("Dm",)
    with pytest.raises(ValueError, match="Noun"):
        MSD_SL.parse_tag("Sl")


def test_feats_are_sorted_and_round_trip(shared):
    assert FEATS.parse_tag("NOUN|Number=Sing|Case=Nom") == "NOUN|Case=Nom|Number=Sing"
    file = read_tokens(shared / "data/slovene/ssj-sample.conllu.xz")
    columns = [FEATS.format_columns(tag) for tag in file.parse_tags(FEATS)]
    assert columns == list(zip(file.get_column("upos"), file.get_column("feats"), strict=True))


def test_positional_attributes_depend_on_the_category():
    assert POSITIONAL.get_attributes("Vmp-pm") == {
        "Category": "V",
        "Type": "m",
        "V2": "p",
        "V4": "p",
        "V5": "m",
    }
    assert POSITIONAL.get_punctuation_mask(["Z", "Z:---", "Zp", "Sl"]).tolist() == [1, 1, 0, 0]
