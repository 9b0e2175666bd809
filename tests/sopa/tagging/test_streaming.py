"""`tag apply` and `tag evaluate` as streams."""

import io
import json
import os
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from sopa.errors import SopaError
from sopa.tagging import streams
from sopa.tagging.annotation import annotate_file
from sopa.tagging.files import TokenFile
from sopa.tagging.parsing import lines, sentences
from sopa.tagging.scoring import evaluate_system
from sopa_morph.cli.main import main
from sopa_morph.cli.tag import terminal


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_LINES", 100)
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 101)


def test_chunk_size_does_not_change_output_or_scores(system, sample, request):
    expected = "".join(annotate_file(system, sample, explain=True))
    expected_scores = evaluate_system(system, sample)
    request.getfixturevalue("small_chunks")
    parts = list(annotate_file(system, sample, explain=True))
    assert len(parts) > 4
    assert "".join(parts) == expected
    assert evaluate_system(system, sample) == expected_scores


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot poll a pipe.")
@pytest.mark.parametrize("content", ["Stara\nhiša\n\n", "Stara hiša\n\n"])
def test_output_starts_while_the_input_is_open(system, monkeypatch, content):
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor) as stdin, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr("sys.stdin", stdin)
        with os.fdopen(write_descriptor, "wb", buffering=0) as producer:
            producer.write(content.encode())
            parts = annotate_file(system, "-")
            output = pool.submit(next, parts).result(timeout=60)
        assert TokenFile("output", output).get_lemmas() == ["star", "hiša"]
        assert "".join(parts) == ""


@pytest.mark.parametrize("template", ["hiša{}\n", "Hiša{} stoji. "], ids=["tokens", "text"])
def test_memory_does_not_grow_without_line_or_sentence_breaks(
    system, tmp_path, monkeypatch, template
):
    monkeypatch.setattr(streams, "CHUNK_LINES", 300)
    monkeypatch.setattr(sentences, "MAX_SENTENCE_LINES", 300)
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 1000)
    monkeypatch.setattr("sopa.tagging.parsing.paragraphs._BUFFER_CHARACTERS", 1000)

    def measure_peak(count):
        path = tmp_path / "input.txt"
        path.write_text("".join(map(template.format, range(count))), "utf-8")
        tracemalloc.start()
        try:
            assert sum(part.count("\tNc") for part in annotate_file(system, path)) > 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    measure_peak(10)  # Loads the kernels.
    assert measure_peak(3000) < 1.25 * measure_peak(600)


def test_error_in_a_later_chunk_follows_the_earlier_output(system, sample, tmp_path, small_chunks):
    path, content = tmp_path / "input.conllu", sample.read_text("utf-8")
    path.write_text(content + "1\tbroken\n", "utf-8")
    parts = annotate_file(system, path)
    assert "\tAgpfsn\t" in next(parts)
    with pytest.raises(SopaError, match=f"line {content.count('\n') + 1}: expected 10"):
        list(parts)


def test_overlong_line_and_conllu_sentence_are_refused(system, tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "MAX_SENTENCE_LINES", 2)
    path = tmp_path / "input.txt"
    path.write_text("".join(f"{index}\ta" + "\t_" * 8 + "\n" for index in (1, 2, 3)), "utf-8")
    with pytest.raises(SopaError, match="line 3: the sentence exceeds"):
        list(annotate_file(system, path))
    path.write_text("a\n" + "b" * 300_000, "utf-8")
    with pytest.raises(SopaError, match="line 2: the line exceeds"):
        list(annotate_file(system, path, input_format="tokens"))


def test_external_taggers_stream_with_other_chunk_boundaries(
    tag, sample, corpus, tmp_path, small_chunks, monkeypatch
):
    paths, model = [tmp_path / "a.txt", tmp_path / "b.txt"], tmp_path / "model.pt"
    for path, wrong_category, separator in zip(paths, "AN", ("\n", "\n\n"), strict=True):
        tags = ["Q" if name[0] == wrong_category else name for name in corpus.tags]
        rows = map("\t".join, zip(corpus.text.forms, tags, strict=True))
        path.write_text(separator.join(rows), "utf-8")
    tag("combine", *paths, "--gold", sample, "--out", model)
    outside = "--outside", paths[0], "--outside", paths[1]
    scores = json.loads(tag("evaluate", model, sample, *outside, "--json"))
    assert scores["accuracy"]["tag"]["tokens"] == 1
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(paths[0].read_bytes())))
    output = tag("combine", "-", paths[1], "--model", model)
    assert TokenFile("output", output).get_column("xpos") == corpus.tags


def test_only_a_long_job_reports_progress(system_path, sample, capsys, monkeypatch, small_chunks):
    def read_status_lines():
        with pytest.raises(SystemExit):
            main(["tag", "apply", str(system_path), str(sample)])
        return capsys.readouterr().err.splitlines()

    assert read_status_lines() == []
    monkeypatch.setattr(terminal, "_LOG_INTERVAL_SECONDS", 0)
    status_lines = read_status_lines()
    assert len(status_lines) > 4
    assert "(100%)" in status_lines[-1]
    assert "(100%)" not in status_lines[0]


def test_evaluate_scores_only_annotated_values(tag, system_path, tmp_path):
    gold = tmp_path / "gold.txt"
    rows = [
        "Stara Agpfsn star",
        "hiša Ncfsn wrong",
        "stoji Invalid stati",
        "ob Sl _",
        "reki Ncfsl reka",
    ]
    gold.write_text("\n".join([*rows, ". Z ."]).replace(" ", "\t"), "utf-8")
    scores = json.loads(tag("evaluate", system_path, gold, "--json"))
    assert scores["counts"] == {"tokens": 6, "words": 5, "unknown": 0}
    assert scores["accuracy"] == {
        "tag": {"tokens": 5 / 6, "words": 4 / 5, "unknown": None},
        "lemma": {"tokens": 4 / 5, "words": 3 / 4, "unknown": None},
        "all": {"tokens": 4 / 6, "words": 3 / 5, "unknown": None},
    }
    assert scores["lemma_sources"] == {"lexicon": {"count": 5, "accuracy": 4 / 5}}
    assert "83.33%" in tag("evaluate", system_path, gold)


@pytest.mark.parametrize(
    ("content", "message"), [("", "has no tokens"), ("Stara hiša.", "has no gold annotation")]
)
def test_evaluate_refuses_unannotated_file(tag, system_path, tmp_path, content, message):
    (tmp_path / "gold.txt").write_text(content, "utf-8")
    assert message in tag("evaluate", system_path, tmp_path / "gold.txt", fails=True)


def test_unknown_kept_column_is_refused(tag, system_path, sample):
    assert "got 'head'" in tag("apply", system_path, sample, "--keep", "head", fails=True)
