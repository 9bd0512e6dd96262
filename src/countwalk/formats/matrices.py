"""Files of a non-negative square matrix: a table of text, Matrix Market or .npy."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from countwalk.formats.arrays import MAGIC, load_square
from countwalk.formats.delimited import split_rows
from countwalk.formats.fields import Fields
from countwalk.formats.graphs.adjacency import Layout, checked_names, find_layout, square_fields
from countwalk.formats.graphs.matrix_market import BANNER, stored_entries
from countwalk.formats.labels import typed
from countwalk.formats.numbers import matrix_numbers
from countwalk.formats.numerals import is_number
from countwalk.formats.source import File, Source, checked_format, load, shown
from countwalk.formats.table import Table
from countwalk.problems.permanent.inputs import Entries, dense_entries

MATRIX_FORMATS = ("csv", "adjacency", "mtx", "npy")

_DECIMAL = r"(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?+"
_COMPLEX = re.compile(rf"\(?[-+]?{_DECIMAL}(?: ?[-+] ?{_DECIMAL})? ?(?:[ij]|im)\)?", re.IGNORECASE)
_MEANT_AS_ENTRY = re.compile(rf"[-+]?(?:{_DECIMAL}(?:/\d++)?|nan|inf)", re.IGNORECASE)
# As spreadsheets, R and pandas name them.
_MARGIN = re.compile(r"(?:(?:grand|row|col|column)[ _.]?)?(?:total|sum)s?|all", re.IGNORECASE)
_NEGATIVE = "{} is negative; a permanent is counted only for entries that are at least 0"


def read_entries(
    path: File, format: str | None = None, header: bool | None = None, encoding: str | None = None
) -> Entries:
    """The entries of a file, which may be compressed. Integers, and decimals if they are few, are read exactly."""
    format = checked_format(format, MATRIX_FORMATS, "matrix")
    source = load(path, encoding)
    match format or _detect(source):
        case "npy":
            return _read_npy(source)
        case "mtx":
            return _read_matrix_market(source)
        case _:
            return _read_table(source, header)


def _detect(source: Source) -> str:
    if source.data.startswith(MAGIC) or source.suffix == ".npy":
        return "npy"
    return "mtx" if BANNER.match(source.text) or source.suffix in (".mtx", ".mm") else "csv"


def _read_npy(source: Source) -> Entries:
    matrix = load_square(source)
    if (matrix < 0).any():
        row, column = np.argwhere(matrix < 0)[0]
        raise source.error(None, _NEGATIVE.format(f"entry ({row}, {column})"))
    return dense_entries(matrix)


def _read_matrix_market(source: Source) -> Entries:
    size, field, symmetry, banner_line, rows, columns, body, numbers = stored_entries(source)
    if field == "complex" or symmetry == "skew-symmetric":
        kind = "complex" if field == "complex" else symmetry
        raise source.error(banner_line, f"the matrix is {kind}; a permanent needs real entries that are at least 0")
    values = np.ones(len(body), np.int64) if field == "pattern" else _values(numbers)
    if symmetry != "general":
        rows, columns = np.maximum(rows, columns), np.minimum(rows, columns)
    repeated = np.ones(len(body), bool)
    repeated[np.unique(rows * size + columns, return_index=True)[1]] = False
    # Readers disagree on whether a repeat adds, replaces or is a mirror image.
    advice = "list each place once" if symmetry == "general" else "list one triangle, or store the matrix as 'general'"
    body.refuse(repeated, f"{{}} gives an entry for the second time; {advice}")
    if symmetry != "general":
        off = rows != columns
        rows, columns, values = np.r_[rows, columns[off]], np.r_[columns, rows[off]], np.r_[values, values[off]]
    return Entries(range(1, size + 1), range(1, size + 1), rows, columns, values)


def _read_table(source: Source, header: bool | None) -> Entries:
    table = split_rows(source)
    layout = find_layout(table, header, _is_entry)
    if header is None and not layout.is_square and layout.heading and layout.heading.filled_widths()[0] == 1:
        layout = find_layout(table, False, _is_entry)  # a title or a size above two columns, and no lone name
    if header is None and _header_may_be_entries(table, layout):
        layout = replace(layout, doubtful=True)
    fields = square_fields(layout, "the matrix of a permanent", "for a graph count perfect-matchings")
    _check_size_line(table, layout)
    values = _values(fields)
    names, labels = checked_names(layout)
    if (names or labels) and all(_MARGIN.fullmatch(side[-1]) for side in (names, labels) if side):
        raise layout.body.error(-1, "the last row and column look like totals; remove them, or rename them")
    positions, listed = range(layout.size), np.flatnonzero(values)
    row_labels, column_labels = _labels(labels or names, names or labels)
    return Entries(row_labels or positions, column_labels or positions, *np.divmod(listed, layout.size), values[listed])


def _check_size_line(table: Table, layout: Layout) -> None:
    """A lone whole number above the matrix is its size. If they differ, the number may be a row that was cut short."""
    above = table[: len(table) - len(layout.body) - len(layout.heading)]
    for index in range(len(above)):
        match above.row(index):
            case [text] if text.isdecimal() and text.lstrip("0") != str(layout.size):
                raise above.error(
                    index,
                    f"the size is given as {shown(text)}, but the matrix has {layout.size:,} rows; correct it, or "
                    "start a title with #",
                )


def _header_may_be_entries(table: Table, layout: Layout) -> bool:
    """An empty corner can be the entry 0. It marks a header of numbers only if both borders count the positions."""
    if (
        not layout.heading
        or not all(map(_is_entry, layout.names))
        or not find_layout(table, False, _is_entry).is_square
    ):
        return False
    return not (_counts_up(layout.names) and _counts_up(list(layout.body.columns(0))))


def _counts_up(names: list[str]) -> bool:
    return len(names) > 1 and names in ([str(base + place) for place in range(len(names))] for base in (0, 1))


def _labels(rows: list[str], columns: list[str]) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
    both = typed(rows + columns)
    return both[: len(rows)], both[len(rows) :]


def _is_entry(text: str) -> bool:
    """Whether a field is a number, even one that will be refused, and not a name."""
    return is_number(text) or bool(_MEANT_AS_ENTRY.fullmatch(text) or _COMPLEX.fullmatch(text))


def _values(fields: Fields) -> np.ndarray:
    """An empty field is 0, as is FALSE."""
    true = fields.are("true")
    written = fields.filled & ~true & ~fields.are("false")
    given = fields[written]
    imaginary = given[np.isin(given.characters[given.stop - 1], list(b"ijmIJM)"))]
    imaginary.refuse(
        np.array([_COMPLEX.fullmatch(text) is not None for text in imaginary], bool),
        "{} is complex; a permanent is counted only for real entries that are at least 0",
    )
    numbers = matrix_numbers(given)
    given.refuse(numbers < 0, _NEGATIVE)
    values = true.astype(np.int8).astype(numbers.dtype)
    values[written] = numbers
    return values
