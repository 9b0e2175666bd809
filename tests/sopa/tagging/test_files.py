"""Reading and writing token files."""

import gzip
import unicodedata
from contextlib import suppress

import conllu
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sopa.errors import SopaError
from sopa.tagging.corpus import Text
from sopa.tagging.files import MAX_SENTENCE_LENGTH, TokenFile
from sopa.tagging.parsing.formats import detect_format
from sopa.tagging.sources import read_tokens
from sopa.tagging.taggers.external_tagger import ExternalTagger
from sopa.tagging.tagsets import ATOMIC, FEATS, MSD, MSD_SL, POSITIONAL, TAGSETS

EDGE_CASE_CONLLU = """\
# newdoc
# a free comment
# note = one
# note = two
#tight=yes
1-2\tnanj\t_\t_\t_\t_\t_\t_\t_\t_
1\tna\tna\tADP\tSa\tCase=Acc\t2\tcase\t2:case|2.1:obl:na\tA|A|B=
2\tnj\ton\tPRON\tPp3msa--b\tZ=1|A=2\t0\troot\t_\t_
2.1\tje\tbiti\tAUX\tkept\t_\t_\t_\t0:root\t_
3\t100 000\t_\tNUM\tMdc\t_\t2\tnummod\t_\tSpaceAfter=No
4\t_\t_\tPUNCT\tZ\t_\t2\tpunct\t_\t_
5\t#\t#\tPUNCT\tZ\t_\t2\tpunct\t_\t_

# the end
"""


def make_conllu(*words):
    """Each of `words` is a form, UPOS and XPOS."""
    return "".join(
        "{}\t{}\t_\t{}\t{}\t_\t_\t_\t_\t_\n".format(index, *word.split())
        for index, word in enumerate(words, start=1)
    )


def test_serialization_changes_only_word_tags():
    file = TokenFile("edge_cases", EDGE_CASE_CONLLU)
    assert file.text.forms == ["na", "nj", "100 000", "_", "#"]
    assert (
        "".join(file.serialize_conllu(MSD.build_columns(file.parse_tags(MSD)))) == EDGE_CASE_CONLLU
    )
    expected = EDGE_CASE_CONLLU.replace("\tSa\t", "\tQ\t").replace("\tMdc\t", "\tY\t")
    assert "".join(file.serialize_conllu({"xpos": ["Q", "Pp3msa--b", "Y", "Z", "Z"]})) == expected


def test_serialization_replaces_confidence_and_preserves_misc():
    file = TokenFile("edge_cases", EDGE_CASE_CONLLU)
    first_output = "".join(
        file.serialize_conllu(MSD.build_columns(file.parse_tags(MSD)), [0.1] * 5)
    )
    second_output = "".join(
        TokenFile("again", first_output).serialize_conllu(
            MSD.build_columns(file.parse_tags(MSD)), [0.25] * 5
        )
    )
    assert conllu.parse(second_output)[0][4]["misc"] == {
        "SpaceAfter": "No",
        "TagConfidence": "0.250",
    }
    tagger = ExternalTagger.from_file(TokenFile("output", second_output), file, MSD)
    assert tagger.tag(file.text).confidences.tolist() == [0.25] * 5


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n\n", "\n \t\n\n").rstrip(),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("\n", "  \n"),
    ],
)
def test_reader_normalizes_bom_whitespace_and_unicode(sample, corpus, tmp_path, transform):
    path = tmp_path / "corpus.conllu.gz"
    path.write_bytes(gzip.compress(transform(sample.read_text("utf-8")).encode()))
    actual = read_tokens(path).build_corpus()
    assert actual.text.get_sentences() == corpus.text.get_sentences()
    assert (actual.tags, actual.lemmas) == (corpus.tags, corpus.lemmas)
    assert actual.documents.tolist() == corpus.documents.tolist()


def test_plain_format_is_parsed():
    file = TokenFile("plain", "%% by TnT\n#\t\tZ\n#tag\tXh\n\n# newdoc\nhiše\tNcfsg\thiša\n%\tZ\n")
    corpus = file.build_corpus()
    assert corpus.text.get_sentences() == [["#", "#tag"], ["hiše", "%"]]
    assert corpus.tags == ["Z", "Xh", "Ncfsg", "Z"]
    assert corpus.lemmas == ["#", "#tag", "hiša", "%"]
    assert corpus.documents.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("content", "tagset"),
    [
        ("hiša\tNcfsn\nv\tSl\n", MSD),
        ("hiša\tSozei\nv\tDm\n", MSD_SL),
        ("1\thouse\thouse\tNOUN\tNN\tNumber=Sing\t_\t_\t_\t_\n", FEATS),
        ("the\tDT\nhouse\tNN\n", ATOMIC),
        # Croatian MSDs are mostly, but not all, valid in Slovene.
        ("kuća\tNcfsn\nu\tSl\nrekli\tVmp-pm\n", POSITIONAL),
        (make_conllu("kuća NOUN Ncfsn", "u ADP Sl", "rekli VERB Vmp-pm"), FEATS),
        (make_conllu("kuća _ Ncfsn", "u _ Sl", "rekli _ Vmp-pm"), POSITIONAL),
        (make_conllu("hiša NOUN Ncfsn", "v ADP Sl", "x X _"), FEATS),
        (make_conllu("a NOUN ncn+jxt", "b NOUN ncn+jco", "c NOUN ncn+jca"), ATOMIC),
    ],
)
def test_tagset_is_detected(content, tagset):
    assert TokenFile("file", content).build_corpus().tagset is tagset


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hiše\thiša\tNcfsg\nreke\treka\tNcfsg\n", "seems to have lemmas"),
        ("1\ta\n2\tb\nc\n", "line 3: most rows are numbered"),
        ("a\tCc\nb\tCc\nc\n", "line 3: .* no tag"),
        (
            EDGE_CASE_CONLLU.replace("\troot\t_\t_", ""),
            "line 8: expected 10 tab-separated CoNLL-U columns",
        ),
        (EDGE_CASE_CONLLU.replace("4\t_", "7\t_"), "line 11: expected ID 4, got 7"),
        (EDGE_CASE_CONLLU.replace("4\t_", "x\t_"), "line 11: .* not a valid ID"),
        ("a\nTwo words\n", "line 2: expected one token per line"),
        ("1;Da\n2;ne\n", "has CSV columns"),
        ('"a"\t"Cc"\n"b"\t"Cc"\n', "has CSV columns"),
        ("a\tb\tc\td\n", "line 1: got 4 columns"),
        ("1\ta\tCc\n2\tb\tCc\n", "line 1: expected 10 tab-separated CoNLL-U columns"),
        ("# only a comment\n", "has no tokens"),
    ],
)
def test_errors_name_file_and_line(content, message):
    with pytest.raises(SopaError, match=f"^bad.txt.*{message}"):
        TokenFile("bad.txt", content).build_corpus()


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16", "utf-16-le"])
def test_non_utf8_input_requires_encoding(tmp_path, encoding):
    path = tmp_path / "words.txt"
    path.write_text("hiša\n", encoding)
    with pytest.raises(SopaError, match="--encoding"):
        read_tokens(path)
    assert read_tokens(path, encoding).text.forms == ["hiša"]


def test_long_sentence_is_split_for_tagging():
    file = TokenFile("long", "a\nb\n.\n" * 10 + "c\n" * 1000)
    assert file.text.lengths.tolist() == [3] * 10 + [MAX_SENTENCE_LENGTH, MAX_SENTENCE_LENGTH, 200]
    assert len(conllu.parse("".join(file.serialize_conllu({})))) == 1


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("a\tCc\n\nc\tCc\n", "output, line 3: the token 'c' .* 'b' in gold, line 2"),
        ("a\tCc\n", "output, line 1: the tokens end here but continue in gold, line 2"),
        (
            "a\tCc\nb\tCc\nc\tCc\n",
            "gold, line 2: the tokens end here but continue in output, line 3",
        ),
        ("a\tCc\t0.5\nb\tCc\t87\n", "output, line 2: confidence must be .* got '87'"),
    ],
)
def test_external_tagger_rejects_invalid_output(output, message):
    with pytest.raises(SopaError, match=message):
        ExternalTagger.from_file(
            TokenFile("output", output), TokenFile("gold", "a\tCc\nb\tCc\n"), MSD
        )


def test_external_tagger_accepts_different_codes_and_sentence_boundaries():
    gold = TokenFile("gold", "v\tSl\nhiši\tNcfsl\n")
    output = TokenFile("output", "v\tDm\t0,5\n\nhiši\tSozem\t1\n")
    tagging = ExternalTagger.from_file(output, gold, MSD).tag(gold.text)
    assert (tagging.tags, tagging.confidences.tolist()) == (["Sl", "Ncfsl"], [0.5, 1])


@given(
    st.lists(st.lists(st.booleans(), min_size=1, max_size=5), min_size=1),
    st.sampled_from([-2, -1, 1, 2]),
)
def test_neighbours_do_not_cross_sentence_boundaries(sentences, offset):
    text = Text.of([["x"] * len(sentence) for sentence in sentences])
    mask = np.concatenate(sentences)
    for token, neighbour in enumerate(text.find_neighbours(offset, mask)):
        indices = range(token - 1, -1, -1) if offset < 0 else range(token + 1, len(text))
        candidates = [
            index
            for index in indices
            if mask[index] and text.sentence_indices[index] == text.sentence_indices[token]
        ]
        assert neighbour == [*candidates, -1, -1][abs(offset) - 1]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["NOUN", "ADP", "N", "_"]),
            st.sampled_from(["Ncfsn", "Sl", "Sozei", "Vmp-pm", "NN", "_"]),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_detection_fails_only_if_no_tagset_reads_the_file(tags):
    file = TokenFile("file", make_conllu(*(f"word {upos} {xpos}" for upos, xpos in tags)))
    readable = []
    for tagset in TAGSETS.values():
        with suppress(SopaError):
            file.parse_tags(tagset)
            readable.append(tagset)
    if readable:
        assert file.build_corpus().tagset in readable
    else:
        with pytest.raises(SopaError, match=r"^file, line \d"):
            file.build_corpus()


def test_single_invalid_msd_is_reported_by_detection_and_refused_by_its_tagset():
    file = TokenFile("file", "a\tCc\n" * 20 + "c\tAgufpa\n")
    message = "file, line 21: 'Agufpa' in column 2 is not a Slovene MSD"
    tagset, rejection = file.detect_tagset()
    assert tagset is POSITIONAL
    assert rejection.startswith(message)
    with pytest.raises(SopaError, match=message):
        file.build_corpus(MSD)


@pytest.mark.parametrize(
    "content", ["1\tDa\n\n1\tNova\n2\thiša\n", "# note\n7.\tDa\n\n8.\tNova\n9.\thiša"]
)
def test_row_numbers_are_not_tokens(content):
    assert TokenFile("file", content).text.get_sentences() == [["Da"], ["Nova", "hiša"]]


def test_numeric_token_is_not_a_row_number():
    assert TokenFile("file", "1\tMdc\nhiša\tNcfsn\n").text.forms == ["1", "hiša"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Stara hiša stoji.", "text"),
        ("Uvod\n\n\tStara hiša stoji ob reki.\n", "text"),
        ("Ana spi.\nMiha bere.\nPes laja.\n", "text"),
        ("東京に行く。", "text"),
        ("Stara\nhiša\n.\n", "tokens"),
        ("100 000\tMdc\nNew York\tNpmsn\n", "tokens"),
        ("Stara Agpfsn\nhiša Ncfsn\n. Z\n", "tokens"),
        ("3,5\n1,2\n,\n", "tokens"),
        ("1 Stara\n2 hiša\n", "tokens"),
    ],
)
def test_format_is_detected(content, expected):
    assert detect_format("file", content.splitlines()) == expected
