"""The distinct directions among a body's rows, which is all that a sum of their squares needs.

A variable's two bounds share one, as do the fluxes along a pathway. Rows are matched by random projections, so this
serves only steps whose errors cost time and no accuracy.
"""

from typing import NamedTuple, Self

import numpy as np

from countwalk.problems.polytope.algebra import gram_root, lengths
from countwalk.runtime.job import Job

SAME_ANGLE = 1e-11
FEW_CELLS = 10_000  # fewer are multiplied sooner than matched


class Lines(NamedTuple):
    """Row i is `factors[i] * directions[groups[i]]`."""

    directions: np.ndarray
    groups: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        if rows.size <= FEW_CELLS:
            return cls(rows, np.arange(len(rows)), np.ones(len(rows)))
        probes = np.random.default_rng(0).standard_normal((3, rows.shape[1])) / lengths(rows.T)
        shadows = probes @ rows.T
        live = np.flatnonzero(shadows[0])
        angles = np.arctan(shadows[1:, live] / shadows[0, live])
        order = np.argsort(angles[0])
        is_first, live = np.abs(np.diff(angles[:, order], prepend=np.inf)).max(axis=0) > SAME_ANGLE, live[order]
        groups = np.zeros(len(rows), int)
        groups[live] = np.cumsum(is_first) - 1
        return cls(rows[live[is_first]], groups, shadows[0] / shadows[0, live[is_first]][groups])

    def summed(self, values: np.ndarray) -> np.ndarray:
        """The weights of the directions in the sum of the rows times these values."""
        return np.bincount(self.groups, self.factors * values, len(self.directions))

    def root(self, weights: np.ndarray, job: Job) -> np.ndarray | None:
        """Cholesky's factor of the sum of the rows' squares times these weights, unless that fails."""
        return gram_root(self.directions, np.sqrt(self.summed(self.factors * weights)), job)
