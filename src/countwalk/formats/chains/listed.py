"""Transition matrices that programs write: the .tra files of PRISM, Storm and MRMC, Matrix Market, and .npy."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse

from countwalk.formats.arrays import load_square
from countwalk.formats.chains.rows import Rows, probabilities
from countwalk.formats.delimited import MAX_TITLE_ROWS, split_rows
from countwalk.formats.graphs.common import check_count
from countwalk.formats.graphs.matrix_market import stored_entries
from countwalk.formats.labels import number_names
from countwalk.formats.numerals import is_number
from countwalk.formats.source import Source, shown
from countwalk.formats.table import Table

_OTHER_MODEL = re.compile(r"\s*(?:# Transitions \()?(ctmc|i?mdp|pomdp|ma|idtmc)[) \t]*$", re.IGNORECASE | re.MULTILINE)
_TRIPLE = "write 'from to probability' on each line"


def read_tra(source: Source) -> Rows:
    """Lines of `from to probability`, with an optional action. Below a size line states are numbers, else any names."""
    if other := _OTHER_MODEL.match(source.text):
        raise source.error(source.line_at(other.start(1)), f"this model is a {other[1].upper()}; export a DTMC")
    table = split_rows(source)
    size, declared, base, body = _tra_heading(table)
    if len(body) == 0:
        raise table.error(-1, f"there is no transition; {_TRIPLE}")
    # An action is a name, so a fourth number shows the extra column of a decision process.
    misfit = (
        (body.filled_widths() < 3) | (body.filled_widths() > 4) | ~body.columns(0, 1, 2).filled.reshape(-1, 3).all(1)
    )
    body.refuse(misfit | body.columns(3).start_with(b"0123456789."), f"{{}} is not a transition of a DTMC; {_TRIPLE}")
    ends, values = body.columns(0, 1), probabilities(body.columns(2))
    if declared is not None:
        check_count(source, int(table.lines[0]), declared, len(body), "transitions")
    if size is None:
        labels, indices = number_names(ends)
        order = np.argsort(np.array(labels)) if isinstance(labels[0], int) else np.arange(len(labels))
        return _from_entries(body, [labels[i] for i in order.tolist()], np.argsort(order)[indices], values)
    indices = ends.naturals() - base
    ends.refuse((indices < 0) | (indices >= size), f"state {{}} is outside {base} to {size - 1 + base:,}; correct it")
    return _from_entries(body, range(base, size + base), indices, values)


def _tra_heading(table: Table) -> tuple[int | None, int | None, int, Table]:
    """The declared numbers of states and transitions, the number of the first state, and the rows that follow."""
    top = [[word.lower() for word in table.row(row) if word] for row in range(min(len(table), MAX_TITLE_ROWS))]
    match top:
        case [["states", _], ["transitions", _], *_]:
            size, declared = table[:2].columns(1).naturals().tolist()
            return size, declared, 1, table[2:]
        case [[first, second], *_] if first.isdigit() and second.isdigit():
            size, declared = table[:1].columns(0, 1).naturals().tolist()
            return size, declared, 0, table[1:]
        case [["dtmc"], *_]:
            return None, None, 0, table[1:]
        case [[_, _, third], *_] if not is_number(third) and not any(map(str.isdigit, third)):
            return None, None, 0, table[1:]
    return None, None, 0, table


def read_matrix_market(source: Source) -> Rows:
    stored = stored_entries(source)
    if stored.field in ("pattern", "complex") or stored.symmetry not in ("general", "symmetric"):
        raise source.error(stored.banner_line, "probabilities are stored as 'real', and 'general' or 'symmetric'")
    if len(stored.body) == 0:
        raise source.error(stored.banner_line, "the matrix is empty; list its entries")
    ends, states = np.column_stack([stored.rows, stored.columns]), range(1, stored.size + 1)
    return _from_entries(stored.body, states, ends, probabilities(stored.numbers), stored.symmetry == "symmetric")


def _from_entries(
    body: Table, states: Sequence[Hashable], ends: np.ndarray, values: np.ndarray, mirrored: bool = False
) -> Rows:
    """Entries for one pair add up, as those of a model's different actions do."""
    (rows, columns), lines = ends.reshape(-1, 2).T, body.lines
    if mirrored:
        off = rows != columns
        rows, columns = np.r_[rows, columns[off]], np.r_[columns, rows[off]]
        values, lines = np.r_[values, values[off]], np.r_[lines, lines[off]]
    # Checked before anything of the declared size is made.
    present, firsts = np.unique(rows, return_index=True)
    if len(present) < len(states):
        missing = shown(str(states[int(np.count_nonzero(present == np.arange(len(present))))]))
        raise body.source.error(None, f"state {missing} has no transition; if it is never left, give it one to itself")
    return Rows(states, sparse.csr_array((values, (rows, columns)), shape=(len(states),) * 2), lines[firsts])


def read_npy(source: Source) -> Rows:
    matrix = load_square(source)
    if len(matrix) == 0:
        raise source.error(None, "the matrix is empty; save one with a row for each state")
    if matrix.min() < 0:
        row, column = divmod(int(matrix.argmin()), len(matrix))
        raise source.error(None, f"entry ({row}, {column}) is {matrix[row, column]}, which is no probability")
    return Rows(range(len(matrix)), matrix.astype(float))
