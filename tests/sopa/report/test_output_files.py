"""Tests that an output option replaces only what its command wrote."""

import pytest

from sopa.errors import SopaError
from sopa.report.output_files import check_output_file, record_output_file


@pytest.fixture
def output_path(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("rows", "utf-8")
    record_output_file(path, command="audit")
    return path


def check_audit_output(path, inputs=(), force=False):
    check_output_file(path, "--csv", inputs, force, command="audit")


def test_recorded_file_is_replaceable_until_edited(output_path, monkeypatch):
    monkeypatch.chdir(output_path.parent)
    check_audit_output(output_path.relative_to(output_path.parent))
    output_path.write_text("rows and notes", "utf-8")
    with pytest.raises(SopaError, match="--force"):
        check_audit_output(output_path)
    check_audit_output(output_path, force=True)


def test_output_of_another_command_is_protected(output_path):
    with pytest.raises(SopaError, match="did not write"):
        check_output_file(output_path, "--html", command="explain")


def test_recorded_file_is_protected_as_input_under_any_name(output_path, tmp_path):
    (tmp_path / "link").hardlink_to(output_path)
    with pytest.raises(SopaError, match="overwrite the input"):
        check_audit_output(output_path, [tmp_path / "absent", tmp_path / "link"])


@pytest.mark.parametrize(("stream", "message"), [("stdin", "the input"), ("stdout", "standard")])
def test_redirected_file_is_protected(output_path, monkeypatch, stream, message):
    with output_path.open() as file, monkeypatch.context() as patch:
        patch.setattr(f"sys.{stream}", file)
        with pytest.raises(SopaError, match=message):
            check_audit_output(output_path)


def test_file_is_protected_behind_missing_directory(tmp_path):
    (tmp_path / "words.txt").write_text("ház", "utf-8")
    with pytest.raises(SopaError, match="would overwrite"):
        check_audit_output(tmp_path / "missing/../words.txt")


@pytest.mark.parametrize("target", ["out.csv", "absent"])
def test_symbolic_link_is_protected(output_path, tmp_path, target):
    (tmp_path / "link").symlink_to(target)
    with pytest.raises(SopaError, match="--force"):
        check_audit_output(tmp_path / "link")


def test_unwritable_path_is_rejected_despite_force(output_path):
    with pytest.raises(SopaError, match="not a regular file"):
        check_audit_output(output_path.parent, force=True)
    with pytest.raises(SopaError, match="not a writable directory"):
        check_audit_output(output_path / "below.csv", force=True)
