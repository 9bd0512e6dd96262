"""Large graphs and orders, made by array operations. Each is a SciPy matrix with an entry for each edge or arc."""

import math

import numpy as np
from scipy import sparse


def arcs(n, tails, heads):
    """Each pair once, from its lower end, and no loop."""
    low, high = np.minimum(tails, heads), np.maximum(tails, heads)
    return sparse.csr_array((np.ones(np.count_nonzero(low < high), bool), (low[low < high], high[low < high])), (n, n))


def undirected(matrix):
    return matrix + matrix.T


def random(n, degree=4):
    return arcs(n, *np.random.default_rng(0).integers(n, size=(2, n * degree // 2)))


def regular(n, degree=3):
    """The configuration model, less its few loops and repeats."""
    return arcs(n, *np.random.default_rng(0).permutation(np.arange(n).repeat(degree)).reshape(2, -1))


def grid(rows, columns):
    cells = np.arange(rows * columns).reshape(rows, columns)
    tails, heads = np.append(cells[:-1], cells[:, :-1]), np.append(cells[1:], cells[:, 1:])
    return arcs(cells.size, tails, heads)


def square(n):
    return grid(math.isqrt(n), math.isqrt(n))


def tree(n):
    """Each vertex hangs on a random earlier one."""
    return arcs(n, np.random.default_rng(0).integers(np.arange(1, n)), np.arange(1, n))


def crowd(n, size=12, degree=3):
    """Random graphs of one size, side by side."""
    ends = np.random.default_rng(0).integers(size, size=(2, n // size, size * degree // 2))
    return arcs(n, *(ends + np.arange(0, n // size * size, size)[:, None]).reshape(2, -1))


def band(n, reach=6, degree=3):
    """Each vertex is joined to some of the next few."""
    tails = np.arange(n).repeat(degree)
    return arcs(n, tails, np.minimum(tails + np.random.default_rng(0).integers(1, reach + 1, len(tails)), n - 1))
