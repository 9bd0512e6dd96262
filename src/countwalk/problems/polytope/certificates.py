"""A linear program's verdict counts only if its multipliers prove it, since the solver has tolerances of its own."""

import numpy as np

from countwalk.problems.polytope.equalities import least_squares
from countwalk.problems.polytope.programs import TOLERANCE
from countwalk.problems.polytope.scaling import ULPS, Scaled
from countwalk.runtime.job import Job

CERTIFICATE_ERROR = 1e-12  # relative, in the sum of rows that shows them to be equalities
FAR = 1e9  # times the size of the point in hand: how far a variable with no bound is taken to reach


def proves_empty(scaled: Scaled, u: np.ndarray, room: np.ndarray, prices: np.ndarray, job: Job) -> bool:
    """Whether the rows, eased by `room` and times prices, sum to an inequality that no point in reach meets (Farkas).

    Rows that are only nearly dependent leave a small sum, which a long step from u can turn to account.
    """
    rows = np.flatnonzero(prices)
    matrix, magnitudes, slacks = scaled.matrix[rows], scaled.magnitudes[rows], (scaled.sides - scaled.matrix @ u)[rows]
    below, above = np.minimum(np.abs(scaled.box - u), FAR * (1 + np.abs(u).max()))

    def proves(prices: np.ndarray) -> bool:
        prices = np.where(rows < scaled.inequalities, np.maximum(prices, 0), prices)
        sums, rounding = prices @ matrix, ULPS * (np.abs(prices) @ magnitudes).max()
        gap = -prices @ slacks - np.abs(prices) @ room[rows]
        return bool(gap > np.maximum(np.abs(sums) - rounding, 0) @ np.where(sums > 0, below, above))

    prices = prices[rows]
    return len(rows) > 0 and (proves(prices) or proves(prices - least_squares(matrix.T, prices @ matrix, job)))


def proves_flat(scaled: Scaled, u: np.ndarray, rows: np.ndarray, prices: np.ndarray, job: Job) -> bool:
    """Whether the rows, times prices that are positive on the inequalities, sum to 0 <= 0 but for rounding."""
    matrix, prices = scaled.matrix[rows], np.where(np.abs(prices) < TOLERANCE, 0, prices)
    limit = CERTIFICATE_ERROR * (np.abs(prices) @ scaled.magnitudes[rows]).max()
    if np.abs(prices @ matrix).max() > limit:  # the solver's own error may be to blame
        prices = prices - least_squares(matrix.T, prices @ matrix, job)
    return bool(
        np.abs(prices @ matrix).max() <= limit
        and prices[rows < scaled.inequalities].min() > 0.5  # the program's prices are at least 1 there
        and abs(prices @ scaled.sides[rows]) <= 2 * np.abs(prices) @ scaled.noise(u, False)[rows]
    )
