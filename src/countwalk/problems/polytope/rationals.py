"""Exact arithmetic for input that is exact: integers, fractions, and floats that are whole numbers."""

import math
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from countwalk.problems.polytope.body import Body
from countwalk.problems.polytope.hulls import MAX_HULL_WORK, Triangulation
from countwalk.problems.polytope.inputs import WHOLE_FLOATS, System
from countwalk.problems.polytope.matrices import as_dense
from countwalk.runtime.job import Job

MAX_EXACT_CELLS, CELL_WORK = 50_000, 500  # of a rational matrix, and the work of one entry of one
TIGHT, SLIVER = 1e-8, 1e-6  # relative sizes that may be zero: of a slack, and of a simplex


def _rational(entries: np.ndarray) -> Any:
    """A matrix over the rationals, or None if an entry is not exact or there are too many."""
    if not 0 < entries.size <= MAX_EXACT_CELLS:
        return None
    values = entries.ravel().tolist()
    if not all(isinstance(each, Rational) or (abs(each) < WHOLE_FLOATS and each % 1 == 0) for each in set(values)):
        return None
    from flint import fmpq, fmpq_mat

    known = {
        each: fmpq(int(each.numerator), int(each.denominator)) if isinstance(each, Rational) else fmpq(int(each))
        for each in set(values)
    }
    return fmpq_mat(len(entries), entries.shape[1], [known[each] for each in values])


def _given_rows(system: System, sources: np.ndarray) -> np.ndarray:
    """Rows (a, b) of the user's constraints, unrounded, numbered as in `Scaled.sources`."""
    A, b, A_eq, b_eq, low, high = system.given
    m, n = A.shape
    rows = np.zeros((len(sources), n + 1), object)
    for row, source in zip(rows, sources.tolist(), strict=True):
        if source < m:
            row[:n], row[n] = as_dense(A[source : source + 1])[0], b.item(source)
        elif source < m + n:
            row[source - m], row[n] = -1, -low[source - m]
        elif source < m + 2 * n:
            row[source - m - n], row[n] = 1, high[source - m - n]
        else:
            place = source - m - 2 * n
            row[:n], row[n] = as_dense(A_eq[place : place + 1])[0], b_eq.item(place)
    return rows


def refutes_flat(system: System, sources: np.ndarray, rank: int, prices: np.ndarray, inequalities: int) -> bool:
    """Whether the rows are exact, and yet have another rank or fail to make their first `inequalities` equalities.

    That takes prices, positive on those, that sum the rows to zero. The rounded prices of the dependent rows are
    taken as they are, and fix the others exactly.
    """
    if (matrix := _exact_rows(system, sources)) is None:
        return False
    reduced, exact_rank = matrix.transpose().rref()
    if exact_rank != rank or inequalities == 0:
        return exact_rank != rank
    from flint import fmpq

    table = np.array(reduced.tolist()[:rank], object)
    pivots = np.array([next(k for k, entry in enumerate(row) if entry) for row in table])
    exact = np.array([fmpq(*price.as_integer_ratio()) for price in prices.tolist()], object)
    exact[pivots] -= table @ exact
    return not min(exact[:inequalities]) > 0


def exact_dimension(points: np.ndarray) -> int | None:
    """Of the affine hull of the points, if they are exact."""
    matrix = _rational(np.c_[points, np.ones(len(points), int)])
    return None if matrix is None else matrix.rank() - 1


def intersection_volume(system: System, body: Body, pieces: Triangulation, work: float, job: Job) -> Fraction | None:
    """The volume of a full-dimensional polytope, if it is exact and its triangulation stands an exact test."""
    rows = _exact_rows(system, body.sources) if _affordable(pieces, len(body.b), work) else None
    if rows is None:
        return None
    table, d, new, columns = rows.tolist(), body.dimension, type(rows), rows.transpose()
    poles, corners, touching = body.poles, [], []
    for corner in pieces.corners:
        job.tick()
        tight = np.flatnonzero(poles @ corner > 1 - TIGHT).tolist()
        solved, rank = new(len(tight), d + 1, [entry for row in tight for entry in table[row]]).rref()
        if rank != d or solved[d - 1, d - 1] != 1:
            return None
        corners.append([solved[k, d] for k in range(d)])
        touching.append(_touching(new(1, d + 1, [*corners[-1], -1]) * columns))
        if touching[-1] is None:
            return None
    return _total(corners, np.array(touching), pieces, job)


def hull_volume(points: np.ndarray, pieces: Triangulation, work: float, job: Job) -> Fraction | None:
    """The same for the full-dimensional hull of points."""
    matrix = _rational(points) if _affordable(pieces, len(pieces.sizes), work) else None
    if matrix is None:
        return None
    corners, d, new = matrix.tolist(), points.shape[1], type(matrix)
    offsets = _about_mean(corners)
    rows, touching = new([[*offset, -1] for offset in offsets]), []
    for simplex in pieces.simplices:
        job.tick()
        if (facet := new([offsets[k] for k in simplex.tolist()])).det() != 0:
            touching.append(_touching(rows * new(d + 1, 1, [*facet.solve(new(d, 1, [1] * d)).entries(), 1])))
            if touching[-1] is None:
                return None
    return _total(corners, np.array(touching).T, pieces, job)


def _touching(excesses: Any) -> np.ndarray | None:
    """Which corners are on which facets, from their excesses over them. None if one is outside."""
    values = excesses.entries()
    return None if max(values) > 0 else np.array([not value for value in values])


def _total(corners: list[list[Any]], touching: np.ndarray, pieces: Triangulation, job: Job) -> Fraction | None:
    """Sum the simplices. None unless each lies in a facet, or if a joggle could have flipped one."""
    from flint import fmpq, fmpq_mat

    offsets, total = np.array(_about_mean(corners), object), fmpq(0)
    d, solid = offsets.shape[1], pieces.sizes >= SLIVER * pieces.sizes.max()
    for first, stop in job.slices(len(solid), CELL_WORK * d * d):
        simplices = pieces.simplices[first:stop]
        sizes = np.array([abs(fmpq_mat(d, d, each).det()) for each in offsets[simplices].reshape(-1, d * d).tolist()])
        if any(sizes[~(solid[first:stop] & touching[simplices].all(axis=1).any(axis=1))]):
            return None
        total += sizes.sum()
    return Fraction(int(total.p), int(total.q)) / math.factorial(len(corners[0]))


def _about_mean(corners: list[list[Any]]) -> list[list[Any]]:
    table = np.array(corners, object)
    return (table - table.sum(axis=0) / len(table)).tolist()


def _affordable(pieces: Triangulation, facets: int, work: float) -> bool:
    cells = facets * len(pieces.corners) + len(pieces.sizes) * pieces.corners.shape[1] ** 2
    return CELL_WORK * cells <= min(work, MAX_HULL_WORK)


def _exact_rows(system: System, sources: np.ndarray) -> Any:
    return _rational(_given_rows(system, sources)) if len(sources) * len(system.low) <= MAX_EXACT_CELLS else None
