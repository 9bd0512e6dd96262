"""The problems that a graph file describes."""

import os
from typing import Any

import countwalk as cw
from countwalk.errors import InputError
from countwalk.formats.graphs import read_network
from countwalk.formats.numerals import parse_number
from countwalk.formats.source import File, about
from countwalk.problems.fugacity import as_fugacity


def read_independent_sets(
    path: File, *, format: str | None = None, header: bool | None = None, encoding: str | None = None, fugacity: Any = 1
) -> Any:
    fugacity = _fugacity(fugacity, encoding)
    with about(path):
        return cw.IndependentSets(read_network(path, format, header=header, encoding=encoding), fugacity)


def read_matchings(
    path: File, *, format: str | None = None, header: bool | None = None, encoding: str | None = None, fugacity: Any = 1
) -> Any:
    fugacity = _fugacity(fugacity, encoding)
    with about(path):
        return cw.Matchings(read_network(path, format, header=header, encoding=encoding), fugacity)


def read_linear_extensions(
    path: File, *, format: str | None = None, header: bool | None = None, encoding: str | None = None
) -> Any:
    with about(path):
        return cw.LinearExtensions(read_network(path, format, header=header, encoding=encoding, directed=True))


def _fugacity(given: Any, encoding: str | None) -> Any:
    """As the problem takes it, or text: a number such as "3/10", or the path of a file of them."""
    if not isinstance(given, str | os.PathLike):
        return given
    if isinstance(given, str):
        try:
            number = parse_number(given)
        except InputError as error:
            if not os.path.exists(given):
                raise InputError(f"the fugacity is neither a number nor a file: {error}") from None
        else:
            as_fugacity(number, 0, "site", list)  # refused here, it is not blamed on the graph's file
            return number
    from countwalk.formats.weights import read_weights

    with about(given):
        return read_weights(given, encoding)
