"""Lemmas in context, their casing, and case folding."""

from pathlib import Path

import pytest

from sopa.tagging.annotation import annotate_text
from sopa.tagging.corpus import Text
from sopa.tagging.files import TokenFile
from sopa.tagging.lemmas.lemmatizer import Lemmatizer
from sopa.tagging.lexicon.lexicon import Lexicon
from sopa.tagging.spelling import Spelling
from sopa.tagging.system import load_system

INPUTS = Path(__file__).parent / "inputs"
ROWS = """\
Gori Vmpr3s goreti
na Sl na
gori Ncfsl gora
miza Ncfsn miza
pišem Vmpr1s pisati
ladja Ncfsn _
Ani Npfsl Ana
Evi Npfsl Eva
NATO Npmsn NATO
McDonalda Npmsg McDonald
SLOVENIJI Npfsl Slovenija
VELIKI Agpfsl velik

Hiši Ncfsl hiša
"""


class SuffixDecoder:
    """Replaces the last letter with `a`."""

    def decode_lemmas(self, words):
        return [word[:-1] + "a" for word, _ in words]


def train_lemmatizer(rows):
    file = TokenFile("corpus", rows.replace(" ", "\t"))
    corpus = file.build_corpus()
    lexicon = Lexicon.from_corpus(corpus)
    return Lemmatizer.from_corpus(corpus, file.get_lemmas(), lexicon, lambda *_: SuffixDecoder())


@pytest.mark.parametrize(
    ("form", "tag", "expected"),
    [
        ("gori", "Vmpr3s", ("goreti", "lexicon")),
        ("gori", "Ncfsl", ("gora", "lexicon")),
        ("gori", "Ncfsd", ("gora", "lexicon")),
        ("Gori", "Ncfsl", ("gora", "lexicon")),
        ("go\u00adri", "Ncfsl", ("gora", "lexicon")),
        ("NATO", "Npmsn", ("NATO", "lexicon")),
        ("mizi", "Ncfsl", ("miza", "paradigm")),
        ("zapišem", "Vmpr1s", ("zapisati", "analogy")),
        ("MIZA", "Ncfsn", ("miza", "lexicon")),
        ("ladja", "Ncfsn", ("ladja", "decoder")),
        ("Reki", "Ncfsl", ("reka", "decoder")),
        ("Reki", "Npfsl", ("Reka", "decoder")),
        ("McKenni", "Npfsl", ("McKenna", "decoder")),
        ("LJUBLJANI", "Npfsl", ("Ljubljana", "decoder")),
        ("3,14", "Mdc", ("3,14", "copy")),
        ("Ab" * 40, "Ncfsl", ("Ab" * 40, "copy")),
    ],
)
def test_lemma_depends_on_tag_and_corpus_casing(form, tag, expected):
    assert train_lemmatizer(ROWS).lemmatize(Text.of([[form]]), [tag]) == [expected]


def test_corpus_with_lowercase_names_gives_lowercase_lemmas():
    lemmatizer = train_lemmatizer("v Sl v\nAni Npfsl ana\nEvi Npfsl eva\n")
    assert lemmatizer.lemmatize(Text.of([["v", "Reki"]]), ["Sl", "Npfsl"])[1].text == "reka"


def test_trained_decoder_reads_the_tag_and_survives_saving(system, system_path):
    text = Text.of([["lopato", "Dravi", "skaka", "skaka"]])
    tags = ["Ncfsa", "Ncfsl", "Vmpr3s", "Ncfsn"]
    lemmas = system.lemmatizer.lemmatize(text, tags)
    assert {lemma.source for lemma in lemmas} == {"decoder"}
    assert [lemma.text.lower() for lemma in lemmas] == ["lopata", "drava", "skakati", "skaka"]
    assert load_system(system_path).lemmatizer.lemmatize(text, tags) == lemmas


def test_annotate_text_explains_each_lemma(system):
    first, second = annotate_text(
        system, "Stara hiša stoji ob reki. Ana vidi lopato.", explain=True
    )
    assert [word["lemma"] for word in first] == ["star", "hiša", "stati", "ob", "reka", "."]
    assert first.metadata["lemma 3"].startswith("lexicon")
    assert second.metadata["lemma 3"].startswith("decoder")


def test_corpus_without_lemmas_leaves_the_column_empty(tag, sample, corpus, tmp_path):
    file, model = tmp_path / "corpus.txt", tmp_path / "model.pt"
    rows = zip(corpus.text.forms, corpus.tags, strict=True)
    file.write_text("\n".join(f"{form}\t{name}\t0.9\n" for form, name in rows), "utf-8")
    tag("train", file, "--out", model, "--taggers", "tnt", "--jobs", 1)
    assert set(TokenFile("output", tag("apply", model, file)).get_lemmas()) == {"_"}


@pytest.mark.parametrize(
    ("forms", "form", "expected"),
    [
        (["iyi", "ışık"], "İyi", "iyi"),
        (["iyi", "ışık"], "IŞIK", "ışık"),
        (["iyi", "ışık"], "Iyi", "iyi"),
        (["iz", "in"], "Izvir", "izvir"),
        (["don't"], "Don’t", "don't"),
        (["dr."], "Dr\u200e.", "dr."),
        (["a"], "A4", "a0"),
    ],
)
def test_lexicon_key_follows_the_alphabet(forms, form, expected):
    assert Spelling(forms).normalize_word(form) == expected


def test_capital_dotted_i_keeps_tag_and_lemma(tag, tmp_path):
    model = tmp_path / "model.pt"
    options = "--taggers", "tnt", "--folds", 3, "--jobs", 1
    tag("train", INPUTS / "turkish-i-train.conllu", "--out", model, *options)
    output = TokenFile("output", tag("apply", model, INPUTS / "turkish-i.txt"))
    values = zip(output.get_column("upos"), output.get_lemmas(), strict=True)
    annotations = dict(zip(output.text.forms, values, strict=True))
    assert annotations["İyi"] == ("ADJ", "iyi")
    assert annotations["İşte"] == annotations["işte"] == ("INTJ", "işte")
