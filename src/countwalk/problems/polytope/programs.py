"""Linear programs, by HiGHS, in slices short enough to interrupt."""

from contextlib import suppress
from typing import Any, NamedTuple

import highspy
import numpy as np

from countwalk.errors import InputError
from countwalk.problems.polytope.matrices import Entries, Matrix
from countwalk.runtime.job import SLICE_WORK, Job

TOLERANCE = 1e-9
PIVOT_WORK, MIN_PIVOTS = 2, 200  # a pivot's work for each entry of the matrix; a restart costs a factorisation
MAX_PIVOTS_PER_ROW = 200  # the simplex method needs a few
QUICK_ENTRIES = 10_000  # with more, fill can make a slice far longer than its count says
WHITE_REACH = 1e5  # a whitened cone seldom needs more, and far more could open its rounding errors
PRIMAL = 4  # among the strategies of HiGHS
_STATUS = highspy.HighsModelStatus


class Unresolved(InputError):
    def __init__(self, symptom: str) -> None:
        super().__init__(
            f"the polytope is too ill-conditioned for double precision: {symptom}; if it is meant to be flat, state "
            "the equalities as such, and otherwise centre and stretch its coordinates so that it is rounder"
        )


class Optimum(NamedTuple):
    x: np.ndarray
    prices: np.ndarray  # the multiplier of each row: at least zero for an upper limit


class Program:
    """Maximises over rows between their ends, and n variables within limits. Each solution starts from the last."""

    def __init__(
        self, entries: Entries, n: int, ends: tuple[np.ndarray, np.ndarray], job: Job, limits: Any = (-np.inf, np.inf)
    ) -> None:
        m, count, self._job, self._highs = len(ends[0]), len(entries.data), job, highspy.Highs()
        pivots = max(MIN_PIVOTS, 10 * SLICE_WORK // (PIVOT_WORK * count + 1))
        self._call = job.caller(count > QUICK_ENTRIES)
        self._slices = 2 + MAX_PIVOTS_PER_ROW * (m + n) // pivots
        options: dict[str, Any] = {
            "output_flag": False,
            "presolve": "off",  # without it a free variable stays at zero unless it has to move
            "solver": "simplex",
            "simplex_strategy": 0,  # primal or dual, as suits the last basis
            "simplex_iteration_limit": pivots,
            "small_matrix_value": 1e-12,
            "primal_feasibility_tolerance": TOLERANCE,
            "dual_feasibility_tolerance": TOLERANCE,
        }
        for option, value in options.items():
            self._highs.setOptionValue(option, value)
        self._highs.addVars(n, *(np.full(n, limit, float) for limit in limits))
        self._highs.addRows(m, *ends, count, np.searchsorted(entries.row, np.arange(m)), entries.col, entries.data)

    def limit_row(self, row: int, high: float) -> None:
        self._highs.changeRowBounds(row, -np.inf, high)

    def maximise(self, gains: np.ndarray) -> Optimum | None:
        """None if there is no feasible point. The maximum must be finite."""
        self._highs.changeColsCost(len(gains), np.arange(len(gains), dtype=np.int32), -gains)
        for _ in range(self._slices):
            self._job.tick()
            self._call(self._highs.run)
            status = self._highs.getModelStatus()
            if status == _STATUS.kUnknown and self._highs.getOptionValue("simplex_strategy")[1] != PRIMAL:
                # The dual method can fail to prove infeasibility.
                self._highs.setOptionValue("simplex_strategy", PRIMAL)
                self._highs.clearSolver()
            elif status != _STATUS.kIterationLimit:
                break
        if status == _STATUS.kInfeasible:
            return None
        if status != _STATUS.kOptimal:
            raise Unresolved(f"a linear program ended as '{self._highs.modelStatusToString(status)}'")
        solution = self._highs.getSolution()
        return Optimum(np.array(solution.col_value), -np.array(solution.row_dual))


def opening(cone: Matrix, m: int, white: bool, job: Job) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A direction in the cone `rows @ z <= 0, equalities @ z = 0` that is strict in every row in which any is.

    The first m of `cone` are the rows, and the others the equalities.
    Also returns which rows those are, and multipliers of the rows and equalities that sum them to zero, positive on
    the other rows. One program finds all three (Freund, Roundy and Todd): maximise sum t, rows @ z + t <= 0, t <= 1.
    `white` limits the direction's length, as suits columns that were made orthonormal.
    """
    (height, n), own = cone.shape, Entries(np.arange(m), cone.shape[1] + np.arange(m), np.ones(m))
    limits = np.repeat([[-np.inf, 0], [np.inf, 1]], [n, m], axis=1)
    ends = np.where(np.arange(height) < m, -WHITE_REACH if white else -np.inf, 0), np.zeros(height)
    program = Program(_beside(cone, own), n + m, ends, job, limits)
    optimum = program.maximise(np.repeat([0.0, 1.0], [n, m]))
    if optimum is None:
        raise Unresolved("a linear program that zero satisfies was found infeasible")
    return optimum.x[:n], optimum.x[n:] > 0.5, optimum.prices


def contradiction(matrix: Matrix, ends: tuple[np.ndarray, np.ndarray], job: Job) -> np.ndarray:
    """Multipliers that show why no point puts the rows between their ends: those of the least total violation."""
    (m, n), floored = matrix.shape, np.flatnonzero(np.isfinite(ends[0]))
    k = m + len(floored)
    violations = Entries(np.r_[np.arange(m), floored], n + np.arange(k), np.repeat([-1.0, 1.0], [m, k - m]))
    program = Program(_beside(matrix, violations), n + k, ends, job, (np.repeat([-np.inf, 0], [n, k]), np.inf))
    with suppress(Unresolved):
        if (optimum := program.maximise(np.repeat([0.0, -1.0], [n, k]))) is not None:
            return optimum.prices
    return np.zeros(m)  # which show nothing


def _beside(matrix: Matrix, further: Entries) -> Entries:
    row, column, data = map(np.concatenate, zip(Entries.of(matrix), further, strict=True))
    order = np.argsort(row, kind="stable")
    return Entries(row[order], column[order], data[order])
