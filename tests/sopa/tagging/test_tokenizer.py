"""Tokenization by the Unicode rules, and by a corpus's conventions."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.data.characters import is_invisible
from sopa.tagging.backoff import BackoffTable
from sopa.tagging.files import TokenFile
from sopa.tagging.parsing import paragraphs
from sopa.tagging.parsing.lines import split_lines
from sopa.tagging.parsing.paragraphs import tokenize_lines
from sopa.tagging.parsing.tokenizer import Tokenizer


def train_tokenizer(*sentences):
    """A final `+` means SpaceAfter=No, and `del=de,el` is a multiword token."""
    lines = []
    for sentence in sentences:
        index = 1
        for token in sentence.split():
            misc = "SpaceAfter=No" if token.endswith("+") else "_"
            form, _, parts = token.removesuffix("+").partition("=")
            rows = [(index, form, misc)]
            if parts:
                rows = [(f"{index}-{index + 1}", form, misc)]
                rows += [(index + i, word, "_") for i, word in enumerate(parts.split(","))]
            lines += ["{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}".format(*row) for row in rows]
            index += 2 if parts else 1
        lines.append("")
    tokenizer = Tokenizer.from_sentences(TokenFile("corpus", "\n".join(lines)).sentences)
    return Tokenizer(**tokenizer.get_state())


def tokenize_text(text, tokenizer=None, **options):
    sentences = tokenize_lines(split_lines(text), tokenizer or Tokenizer(), **options)
    return TokenFile("text", list(sentences), "text")


def format_sentences(file):
    return " | ".join(map(" ".join, file.text.get_sentences()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stara hiša\nstoji. Nova, ne!", "Stara hiša stoji . | Nova , ne !"),
        ("Uvod\n\nDan je lep", "Uvod | Dan je lep"),
        ('"Kaj?" je rekel 😀 3,5-krat.', '" Kaj ? " je rekel 😀 3,5 - krat .'),
        (
            "(https://a.example/b?c=1), a-b@c.example.",
            "( https://a.example/b?c=1 ) , a-b@c.example .",
        ),
        ("東京に行く。", "東京 に 行く 。"),
        ("don't", "don't"),
        (" \n\u200b\n", ""),
    ],
)
def test_default_rules(text, expected):
    assert format_sentences(tokenize_text(text)) == expected


@pytest.mark.parametrize("no_space", ["", "+"])
def test_abbreviations_and_ordinals_follow_the_corpus(no_space):
    corpus = [
        "Pride dr. Kos 3. maja+ .",
        "Bo 5. junija npr. doma+ .",
        "Leta 1990+ .",
        "Da itd.",
        "Pa ipd. tu",
    ]
    corpus += ["Spi+ .", "Ne+ .", "Leta 1991+ .", "Konec+ ."]
    tokenizer = train_tokenizer(*(sentence.replace("+", no_space) for sentence in corpus))
    text = "Dr. Novak bo 7. maja oz. prej. Leta 2020. Kruh itd. Konec."
    assert format_sentences(tokenize_text(text, tokenizer)) == (
        "Dr. Novak bo 7. maja oz. prej . | Leta 2020 . | Kruh itd. | Konec ."
    )


def test_hyphens_and_apostrophes_follow_the_corpus():
    tokenizer = train_tokenizer("l'+ eau et l'+ air ici+ .", "un arc-en-ciel ici+ .", "I do+ n't")
    file = tokenize_text("D’or, porte-clé don’t", tokenizer)
    assert file.text.forms == ["D’", "or", ",", "porte-clé", "do", "n’t"]


def test_contraction_becomes_a_multiword_token():
    tokenizer = train_tokenizer("casa del=de,el mar")
    assert "".join(tokenize_text("Del mar.", tokenizer).serialize_conllu({})) == (
        "# newpar\n# sent_id = 1\n# text = Del mar.\n"
        "1-2\tDel\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tDe\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "2\tel\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "3\tmar\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
        "4\t.\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    )


def test_sentence_per_line_ignores_punctuation():
    file = tokenize_text("Da. Ne\nMorda\n", is_sentence_per_line=True)
    assert format_sentences(file) == "Da . Ne | Morda"


@given(st.text() | st.text("aA1.'-@ \n\u0301\u200dww:/"))
def test_tokens_preserve_every_visible_character(text):
    def select_visible(characters):
        decomposed = unicodedata.normalize("NFD", characters)
        return sorted(c for c in decomposed if not (c.isspace() or is_invisible(c)))

    file = tokenize_text(text)
    assert select_visible("".join(file.text.forms)) == select_visible(text)
    reparsed = TokenFile("output", "".join(file.serialize_conllu({})))
    assert reparsed.text.forms == file.text.forms


def test_buffer_size_does_not_change_sentences(monkeypatch):
    text = "Stara hiša stoji, ob reki. Nova (ne)! " * 20
    expected = list(tokenize_text(text).serialize_conllu({}))
    monkeypatch.setattr(paragraphs, "_BUFFER_CHARACTERS", 17)
    assert list(tokenize_text(text).serialize_conllu({})) == expected


def test_text_without_boundaries_is_split_into_bounded_sentences():
    file = tokenize_text("beseda " * 20_000)
    assert file.text.forms == ["beseda"] * 20_000
    assert max(len(sentence.words) for sentence in file.sentences) < 10_000


def test_backoff_table_stores_only_corrections():
    counts = {(("N", "N ana"), "PROPN"): 2, (("N", "N pes"), "NOUN"): 5, (("N", "N x"), "X"): 1}
    table = BackoffTable.from_counts(counts, min_margins=(1, 2))
    assert table.labels == {"N": "NOUN", "N ana": "PROPN"}
    assert [table.predict_label(keys) for keys in (("N", "N ana"), ("V", "V"))] == ["PROPN", None]
