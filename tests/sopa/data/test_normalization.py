"""Tests of the normalization of typed words towards the spelling of the training data."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sopa.data.characters import format_symbols
from sopa.data.normalization import Normalizer
from sopa.data.orthography import measure_orthography

TRAINING_WORDS = {
    "hun": "gombokkal kertben házakat fodrásznak elvágták " * 100 + "Gáborral stb. -ság",
    "eng": "walked visited jumping changed sat " * 100 + "cafés dogs' don't Walter",
    "deu": "Häusern Straßen Klassen Zeitung Rechnung wissen gelaufen sagte heißt " * 3,
    "tur": "ırmak iyi kızı geldi içinde bilgi geliyormu? gelirmi? " * 20,
    "ell": "άνθρωπος σώματος λόγοι της ταΐζω " * 3,
    "rus": "стеной головой столом говорю живу её несут",
    "fas": "رفتیم خوردید کشیدی می\u200cروم " * 30 + "رفتيم",
    "ara": "كتاب في يكتب بيت " * 30 + "على",
    "nav": "dajiztsǫʼ deiilkaʼ nishtʼaʼ",
    "zul": "umZulu isiZulu " + "umfana abafana isitsha " * 10,
    "ady": "кӏалэ пӏэ ӏэ",
    "hin": "किताब कम",
    "sampa": "TIN DIs sIN tIn",
    "upper": "WALKED TALKED",
    "nouns": "Häusern Hasen hat".title(),
}


def build_normalizer(language):
    words = TRAINING_WORDS[language].split()
    return Normalizer("".join(words), measure_orthography(words))


@pytest.mark.parametrize(
    ("language", "typed", "expected"),
    [
        ("hun", "Gombokkal", "gombokkal"),
        ("hun", "FODRÁSZNAK", "fodrásznak"),
        ("hun", "kertBEN", "kertben"),
        ("hun", "kertben \u200e", "kertben"),
        ("hun", "\u200fkert\u00adben\u200b", "kertben"),
        ("hun", "kert\u200cben", "kertben"),
        ("hun", "elvágták.", "elvágták"),
        ("hun", "(„Házakat”),", "házakat"),
        ("hun", "-ság", "-ság"),
        ("hun", "(stb.)", "stb."),
        ("hun", "gоmbokkal", "gombokkal"),
        ("hun", "ｋｅｒｔ", "kert"),
        ("hun", "...", "..."),
        ("hun", "\u200e", ""),
        ("eng", "vísited", "visited"),
        ("eng", "'walked'", "walked"),
        ("eng", "‘Walked’", "walked"),
        ("eng", "dogs’", "dogs'"),
        ("eng", "don’t", "don't"),
        ("deu", "Häusern", "Häusern"),
        ("deu", "häusern", "häusern"),
        ("deu", "STRASSEN", "Straßen"),
        ("deu", "STRAẞEN", "Straßen"),
        ("deu", "KLASSEN", "Klassen"),
        ("deu", "SAGTE", "sagte"),
        ("deu", "HEIßT", "heißt"),
        ("tur", "İyi", "iyi"),
        ("tur", "Irmak", "ırmak"),
        ("tur", "KIZI", "kızı"),
        ("tur", "İÇİNDE", "içinde"),
        ("tur", "BILGI", "bilgi"),
        ("tur", "GELİRMİ?", "gelirmi?"),
        ("tur", "geldi?", "geldi"),
        ("tur", "geliyormu?", "geliyormu?"),
        ("ell", "ΣΏΜΑΤΟΣ", "σώματος"),
        ("ell", "ΑΝΘΡΩΠΟΣ.", "άνθρωπος"),
        ("ell", "ΤΗΣ", "της"),
        ("ell", "ΤΑΪ\u0301ΖΩ", "ταΐζω"),
        ("rus", "стено\u0301й", "стеной"),
        ("rus", "Говорю\u0301", "говорю"),
        ("rus", "нѐсут", "несут"),
        ("rus", "cтoлoм", "столом"),
        ("rus", "poco", "poco"),
        ("fas", "رفتيم", "رفتیم"),
        ("fas", "كشيدي", "کشیدی"),
        ("fas", "می\u200cروم", "می\u200cروم"),
        ("fas", "رَفـتیم", "رفتیم"),
        ("ara", "یکتب", "يكتب"),
        ("ara", "علی", "على"),
        ("ara", "على", "على"),
        ("nav", "dajiztsǫ’", "dajiztsǫʼ"),
        ("nav", "nisht'a'.", "nishtʼaʼ"),
        ("zul", "UmZulu", "umZulu"),
        ("zul", "ISIZULU", "isiZulu"),
        ("zul", "UMFANA", "umfana"),
        ("ady", "кIалэ", "кӏалэ"),
        ("hin", "कुम", "कुम"),
        ("sampa", "TIN", "TIN"),
        ("upper", "Walked", "WALKED"),
        ("nouns", "HASEN", "Hasen"),
        ("nouns", "hasen", "Hasen"),
    ],
)
def test_typed_word_gets_the_training_spelling(language, typed, expected):
    assert build_normalizer(language).normalize(typed).text == expected


@pytest.mark.parametrize(
    ("language", "typed", "output", "expected"),
    [
        ("eng", "Went", "go", "Go"),
        ("eng", "WALKED", "walk", "WALK"),
        ("tur", "İçinde", "iç", "İç"),
        ("tur", "KIZI", "kızmi", "KIZMİ"),
        ("tur", "BILGI", "bilgi", "BILGI"),
        ("deu", "STRASSEN", "Straße", "STRASSE"),
        ("deu", "STRAẞEN", "Straße", "STRAẞE"),
        ("ell", "ΣΩΜΑΤΟΣ", "σώμα", "ΣΩΜΑ"),
        ("ell", "ΣΏΜΑΤΟΣ", "σώμα", "ΣΏΜΑ"),
    ],
)
def test_output_gets_the_typed_casing(language, typed, output, expected):
    assert build_normalizer(language).normalize(typed).restore_casing(typed, output) == expected


@pytest.mark.parametrize(("tag", "expected"), [("PROPN", "Ben"), ("N", "ben")])
def test_rare_capital_is_kept_only_if_it_predicts_a_tag(tag, expected):
    words, tags = ["Ben"] * 30 + ["ben"] * 970, [{tag}] * 30 + [{"N"}] * 970
    normalizer = Normalizer("Bben", measure_orthography(words, tags=tags))
    assert normalizer.normalize("Ben").text == expected


@pytest.mark.parametrize(("lemma", "expected"), [("Ben", "title"), ("ben", "unchanged")])
def test_capital_is_restored_only_if_training_lemmas_keep_it(lemma, expected):
    words, lemmas = ["Bens"] * 30 + ["bens"] * 970, [lemma] * 30 + ["ben"] * 970
    normalizer = Normalizer("Bbens", measure_orthography(words, lemmas))
    assert normalizer.normalize("Bens").casing == expected


def test_flag_spells_out_illegible_characters():
    assert format_symbols(("Ø", "x")) == "Øx"
    assert format_symbols(("\u200e", ".", ",", "\u0301")) == "U+200E . U+002C U+0301"


@pytest.mark.parametrize("language", TRAINING_WORDS)
@settings(derandomize=True, max_examples=60, deadline=None)
@given(data=st.data())
def test_spans_are_ordered_and_the_fast_path_agrees(language, data):
    known = "".join(sorted(set(TRAINING_WORDS[language])))
    alphabet = data.draw(st.sampled_from([known, known.upper() + "'’. İßﬁ\u200e\u0301", None]))
    text = data.draw(st.text(alphabet or st.characters(), min_size=1, max_size=8))
    word, normalizer = unicodedata.normalize("NFC", text), build_normalizer(language)
    result = normalizer.normalize(word)
    assert len(result.text) == len(result.spans) == len("".join(result.originals))
    assert all(0 <= start < end <= len(word) for start, end in result.spans)
    assert list(result.spans) == sorted(result.spans)
    if normalizer.is_plain(word):
        assert (result.text, result.casing, result.unseen) == (word, "unchanged", ())
