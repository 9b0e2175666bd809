"""End-to-end tests of `sopa-morph tag`."""

import io
import json
import os
import re
import shutil
import signal
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import conllu
import numpy as np
import polars as pl
import pytest
import torch

from models.tagger import TaggerModule
from sopa.data.download import compute_git_blob_sha1
from sopa.tagging import sources
from sopa.tagging.combination.folds import TaskRunner
from sopa.tagging.combination.meta_classifiers import MetaClassifier
from sopa.tagging.combination.ranker import Ranker
from sopa.tagging.files import TokenFile
from sopa.tagging.study.output_directory import STUDY_FILES, check_study_directory
from sopa.tagging.system import (
    BUILT_IN_TRAINERS,
    RECORD_KIND,
    load_system,
    save_system,
    train_system,
)
from sopa.tagging.tagsets import MSD, MSD_SL, Tagset
from sopa_morph.cli.main import main

STUDY_OPTIONS = ("--taggers", "tnt,rules", "--folds", 3, "--jobs", 1)
FAST_OPTIONS = (*STUDY_OPTIONS, "--no-lemmas")


def parse_output_tags(output, tagset=MSD):
    return TokenFile("output", output).parse_tags(tagset)


def compute_accuracy(tags, gold):
    return np.mean(np.array(tags) == np.array(gold))


def write_plain_file(path, corpus, tags):
    rows = iter(zip(corpus.text.forms, tags, strict=True))
    blocks = [
        "".join("\t".join(next(rows)) + "\n" for _ in range(length))
        for length in corpus.text.lengths
    ]
    path.write_text("\n".join(blocks), "utf-8")
    return path


@pytest.fixture
def model(tag, sample, tmp_path):
    tag("train", sample, "--out", tmp_path / "model.pt", *FAST_OPTIONS, "--learner", "c45")
    return tmp_path / "model.pt"


@pytest.fixture
def outputs(corpus, tmp_path):
    """One output tags genitive nouns as nominative; the other tags adjectives as adverbs."""
    first = [re.sub(r"^(N...)g", r"\1n", tag) for tag in corpus.tags]
    second = [re.sub(r"^A.*", "Rgp", tag) for tag in corpus.tags]
    return (
        write_plain_file(tmp_path / "a.txt", corpus, first),
        write_plain_file(tmp_path / "b.txt", corpus, second),
    )


def test_default_system_ignores_input_tags_and_lemmas(tag, sample, corpus, tmp_path):
    model, corrupted_path = tmp_path / "model.pt", tmp_path / "corrupted.conllu"
    assert "sopa" in tag("train", sample, "--out", model, "--epochs", 2, "--jobs", 1)
    assert len(load_system(model).taggers["sopa"].members) == 2
    expected_output = tag("apply", model, sample)
    assert compute_accuracy(parse_output_tags(expected_output), corpus.tags) > 0.9

    content = re.sub(
        r"(?m)^(\d+\t[^\t]+)(\t[^\t]+){4}", r"\1\twrong\tX\t?\tA=B", sample.read_text("utf-8")
    )
    corrupted_path.write_text(content, "utf-8")
    output = tag("apply", model, corrupted_path)
    assert parse_output_tags(output) == parse_output_tags(expected_output)
    assert TokenFile("output", output).get_lemmas() == corpus.lemmas
    assert re.sub(r"[^\t]+\tX\t[^\t]+", "wrong\tX\t?", output) == content
    assert tag("apply", model, corrupted_path, "--keep", "LEMMA,xpos") == content


def test_apply_reads_stdin_and_accepts_empty_input(tag, model, monkeypatch):
    for stdin_text, expected in (("Stara\nhiša\n", ["Agpfsn", "Ncfsn"]), ("", [])):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin_text.encode())))
        assert parse_output_tags(tag("apply", model, "-")) == expected


@pytest.mark.parametrize(
    "meta_trainer",
    [
        Ranker.from_votes,
        *(partial(MetaClassifier.from_votes, classifier=name) for name in ("bayes", "cn2", "c45")),
    ],
)
def test_save_and_load_preserve_predictions(corpus, tmp_path, meta_trainer):
    training = corpus.select_tokens(corpus.documents < 8)
    system, _ = train_system(
        training,
        BUILT_IN_TRAINERS,
        {},
        meta_trainer,
        training.assign_folds(3),
        2,
        TaskRunner(),
    )
    save_system(system, tmp_path / "model.pt")
    before, after = system.tag(corpus.text), load_system(tmp_path / "model.pt").tag(corpus.text)
    assert before.tags == after.tags
    assert np.array_equal(before.confidences, after.confidences)


def test_load_rejects_pickled_code_invalid_content_and_newer_version(tag, model, sample, tmp_path):
    class PicklePayload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "executed"),)

    record = torch.load(model, weights_only=True)
    assert record["kind"] == RECORD_KIND
    for overrides, message in (
        ({"content": PicklePayload()}, "damaged"),
        ({"content": {"taggers": {}}}, "missing or inconsistent"),
        ({"format_version": 99}, "upgrade"),
    ):
        torch.save(record | overrides, model)
        assert message in tag("apply", model, sample, fails=True)
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("learner", ["logistic", "c45", "cn2", "bayes"])
def test_combine_outperforms_both_external_taggers(tag, sample, corpus, outputs, tmp_path, learner):
    model = tmp_path / "model.pt"
    tag("combine", *outputs, "--gold", sample, "--out", model, "--learner", learner)
    assert parse_output_tags(tag("combine", *outputs, "--model", model)) == corpus.tags
    assert "in the order file:a, file:b" in tag(
        "combine", *outputs[::-1], "--model", model, fails=True
    )
    assert "requires 2 --outside files, got 0" in tag("apply", model, sample, fails=True)


def test_explain_reports_matching_rule(tag, sample, outputs, tmp_path):
    model = tmp_path / "model.pt"
    tag("combine", *outputs, "--gold", sample, "--out", model, "--learner", "c45")
    comments = conllu.parse(tag("combine", *outputs, "--model", model, "--explain"))[0].metadata
    assert list(comments) == ["decision 1"]
    assert re.fullmatch(
        r"file:a Agpfsn, file:b Rgp; IF .+ THEN file:a \(\d+ of \d+; rule \d+\)",
        comments["decision 1"],
    )


def test_output_preserves_slovene_codes(tag, corpus, tmp_path):
    file = write_plain_file(tmp_path / "sl.txt", corpus, map(MSD_SL.format_tag, corpus.tags))
    tag("train", file, "--out", tmp_path / "model.pt", *FAST_OPTIONS)
    assert (
        compute_accuracy(
            parse_output_tags(tag("apply", tmp_path / "model.pt", file), MSD_SL), corpus.tags
        )
        > 0.9
    )


@pytest.mark.parametrize("tagset", ["auto", "feats"])
def test_all_tag_columns_of_a_treebank_are_filled(tag, shared, tmp_path, tagset):
    source = sources.read_tokens(shared / "data/slovene/ssj-sample.conllu.xz")
    blocks = list(source.serialize_conllu({}))
    training, test, model = (tmp_path / name for name in ("train.conllu", "test.conllu", "m.pt"))
    training.write_text("".join(blocks[:300]), "utf-8")
    test.write_text("".join(blocks[500:550]), "utf-8")
    tag("train", training, "--out", model, "--tagset", tagset, *FAST_OPTIONS)
    gold, tokens = sources.read_tokens(test), tmp_path / "tokens.txt"
    tokens.write_text("\n\n".join(map("\n".join, gold.text.get_sentences())), "utf-8")
    output = TokenFile("output", tag("apply", model, tokens))
    scores = json.loads(tag("evaluate", model, test, "--json"))["accuracy"]
    for name in ("upos", "xpos", "feats"):
        accuracy = compute_accuracy(output.get_column(name), gold.get_column(name))
        assert 0.7 < accuracy < 1
        assert scores[name]["tokens"] == pytest.approx(accuracy)

    def list_combinations(file):
        return set(zip(*map(file.get_column, ("upos", "xpos", "feats")), strict=True))

    assert list_combinations(output) <= list_combinations(sources.read_tokens(training))


def test_train_single_tagger_with_atomic_tagset(tag, corpus, tmp_path):
    coarse = [{"N": "NN", "Z": "."}.get(tag[0], tag[0]) for tag in corpus.tags]
    file, model = write_plain_file(tmp_path / "penn.txt", corpus, coarse), tmp_path / "model.pt"
    arguments = "train", file, "--out", model, *FAST_OPTIONS
    assert "--tagset" in tag(*arguments, "--tagset", "msd", fails=True)
    tag(*arguments, "--taggers", "tnt")
    assert (
        compute_accuracy(
            parse_output_tags(tag("apply", model, file, "--explain"), Tagset()), coarse
        )
        > 0.95
    )


def test_study_writes_tables_and_charts_for_three_taggers(tag, sample, corpus, outputs, tmp_path):
    out = tmp_path / "study"
    stdout = tag("study", sample, "--out", out, *STUDY_OPTIONS, "--outside", outputs[1])
    grid, errors, outcomes, conclusions, decisions = (
        pl.read_csv(out / f"{name}.csv")
        for name in ("grid", "errors", "outcomes", "conclusions", "decisions")
    )
    assert grid["classifier", "features", "context"].n_unique() == 36
    assert len(conclusions) == 3
    by_pair = outcomes.group_by("first", "second").agg(pl.sum("words"))
    assert by_pair["words"].to_list() == [corpus.is_word.sum()] * 3

    rates = dict(errors["method", "error_rate"].rows())
    adjective_count = sum(tag[0] == "A" for tag in corpus.tags)
    assert rates["file:b"] == pytest.approx(adjective_count / corpus.is_word.sum(), abs=1e-6)
    assert rates["oracle"] <= grid["error_rate"].min() < rates["file:b"] < rates["tnt"]
    assert f"{rates['tnt']:.2%}" in stdout
    assert decisions["rule"].str.contains("^(IF|OTHERWISE) ").all()
    assert "rule 1)" in (out / "tree.txt").read_text("utf-8")
    assert (out / "rules.txt").read_text("utf-8").startswith("IF ")
    for chart in ("outcomes", "grid", "errors"):
        assert (out / f"{chart}.png").read_bytes().startswith(b"\x89PNG")
    assert f"{rates['tnt']:.2%}" in (out / "errors.svg").read_text("utf-8")
    assert {path.name for path in out.iterdir()} == set(STUDY_FILES)
    check_study_directory(out, [], force=False)  # The same command may run again.


@pytest.mark.parametrize("name", ["errors.csv", "grid.svg", "rules.txt"])
def test_study_rejects_foreign_file_before_reading_corpus(tag, tmp_path, name):
    (tmp_path / name).write_text("notes", "utf-8")
    arguments = "study", tmp_path / "absent", "--out", tmp_path
    assert f"would overwrite {tmp_path / name}" in tag(*arguments, fails=True)
    assert "Could not read" in tag(*arguments, "--force", fails=True)
    assert "overwrite the input" in tag("study", tmp_path / name, "--out", tmp_path, fails=True)


def test_model_is_replaced_only_by_its_own_command_or_with_force(tag, sample, model, outputs):
    before = model.read_bytes()
    combine_arguments = "combine", *outputs, "--gold", sample, "--out", model
    assert "--force" in tag(*combine_arguments, fails=True)
    assert model.read_bytes() == before
    tag("train", sample, "--out", model, *FAST_OPTIONS)
    tag(*combine_arguments, "--force")
    tag(*combine_arguments)
    assert load_system(model).external_names == ["file:a", "file:b"]
    assert "--force" in tag("train", sample, "--out", model, *FAST_OPTIONS, fails=True)


def test_swapped_taggers_are_detected_under_new_file_names(tag, sample, corpus, outputs, tmp_path):
    def copy_outputs(suffix):
        return [shutil.copy(path, tmp_path / f"{path.stem}-{suffix}.txt") for path in outputs]

    model, test_files = tmp_path / "model.pt", copy_outputs("test")
    tag("combine", *copy_outputs("train"), "--gold", sample, "--out", model)
    assert parse_output_tags(tag("combine", *test_files, "--model", model)) == corpus.tags
    assert "in the order" in tag("combine", *test_files[::-1], "--model", model, fails=True)


def test_external_tagger_that_equals_gold_tags_is_rejected(tag, sample, corpus, outputs, tmp_path):
    gold_copy = write_plain_file(tmp_path / "memorized.txt", corpus, corpus.tags)
    for arguments in (
        ["combine", outputs[0], gold_copy, "--gold", sample],
        ["study", sample, "--outside", gold_copy],
    ):
        error = tag(*arguments, "--out", tmp_path / "out", fails=True)
        assert "file:memorized equals the gold tags" in error


@pytest.mark.parametrize(("signal_number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_interrupted_training_sets_exit_status_and_preserves_model(
    sample, model, monkeypatch, signal_number, status
):
    before = model.read_bytes()
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(
        TaggerModule, "on_train_epoch_end", lambda _: signal.raise_signal(signal_number)
    )
    try:
        with pytest.raises(SystemExit) as exit_info:
            main(["tag", "train", str(sample), "--out", str(model), "--jobs", "1"])
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert exit_info.value.code == status
    assert model.read_bytes() == before


def test_invalid_arguments_report_errors(tag, sample, outputs, tmp_path):
    first, out = outputs[0], tmp_path / "model.pt"
    before, tiny = first.read_bytes(), tmp_path / "tiny.txt"
    tiny.write_text("hiša\tNcfsn\n", "utf-8")
    for arguments, message in (
        (["train", first, "--out", first], "would overwrite"),
        (["train", sample, "--out", tmp_path], "must be a file path"),
        (["train", sample, "--out", first / "model.pt"], "not a writable directory"),
        (["train", sample, "--out", out, "--taggers", "amebis"], "got 'amebis'"),
        (["train", tiny, "--out", out], "sentence count (1), got 10"),
        (["train", tmp_path / "absent", "--out", out], "Could not read"),
        (["study", sample, "--taggers", "tnt", "--out", tmp_path], "at least 2 taggers, got 1"),
        (["apply", sample, sample], "not a sopa-morph tagging model"),
        (["combine", *outputs], "--gold and --out"),
        (["combine", first, first, "--gold", sample, "--out", out], "No training examples"),
    ):
        assert message in tag(*arguments, fails=True)
    assert first.read_bytes() == before
    assert not out.exists()


def test_default_corpus_is_downloaded_once(tag, sample, tmp_path, monkeypatch):
    served_path = tmp_path / sources.SSJ_REPOSITORY / sources.SSJ_COMMIT / sources.SSJ_FILE
    served_path.parent.mkdir(parents=True)
    served_path.write_bytes(sample.read_bytes())
    command = ("train", "--out", tmp_path / "model.pt", *FAST_OPTIONS)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("SOPA_MORPH_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SOPA_MORPH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            assert "not the pinned" in tag(*command, fails=True)
            monkeypatch.setattr(
                sources, "SSJ_BLOB", compute_git_blob_sha1(io.BytesIO(sample.read_bytes()))
            )
            first = tag(*command)
            served_path.unlink()
            assert tag(*command) == first
        finally:
            server.shutdown()
