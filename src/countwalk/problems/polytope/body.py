"""A polytope in coordinates of our own, in which it has an interior that contains zero."""

import math
from typing import NamedTuple

import numpy as np

from countwalk.problems.polytope.algebra import inverse_triangle, lengths, product, times_triangle
from countwalk.runtime.job import Job

BLOCK_CELLS, MIN_BLOCK = 2**15, 256  # points are mapped in blocks that stay in the cache


class Body(NamedTuple):
    """The user's points `origin + basis @ z`, for z with A z <= b. Every b is positive."""

    A: np.ndarray
    b: np.ndarray
    origin: np.ndarray
    basis: np.ndarray
    ln_unit: float  # of the user's volume of a unit cube of z
    sources: np.ndarray  # for each row, its number among the user's inequalities

    @property
    def dimension(self) -> int:
        return self.basis.shape[1]

    @property
    def poles(self) -> np.ndarray:
        """The rows scaled so that the body is `poles @ z <= 1`."""
        return self.A / self.b[:, None]

    def shifted(self, centre: np.ndarray) -> "Body":
        return self._replace(b=self.b - self.A @ centre, origin=self.origin + self.basis @ centre)

    def mapped(self, axes: np.ndarray, ln_determinant: float, job: Job) -> "Body":
        """The same body in the coordinates w, where z = axes @ w."""
        A, basis = product(self.A, axes, job), product(self.basis, axes, job)
        return self._replace(A=A, basis=basis, ln_unit=self.ln_unit + ln_determinant)

    def whitened(self, root: np.ndarray, job: Job | None = None) -> "Body":
        """The same body in the coordinates `root @ z`, for an upper triangular root."""
        job = job or Job()
        axes, ln_determinant = inverse_triangle(root, job), -float(np.log(np.abs(root.diagonal())).sum())
        A, basis = times_triangle(self.A, axes, job), times_triangle(self.basis, axes, job)
        return self._replace(A=A, basis=basis, ln_unit=self.ln_unit + ln_determinant)

    def keeping(self, rows: np.ndarray) -> "Body":
        return self._replace(A=self.A[rows], b=self.b[rows], sources=self.sources[rows])

    def points(self, z: np.ndarray) -> np.ndarray:
        points, step = np.empty((len(z), len(self.origin))), max(MIN_BLOCK, BLOCK_CELLS // len(self.origin))
        for first in range(0, len(z), step):
            block = np.matmul(z[first : first + step], self.basis.T, out=points[first : first + step])
            block += self.origin
        return points


def ln_unit_ball(dimension: int) -> float:
    return dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)


def generic(dimension: int) -> np.ndarray:
    """A fixed direction that no input is likely to favour."""
    return np.sin(np.arange(1, dimension + 1) ** 2)


def near_groups(rows: np.ndarray, distance: float) -> np.ndarray:
    """A group for each row. Rows that share one are alike to about `distance`; rarely, alike rows are kept apart."""
    order, groups = np.argsort(rows @ generic(rows.shape[1]), kind="stable"), np.empty(len(rows), int)
    apart = np.zeros(len(rows), bool)
    for first in range(1, len(rows), MIN_BLOCK):
        block = rows[order[first - 1 : first + MIN_BLOCK]]
        apart[first : first + MIN_BLOCK] = lengths(block[1:] - block[:-1]) > distance
    groups[order] = np.cumsum(apart)
    return groups
