"""Tests of `sopa-morph predict` on realistic user input."""

import json
import os
import select
import shutil
import subprocess

import pytest
import torch

from sopa.inference import prediction
from sopa.inference.input_encoding import InputNormalizer
from sopa.nn.vocabulary import END
from sopa.runs import read_predictions
from sopa_morph.cli import predict, words
from tests.support.paths import COMMAND

WORDS = (
    'ablakban\n"házban\n\nkertben"\nØstfoldban\nha\u0301zakban\nházakban\nAblakban\nnull\n'
    "megszentségteleníthetetlenségeitekben\n"
)


def test_each_input_line_produces_one_row(command, runs):
    original_mtimes = {path: path.stat().st_mtime_ns for path in runs["lemma"].rglob("*")}
    result = command("predict", runs["lemma"], stdin=WORDS)
    rows = result.rows
    assert (result.status, result.err) == (0, "")
    assert [row[0] for row in rows] == WORDS.replace("a\u0301", "á").splitlines()
    assert {len(row) for row in rows} == {4}
    assert (rows[0][1], rows[0][3]) == ("ablak", "")
    assert rows[2] == ["", "", "", ""]
    assert rows[4][3] == "unseen:Ø"
    assert rows[5] == rows[6]
    assert (rows[7][1], rows[7][3]) == ("Ablak", "")
    assert "longer-than-trained" in rows[9][3]
    assert original_mtimes == {path: path.stat().st_mtime_ns for path in runs["lemma"].rglob("*")}


@pytest.mark.parametrize("task", ["analysis", "lemma"])
def test_predictions_match_stored_predictions(command, runs, task):
    prediction_table = read_predictions(runs[task])
    rows = command("predict", runs[task], stdin="\n".join(prediction_table["form"])).rows
    assert [row[1] for row in rows] == prediction_table["prediction"].to_list()


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("\ufeffházban\r\n kertből\t\r\n".encode(), []),
        ("házban\rkertből".encode(), []),
        ("házban\nkertből\n".encode("cp1250"), ["--encoding", "cp1250"]),
        ("házban\r\nkertből\r\n".encode("utf-16"), ["--encoding", "utf-16"]),
    ],
)
@pytest.mark.parametrize("block_size", [1, 1000])
def test_input_encodings_and_line_endings_are_decoded(
    command, runs, monkeypatch, data, options, block_size
):
    monkeypatch.setattr(predict, "BLOCK_BYTES", block_size)
    rows = command("predict", runs["analysis"], *options, stdin=data).rows
    assert [row[:2] for row in rows] == [["házban", "N;IN+ESS;SG"], ["kertből", "N;IN+ABL;SG"]]


def test_decoding_error_reports_line_and_encoding_option(command, runs):
    result = command("predict", runs["lemma"], stdin="kert\nházban\n".encode("cp1250"))
    assert result.status == 1
    assert "Line 2" in result.err and "--encoding" in result.err


def test_utf16_without_byte_order_mark_is_rejected(command, save_network):
    data = "abba\nbak\n".encode("utf-16-le")
    result = command("predict", save_network(), stdin=data)
    assert (result.status, result.out) == (1, "") and "--encoding utf-16-le" in result.err
    assert len(command("predict", save_network(), "--encoding=utf-16-le", stdin=data).rows) == 2


@pytest.mark.parametrize("name", ["predict", "explain"])
def test_file_name_as_word_gets_hint(command, save_network, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    run = save_network()
    (tmp_path / "word list").write_text("abba\n", "utf-8")
    for word, redirection in (("word list", "< 'word list'"), ("absent.txt", "< absent.txt")):
        result = command(name, run, "abba", word, "--json")
        assert (result.status, len(result.rows)) == (0, 2)
        assert result.err.endswith(f"{redirection}\n")
    assert command(name, run, "abba", run.name, "", "a" * 5000).err == ""


def test_invalid_rows_do_not_affect_other_rows(command, runs):
    text = "a\u0301" * 50_000 + "\nház\tházban\n\x1b[2Jház\nablakban"
    long_result, tab_result, escape_result, valid_result = command(
        "predict", runs["lemma"], stdin=text
    ).rows
    assert long_result[1:] == ["", "", "too-long:256"] and len(long_result[0]) == 257
    assert tab_result == ["ház\\tházban", "", "", "has-tab"]
    assert "\x1b" not in "".join(escape_result)
    assert valid_result[1] == "ablak"


def test_duplicate_word_is_decoded_once(command, runs, monkeypatch):
    batch_sizes, decode_greedy = [], prediction.decode_greedy

    def record_batch_size(network, encoded):
        batch_sizes.append(len(encoded.lengths))
        return decode_greedy(network, encoded)

    monkeypatch.setattr(prediction, "decode_greedy", record_batch_size)
    monkeypatch.setattr(predict, "BLOCK_BYTES", 500)
    assert len(command("predict", runs["lemma"], stdin="ablakban\n" * 1000).rows) == 1000
    assert batch_sizes == [1]


def test_result_cache_is_cleared_when_full(monkeypatch, capsys):
    monkeypatch.setattr(words, "_MAX_CACHE_SIZE", 10)
    calls = []
    words.stream_results(
        [["a"], ["a", "b" * 20], ["a"]],
        lambda uncached_words: calls.append(uncached_words) or uncached_words,
    )
    assert calls == [["a"], ["b" * 20], ["a"]]
    assert capsys.readouterr().out == f"aa{'b' * 20}a"


def test_alternatives_appear_in_tsv_and_json(command, runs):
    (row,) = command("predict", runs["analysis"], "házban", "--beam", "3").rows
    record = json.loads(command("predict", runs["analysis"], "házban", "--beam=3", "--json").out)
    assert [record["prediction"], *(a["prediction"] for a in record["alternatives"])] == [
        row[1],
        row[4],
        row[6],
    ]
    assert float(row[2]) >= float(row[5]) >= float(row[7])
    options = "--beam=3", "--min-probability=0.5"
    assert command("predict", runs["analysis"], "házban", *options).rows == [row[:4] + [""] * 4]


@pytest.mark.parametrize("preset", ["sopa", "paper", "bilstm"])
@pytest.mark.parametrize("beam", [1, 4])
def test_untrained_model_outputs_only_letters(command, save_network, preset, beam):
    rows = command("predict", save_network(preset), "abba", "k", "--beam", beam).rows
    assert len(rows) == 2
    assert set("".join(text for row in rows for text in [row[1], *row[4::2]])) <= set("abk")


@pytest.mark.parametrize("beam", [1, 3])
def test_truncated_output_is_flagged(build_network, beam):
    network = build_network()
    with torch.no_grad():
        network.decoder.output.bias[END] = -100
    short_result, long_result = prediction.predict_texts(network, ["a", "abbabba"], beam)
    assert short_result.flags == long_result.flags == ("cut-short",)
    assert len(short_result.prediction) < len(long_result.prediction)


@pytest.mark.parametrize(
    ("word", "letters", "output", "expected"),
    [
        ("ABLAKBAN", "ablakban", "ablak", "ABLAK"),
        ("Østban", "ostban", "ost", "Øst"),
        ("aЖlakban", "aжlakban", "aolak", "aЖlak"),
        ("Жlakban", "жlakban", "lak", "Жlak"),
        ("lakЖban", "lakжban", "lako", "lakЖ"),
        ("lakбan", "lakбan", "lak", "lakб"),
    ],
)
def test_unseen_letters_are_restored(build_network, word, letters, output, expected):
    normalizer = InputNormalizer(build_network(letters="abklnostO"))
    normalized_word = normalizer.normalize_word(word)
    assert normalized_word.letters == letters
    assert normalizer.restore_letters(normalized_word, output) == expected


class PicklePayload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("fault", ["missing", "truncated", "foreign", "pickle"])
def test_invalid_model_file_gives_one_line_error(command, save_network, tmp_path, fault):
    path = save_network() / "model.pt"
    {
        "missing": path.unlink,
        "truncated": lambda: path.write_bytes(path.read_bytes()[:5000]),
        "foreign": lambda: torch.save({"weight": torch.zeros(2)}, path),
        "pickle": lambda: torch.save(PicklePayload(tmp_path / "executed"), path),
    }[fault]()
    result = command("predict", path.parent, "abba")
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert str(path) in result.err
    assert not (tmp_path / "executed").exists()


def test_run_resolves_from_parent_directory_or_model_file(command, runs, tmp_path):
    shutil.copy(runs["lemma"] / "model.pt", tmp_path / "copy.pt")
    for name in (runs["lemma"].parent, tmp_path / "copy.pt"):
        assert command("predict", name, "ablakban").rows[0][1] == "ablak"
    assert "contains 2 runs" in command("predict", runs["lemma"].parents[1], "ablakban").err


@pytest.mark.parametrize(
    "option", ["--beam=0", "--beam=101", "--min-probability=2", "--encoding=hex"]
)
def test_invalid_options_are_rejected(command, runs, option):
    result = command("predict", runs["lemma"], option)
    assert (result.status, result.err.count("\n")) == (1, 1)


def test_output_is_streamed_before_stdin_closes(runs):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "predict", runs["lemma"]], **pipes) as process:
        process.stdin.write(b"ablakban\n")
        assert select.select([process.stdout], [], [], 120)[0]
        assert process.stdout.readline().startswith(b"ablakban\tablak\t")
    assert process.returncode == 0


def test_threads_give_the_results_of_one_thread(lemmatizer, monkeypatch):
    monkeypatch.setattr("sopa.inference.prediction.BATCH_POSITIONS", 16)
    words = [stem + suffix for stem in ("ház", "kert", "ablak") for suffix in ("ban", "nak", "")]
    expected, thread_count = lemmatizer.predict(words), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        actual = lemmatizer.predict(words)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(thread_count)
    assert actual == expected
