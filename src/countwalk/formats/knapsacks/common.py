"""What the readers of knapsacks share."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from countwalk.formats.delimited import MAX_TITLE_ROWS
from countwalk.formats.numbers import exact_numbers
from countwalk.formats.numerals import Number, is_meant_as_number
from countwalk.formats.table import Table


class Instance(NamedTuple):
    weights: list[list[Number]]  # a row for each constraint
    capacities: list[Number] | None
    names: list[Hashable] | None = None


def cells(table: Table) -> Table:
    """Each field that is not empty as a row of its own, which keeps its line."""
    fields = table.flat()
    places = np.flatnonzero(fields.filled)
    return Table(fields, places, np.ones(len(places), int), table.lines.repeat(table.widths)[places])


def numbers(table: Table, column: int = 0) -> list[Number]:
    return exact_numbers(table.columns(column)).tolist()


def below_title(table: Table) -> Table:
    """The rows from the first that begins with a number, if that is near the top."""
    for top in range(min(len(table), MAX_TITLE_ROWS)):
        if is_meant_as_number(table[top : top + 1].columns(0).text(0)):
            return table[top:]
    return table


def words(text: str) -> list[str]:
    """The words and numbers of a name such as "maxWeight_2 (kg)", in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
