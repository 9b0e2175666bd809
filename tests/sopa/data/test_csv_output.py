"""Test the CSV files that commands write."""

import polars as pl

from sopa.report.spreadsheet import write_csv


def test_csv_has_byte_order_mark_and_no_control_characters(tmp_path):
    words = ["ház", "=1+1", "\x1b[2Ja\x9b", "\t=a", None]
    table = pl.DataFrame({"@word": words, "category": words, "score": [-1.5] * 5})
    write_csv(table.cast({"category": pl.Categorical}), path := tmp_path / "table.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    expected = ["ház", "'=1+1", r"\x1b[2Ja\x9b", r"\t=a", None]
    actual = pl.read_csv(path)
    assert actual.to_dict(as_series=False) == {
        "'@word": expected,
        "category": expected,
        "score": [-1.5] * 5,
    }
    write_csv(actual, path)
    assert pl.read_csv(path, schema=actual.schema).equals(actual)
