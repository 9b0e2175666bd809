"""Detect a file's field separator and column order from its first lines."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from sopa.data.cells import (
    PADDING_CHARACTERS,
    NumberedLines,
    compute_column_similarity,
    get_column,
    is_missing_value,
)
from sopa.data.column_names import resolve_column_name, resolve_column_role
from sopa.data.grid import Grid, detect_grid
from sopa.data.table import COLUMNS
from sopa.data.tag_notation import (
    TAG_BUNDLE_PATTERN,
    is_derivation_tag,
    is_tag_like,
    starts_with_part_of_speech,
)
from sopa.errors import SopaError

MAX_COLUMNS = 1000
_COLUMNS_HINT = "Name the columns in a header line or in data.columns, as in [lemma,tags,form]."


@dataclass
class Layout:
    """The separator, quoting, columns and header of a data file."""

    separator: str
    quoted: bool
    """True if quotes delimit fields, as in CSV; false if they are literal, as in UniMorph."""
    column_indices: tuple[int, ...] = (0, 1, 2)
    """The indices of the lemma, form and tags columns."""
    column_count: int = 3
    """The number of columns that the file is known to have."""
    first_data_line: int = 1
    """The 1-based number of the first line that may contain a row."""
    header: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    pos_indices: tuple[int, ...] = ()
    """The columns whose tags precede those of the tags column."""
    feature_indices: tuple[int, ...] = ()
    """The columns whose tags follow those of the tags column."""
    is_inferred: bool = False
    """True if neither a header nor `data.columns` names the columns."""
    is_workbook: bool = False
    grid: Grid | None = None

    @property
    def word_indices(self) -> tuple[int, ...]:
        if self.grid:
            return (self.grid.lemma_index, *self.grid.form_indices)
        return self.column_indices[:2]

    @property
    def tag_indices(self) -> tuple[int, ...]:
        if self.grid:
            return () if self.grid.pos_index is None else (self.grid.pos_index,)
        return (*self.pos_indices, self.column_indices[2], *self.feature_indices)

    def list_column_names(self) -> list[str]:
        """Return the value of `data.columns` that describes this layout."""
        names: dict[int, str] = dict(zip(self.column_indices, COLUMNS, strict=True))
        names |= dict.fromkeys(self.pos_indices, "pos")
        names |= dict.fromkeys(self.feature_indices, "tags")
        return [names.get(index, "_") for index in range(self.column_count)]


def detect_layout(
    file_name: str,
    first_lines: list[str],
    columns: str | Sequence[str] | None,
    is_workbook: bool = False,
) -> Layout:
    """Detect the layout from `first_lines`; `columns` overrides the detected column order."""
    if is_workbook:
        layout = Layout("\t", quoted=False, is_workbook=True)
        lines = _split_lines(first_lines, "\t", quoted=False)
    else:
        layout, lines = _detect_separator(file_name, first_lines)
    if any(any(cells[MAX_COLUMNS:]) for _, cells in lines):
        raise SopaError(f"{file_name} has more than the limit of {MAX_COLUMNS:,} columns.")
    lines = [(line_number, cells[:MAX_COLUMNS]) for line_number, cells in lines]
    if columns is None and (grid := detect_grid(file_name, lines)):
        _apply_grid(file_name, layout, grid)
        return layout
    _skip_preamble(file_name, layout, lines)
    rows = [
        cells
        for line_number, cells in lines
        if line_number >= layout.first_data_line and len(cells) >= 3
    ]
    if columns is not None:
        _apply_columns_setting(layout, columns)
        return layout
    if rows and fmean(any(map(is_derivation_tag, row)) for row in rows) > 0.5:
        raise SopaError(
            f"{file_name} holds derivations (source, target, parts of speech as in N:ADJ), not "
            "inflected forms. Use the language's inflection file, or set data.columns to train "
            "on it regardless, as in [lemma,form,tags,_]."
        )
    if layout.header and _apply_header(file_name, layout, layout.header, rows):
        return layout
    layout.is_inferred = True
    if rows:
        _infer_columns(file_name, layout, rows)
        for index, cell in enumerate(layout.header or []):
            column = resolve_column_name(cell)
            if column and layout.column_indices[COLUMNS.index(column)] != index:
                raise SopaError(
                    f"{file_name}: the header does not name every column. {_COLUMNS_HINT}"
                )
    return layout


def _apply_grid(file_name: str, layout: Layout, grid: Grid) -> None:
    layout.grid, layout.header = grid, grid.header
    layout.first_data_line, layout.column_count = grid.header_line + 1, len(grid.header)
    ignored = f", and ignored {', '.join(grid.ignored_names)}" * bool(grid.ignored_names)
    layout.notes.append(
        f"{file_name}: read a paradigm grid with the tags of {len(grid.form_indices)} columns "
        f"on line {grid.header_line}{ignored}."
    )


def _split_lines(first_lines: list[str], separator: str, quoted: bool) -> NumberedLines:
    """Return the line number and cells of each non-blank line."""
    lines = []
    for line_number, line in enumerate(first_lines, 1):
        if quoted:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        else:
            cells = line.split(separator)
        if any(cells := [cell.strip(PADDING_CHARACTERS) for cell in cells]):
            lines.append((line_number, cells))
    return lines


def _detect_separator(file_name: str, first_lines: list[str]) -> tuple[Layout, NumberedLines]:
    content_lines = [
        line for line in first_lines if line.strip(PADDING_CHARACTERS) and not line.startswith("# ")
    ]
    # Try the semicolon last, because tag bundles contain semicolons.
    for separator in "\t,|;":
        # Tags never contain quotes, so quoted tags indicate a file with quoted fields.
        quoted = separator != "\t" or any(
            re.search(r'(^|\t)"([^\t";]*;[^\t"]*|(?i:tags))"(\t|$)', line) for line in content_lines
        )
        separated_count = sum(separator in line for line in content_lines)
        if content_lines and separated_count < min(len(content_lines) / 3, 20):
            continue
        lines = _split_lines(first_lines, separator, quoted)
        complete_rows = [cells for _, cells in lines if len(cells) >= 3]
        if separator in ",|":
            # Exclude semicolon-separated rows that have commas or bars in a later field.
            complete_rows = [
                cells for cells in complete_rows if not re.match(r"[^;]*[^;A-Z0-9.+];.*;", cells[0])
            ]
        if separator == ";":
            # Exclude rows that use another separator and have semicolons only in their tags.
            complete_rows = [
                cells for cells in complete_rows if not re.search(r"[\s,|][A-Z.]+$", cells[0])
            ]
        has_header = any(_is_header(cells) for _, cells in lines[:20])
        if has_header or len(complete_rows) >= len(content_lines) / 2 or separator == "\t":
            return Layout(separator, quoted), lines
    raise SopaError(
        f"{file_name} does not have three columns (lemma, form, tags) separated by tabs, "
        "commas or semicolons."
    )


def _is_header(cells: list[str]) -> bool:
    # "word words N;PL" is a data row: both words are aliases of the same column.
    named_columns = set(map(resolve_column_name, cells)) - {None}
    return len(named_columns) == 3 or (
        len(named_columns) == 2
        and not any(is_tag_like(cell) and not resolve_column_role(cell) for cell in cells)
    )


def _skip_preamble(file_name: str, layout: Layout, lines: NumberedLines) -> None:
    """Set `layout.header` and `layout.first_data_line`, skipping titles and comments."""
    multi_field_lines = [(number, cells) for number, cells in lines if sum(map(bool, cells)) >= 2]
    tagged_numbers = [
        number
        for number, cells in multi_field_lines
        if len(cells) >= 3 and any(re.search(rf"{TAG_BUNDLE_PATTERN}|\w[;=]\w", c) for c in cells)
    ]
    first_row_number = tagged_numbers[0] if tagged_numbers else float("inf")
    header = next(
        (
            (number, c)
            for number, c in multi_field_lines[:20]
            if number < first_row_number and _is_header(c)
        ),
        None,
    )
    multi_field_lines = [
        (number, cells) for number, cells in multi_field_lines if not cells[0].startswith("# ")
    ]
    if header is None and len(multi_field_lines) > 3 and len(multi_field_lines[0][1]) >= 3:
        # Detect a header with unknown column names as the only line without tags.
        has_tags = [any(map(is_tag_like, cells)) for _, cells in multi_field_lines]
        if not has_tags[0] and all(multi_field_lines[0][1][:3]) and fmean(has_tags[1:]) > 0.8:
            header = multi_field_lines[0]
            layout.notes.append(
                f"{file_name}: line {header[0]} has no tags and was read as a header."
            )
    if header:
        preamble_end, layout.header = header
        layout.first_data_line = preamble_end + 1
    else:
        # A single-field line is a title, unless it is a space-separated row.
        preamble_end = layout.first_data_line = next(
            (
                number
                for number, cells in lines
                if sum(map(bool, cells)) >= 2 or _is_space_separated_row(cells[0])
            ),
            1,
        )
    if title_numbers := [
        number for number, cells in lines if number < preamble_end and not cells[0].startswith("#")
    ]:
        location = (
            f"line {title_numbers[0]}"
            if len(title_numbers) == 1
            else f"lines {title_numbers[0]} to {title_numbers[-1]}"
        )
        layout.notes.append(f"{file_name}: skipped the title on {location}.")


def _is_space_separated_row(text: str) -> bool:
    return not text.startswith("#") and any(
        re.match(TAG_BUNDLE_PATTERN, word) for word in text.split()
    )


def _apply_header(file_name: str, layout: Layout, header: list[str], rows: list[list[str]]) -> bool:
    """Set the columns of `layout` from `header`; return False if it names fewer than two."""
    roles = list(map(resolve_column_role, header))
    has_values = [any(get_column(rows, index)) for index in range(len(header))]
    if "phonemes" in roles and not any(
        role == "form" and is_used for role, is_used in zip(roles, has_values, strict=True)
    ):
        roles = [{"phonemes": "form", "form": "metadata"}.get(role or "", role) for role in roles]
    indices: dict[str, int] = {}
    for column in COLUMNS:
        matches = [index for index, role in enumerate(roles) if role == column]
        matches = [index for index in matches if header[index].casefold() == column] or matches
        if len(matches) > 1:
            raise SopaError(
                f"{file_name}: columns {matches[0] + 1} and {matches[1] + 1} "
                f"could both be the {column}. "
                "Rename one, or set data.columns, as in [lemma,form,_,tags]."
            )
        if matches:
            indices[column] = matches[0]
    pos_indices, feature_indices, unknown_indices = (
        [index for index, cell in enumerate(header) if cell and roles[index] == role]
        for role in ("pos", "feature", None)
    )
    # Only the tags column may have an unknown name: they have many, whereas an unknown column
    # could be a gloss rather than the missing lemma or form.
    if set(indices) == {"lemma", "form"}:
        tag_like_indices = [i for i in unknown_indices if _is_tag_column(get_column(rows, i))]
        if len(tag_like_indices) == 1:
            indices["tags"] = tag_like_indices[0]
        elif feature_indices:
            indices["tags"] = feature_indices.pop(0)
        elif len(unknown_indices) == 1:
            indices["tags"] = unknown_indices[0]
        elif pos_indices and not unknown_indices:
            indices["tags"] = pos_indices.pop()
    if len(indices) < 2:
        return False
    if len(indices) == 2:
        (missing,) = set(COLUMNS) - set(indices)
        raise SopaError(f"{file_name}: the header has no column called {missing}. {_COLUMNS_HINT}")
    layout.column_indices = tuple(indices[column] for column in COLUMNS)
    layout.column_count = max(index + 1 for index, cell in enumerate(header) if cell)
    bundles = [cell for cell in get_column(rows, indices["tags"]) if not is_missing_value(cell)]
    if not bundles or fmean(map(starts_with_part_of_speech, bundles)) < 0.9:
        layout.pos_indices = tuple(pos_indices[:1])
    layout.feature_indices = tuple(feature_indices)
    if len(layout.tag_indices) > 1:
        names = ", ".join(header[index] for index in layout.tag_indices)
        layout.notes.append(f"{file_name}: joined the tags of the columns {names}.")
    ignored_names = [
        header[index]
        for index in unknown_indices
        if index not in layout.tag_indices
        and has_values[index]
        and (feature_indices or _is_tag_column(get_column(rows, index)))
    ]
    if ignored_names:
        layout.notes.append(
            f"Warning: {file_name}: ignored the columns {', '.join(ignored_names)}. To include "
            "one, list it as tags in data.columns, as in [lemma,form,tags,tags]."
        )
    return True


def _is_tag_column(cells: list[str]) -> bool:
    values = [cell for cell in cells if not is_missing_value(cell)]
    return bool(values) and fmean(map(is_tag_like, values)) > 0.8


def _apply_columns_setting(layout: Layout, columns: str | Sequence[str]) -> None:
    names = columns.split(",") if isinstance(columns, str) else list(map(str, columns))
    names = [name.strip("[] ").casefold() for name in names]
    if (
        len(names) > MAX_COLUMNS
        or not names.count("lemma") == names.count("form") == 1
        or "tags" not in names
    ):
        raise SopaError(
            "data.columns must list lemma and form once each, tags at least once, and pos or _ "
            f"for any other column, in the file's order, got [{','.join(names)}]."
        )
    layout.column_indices, layout.column_count = tuple(map(names.index, COLUMNS)), len(names)
    layout.pos_indices = tuple(index for index, name in enumerate(names) if name == "pos")
    layout.feature_indices = tuple(index for index, name in enumerate(names) if name == "tags")[1:]


def _infer_columns(file_name: str, layout: Layout, rows: list[list[str]]) -> None:
    """Infer the columns of a file without a header from the cell contents."""
    offset = min(next(index for index, cell in enumerate(row) if cell) for row in rows)
    if max(map(len, rows)) - offset < 3:
        offset = 0
    rows = [row[offset:] for row in rows]
    _infer_column_order(file_name, layout, rows)
    _infer_extra_columns(file_name, layout, rows)
    layout.column_indices = tuple(index + offset for index in layout.column_indices)
    layout.feature_indices = tuple(index + offset for index in layout.feature_indices)
    layout.column_count += offset


def _infer_column_order(file_name: str, layout: Layout, rows: list[list[str]]) -> None:
    columns = [get_column(rows, index) for index in range(4)]
    tag_scores = [fmean(is_tag_like(cell) + (";" in cell) for cell in column) for column in columns]
    tags_index = max((2, 1, 0, 3), key=tag_scores.__getitem__)
    second_similarity, third_similarity = (
        compute_column_similarity(columns[0], columns[index]) for index in (1, 2)
    )
    if min(tag_scores[1:3]) > 0.8 and tag_scores[0] < 0.5:
        raise SopaError(
            f"{file_name}: the second and third columns both look like tags. "
            f"Each row needs a lemma, a form, and all its tags in one field. {_COLUMNS_HINT}"
        )
    if tag_scores[2] >= 0.5 and (layout.separator == ";" or tags_index == 3):
        tags_index = 2  # The tags extend into the fourth column.
    if tag_scores[tags_index] < 0.5:
        # Custom tag notation: identify the form column by its similarity to the lemma.
        if third_similarity > min(second_similarity + 0.2, 0.5):
            raise SopaError(
                f"{file_name}: the column order is unclear; the third column looks like words, "
                f"not tags. {_COLUMNS_HINT} A paradigm grid needs a column called lemma."
            )
    elif tags_index == 1:
        layout.column_indices = (0, 2, 1)
        layout.notes.append(
            f"{file_name}: the tags come second, so the column order was read as "
            "data.columns=[lemma,tags,form]."
        )
    elif tags_index == 0 and not any(columns[3]):
        layout.column_indices = (1, 2, 0)  # `correct_word_order` confirms or rejects this.
    elif tags_index != 2:
        grid_hint = " A paradigm grid needs one lemma per row; transpose it." * (tags_index == 0)
        raise SopaError(
            f"{file_name}: the tags are in column {tags_index + 1}, "
            f"so the column order is not lemma, form, tags. {_COLUMNS_HINT}{grid_hint}"
        )


def _infer_extra_columns(file_name: str, layout: Layout, rows: list[list[str]]) -> None:
    """Join further columns of tags, and ignore other columns (glosses, counts) of most rows."""
    if layout.separator == ";":
        return
    width = max(index + 1 for row in rows for index, cell in enumerate(row) if cell)
    columns = {
        index: [cell for cell in get_column(rows, index) if not is_missing_value(cell)]
        for index in range(3, width)
    }
    tag_indices = [index for index, cells in columns.items() if _is_tag_column(cells)]
    if tag_indices:
        # A few uppercase cells may be notes, and an unquoted NOM(3,SG) is not two columns.
        if sum(len(columns[index]) for index in tag_indices) < max(2, len(rows) / 10) or any(
            cell.count("(") != cell.count(")") for index in tag_indices for cell in columns[index]
        ):
            return
        # A column between two others may hold only persons, which are digits.
        layout.feature_indices = tuple(
            index
            for index, cells in columns.items()
            if index in tag_indices or (index < tag_indices[-1] and set(cells) <= set("01234"))
        )
        layout.column_count = tag_indices[-1] + 1
        numbers = ", ".join(str(index + 1) for index in layout.feature_indices)
        layout.notes.append(f"{file_name}: also read the tags in column {numbers}.")
    extra_cells = [row[layout.column_count :] for row in rows if any(row[layout.column_count :])]
    has_tags = any(re.match(TAG_BUNDLE_PATTERN, cell) for cells in extra_cells for cell in cells)
    if len(extra_cells) > len(rows) / 2 and not has_tags:
        layout.notes.append(f"{file_name}: ignored the columns after column {layout.column_count}.")
        layout.column_count += max(map(len, extra_cells))
