"""A polytope prepared step by step, each step once and only when something needs it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.problems.polytope.algebra import factored, lengths, ln_gram_root
from countwalk.problems.polytope.body import Body
from countwalk.problems.polytope.centring import Unbounded, centred, ln_volume_bounds, refuse_escape
from countwalk.problems.polytope.facets import facet_poles
from countwalk.problems.polytope.frames import framed
from countwalk.problems.polytope.hulls import Triangulation, triangulated, triangulated_intersection
from countwalk.problems.polytope.inputs import System, vertex_offsets
from countwalk.problems.polytope.interior import relative_interior
from countwalk.problems.polytope.precision import MAX_BLUR, resolved
from countwalk.problems.polytope.programs import Unresolved
from countwalk.problems.polytope.rationals import exact_dimension, hull_volume, intersection_volume
from countwalk.problems.polytope.redundancy import without_implied, without_plain_repeats
from countwalk.problems.polytope.rounding import rounded
from countwalk.problems.polytope.scaling import FELT, NOISE, Scaled, scaled
from countwalk.runtime.job import SECOND, Job

if TYPE_CHECKING:
    from countwalk.problems.polytope.walk import HitAndRun

MAX_EXACT_DIMENSION = 10  # beyond it hardly any body with more facets than a simplex has a triangulation in reach
PRUNING_WORK = SECOND // 10
LARGE_CELLS = 10**6  # of a body whose walk takes a tenth of a second to lay out


class Shape(ABC):
    """`body` is None if there is no point, and has no rows if there is just one."""

    body: Body | None
    _framed: tuple[Body, tuple[float, float]] | None = None  # the walk's body, and the bounds on its volume
    _walk: "HitAndRun | None" = None

    @property
    def solid(self) -> Body:
        assert self.body is not None
        return self.body

    @abstractmethod
    def triangulation(self, work: float, job: Job) -> Triangulation | None:
        """In the coordinates of `body`, if it takes no more than about `work`."""

    @abstractmethod
    def fraction(self, pieces: Triangulation, work: float, job: Job) -> Fraction | None:
        """The volume of a full-dimensional body without rounding, if its input has none."""

    @abstractmethod
    def _centred(self, job: Job) -> Body: ...

    def walk(self, job: Job) -> "HitAndRun":
        """The axes turn on ties that rounding breaks, so the weights in a checkpoint hold only for the body in it."""
        from countwalk.problems.polytope.walk import HitAndRun  # imports Numba

        kept = job.keep("framed polytope", lambda: self._framed or self._frame(job))
        if self._walk is None or kept is not self._framed:
            body, ln_bounds = Body(*kept[0]), kept[1]
            call = job.caller(body.A.size > LARGE_CELLS)
            self._walk, self._framed = call(HitAndRun, body, ln_bounds), kept
        return self._walk

    def _frame(self, job: Job) -> tuple[Body, tuple[float, float]]:
        if self.body is None or self.body.dimension == 0:
            what = "empty" if self.body is None else "one point"
            raise TargetNotReached(f"the polytope is {what}, so nothing can walk in it; use the method auto")
        job.phase("rounding")
        body = self._centred(job)
        round_body = without_implied(rounded(without_plain_repeats(body), job), PRUNING_WORK, job)
        return framed(round_body, job), ln_volume_bounds(body)


def _centred_body(system: System, labels: Sequence[Hashable], job: Job) -> Body | None:
    rows = scaled(system, job)
    if rows is None or (body := relative_interior(system, rows, job)) is None:
        return None
    try:
        if body.dimension:
            body = _settled(body, rows, labels, job)
    except Unbounded as escape:
        ray = escape.direction / rows.scales
        ray /= np.abs(ray).max()
        crossed = rows.matrix @ ray > FELT * (rows.magnitudes @ np.abs(ray))
        rows.check_faint_terms(np.abs(ray), np.where(crossed, np.abs(rows.sides), np.inf))
        raise
    sizes = (np.abs(body.origin) + lengths(body.basis)) / rows.scales
    rows.check_faint_terms(np.maximum(sizes, 1), rows.magnitudes @ sizes + np.abs(rows.sides))
    return body


def _settled(first: Body, rows: Scaled, labels: Sequence[Hashable], job: Job) -> Body:
    try:
        return resolved(centred(first, labels, job), rows, labels, job)
    except Unresolved:  # rounding can close an unbounded body far away, and it then looks like a needle
        refuse_escape(first, labels, job)
        raise


class Intersection(Shape):
    """A polytope given by constraints."""

    def __init__(self, system: System, labels: Sequence[Hashable], job: Job) -> None:
        kept = job.keep("centred polytope", lambda: _centred_body(system, labels, job))
        self._system, self.body = system, None if kept is None else Body(*kept)

    def _centred(self, job: Job) -> Body:
        return self.solid

    def triangulation(self, work: float, job: Job) -> Triangulation | None:
        if self.solid.dimension > MAX_EXACT_DIMENSION:
            return None
        return triangulated_intersection(without_plain_repeats(self.solid).poles, work, job)

    def fraction(self, pieces: Triangulation, work: float, job: Job) -> Fraction | None:
        return intersection_volume(self._system, self.solid, pieces, work, job)


class Hull(Shape):
    """A polytope given by points. Its body has no rows until a walk needs them."""

    def __init__(self, points: np.ndarray, given: np.ndarray, labels: Sequence[Hashable], job: Job) -> None:
        self._labels, self._given, self.body = labels, given, None
        if len(points) == 0:
            return
        offsets, sizes = vertex_offsets(points, given)
        mean = offsets.mean(axis=0)
        moving = np.flatnonzero(np.abs(offsets).max(axis=0) > np.finfo(float).eps * sizes)
        # Every coordinate is measured against its own size, where its rounding errors are all alike.
        relative = (offsets - mean)[:, moving] / sizes[moving]
        corners, spreads, axes = factored(job, np.linalg.svd, relative, full_matrices=False)
        floor = math.sqrt(len(points) * len(moving))
        d = int((spreads > NOISE * floor / 10).sum())
        blurred = d > 0 and spreads[d - 1] * MAX_BLUR < np.finfo(float).eps * floor / 10
        if blurred or exact_dimension(given) not in (None, d):
            raise Unresolved("its thickness is near the rounding of its points")
        basis = np.zeros((points.shape[1], d))
        basis[moving] = sizes[moving, None] * axes[:d].T
        ln_unit = ln_gram_root(basis, job) + float(np.log(spreads[:d]).sum())
        self._corners = corners[:, :d]
        self.body = Body(np.zeros((0, d)), np.zeros(0), points[0] + mean, basis * spreads[:d], ln_unit, np.zeros(0))

    def triangulation(self, work: float, job: Job) -> Triangulation | None:
        return triangulated(self._corners, work, job)

    def fraction(self, pieces: Triangulation, work: float, job: Job) -> Fraction | None:
        return hull_volume(self._given, pieces, work, job)

    def _centred(self, job: Job) -> Body:
        poles = facet_poles(self._corners, job)
        if poles is None:
            raise TargetNotReached(
                f"the hull of {len(self._corners):,} points in dimension {self.solid.dimension} has too many facets to "
                "list; give the polytope by inequalities, or as a ConvexBody with a test of membership"
            )
        body = self.solid._replace(A=poles, b=np.ones(len(poles)), sources=np.arange(len(poles)))
        return centred(body, self._labels, job)
