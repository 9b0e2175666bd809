"""Parse numbered lines into normalized rows, and report every line that is skipped."""

import re

import polars as pl

from sopa.data.cells import (
    PADDING_CHARACTERS,
    PLACEHOLDER_CHARACTERS,
    PLACEHOLDER_WORDS,
    has_missing_word,
    is_missing_value,
)
from sopa.data.layout import Layout
from sopa.data.line_counter import LineCounter
from sopa.data.overabundance import contains_separator, has_alternatives, split_alternatives
from sopa.data.table import COLUMNS, Row, Table
from sopa.data.tag_notation import (
    TAG_BUNDLE_PATTERN,
    TAGS_PATTERN,
    convert_separators,
    join_bundles,
    normalize_tags,
)
from sopa.data.text import MAX_WORD_LENGTH, normalize_text
from sopa.errors import SopaError

_MAX_MALFORMED_FRACTION = 0.01

# Fast path: nearly every line has three clean fields. Only the others are parsed individually.
_IRREGULAR_CHARACTERS = r'\s\x00-\x1f\u200b;#"'
_BOUNDARY_CHARACTER = f"[^{_IRREGULAR_CHARACTERS}]"
_FIELD_START = f"[{PLACEHOLDER_CHARACTERS}]*[^{_IRREGULAR_CHARACTERS}{PLACEHOLDER_CHARACTERS}]"
_CLEAN_WORD_PATTERN = f"{_FIELD_START}(?:[^\t;]*{_BOUNDARY_CHARACTER})?"
_CLEAN_TAGS_PATTERN = f"{_FIELD_START}{_BOUNDARY_CHARACTER}*(?:;{_BOUNDARY_CHARACTER}+)*"
_INFERRED_TAGS_PATTERN = r"[A-Z0-9][A-Z0-9.+/,;(){}]*"


class RowParser:
    """Parses the lines of one file into rows.

    The user cannot fix a `published` file, so up to 1% of malformed rows in it are skipped.
    A held-out file keeps a row whose lemma is a placeholder, since shared tasks score such rows.
    """

    def __init__(
        self, file_name: str, layout: Layout, published: bool, is_heldout: bool = False
    ) -> None:
        self.is_heldout = is_heldout
        self.file_name, self.layout, self.published = file_name, layout, published
        self.gaps = LineCounter()
        self.malformed = LineCounter()
        self.extra_fields = LineCounter()
        self.split_forms = LineCounter()
        self.unsplit_forms = LineCounter()
        self.bundles: set[str] = set()
        self.tags_by_key: dict[str, str] = {}
        self.blank_lemma_count = 0
        self.first_error = self.conversion_example = ""
        # Concatenated or sorted files can have header lines among the rows.
        self.tags_header_names = ["tags", "Tags", "TAGS", *filter(None, layout.header or [])]
        self.clean_line_pattern = _build_clean_line_pattern(layout)
        # UniMorph's own format is literal: its forms include d/led and foto|kuvan.
        self.splits_alternatives = bool(layout.header or layout.quoted or layout.is_workbook)

    def parse_block(self, lines: pl.DataFrame) -> pl.DataFrame:
        rows = self._parse_lines(lines)
        return rows if self.published else self._expand_alternatives(rows)

    def _parse_lines(self, lines: pl.DataFrame) -> pl.DataFrame:
        text, layout = pl.col("text"), self.layout
        last_index = max(*layout.word_indices, *layout.tag_indices)
        cells = lines["text"].str.split_exact("\t", last_index).struct.unnest().get_columns()
        rows = pl.DataFrame(
            {name: cells[index] for name, index in zip(COLUMNS, layout.column_indices, strict=True)}
        ).with_columns(lines["line"])
        is_clean = lines.select(
            text.str.contains(self.clean_line_pattern) & (text.str.len_bytes() <= MAX_WORD_LENGTH)
        ).to_series()
        is_clean &= ~rows.select(
            pl.any_horizontal(pl.col("lemma", "form").is_in(PLACEHOLDER_WORDS))
            | pl.col("tags").is_in(self.tags_header_names + PLACEHOLDER_WORDS)
        ).to_series().fill_null(True)
        tag_columns = [cells[index] for index in layout.tag_indices]
        if not self.published or sum(not column.is_null().all() for column in tag_columns) > 1:
            rows = rows.with_columns(tags=self._convert_tag_columns(tag_columns, is_clean))
        if is_clean.all():
            return rows
        irregular_lines = lines.with_row_index().filter(~is_clean & (lines["text"] != ""))
        parsed_rows = [
            (index, *row)
            for index, line, line_text in irregular_lines.iter_rows()
            if (row := self._parse_line(line, line_text))
        ]
        if not parsed_rows:
            return rows.filter(is_clean)
        clean_rows = rows.with_row_index().filter(is_clean)
        parsed_frame = pl.DataFrame(parsed_rows, clean_rows.schema, orient="row")
        return pl.concat([clean_rows, parsed_frame]).sort("index").drop("index")

    def _convert_tag_columns(self, columns: list[pl.Series], is_clean: pl.Series) -> pl.Series:
        """Apply `_convert_tag_cells` once to each distinct value of the clean rows."""
        keys = columns[0]
        for column in columns[1:]:
            keys = keys.fill_null("") + "\t" + column.fill_null("")
        replacements = {}
        for key in keys.filter(is_clean).unique(maintain_order=True):
            if key not in self.tags_by_key:
                self.tags_by_key[key] = self._convert_tag_cells(key.split("\t"))
            if self.tags_by_key[key] != key:
                replacements[key] = self.tags_by_key[key]
        return keys.replace(replacements) if replacements else keys

    def _convert_tag_cells(self, cells: list[str]) -> str:
        """Return the bundle for the cells at `layout.tag_indices`."""
        bundles = list(map(normalize_tags, cells))
        if not self.published:
            for index, bundle in enumerate(bundles):
                if ";" in bundle or is_missing_value(bundle) or len(bundle) > MAX_WORD_LENGTH:
                    continue
                bundles[index] = convert_separators(bundle)
                if bundles[index] != bundle and not self.conversion_example:
                    self.conversion_example = f"{bundle} was read as {bundles[index]}"
            self.bundles.update(bundles)
        if len(bundles) == 1:
            return bundles[0]
        main_index = len(self.layout.pos_indices)
        return join_bundles(bundles[:main_index], bundles[main_index], bundles[main_index + 1 :])

    def _parse_line(self, line: int, text: str) -> Row | None:
        layout = self.layout
        cells = [normalize_text(cell.strip(PADDING_CHARACTERS)) for cell in text.split("\t")]
        if not any(cells) or cells == layout.header or self._is_comment(cells):
            return None
        if len(cells) <= max(layout.column_indices):
            actual = f"{len(cells)} field{'s' * (len(cells) > 1)}"
            separator_names = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
            return self._reject_line(
                line,
                f"expected {max(layout.column_indices) + 1} fields separated by "
                f"{separator_names[layout.separator]}, with the lemma, form and tags, "
                f"got {actual}",
            )
        lemma, form, tags = (cells[index] for index in layout.column_indices)
        if (lemma.casefold(), form.casefold(), tags.casefold()) == COLUMNS:
            return None
        if not layout.quoted and not layout.is_workbook:
            lemma, form = _remove_spreadsheet_quotes(lemma), _remove_spreadsheet_quotes(form)
        cells += [""] * (layout.column_count - len(cells))
        extra_cells = [cell for cell in cells[layout.column_count :] if cell]
        is_misaligned = any(re.match(TAGS_PATTERN, cell) for cell in extra_cells)
        for index in layout.feature_indices if layout.is_inferred else ():
            if not is_missing_value(cells[index]) and not _is_inferred_tags(cells[index]):
                extra_cells.append(cells[index])
                cells[index] = ""
            is_misaligned |= bool(cells[index]) and tags.islower()
        if is_misaligned:
            return self._reject_line(
                line,
                "there are tags past the last column. Join the tags with semicolons in one "
                "field, or name every column in data.columns, as in [lemma,form,tags,tags] "
                "or [lemma,form,tags,_]",
            )
        tags = self._convert_tag_cells([cells[index] for index in layout.tag_indices])
        if re.match(TAG_BUNDLE_PATTERN, lemma) or re.match(TAG_BUNDLE_PATTERN, form):
            return self._reject_line(
                line,
                "there are tags where a word should be. Give every row the same column order, "
                "and name it in data.columns, as in [lemma,tags,form]",
            )
        is_scorable = self.is_heldout and lemma and not is_missing_value(form)
        if (has_missing_word(lemma, form) and not is_scorable) or is_missing_value(tags):
            self.gaps.add_line(line)
            self.blank_lemma_count += bool(not lemma and form and tags)
            return None
        if max(len(lemma), len(form), len(tags)) > MAX_WORD_LENGTH:
            return self._reject_line(
                line, f"a field is over the limit of {MAX_WORD_LENGTH} characters"
            )
        if extra_cells:
            self.extra_fields.add_line(line)
        return Row(lemma, form, tags, line)

    def _expand_alternatives(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not contains_separator(rows["form"]):
            return rows
        candidates = rows.with_row_index().filter(has_alternatives())
        split_rows = []
        for index, lemma, form, tags, line in candidates.iter_rows():
            forms = split_alternatives(lemma, form) if self.splits_alternatives else [form]
            (self.split_forms if len(forms) > 1 else self.unsplit_forms).add_line(line)
            split_rows += [(index, lemma, alternative, tags, line) for alternative in forms]
        if len(split_rows) == candidates.height:
            return rows
        other_rows = rows.with_row_index().filter(~has_alternatives())
        frames = [other_rows, pl.DataFrame(split_rows, other_rows.schema, orient="row")]
        return pl.concat(frames).sort("index", maintain_order=True).drop("index")

    def _is_comment(self, cells: list[str]) -> bool:
        if not cells[0].startswith("#"):
            return False
        # A line with three fields is a row, except that a CSV comment may contain two commas.
        is_sentence = cells[0].startswith("# ") and not any(
            re.match(TAGS_PATTERN, cell) for cell in cells
        )
        return sum(map(bool, cells)) < 3 or (is_sentence and self.layout.separator != "\t")

    def _reject_line(self, line: int, reason: str) -> Row | None:
        self.first_error = self.first_error or f"{self.file_name}, line {line}: {reason}."
        if not self.published:
            raise SopaError(self.first_error)
        self.malformed.add_line(line)
        return None

    def finalize_table(self, table: Table, row_count: int) -> None:
        """Add this file's notes and counts to `table`; raise `SopaError` if it is unusable."""
        if self.malformed.count > _MAX_MALFORMED_FRACTION * row_count:
            raise SopaError(self.first_error)
        if not row_count:
            detail = f": there are only {self.gaps.format_summary('with gaps')}" * bool(
                self.gaps.count
            )
            raise SopaError(f"{self.file_name} has no row with a lemma, a form and tags{detail}.")
        if self.blank_lemma_count >= max(3, row_count):
            raise SopaError(
                f"{self.file_name} has {self.gaps.format_summary('with gaps')}, most of them "
                "without a lemma. Repeat the lemma on every row of its paradigm."
            )
        table.notes += self.layout.notes
        for reason, counter, description in (
            ("gaps", self.gaps, "with no lemma, form or tags"),
            ("malformed", self.malformed, "with malformed fields"),
        ):
            table.dropped[reason] = table.dropped.get(reason, 0) + counter.count
            if counter.count:
                table.notes.append(
                    f"Warning: {self.file_name}: skipped {counter.format_summary(description)}."
                )
        table.notes += [f"{self.file_name}: {note}." for note in self._list_conversion_notes()]
        if spellings := _find_case_variants(self.bundles):
            table.notes.append(
                f"Warning: {self.file_name}: the tags {' and '.join(spellings)} differ only in "
                "case, and were read as different tags."
            )
        if self.unsplit_forms.count:
            summary = self.unsplit_forms.format_summary("with / | , or ~ in the form")
            hint = ", or add a header line to have them split" * (not self.splits_alternatives)
            table.notes.append(
                f"Warning: {self.file_name}: kept {summary} as typed. If these are alternative "
                f"forms, give each its own row{hint}."
            )

    def _list_conversion_notes(self) -> list[str]:
        notes = []
        if self.extra_fields.count:
            summary = self.extra_fields.format_summary("with more than the known columns")
            notes.append(f"ignored the extra fields of {summary}")
        if self.conversion_example:
            notes.append(f"converted the tag separators; {self.conversion_example}")
        if self.split_forms.count:
            summary = self.split_forms.format_summary("with alternative forms")
            notes.append(f"split {summary} into one row per form")
        return notes


def _build_clean_line_pattern(layout: Layout) -> str:
    """Return a pattern for the lines whose fields need no cleaning."""
    patterns = dict.fromkeys(layout.word_indices, _CLEAN_WORD_PATTERN)
    optional_tags = _INFERRED_TAGS_PATTERN if layout.is_inferred else _CLEAN_TAGS_PATTERN
    patterns |= dict.fromkeys(layout.tag_indices, f"(?:{optional_tags}|[-_])?")
    patterns[layout.column_indices[2]] = _CLEAN_TAGS_PATTERN
    fields = [patterns.get(index, "[^\t]*") for index in range(max(patterns) + 1)]
    required_count = max(layout.column_indices) + 1
    suffix = f"(?:\t[^\t]*){{0,{max(0, layout.column_count - len(fields))}}}"
    for pattern in reversed(fields[required_count:]):
        suffix = f"(?:\t{pattern}{suffix})?"
    return "^" + "\t".join(fields[:required_count]) + suffix + "\t*$"


def _find_case_variants(bundles: set[str]) -> list[str]:
    """Return the spellings of the first tag that has several, or an empty list."""
    spellings: dict[str, list[str]] = {}
    for tag in sorted({tag for bundle in bundles for tag in bundle.split(";")}):
        spellings.setdefault(tag.casefold(), []).append(tag)
    return next((tags for tags in spellings.values() if len(tags) > 1), [])


def _is_inferred_tags(cell: str) -> bool:
    return bool(re.fullmatch(_INFERRED_TAGS_PATTERN, normalize_tags(cell)) or "=" in cell)


def _remove_spreadsheet_quotes(word: str) -> str:
    """Unquote `word`: Excel quotes cells with a quote or comma, even in tab-separated text."""
    if re.fullmatch(r'"([^"]|"")+"', word) and re.search('[",]', word[1:-1]):
        return normalize_text(word[1:-1].replace('""', '"'))
    return word
