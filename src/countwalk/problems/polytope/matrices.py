"""Constraint matrices, which are held dense or sparse, whichever is cheaper."""

from typing import Any, NamedTuple, Self

import numpy as np

Matrix = Any  # a NumPy array, or a SciPy CSR array with sorted columns and no stored zero

SMALL_CELLS = 100_000  # up to here the overhead of sparse calls exceeds the dense work
DENSE_SHARE = 0.3


class Entries(NamedTuple):
    """The entries of a matrix that are not zero, row by row."""

    row: np.ndarray
    col: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        if isinstance(matrix, np.ndarray):
            row, col = np.nonzero(matrix)
            return cls(row, col, matrix[row, col])
        return cls(np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices, matrix.data)

    def rows(self, chosen: np.ndarray) -> "Entries":
        """Those in the rows that a mask chooses, which are numbered afresh."""
        kept = chosen[self.row]
        return Entries((np.cumsum(chosen) - 1)[self.row[kept]], self.col[kept], self.data[kept])

    def matrix(self, rows: int, columns: int) -> Matrix:
        if rows * columns <= SMALL_CELLS or len(self.data) > DENSE_SHARE * rows * columns:
            dense = np.zeros((rows, columns))
            dense[self.row, self.col] = self.data
            return dense
        return self.sparse(rows, columns)

    def sparse(self, rows: int, columns: int) -> Matrix:
        from scipy.sparse import csr_array

        matrix = csr_array((self.data, (self.row, self.col)), (rows, columns))
        matrix.eliminate_zeros()
        return matrix


def as_dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def row_counts(matrix: Matrix) -> np.ndarray:
    return (matrix != 0).sum(axis=1) if isinstance(matrix, np.ndarray) else np.diff(matrix.indptr)


def maxima(places: np.ndarray, sizes: np.ndarray, length: int) -> np.ndarray:
    """The largest of the sizes at each place, or zero."""
    largest = np.zeros(length)
    np.maximum.at(largest, places, sizes)
    return largest
