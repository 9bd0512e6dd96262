"""Transition matrices: what is accepted as one, and the two ways in which it is held."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from countwalk.errors import InputError

Matrix = Any  # a NumPy array, or a SciPy CSR array with sorted columns and no stored zero

MAX_STATES = 50_000_000  # far above real use, and low enough for 32-bit indices
MAX_DENSE_STATES = 8000  # no larger dense matrix is made from a sparse one: 512 MB
SUM_TOLERANCE = 1e-6  # admits single precision, and the eight digits that NumPy prints
# A row this close to 1 is left alone, because dividing it would spoil the symmetry of a symmetric matrix.
SUM_ROUNDING = 1e-14
DENSE_SHARE = 0.05  # with more of its entries filled, a matrix is multiplied faster as a dense one
SMALL = 128  # up to this many states the overhead of a sparse call exceeds the dense work


def square_matrix(source: Any) -> Matrix:
    """A copy in floats, which is sparse if the source is."""
    try:
        matrix = source if sparse.issparse(source) else np.asarray(source)
        if matrix.ndim == 2 and matrix.dtype == object:  # such as fractions
            matrix = matrix.astype(float)
    except (ValueError, TypeError, OverflowError):
        raise InputError("a transition matrix needs rows of one length that hold real numbers") from None
    if matrix.ndim == 0 or hasattr(source, "adjacency"):
        raise InputError(
            f"a chain is made from a square matrix, not {type(source).__name__}; "
            "for a file use cw.read, and for a graph graph_walk"
        )
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1]:
        raise InputError(f"a transition matrix must be square and not empty; this has shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"a transition matrix must hold real numbers, not {matrix.dtype}")
    if matrix.shape[0] > MAX_STATES:
        raise InputError(f"{matrix.shape[0]:,} states are past the limit of {MAX_STATES:,}")
    return _compressed(matrix) if sparse.issparse(matrix) else np.array(matrix, float, order="C")


def _compressed(source: Any) -> Matrix:
    rows = sparse.csr_array(source)
    index = np.int32 if rows.nnz < 2**31 else np.int64  # scipy.sparse.csgraph wants 32 bits
    matrix = sparse.csr_array(
        (rows.data.astype(float), rows.indices.astype(index), rows.indptr.astype(index)), shape=rows.shape
    )
    matrix.sum_duplicates()
    if not matrix.data.all():
        matrix.eliminate_zeros()
    return matrix


def make_stochastic(matrix: Matrix, states: Sequence[Hashable]) -> None:
    """Refuse a row that is no distribution, remove the rounding from the others, and freeze the matrix."""
    values = matrix.data if sparse.issparse(matrix) else matrix
    with np.errstate(all="ignore"):
        sums = matrix.sum(axis=1)
    if not (values.min(initial=0) >= 0 and np.isfinite(sums).all()):
        entries = sparse.coo_array(matrix)
        bad = np.argmin((entries.data >= 0) & (entries.data <= 1 + SUM_TOLERANCE))
        source, target = states[entries.row[bad]], states[entries.col[bad]]
        raise InputError(f"the entry from {source!r} to {target!r} is {entries.data[bad]:g}, which is no probability")
    errors = np.abs(sums - 1)
    if errors.max() > SUM_TOLERANCE:
        row = int(np.argmax(errors > SUM_TOLERANCE))
        raise InputError(f"the row of state {states[row]!r} sums to {sums[row]:.9g}, not 1; {sum_advice(matrix)}")
    if errors.max() > SUM_ROUNDING:
        divide_rows(matrix, sums)
    values.flags.writeable = False


def sum_advice(matrix: Matrix, tolerance: float = SUM_TOLERANCE) -> str:
    """What to do about a matrix whose rows do not sum to 1."""
    if np.abs(matrix.sum(axis=0) - 1).max() <= tolerance:
        return "the columns sum to 1, so transpose the matrix"
    if not matrix.sum(axis=1).all():
        return "give a state that is never left a 1 on the diagonal"
    return "correct it, or if these are counts or percentages divide each row by its sum"


def divide_rows(matrix: Matrix, divisors: np.ndarray) -> None:
    if sparse.issparse(matrix):
        matrix.data /= np.repeat(divisors, np.diff(matrix.indptr))
    else:
        matrix /= divisors[:, None]


def as_dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def as_sparse(matrix: Matrix) -> Matrix:
    if sparse.issparse(matrix):
        return matrix if matrix.format == "csr" and matrix.indices.dtype == np.int32 else _compressed(matrix)
    # SciPy's own conversion goes by way of coordinates, and takes four times as long.
    filled = matrix != 0
    columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)[filled]
    starts = np.r_[0, np.cumsum(np.count_nonzero(filled, axis=1))].astype(np.int32)
    return sparse.csr_array((matrix[filled], columns, starts), shape=matrix.shape)


def is_crowded(entries: int, size: int) -> bool:
    """Whether a matrix is better multiplied as a dense one."""
    return size <= SMALL or entries > DENSE_SHARE * size**2


def row_indices(matrix: Matrix) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def same_pattern(first: Matrix, second: Matrix) -> bool:
    return np.array_equal(first.indptr, second.indptr) and np.array_equal(first.indices, second.indices)


def with_values(matrix: Matrix, values: np.ndarray) -> Matrix:
    """Other values in the places of the stored entries."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def only(matrix: Matrix, kept: np.ndarray) -> Matrix:
    """The stored entries that a mask keeps."""
    starts = np.r_[0, np.cumsum(kept)][matrix.indptr].astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def without_diagonal(matrix: Matrix) -> Matrix:
    return only(matrix, row_indices(matrix) != matrix.indices)
