"""Matrix Market files of square matrices.

`scipy.io.mmread` is not used: importing it takes 0.2 s, as long as all the rest of a small command, and it allocates
whatever size the header claims.
"""

import re
from typing import NamedTuple

import numpy as np

from countwalk.formats.fields import Fields
from countwalk.formats.graphs.common import (
    Options,
    allow_undirected,
    check_count,
    check_size,
    entries_network,
    vertex_indices,
)
from countwalk.formats.source import Source
from countwalk.formats.table import Table, split_words
from countwalk.problems.graph import Network

# Below comments too: a table would drop the banner as one more, and take the coordinates for entries.
BANNER = re.compile(r"(?:\s*+(?:[#%]|//).*+\n){0,999}?\s*+%%?MatrixMarket\b", re.IGNORECASE)
_NUMBERS_PER_VALUE = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")


class Stored(NamedTuple):
    """The entries as the file lists them: one triangle, unless the symmetry is "general"."""

    size: int
    field: str
    symmetry: str
    banner_line: int
    rows: np.ndarray
    columns: np.ndarray
    body: Table  # a row for each entry
    numbers: Fields  # none for each entry of a pattern, two if it is complex, and else one


def read_matrix_market(source: Source, options: Options) -> Network:
    size, field, symmetry, banner_line, rows, columns, body, fields = stored_entries(source)
    if symmetry != "general":
        allow_undirected(source, banner_line, options, "store the matrix as 'general'")
    numbers, parts, labels = fields.reals(), _NUMBERS_PER_VALUE[field], range(1, size + 1)
    values = np.hypot(numbers[0::2], numbers[1::2]) if parts == 2 else numbers if parts else np.ones(len(body))
    if symmetry == "general":
        return entries_network(labels, rows, columns, values, options)
    present = values != 0
    return Network(labels, np.column_stack([rows, columns])[present], False, bool((values[present] != 1).any()))


def stored_entries(source: Source) -> Stored:
    table = split_words(source)
    sparse, field, symmetry = _banner(table)
    parts, banner_line = _NUMBERS_PER_VALUE[field], int(table.lines[0])
    table = table[~table.columns(0).start_with(b"%")]
    size, declared = _size_line(table, sparse, symmetry)
    body, skip = table[1:], 2 * sparse
    body.refuse(body.widths != skip + parts, f"{{}} does not have the {skip + parts} fields of an entry; correct it")
    check_count(source, table.lines[0], declared, len(body), "entries")

    if sparse:
        rows, columns = vertex_indices(body.columns(0, 1), size).reshape(-1, 2).T
    elif symmetry == "general":
        columns, rows = np.divmod(np.arange(declared), size)
    else:  # the lower triangle, column by column
        columns, rows = np.triu_indices(size, symmetry == "skew-symmetric")
    return Stored(size, field, symmetry, banner_line, rows, columns, body, body.flat(skip))


def _banner(table: Table) -> tuple[bool, str, str]:
    """Whether entries have coordinates, the type of their values, and the symmetry."""
    match [word.lower() for word in table[:1].flat()]:
        case ["%%matrixmarket" | "%matrixmarket", "matrix", "coordinate" | "array" as layout, field, symmetry] if (
            field in _NUMBERS_PER_VALUE and symmetry in _SYMMETRIES and (layout, field) != ("array", "pattern")
        ):
            return layout == "coordinate", field, symmetry
    raise table.source.error(
        table.lines[0] if len(table) else 1,
        "this is not a Matrix Market banner; start with a line like '%%MatrixMarket matrix coordinate real general'",
    )


def _size_line(table: Table, sparse: bool, symmetry: str) -> tuple[int, int]:
    """The numbers of vertices and of stored entries."""
    if len(table) == 0 or table.widths[0] != 2 + sparse:
        line = table.lines[0] if len(table) else 1
        raise table.source.error(line, f"the size is missing; put 'ROWS COLUMNS{' ENTRIES' * sparse}' after the banner")
    rows, columns, *entries = table[:1].flat().naturals().tolist()
    if rows != columns:
        raise table.error(0, f"the matrix is {rows:,} by {columns:,}; it must be square")
    check_size(table.source, table.lines[0], rows, *entries)
    if sparse:
        return rows, entries[0]
    return rows, {"general": rows**2, "skew-symmetric": rows * (rows - 1) // 2}.get(symmetry, rows * (rows + 1) // 2)
