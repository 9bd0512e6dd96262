"""Whether double precision resolves a centred body, and the correction of its equalities until it does."""

from collections.abc import Hashable, Sequence

import numpy as np

from countwalk.problems.polytope.algebra import blocks, lengths, product
from countwalk.problems.polytope.body import Body
from countwalk.problems.polytope.centring import centred
from countwalk.problems.polytope.equalities import least_squares
from countwalk.problems.polytope.inputs import check_size
from countwalk.problems.polytope.matrices import Entries, as_dense
from countwalk.problems.polytope.programs import Unresolved
from countwalk.problems.polytope.scaling import NOISE, Scaled
from countwalk.runtime.job import Job

MAX_BLUR = 1e-4  # the most that rounding may move a slack, relative to that slack at the centre
MAX_CORRECTION = 0.5  # of a slack; one that moves further was never known
ROUNDING = np.finfo(float).eps / 2


def resolved(body: Body, scaled: Scaled, labels: Sequence[Hashable], job: Job) -> Body:
    """The body with its equalities polished. Raises `Unresolved` if rounding blurs a slack.

    A bound that is a float is subtracted exactly, unless equalities tie its variable to others and to their errors.
    Whether they reach it is seen by polishing twice, but only bounds can show that rounding has not closed a ray.
    """
    places, extents = np.searchsorted(scaled.sources, body.sources), lengths(body.basis)
    equalities = scaled.general.copy()
    equalities[places] = False
    tied = scaled.variables_in(equalities) & (extents > 0)
    sizes = (np.abs(body.origin) + extents) / scaled.scales
    rounded = ~scaled.exact | scaled.rows_with(tied)
    own = ROUNDING * (rounded * (scaled.magnitudes @ sizes))[places] / body.b
    shared = ROUNDING * (scaled.magnitudes @ tied)[places] * sizes[tied].max(initial=0) / body.b
    if (own + shared).max() <= MAX_BLUR:
        once = _polished(body, scaled, NOISE, job)
        return once if once is body or _moved(body, once, job) <= MAX_BLUR else body
    if own.max() <= MAX_BLUR and shared.max() <= MAX_CORRECTION and np.isfinite(scaled.box[:, tied]).all():
        once = _polished(body, scaled, 0, job)
        if _moved(body, once, job) <= MAX_CORRECTION and _moved(once, _polished(once, scaled, 0, job), job) <= MAX_BLUR:
            return centred(once, labels, job)
    raise Unresolved("its thickness is near the rounding of its coefficients")


def _polished(body: Body, scaled: Scaled, tolerance: float, job: Job) -> Body:
    """The body, with each equality met to the rounding of its own terms, and not only of the largest in any.

    A trace flux, a billionth of the others, would otherwise balance to a few digits. Each variable is corrected in
    proportion to its size.
    """
    job.tick()
    places = np.searchsorted(scaled.sources, body.sources)
    if (frame := _corrected_frame(body, scaled, places, tolerance, job)) is None:
        return body
    rows, origin, basis = scaled.matrix[places], frame[:, 0], frame[:, 1:].copy()
    A, b = product(rows, basis, job), scaled.sides[places] - rows @ origin
    basis *= scaled.scales[:, None]
    return body._replace(A=A, b=b, origin=origin * scaled.scales, basis=basis)


def _corrected_frame(body: Body, scaled: Scaled, places: np.ndarray, tolerance: float, job: Job) -> np.ndarray | None:
    """The origin beside the basis, in scaled units. None if they meet the rows outside `places` already."""
    moving = np.count_nonzero(body.basis, axis=1) > 0
    live = scaled.rows_with(moving)
    live[places] = False
    if not live.any():
        return None
    equalities, frame = scaled.matrix[live], np.column_stack([body.origin, body.basis]) / scaled.scales[:, None]
    sizes, residuals = lengths(frame), product(equalities, frame, job)
    residuals[:, 0] -= scaled.sides[live]
    terms = abs(equalities) @ sizes
    residuals /= terms[:, None]
    if np.abs(residuals).max() <= tolerance:
        return None
    row, column, data = Entries.of(equalities)
    weighted = Entries(row, column, data * sizes[column] / terms[row]).matrix(*equalities.shape)[:, moving]
    if tolerance == 0:  # the correction is to measure the rounding, so none of it may be damped
        check_size("the equalities", *weighted.shape)
        weighted = as_dense(weighted)
    frame[moving] -= sizes[moving, None] * least_squares(weighted, residuals, job)
    return frame


def _moved(before: Body, after: Body, job: Job) -> float:
    """The largest change in a row, relative to its slack."""
    changes = np.abs(after.b - before.b)
    for rows in blocks(len(before.b), before.dimension, 1, job):
        changes[rows] = np.maximum(changes[rows], np.abs(after.A[rows] - before.A[rows]).max(axis=1))
    return float((changes / before.b).max())
