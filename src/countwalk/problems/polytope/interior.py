"""From constraints to the affine hull and a point of the relative interior.

A feasible point is refined until it errs by rounding alone. The hidden equalities are then those of the cone of the
rows that are tight there. A cone has no size, so a thin body is never mistaken for a flat one by a solver's tolerance.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.linalg import cho_solve

from countwalk.problems.polytope.algebra import gram_root, ln_gram_root, product
from countwalk.problems.polytope.body import Body
from countwalk.problems.polytope.certificates import proves_empty, proves_flat
from countwalk.problems.polytope.equalities import affine_hull, least_squares
from countwalk.problems.polytope.inputs import System, check_size
from countwalk.problems.polytope.matrices import Entries
from countwalk.problems.polytope.programs import Program, Unresolved, contradiction, opening
from countwalk.problems.polytope.rationals import refutes_flat
from countwalk.problems.polytope.scaling import NOISE, ULPS, Scaled, whitened
from countwalk.runtime.job import Job

REFINEMENTS = 12  # each gains about nine digits
DEAR_CELLS = 20_000  # of a dense matrix, on which the simplex method is then far slower than Newton's
GUESS_STEPS, GUESS_SHARE = 60, 0.9  # a step goes this share of the way to a zero slack
STALLED = 1e4  # steps so many times too long are those of a flat or empty body
STIFFNESS = 1e-3  # an equality pulls as a slack of this share of the least would
LEFT_BEHIND = 0.01  # how far a row may lag, of the unit by which a direction should leave it


def relative_interior(system: System, scaled: Scaled, job: Job) -> Body | None:
    """The body in its affine hull, or None if it is empty."""
    for shared in (True, False):
        u = _feasible_point(scaled, shared, job)
        if u is None:
            return None
        slacks, noise = scaled.sides - scaled.matrix @ u, scaled.noise(u, shared)
        tight = np.flatnonzero((slacks <= noise)[: scaled.inequalities])
        found = _way_in(scaled, u, tight, job)
        if found is not None:
            break
    else:
        raise Unresolved("it cannot be told from a flat one")
    direction, hidden, prices = found
    equalities = np.concatenate([hidden, np.arange(scaled.inequalities, len(slacks))])
    u, free, basis = affine_hull(scaled.matrix[equalities], scaled.sides[equalities], u, job)
    prices = prices * scaled.factors[equalities]
    if refutes_flat(system, scaled.sources[equalities], len(u) - len(free), prices, len(hidden)):
        raise Unresolved("its exact coefficients make it thin or empty where their roundings make it flat")
    job.tick()
    rows = np.delete(np.arange(scaled.inequalities), hidden)
    check_size("the inequalities and bounds", len(rows), len(free))
    A, b = product(scaled.matrix[rows], basis, job), (scaled.sides - scaled.matrix @ u)[rows]
    kept = A.any(axis=1) | (np.abs(b) > noise[rows])  # the others are equalities too, which the rest imply
    rows, A, b = rows[kept], A[kept], b[kept]
    basis *= scaled.scales[:, None]
    ln_unit = float(np.log(scaled.scales).sum()) if len(free) == len(u) else ln_gram_root(basis, job)
    body = Body(A, b, u * scaled.scales, basis, ln_unit, scaled.sources[rows])
    rates = np.where(np.isin(rows, tight), 0, A @ direction[free])
    blocking = rates > ULPS * np.abs(direction).max()
    reach = (b[blocking] / rates[blocking]).min() if blocking.any() else 1 + np.abs(u).max()
    return body.shifted(reach / 2 * direction[free])


def _feasible_point(scaled: Scaled, shared: bool, job: Job) -> np.ndarray | None:
    """Each round magnifies what is left of the violations to size one, and solves for a correction."""
    m, n = scaled.matrix.shape
    u, equality = np.zeros(n), np.arange(m) >= scaled.inequalities
    if isinstance(scaled.matrix, np.ndarray) and m * n > DEAR_CELLS:
        u = _guess(scaled, equality, job)
    for _ in range(REFINEMENTS):
        u = np.clip(u, *scaled.box)  # a bound of zero has no noise, so it must be met exactly
        slacks, noise = scaled.sides - scaled.matrix @ u, scaled.noise(u, shared)
        violations = np.where(equality, np.abs(slacks), -slacks)
        if (violations <= noise).all():
            return u
        worst, (matrix, back) = violations[violations > noise].max(), whitened(scaled.matrix, job)
        # A violation that is noise may stay, so that a flat body is not made empty by rounding.
        # More room is the last resort: what several rows take of it adds up in another, which then seems not tight.
        least = np.where(violations > noise, 0, np.maximum(0, violations))
        for room in (least, np.maximum(noise / 4, least)):
            ends = np.where(equality, slacks - room, -np.inf) / worst, (slacks + room) / worst
            program = Program(Entries.of(matrix), matrix.shape[1], ends, job)
            with suppress(Unresolved):  # the solver often ends without a verdict where there is no point
                if (optimum := program.maximise(np.zeros(matrix.shape[1]))) is not None:
                    break
        else:
            scaled.check_faint_terms(np.maximum(np.abs(u), 1), worst)  # they might have made up the violation
            for rows in (scaled.matrix, matrix):  # either can defeat the solver
                if proves_empty(scaled, u, room + NOISE * worst, contradiction(rows, ends, job), job):
                    return None
            break
        u = u + worst * back(optimum.x)
    raise Unresolved("no point meets its constraints to within rounding, and none is ruled out")


def _guess(scaled: Scaled, equality: np.ndarray, job: Job) -> np.ndarray:
    """A point strictly inside, by Newton's method from outside, or else zero.

    It heads for the analytic centre with positive slacks of its own, and a whole step makes those the true ones.
    """
    matrix, sides, u = scaled.matrix, scaled.sides, np.zeros(scaled.matrix.shape[1])
    if not (worst := np.where(equality, np.abs(sides), -sides).max()) > 0 or equality.all():
        return u
    slacks, inequalities = np.maximum(sides, worst), slice(scaled.inequalities)
    for _ in range(GUESS_STEPS):
        slacks[equality] = STIFFNESS * slacks[inequalities].min()
        if (root := gram_root(matrix, 1 / slacks, job)) is None:
            break
        excess = matrix @ u - sides
        step = -cho_solve((root, False), ((2 * ~equality + excess / slacks) / slacks) @ matrix, check_finite=False)
        falls = (1 + (excess + matrix @ step) / slacks)[inequalities]
        if falls.max() < 1:
            return u + step
        if not falls.max() < STALLED:
            break
        u += (length := GUESS_SHARE / falls.max()) * step
        slacks[inequalities] *= 1 - length * falls
    return 0 * u


def _way_in(scaled: Scaled, u: np.ndarray, tight: np.ndarray, job: Job) -> tuple[np.ndarray, ...] | None:
    """A direction from u into the relative interior, and the hidden equalities. None if those fail their proof.

    Also the proof: a price for each of them, and then for each stated equality.
    """
    chosen = np.concatenate([tight, np.arange(scaled.inequalities, len(scaled.sides))])
    matrix, targets = scaled.matrix[chosen], -1.0 * (chosen < scaled.inequalities)
    none_hidden = tight[:0], np.zeros(len(chosen) - len(tight))
    if len(tight) == 0:
        return 0 * u, *none_hidden
    if len(chosen) <= len(u):  # independent rows can all be left at once
        direction = least_squares(matrix, targets, job)
        if np.abs(matrix @ direction - targets).max() < min(NOISE * np.abs(direction).max(), LEFT_BEHIND):
            return direction, *none_hidden
    cone, back = whitened(matrix, job)
    # A narrow cone needs a longer direction after all, and whitening can itself defeat the solver.
    attempts: list[Any] = [] if cone is matrix else [(cone, True, back), (cone, False, back)]
    for rows, white, mapped in [*attempts, (matrix, False, np.asarray)]:
        try:
            direction, opens, prices = opening(rows, len(tight), white, job)
        except Unresolved:
            continue
        closed = np.concatenate([~opens, np.ones(len(chosen) - len(tight), bool)])
        if opens.all() or proves_flat(scaled, u, chosen[closed], prices[closed], job):
            return mapped(direction), tight[~opens], prices[closed]
    return None
