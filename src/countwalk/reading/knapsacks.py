"""The problem that a knapsack file describes."""

import re
from typing import Any

import countwalk as cw
from countwalk.errors import InputError
from countwalk.formats.knapsacks import read_instance
from countwalk.formats.numerals import parse_number
from countwalk.formats.source import File, about, load


def read_knapsack(
    path: File,
    *,
    format: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    capacity: Any = None,
) -> Any:
    """`capacity` replaces the file's. As text, it separates those of several constraints by commas."""
    if isinstance(capacity, str):
        if re.search(r"\d,0\d\d", capacity):
            raise InputError("commas separate the capacities of several constraints; write thousands without them")
        try:
            capacity = [parse_number(text) for text in capacity.split(",")]
        except InputError as error:
            raise InputError(f"the capacity cannot be read: {error}") from None
    with about(path):
        weights, capacities, names = read_instance(load(path, encoding), format, header)
        if capacity is None and not capacities:
            raise InputError("the file gives no capacity; give one with --capacity (capacity=)")
        return cw.Knapsack(weights, capacities if capacity is None else capacity, names=names)
