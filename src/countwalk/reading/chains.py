"""The chain that a file of transition probabilities describes."""

from countwalk.chains import Chain
from countwalk.formats.chains import read_rows
from countwalk.formats.source import File, about


def read_chain(
    path: File, *, format: str | None = None, header: bool | None = None, encoding: str | None = None
) -> Chain:
    with about(path):
        rows = read_rows(path, format, header=header, encoding=encoding)
        return Chain(rows.matrix, rows.states)
