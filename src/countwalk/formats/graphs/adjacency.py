"""Adjacency matrices as text, with or without names above the columns and labels before the rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from countwalk.formats.delimited import MAX_TITLE_ROWS
from countwalk.formats.fields import Fields
from countwalk.formats.graphs.common import HEADER, NO_HEADER, Options, dense_network
from countwalk.formats.labels import typed
from countwalk.formats.numerals import is_number
from countwalk.formats.source import format_option, shown
from countwalk.formats.table import Table
from countwalk.problems.graph import Network


@dataclass(frozen=True)
class Layout:
    """Where a table keeps its matrix, if it is one."""

    heading: Table  # the header row, or no row
    body: Table
    width: int  # of a row, with its label
    labelled: bool
    doubtful: bool  # the header and the labels could as well be entries

    @property
    def size(self) -> int:
        return self.width - self.labelled

    @property
    def is_square(self) -> bool:
        return len(self.body) == self.size and bool((self.body.widths == self.width).all())

    @property
    def names(self) -> list[str]:
        """The header without its corner."""
        names = list(self.heading.flat())
        return names[1:] if self.labelled and len(names) == self.width else names


def find_layout(table: Table, header: bool | None, is_entry: Callable[[str], bool] = is_number) -> Layout:
    width = int(np.sort(table.widths[-3:])[min(len(table), 3) // 2])  # the median, in case one row is damaged
    top = _first_row_of_numbers(table, width, is_entry)
    heading, body = table[:0], table[top:]
    # Only the start of the first column is needed, and a long list of edges should not pay for more.
    margin = list(body[: width + 1].columns(0))
    doubtful = False
    if header is not False and top > 0 and _is_heading(table[top - 1 : top], width, margin):
        heading = table[top - 1 : top]
    elif header is not False and len(body) > 1:
        numbered = header or _is_numbered_heading(body, width, margin, is_entry)
        doubtful = not numbered and _may_be_bordered(body, margin)
        if numbered or doubtful:
            heading, body, margin = body[:1], body[1:], margin[1:]
    names = list(heading.flat())
    labelled = 2 * sum(bool(label) and not is_entry(label) for label in margin) > len(margin) or (
        bool(names) and (len(names) == width - 1 or not names[0] or names[1:] == margin)
    )
    return Layout(heading, body, width, labelled, doubtful)


def read_matrix(layout: Layout, options: Options) -> Network:
    fields = square_fields(layout, "an adjacency matrix", f"for a list of edges pass {format_option('edgelist')}")
    matrix = fields.reals().reshape(layout.size, layout.size)
    labels, columns = _vertices(layout)
    return dense_network(labels, matrix if columns is None else matrix[:, columns], options)


def square_fields(layout: Layout, what: str, otherwise: str) -> Fields:
    """The entries, row by row. `otherwise` is the advice for a file that may be no matrix at all."""
    body, size = layout.body, layout.size
    if layout.doubtful:
        raise layout.heading.error(
            0, f"the first row and column could be vertex numbers or weights; pass {HEADER} or {NO_HEADER}"
        )
    if len(body) == 0:
        raise body.source.error(1, f"there is no row of numbers; {otherwise}")
    body.refuse(
        body.widths != layout.width, f"{{}} does not have {layout.width:,} fields like the other rows; correct it"
    )
    if len(body) != size:
        hint = f"if the first row holds names, pass {HEADER}" if len(body) == size + 1 else "check that it is whole"
        raise body.error(
            -1,
            f"{what} must be square, and this has {len(body):,} rows of {size:,} entries; {hint}, or {otherwise}",
        )
    return body.flat(layout.labelled)


def _first_row_of_numbers(table: Table, width: int, is_entry: Callable[[str], bool]) -> int:
    """The row below any title and header of text. A lone number above the matrix is its size."""
    top = table[:MAX_TITLE_ROWS]
    filled = top.filled_widths()
    for index in range(len(top)):
        row = top.row(index)
        # A word and empty fields are a title, but below a header they are the row of an isolated vertex.
        padded_word = filled[index] == 1 and not is_entry(row[0] or "0") and filled[:index].max(initial=0) < 2
        is_title = width > 1 and (padded_word or len(row) == 1)
        # Most is enough, so that a bad entry is reported as one.
        entries = [is_entry(field) for field in row[width > 1 :] if field]
        numeric = 2 * sum(entries) > len(entries) or not entries
        # A title may end in a number, as "Figure 2" does.
        if numeric and not is_title and (len(row) == width or is_entry(row[0])):
            return index
    return len(table)


def _is_heading(row: Table, width: int, margin: list[str]) -> bool:
    """Whether a row of text is the header, and not a title."""
    filled = row.filled_widths()[0]
    if row.separator is not None:
        return bool(filled > 1 or filled >= width - 1)
    return bool(filled == width or (filled == width - 1 and _are_distinct(margin)))


def _is_numbered_heading(body: Table, width: int, margin: list[str], is_entry: Callable[[str], bool]) -> bool:
    """Whether a first row of numbers names the vertices: it has no number for a corner, or it is one row too many."""
    first = body.row(0)
    if not is_entry(first[0]):
        return _are_distinct(first[1:]) and (not first[0] or first[1:] == margin[1:])
    cornerless = len(first) == width - 1 and first == margin[1:] and _are_distinct(first)
    return cornerless or (len(body) == width + 1 and width > 2 and _are_positions(first))


def _may_be_bordered(body: Table, margin: list[str]) -> bool:
    """Whether the first row and column of a matrix could be its vertices, around a number in the corner."""
    names = body.row(0)[1:]
    if names != margin[1:] or not _are_distinct(names) or len(names) < 3:
        return False
    return _are_positions(names) or set(body[1:MAX_TITLE_ROWS].flat(1)) <= {"0", "1"}


def _are_distinct(names: list[str]) -> bool:
    return len(set(names)) == len(names) > 1


def _are_positions(names: list[str]) -> bool:
    return any(typed(names) == list(range(base, base + len(names))) for base in (0, 1))


def checked_names(layout: Layout) -> tuple[list[str], list[str]]:
    """The names of the columns and the labels of the rows. Either list may be empty."""
    names = layout.names
    labels = list(layout.body.columns(0)) if layout.labelled else []
    if len(layout.heading) and len(names) != layout.size:
        raise layout.heading.error(
            0, f"the header names {len(names):,} of {layout.size:,} columns; correct it, or start a title with #"
        )
    for listed, table in ((names, layout.heading), (labels, layout.body)):
        seen: set[str] = set()
        for place, name in enumerate(listed):
            if not name or name in seen:
                row = min(place, len(table) - 1)
                raise table.error(row, f"the name {shown(name)} is empty or used twice; give each its own")
            seen.add(name)
    return names, labels


def _vertices(layout: Layout) -> tuple[Sequence[Hashable], list[int] | None]:
    """The labels in the rows' order, and the column of each if the header has them in another order."""
    names, labels = checked_names(layout)
    if not names or not labels:
        return typed(names or labels) or range(layout.size), None
    for spell in (str, str.casefold):
        column = {spell(name): place for place, name in enumerate(names)}
        if len(column) == len(names) and column.keys() == set(map(spell, labels)):
            return typed(labels), [column[spell(label)] for label in labels]
    # R and pandas number whichever side has no names.
    if _are_positions(labels) or _are_positions(names):
        return typed(labels if _are_positions(names) else names), None
    row = next(row for row, label in enumerate(labels) if label not in names)
    raise layout.body.error(row, f"no column is named {shown(labels[row])}; name rows and columns alike")
