"""A transition matrix as a table, with or without names above the columns and labels before the rows."""

import math
import re
from collections.abc import Hashable, Sequence
from itertools import takewhile

import numpy as np

from countwalk.formats.chains.rows import MAX_ROUNDING, Rows, is_entry, probabilities
from countwalk.formats.delimited import MAX_TITLE_ROWS, split_rows
from countwalk.formats.graphs.adjacency import Layout, checked_names, find_layout, square_fields
from countwalk.formats.labels import typed
from countwalk.formats.numerals import as_real
from countwalk.formats.source import Source, format_option, shown
from countwalk.formats.table import Table


def read_table(source: Source, header: bool | None) -> Rows:
    layout = _layout(split_rows(source), header)
    if layout.size == 0:
        raise source.error(1, "there is no row of numbers; write one row of the matrix on each line")
    fields = square_fields(layout, "a transition matrix", _advice(layout))
    matrix = probabilities(fields).reshape(layout.size, layout.size)
    states, columns = _states(layout)
    return Rows(states, matrix if columns is None else matrix[:, columns], layout.body.lines)


def _layout(table: Table, header: bool | None) -> Layout:
    """That of an adjacency matrix, but row sums tell numbers that are names from those that are probabilities."""
    found = find_layout(table, header, is_entry)
    if header is None and _is_first_row(found):
        found, header = find_layout(table, False, is_entry), False
    heading, body, width = found.heading, found.body, found.width
    if len(body) == 0:
        return found
    labelled = found.labelled or (width > 1 and _has_numbers_for_labels(body[1:] if len(body) > 1 else body))
    size = width - labelled
    if header is None and len(heading) == 0 and len(body) == size + 1 and _is_names(body.row(0)[-size:]):
        heading, body = body[:1], body[1:]
    if len(heading) and len(body) == size - 1 and _is_damaged_row(table[-size - 1 :], size):
        heading, body = table[-size - 1 : -size], table[-size:]
    return Layout(heading, body, width, labelled, False)


def _is_damaged_row(table: Table, size: int) -> bool:
    """Whether the second row, though it was taken for the header, is below the real one and has a bad entry."""
    if len(table) <= size or table[:1].filled_widths()[0] < max(size, 2):
        return False
    return not all(is_entry(field) for field in table.row(1)[-size:] if field)


def _is_first_row(layout: Layout) -> bool:
    """Whether a header with an empty corner is a row of probabilities that begins with an empty 0."""
    if len(layout.heading) == 0 or layout.names == list(layout.body.columns(0)):
        return False
    values = layout.heading.flat().try_reals()
    return bool(((values >= 0) & (values < 1)).all() and abs(values.sum() - 1) <= MAX_ROUNDING)


def _has_numbers_for_labels(body: Table) -> bool:
    """Whether the first column names the states: the rows sum to 1 without it, and it is no column of zeros."""
    top = body[:MAX_TITLE_ROWS]
    if (top.widths != top.widths[0]).any():
        return False
    values = top.flat().try_reals().reshape(len(top), -1)
    with np.errstate(all="ignore"):
        return bool((np.abs(values[:, 1:].sum(axis=1) - 1) <= MAX_ROUNDING).all() and np.abs(values[:, 0]).max() >= 1)


def _is_names(row: list[str]) -> bool:
    """Whether one row too many is a header of numbers: they differ, and some could be no entry beside the others."""
    if any("." in name for name in row) and abs(sum(map(as_real, row)) - 1) <= MAX_ROUNDING:  # such as 1.0, 0.0
        return False
    return len(set(row)) == len(row) > 1 and not all(0 <= as_real(name) < 1 or "/" in name for name in row)


def _advice(layout: Layout) -> str:
    names = layout.names
    labels = list(layout.body.columns(0)) if layout.labelled else names
    if len(names) == layout.size > len(labels) and set(labels) < set(names):
        return f"add a row for {shown(min(set(names) - set(labels)))}, with a 1 on the diagonal if it is never left"
    return f"remove totals and notes; for lines of 'from to probability' pass {format_option('tra')}"


def _bare(names: Sequence[str]) -> list[Hashable]:
    """Without a prefix that all have, as in to_dry or R's X1, and numbers by value, so that 2.0 and 02 are 2."""
    rests = [name.casefold() for name in names]
    shared = "".join(
        a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(min(rests), max(rests), strict=False))
    )
    if words := re.match(r"\D*[ _:]", shared):
        rests = [rest[words.end() :] for rest in rests]
    elif shared and all(re.fullmatch(r"[a-z]+\d+", rest) for rest in rests):
        rests = [rest.removeprefix(shared.rstrip("0123456789")) for rest in rests]
    return [value if math.isfinite(value := as_real(rest)) else rest for rest in rests]


def _states(layout: Layout) -> tuple[Sequence[Hashable], list[int] | None]:
    """The labels in the rows' order, and the column of each if the header has them in another order."""
    names, labels = checked_names(layout)
    if not names or not labels:
        return typed(names or labels) or range(layout.size), None
    spell = str.casefold if all(len(set(map(str.casefold, each))) == len(each) for each in (names, labels)) else str
    column = {spell(name): place for place, name in enumerate(names)}
    places = [column.get(spell(label), -1) for label in labels]
    if -1 not in places:
        return typed(labels), places
    if all(place in (-1, row) for row, place in enumerate(places)):
        bare_names, bare_labels = _bare(names), _bare(labels)
        column_of = {name: place for place, name in enumerate(bare_names)}
        is_same_set = len(column_of) == len(names) and column_of.keys() == set(bare_labels)
        return typed(labels), [column_of[label] for label in bare_labels] if is_same_set else None
    row, unmatched = places.index(-1), names[min(set(range(len(names))) - set(places))]
    raise layout.body.error(
        row,
        f"rows and columns name different states ({shown(labels[row])} has no column, {shown(unmatched)} has no row), "
        "and those that they share are in different places; give each state a row and a column of the same name",
    )
