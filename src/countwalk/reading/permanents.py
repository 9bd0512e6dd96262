"""The permanent of a matrix file, and the perfect matchings of a graph file."""

from typing import Any

import countwalk as cw
from countwalk.formats.graphs import read_network
from countwalk.formats.source import File, about


def read_permanent(
    path: File, *, format: str | None = None, header: bool | None = None, encoding: str | None = None
) -> Any:
    from countwalk.formats.matrices import read_entries

    with about(path):
        return cw.Permanent(read_entries(path, format, header, encoding))


def read_perfect_matchings(
    path: File, *, format: str | None = None, header: bool | None = None, encoding: str | None = None
) -> Any:
    with about(path):
        return cw.PerfectMatchings(read_network(path, format, header=header, encoding=encoding))
