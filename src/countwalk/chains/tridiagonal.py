"""The eigenvalues of a birth and death chain, by bisection, which no cluster of them slows down."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.sparse import csgraph

from countwalk.chains.matrices import Matrix, without_diagonal


class Tridiagonal(NamedTuple):
    diagonal: np.ndarray
    beside: np.ndarray

    def eigenvalue(self, rank: int) -> float:
        """Counted from the least."""
        return float(eigvalsh_tridiagonal(*self, select="i", select_range=(rank, rank), lapack_driver="stebz")[0])


def as_tridiagonal(symmetric: Matrix) -> Tridiagonal | None:
    """A connected matrix in the order of its path, if its graph is one."""
    size = symmetric.shape[0]
    if symmetric.nnz > 3 * size:
        return None
    degrees = np.diff(without_diagonal(symmetric).indptr)
    if degrees.max() > 2 or degrees.min() != 1:
        return None
    order = csgraph.breadth_first_order(symmetric, degrees.argmin(), return_predecessors=False)
    return Tridiagonal(symmetric.diagonal()[order], np.ravel(symmetric[order[:-1], order[1:]]))
