"""Files of transition matrices."""

import re

from countwalk.formats.arrays import MAGIC
from countwalk.formats.chains.listed import read_matrix_market, read_npy, read_tra
from countwalk.formats.chains.rows import Rows
from countwalk.formats.chains.table import read_table
from countwalk.formats.graphs.matrix_market import BANNER
from countwalk.formats.source import File, Source, checked_format, load

CHAIN_FORMATS = ("csv", "mtx", "npy", "tra")

_TRA_HEADING = re.compile(r"\s*+(?:# Transitions \(|(?:dtmc|ctmc|mdp|states \d+)\s*\n)", re.IGNORECASE)


def read_rows(
    path: File, format: str | None = None, *, header: bool | None = None, encoding: str | None = None
) -> Rows:
    """The states and matrix of a file, which may be compressed; "-" is standard input.

    `format` is one of `CHAIN_FORMATS`, and `header` says whether a table has a header. Each is told from the file if
    it is None. Rows that were rounded are scaled to sum to 1, with a note.
    """
    format = checked_format(format, CHAIN_FORMATS, "transition matrix")
    source = load(path, encoding)
    match format or _detect(source):
        case "mtx":
            rows = read_matrix_market(source)
        case "npy":
            rows = read_npy(source)
        case "tra":
            rows = read_tra(source)
        case _:
            rows = read_table(source, header)
    rows.normalise(source)
    return rows


def _detect(source: Source) -> str:
    if source.data.startswith(MAGIC):
        return "npy"
    if BANNER.match(source.text):
        return "mtx"
    if _TRA_HEADING.match(source.text):
        return "tra"
    return source.suffix[1:] if source.suffix[1:] in CHAIN_FORMATS else "csv"
