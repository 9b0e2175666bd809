"""Test the `sopa-morph analyze` command and its output files."""

import csv
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from sopa.report.figures.fonts import format_subword, select_fonts
from sopa_morph.cli.main import main


def run_analyze(out, *arguments):
    main(["analyze", f"out={out}", "tracking=off", *arguments])
    return out / "analysis"


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def read_svg_texts(svg):
    return [node.text for node in ElementTree.parse(svg).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def analysis_directory(tmp_path_factory, write_sweep):
    out = tmp_path_factory.mktemp("sweep [ő]")
    write_sweep(out, "hun", seeds=(0, 1), language="Hungarian", sample=True)
    write_sweep(
        out, "nan", forms=["=$$-", "-$=$", "@<b>"] * 20, data_source="generated", ceiling=0.95
    )
    write_sweep(out, "hun", encoder="bilstm", language="Hungarian", sample=True)
    return run_analyze(out)


def test_figures_match_csv_values(analysis_directory):
    for name in "similarity", "similarity-importance":
        table, svg_texts = (
            read_csv_rows(analysis_directory / f"{name}.csv"),
            read_svg_texts(analysis_directory / f"{name}.svg"),
        )
        assert list(table[0])[:5] == ["lang", "task_a", "task_b", "similarity", "samples"]
        assert len(table) == 6 + 3
        for row in table:
            assert f"{float(row['similarity']):.2f}" in svg_texts
            assert f"{float(row['low']):.2f} to {float(row['high']):.2f}" in svg_texts
            assert f"chance {float(row['chance']):.2f}" in svg_texts
            assert f"n = {row['samples']}" in svg_texts
    svg_texts = read_svg_texts(analysis_directory / "accuracy.svg")
    assert {"Hungarian (sample)", "nan", "SoPa", "BiLSTM", "ambiguity ceiling"} <= set(svg_texts)
    for row in read_csv_rows(analysis_directory / "accuracy.csv"):
        assert f"{float(row['test_accuracy']) * 100:.1f}" in svg_texts


def test_figure_content_is_not_clipped(analysis_directory):
    png_paths = list(analysis_directory.glob("*.png"))
    assert len(png_paths) == 6
    for path in png_paths:
        image = Image.open(path).convert("L").point(lambda grey: 255 - grey)
        left, top, right, bottom = image.getbbox()
        assert min(left, top, image.width - right, image.height - bottom) > 4, path.name


def test_subwords_are_not_parsed_as_formulas_or_mathtext(analysis_directory):
    subwords = [
        row["subword"]
        for row in read_csv_rows(analysis_directory / "subwords.csv")
        if row["lang"] == "nan"
    ]
    assert not any(subword.startswith(("=", "-", "@")) for subword in subwords)
    assert any(subword.startswith("'") for subword in subwords)
    assert any(subword.count("$") == 2 for subword in subwords)
    assert {subword.removeprefix("'") for subword in subwords} <= set(
        read_svg_texts(analysis_directory / "subwords.svg")
    )


def test_a_second_analysis_removes_only_its_own_stale_files(analysis_directory, tmp_path, capsys):
    shutil.copytree(analysis_directory.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "analysis" / "similarity-mine.png").write_text("mine")
    directory = run_analyze(tmp_path, "min_accuracy=1", "lang=nan")
    assert {path.name for path in directory.glob("*.png")} == {
        "accuracy.png",
        "similarity-mine.png",
    }
    assert read_csv_rows(directory / "similarity.csv") == []
    output = " ".join(capsys.readouterr().out.split())
    assert "No language could be compared" in output
    assert "nan (sopa, variant 0a1b2c3d): left out of the similarity: below min_accuracy" in output


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("min_accuracy=40", "min_accuracy must be in [0, 1], got 40"),
        ("top=0", "top must be in [1, 1000], got 0"),
        ("top=ten", "top must be an integer"),
        ("tpo=3", "Did you mean top?"),
        ("tasks=lemma", "tasks must be at least two of"),
        ("tasks=lemma,inflection", "inflection reads lemma and tags"),
        ("+extra=1", "settings cannot be added or removed"),
        ("top=10", "There is no finished run in"),
    ],
)
def test_invalid_argument_prints_one_line_and_writes_nothing(tmp_path, capsys, argument, message):
    with pytest.raises(SystemExit, match="1"):
        run_analyze(tmp_path, argument)
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(tmp_path.iterdir()) == []


def test_subprocess_output_is_identical_without_importing_torch(analysis_directory, tmp_path):
    shutil.copytree(analysis_directory.parent, tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy" / "analysis")
    program = (
        "import sys; from sopa_morph.cli.main import main; main(sys.argv[1:]);"
        "sys.exit(sorted({'torch', 'numba', 'wandb'} & set(sys.modules)) or 0)"
    )
    arguments = ["analyze", f"out={tmp_path / 'copy'}", "tracking=off"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
    for path in analysis_directory.iterdir():
        assert (tmp_path / "copy" / "analysis" / path.name).read_bytes() == path.read_bytes(), (
            path.name
        )


def test_format_subword_handles_spaces_marks_and_direction():
    assert format_subword("e u") == "e␣u"
    assert format_subword("\u0301a") == "◌\u0301a"
    assert format_subword("^كت") == "\u200f^كت\u200f"
    assert format_subword("\u064e$") == "\u200fـ\u064e$\u200f"


def test_select_fonts_reports_only_uncovered_characters():
    assert select_fonts(["ablak", "ბა", "ան", "كت", "кӏэ"]) == (["DejaVu Sans"], "")
    _, missing = select_fonts(["a\U00030000"])
    assert missing == "\U00030000"


def test_splits_and_lemma_scores_are_shown(tmp_path, write_sweep, capsys):
    counts = {"test_lemmas": 20, "test_lemmas_in_train": 5, "encoder": "bilstm", "tasks": ["lemma"]}
    scores = {"test_accuracy_seen_lemmas": 0.982, "test_accuracy_unseen_lemmas": 0.687}
    scores |= {"test_rows_seen_lemmas": 41, "test_rows_unseen_lemmas": 19}
    write_sweep(tmp_path, "sqi", split="form", **counts, **scores)
    write_sweep(tmp_path, "hun", split="random", data_source="sample", ceiling=1.0, **counts)
    directory = run_analyze(tmp_path)
    page = (directory / "report.html").read_text("utf-8")
    figure = " ".join(read_svg_texts(directory / "accuracy.svg"))
    for text in (" ".join(capsys.readouterr().out.split()), figure, page):
        for expected in ("form, 25% seen", "random, 25% seen", "98.2", "68.7", "did not score"):
            assert expected in text
        assert "ambiguity ceiling" not in text and "Ceiling" not in text
    for name in ("runs.csv", "accuracy.csv"):
        rows = read_csv_rows(directory / name)
        assert [row["test_accuracy_unseen_lemmas"] for row in rows] == ["", "0.687000"]


def convert_manifest_to_format_1(directory):
    lines = (directory / ".written").read_text().splitlines()
    (directory / ".written").write_text("".join(f"{line.split()[1]}\n" for line in lines))
    for path in directory.glob("*.csv"):
        path.write_text(path.read_text("utf-8-sig"), "utf-8")


@pytest.mark.parametrize("name", ["report.html", "runs.csv", "controls.png", "subwords.svg"])
@pytest.mark.parametrize("manifest", ["none", "format 1", "current"])
def test_user_file_is_refused_before_the_analysis(
    analysis_directory, tmp_path, capsys, monkeypatch, name, manifest
):
    directory = shutil.copytree(analysis_directory.parent, tmp_path / "out") / "analysis"
    if manifest == "none":
        shutil.rmtree(directory)
        directory.mkdir()
    elif manifest == "format 1":
        convert_manifest_to_format_1(directory)
    (directory / name).write_text("mine")
    monkeypatch.setattr("sopa.analysis.study.analyze_runs", None)
    with pytest.raises(SystemExit, match="1"):
        run_analyze(directory.parent)
    assert f"edited: {name}. Move them, or add --force" in capsys.readouterr().err
    assert (directory / name).read_text() == "mine"


def test_edited_format_1_file_is_replaced_only_with_force(analysis_directory, tmp_path):
    directory = shutil.copytree(analysis_directory.parent, tmp_path / "out") / "analysis"
    convert_manifest_to_format_1(directory)
    for name in ("report.html", "controls.svg"):
        edit_time = (directory / ".written").stat().st_mtime + 3600
        os.utime(directory / name, (edit_time, edit_time))
    with pytest.raises(SystemExit, match="1"):
        run_analyze(directory.parent, "model=bilstm")
    run_analyze(directory.parent, "model=bilstm", "--force")
    assert "Top subwords" not in (directory / "report.html").read_text("utf-8")
    assert {path.name for path in directory.glob("*.svg")} == {"accuracy.svg", "controls.svg"}


def test_search_without_test_set_is_ranked_by_dev_accuracy(tmp_path, write_sweep, capsys):
    for index in range(10):
        settings = {"optimizer": {"lr": 0.00123456 * (index + 1)}}
        metrics = {"test_accuracy": None, "test_rows": 0, "accuracy": 0.9 - abs(index - 6) / 20}
        write_sweep(tmp_path, tasks=["parse"], variant=f"v{index}", settings=settings, **metrics)
    directory = run_analyze(tmp_path)
    assert "2 single-task models: only their accuracy is used" in capsys.readouterr().out
    assert len(read_csv_rows(directory / "accuracy.csv")) == 10
    variants = {row["variant"] for row in read_csv_rows(directory / "subwords.csv")}
    assert variants == {f"v{index}" for index in range(2, 10)}
    assert "optimizer.lr" in read_svg_texts(directory / "search.svg")
    figure = read_svg_texts(directory / "accuracy.svg")
    assert "*90.0" in figure and "*60.0" not in figure
    page = (directory / "report.html").read_text("utf-8")
    assert "best of 10 models by dev accuracy (SoPa, optimizer.lr=0.00864)" in page
    for name in ("sopa-lr=0.00123", "sopa-v0"):
        (row,) = read_csv_rows(run_analyze(tmp_path, f"model={name}") / "runs.csv")
        assert (row["model"], row["directory"]) == ("sopa-lr=0.00123", "hun/parse/sopa-v0-seed0")
