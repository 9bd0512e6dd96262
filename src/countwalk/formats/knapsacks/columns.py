"""Tables with a row for each item."""

import re
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from countwalk.formats.delimited import MAX_TITLE_ROWS
from countwalk.formats.knapsacks.common import Instance, below_title, cells, numbers, words
from countwalk.formats.labels import typed
from countwalk.formats.numerals import Number, is_meant_as_number
from countwalk.formats.source import shown
from countwalk.formats.table import Table

# The weights are the columns that hold a word of the first group that any column has.
_WEIGHT_WORDS = ({"weight", "weights"}, {"w", "wt", "wgt", "mass"}, {"size", "sizes"}, {"cost", "costs"})
_CAPACITY_WORDS = {"capacity", "capacities", "cap", "limit", "max", "maximum", "budget"}
_DERIVED_WORDS = {"per", "ratio", "total", "cumulative", "value", "profit"}  # as in "value per weight"
_NAME_WORDS = ({"name", "names", "label"}, {"item", "items", "project", "object"}, {"id"})
_PRICE_WORDS = {"cost", "costs", "price", "prices"}
_UNIT_WORDS = {"mg", "g", "grams", "kg", "t", "tons", "tonnes", "oz", "lb", "lbs", "kb", "mb", "gb", "tb"}
_COPIES_WORDS = {"quantity", "qty", "count", "copies"}
_MEASURE_WORDS = {"volume", "value", "profit"}.union(_COPIES_WORDS, _PRICE_WORDS, *_WEIGHT_WORDS[2:])
# A row is no item if its name has a word of the first kind, and besides only words of the second.
_SUMMARY = re.compile(r"(?<![a-z])(?:totals?|subtotal|sum|capacity|limit|budget|max|maximum)(?![a-z])", re.IGNORECASE)
_SUMMARY_WORDS = {"grand", "of", "all", "knapsack"}.union(_UNIT_WORDS, *_WEIGHT_WORDS)
_DAMAGED = re.compile(r"\W*\d[\d\W]*|#?n/?a|null|none|\?+", re.IGNORECASE)  # a weight such as $4, and not a heading
_MAX_HEADING = 200  # characters of a cell that are searched for a name


def find_header(table: Table) -> int | None:
    """The row that names the weights. A title may use the word too, so it is the last such row above any number."""
    found = None
    for top in range(min(len(table), MAX_TITLE_ROWS)):
        row = table.row(top)
        if any(map(is_meant_as_number, row)):
            if found is not None:
                break
        elif _weight_columns(_headings(row)):
            found = top
    return found


def read_columns(table: Table, top: int) -> Instance:
    header = table.row(top)
    if table.separator is None:  # the unit in "weight (kg)" heads no column
        header = [cell for cell in header if not cell.startswith(("(", "["))]
    headings = _headings(header)
    weights = _weight_columns(headings)
    limits = [column for column, heading in enumerate(headings) if _CAPACITY_WORDS.intersection(heading)]
    named = [column for group in _NAME_WORDS for column, heading in enumerate(headings) if group.intersection(heading)]
    named = [
        column for column in named if column not in weights + limits and _DERIVED_WORDS.isdisjoint(headings[column])
    ]
    table, top, stated = _without_capacity_rows(table, top)
    items = table[top + 1 :]
    headed = replace(items, widths=np.minimum(items.widths, len(headings)))
    beyond = items.filled_widths() > headed.filled_widths()
    items.refuse(beyond, "{} has more fields than the header; quote any field that holds the separator")
    capacities = _capacities(items, headings, weights, limits) or stated
    if len(weights) == len(limits) == 1 and not _limits(headings, limits[0], weights[0]):
        raise table.error(
            top,
            f"{shown(header[limits[0]])} does not seem to be the capacity for {shown(header[weights[0]])}; "
            "name the two columns to use weight and capacity, in one unit, and rename any other",
        )
    if stated and capacities != stated:
        raise table.error(top, "a line and a column give different capacities; keep one")
    in_limits = sum(items.columns(column).filled.astype(int) for column in limits)
    items = items[items.filled_widths() > in_limits]
    for column in {0, *named[:1]}:
        _refuse_summaries(items, column)
    for column in weights:
        items.refuse(~items.columns(column).filled, "{} has no weight; give one, or remove the row")
    if table.separator is None:
        short = items.widths < len(headings) - len(limits)
        items.refuse(short, "{} has fewer fields than the header has words; separate the columns by commas")
    for column in [column for column, heading in enumerate(headings) if _COPIES_WORDS.intersection(heading)][:1]:
        table.source.note(
            table.lines[top], f"{shown(header[column])} is not used: an item is taken once, or not at all"
        )
    rows = [numbers(items, column) for column in weights]
    if named and len(items) > 2 and not items.columns(named[0]).filled[-1] and 2 * rows[0][-1] == sum(rows[0]):
        raise items.error(len(items) - 1, "this looks like a row of totals; remove it, or name the item")
    return Instance(rows, capacities, _names(items, named[0]) if named else None)


def read_list(table: Table, header: bool | None) -> Instance | None:
    """Weights alone, in one column or one row, or each after its name."""
    table, _, capacities = _without_capacity_rows(table[1:] if header else table, -1)
    widths = table.filled_widths()
    if len(table) and (widths == 2).all() and not any(map(is_meant_as_number, table.columns(0))):
        first = table.columns(1).text(0)
        table = table if header is not None or is_meant_as_number(first) or _DAMAGED.fullmatch(first) else table[1:]
        _refuse_summaries(table, 0)
        return Instance([numbers(table, 1)], capacities, _names(table, 0))
    title = table[: len(table) - len(below_title(table)) if header is None else 0]
    table = table[len(title) :]
    if len(table) == 0 or (len(table) > 1 and (table.filled_widths() > 1).any()):
        return None
    _refuse_items(title, len(table))
    if header is None and table.source.suffix == ".csv" and len(table) > 1 and table.row(0) == ["0"]:
        raise table.error(
            0, "0 may be a weight, or the header that pandas writes; say which with --header or --no-header"
        )
    return Instance([numbers(cells(table))], capacities)


def _refuse_items(title: Table, rows_below: int) -> None:
    """Lines that end in a number are weights or items, but for one such as "Instance 3" above a column of weights."""
    lines = [cells(title[row : row + 1]).columns(0) for row in range(len(title))]
    ends = np.array(
        [len(line) > 0 and _DAMAGED.fullmatch(line.text(len(line) - 1)) is not None for line in lines], bool
    )
    widths = title.filled_widths()
    doubtful = (widths == 1) | (ends.sum() > 1) | ((widths == 2) & (rows_below == 1))
    title.refuse(ends & doubtful, "{} may be an item or a title; remove a title, or add a header that names 'weight'")


def _limits(headings: list[list[str]], limit: int, weight: int) -> bool:
    """Whether a column is the capacity for the weights, and not, like "max volume", for something else."""
    own, said = set(headings[weight]), set(headings[limit])
    others = {word for column, heading in enumerate(headings) if column not in (limit, weight) for word in heading}
    if own & _UNIT_WORDS and (said - own) & _UNIT_WORDS:
        return False
    if "budget" in said and others & _PRICE_WORDS and own.isdisjoint(_PRICE_WORDS | (said - _CAPACITY_WORDS)):
        return False
    return (said - own - _UNIT_WORDS - _DERIVED_WORDS.difference(_MEASURE_WORDS)).isdisjoint(_MEASURE_WORDS | others)


def _headings(row: list[str]) -> list[list[str]]:
    return [words(cell[:_MAX_HEADING]) for cell in row]


def _weight_columns(headings: list[list[str]]) -> list[int]:
    plain = [set(heading) if (_CAPACITY_WORDS | _DERIVED_WORDS).isdisjoint(heading) else set() for heading in headings]
    groups = ([column for column, heading in enumerate(plain) if group & heading] for group in _WEIGHT_WORDS)
    return next(filter(None, groups), [])


def _without_capacity_rows(table: Table, top: int) -> tuple[Table, int, list[Number] | None]:
    """Take out the rows such as 'capacity,57', and give their numbers. `top` is the header's row, or -1."""
    stated, kept = None, np.ones(len(table), bool)
    firsts = table.columns(0)
    likely = np.flatnonzero(firsts.start_with(b"cC"))
    for row, text in zip(likely.tolist(), firsts[likely], strict=True):
        if text.lower().rstrip(":= ") in ("capacity", "capacities") and row != top:
            if stated is not None:
                raise table.error(row, "an earlier line gives the capacity too; keep one")
            stated, kept[row] = numbers(cells(table[row : row + 1])[1:]), False
            if not stated:
                raise table.error(row, "the capacity is not on this line; write it as 'capacity,57'")
    return table[kept], int(kept[: top + 1].sum()) - 1, stated


def _capacities(items: Table, headings: list[list[str]], weights: list[int], limits: list[int]) -> list[Number] | None:
    """From a column for each constraint, filled once or all the way down, or from one column that lists them all."""
    filled = {column: items[items.columns(column).filled] for column in limits}
    filled = {column: rows for column, rows in filled.items() if len(rows)}
    if not filled:
        return None
    if len(filled) == 1 and len(weights) > 1 and len(rows := filled[min(filled)]) == len(weights):
        return numbers(rows, min(filled))
    columns = list(filled)
    if len(columns) > 1 or len(weights) > 1:  # "weight 2" goes with "capacity 2", wherever that stands
        known = _CAPACITY_WORDS.union(*_WEIGHT_WORDS)
        tags = {column: tuple(word for word in headings[column] if word not in known) for column in weights + columns}
        by_tag = {tags[column]: column for column in columns}
        if sorted(by_tag) != sorted(tags[column] for column in weights) or len(by_tag) != len(columns):
            raise items.error(
                0, "the columns of weights and capacities do not pair up; name them weight_1, capacity_1, weight_2, ..."
            )
        columns = [by_tag[tags[column]] for column in weights]
    capacities = []
    for column in columns:
        values = numbers(filled[column], column)
        filled[column].refuse(
            np.array(values, object) != values[0], "{} has another capacity than the rows above; keep one"
        )
        capacities.append(values[0])
    return capacities


def _refuse_summaries(items: Table, column: int) -> None:
    summaries = np.array([bool(_SUMMARY.search(text)) and _is_summary(text) for text in items.columns(column)], bool)
    items.refuse(summaries, "{} looks like a row of totals or a capacity; remove it, or rename the item")


def _is_summary(name: str) -> bool:
    """As "Total weight (kg)" and "Weight limit" are. Max alone is somebody's name."""
    return name.lower() != "max" and _SUMMARY_WORDS.issuperset(words(_SUMMARY.sub(" ", name)))


def _names(items: Table, column: int) -> list[Hashable] | None:
    names = list(items.columns(column))
    if len(set(names) - {""}) == len(names):
        return typed(names)
    items.source.note(None, "some names are repeated or missing, so the items are numbered from 0")
    return None
