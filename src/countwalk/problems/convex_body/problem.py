"""The problem itself: a membership test between two balls."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.request import check_number
from countwalk.problems.convex_body.balls import Ball, probe
from countwalk.problems.convex_body.membership import as_membership
from countwalk.problems.convex_body.trials import HitOrMiss
from countwalk.problems.polytope.inputs import as_labels
from countwalk.results.points import Points
from countwalk.runtime.job import Job

if TYPE_CHECKING:
    from countwalk.methods.chain_samples import Chains
    from countwalk.problems.convex_body.cooling import CoolingWalk

MAX_DIMENSION = 1000  # a volume takes d^3 tests or more
LEAST_RADIUS, BEYOND_RADIUS = 1e-100, 1e100  # so that squares are floats
RESOLUTION = 1e3  # the inner radius must be so many times the rounding error of its center


class ConvexBody:
    """The convex set of points x at which `contains(x)` is true.

    `contains` takes an array of d floats, and may be compiled by `numba.njit`, which is fastest by far and lets
    threads share the work. With `vectorized=True` it takes an array with a point in each row, and returns a truth
    value for each. It is asked about points outside the outer ball too.

    The ball of `inner_radius` about `center` must lie in the body, and the body in the ball of `outer_radius` about
    `outer_center`, which is `center` by default. Loose radii cost little.

    >>> import countwalk as cw
    >>> disc = cw.ConvexBody(lambda x: x @ x <= 1, center=[0, 0], inner_radius=0.5, outer_radius=2)
    >>> area = cw.volume(disc, rng=0)
    >>> area.guarantee, area.ln_low < math.log(math.pi) < area.ln_high
    ('proven', True)
    """

    samples_type = Points
    chain_methods = ("hit-and-run", "ball")

    def __init__(
        self,
        contains: Callable[[np.ndarray], Any],
        center: Any,
        inner_radius: float,
        outer_radius: float,
        *,
        outer_center: Any = None,
        vectorized: bool = False,
        names: Any = None,
    ) -> None:
        self._inner = _ball("center", center, "inner_radius", inner_radius)
        self._outer = _ball(
            "outer_center", center if outer_center is None else outer_center, "outer_radius", outer_radius
        )
        _check_nested(self._inner, self._outer)
        self.labels = as_labels(names, self.dimension)
        try:
            self._contains = as_membership(contains, self.dimension, vectorized)
            probe(self._contains, self._inner, self._outer)
        except InputError:
            raise
        except Exception as error:
            given = (
                f"rows of {self.dimension} coordinates" if vectorized else f"a point of {self.dimension} coordinates"
            )
            advice = (
                "leave out vectorized if it takes one point" if vectorized else "pass vectorized=True if it takes rows"
            )
            raise InputError(f"given {given}, contains raised {type(error).__name__}: {error}; {advice}") from error

    @property
    def dimension(self) -> int:
        return len(self._inner.center)

    def member(self, row: np.ndarray) -> list[float]:
        return row.tolist()

    def trials(self, job: Job) -> HitOrMiss:
        return HitOrMiss(self._contains.within(job), self._inner, self._outer)

    def prepare(self, job: Job) -> "CoolingWalk":
        from countwalk.problems.convex_body.cooling import CoolingWalk  # imports Numba
        from countwalk.problems.convex_body.rounding import round_body

        job.tick()
        body = self._contains.within(job), self._inner, self._outer
        return CoolingWalk(*body, round_body(*body, job), job)

    def walk(self) -> "CoolingWalk":
        return self.prepare(Job())

    def chains(self, method: str, job: Job) -> "Chains":
        from countwalk.problems.convex_body.chains import BallWalk, HitAndRun
        from countwalk.problems.convex_body.rounding import round_body

        contains = self._contains.within(job)
        rounded = round_body(contains, self._inner, self._outer, job)
        if method == "ball":
            return BallWalk(contains, self._outer, rounded, job)
        return HitAndRun(contains, self._outer, rounded)

    def __repr__(self) -> str:
        return f"<ConvexBody of dimension {self.dimension}, radii {self._inner.radius:g} to {self._outer.radius:g}>"


def _ball(center_name: str, center: Any, radius_name: str, radius: Any) -> Ball:
    check_number(radius_name, radius, LEAST_RADIUS, BEYOND_RADIUS)
    try:
        point = np.array(center, float)
    except (TypeError, ValueError, OverflowError):
        point = np.empty(0)
    if point.ndim != 1 or not 1 <= len(point) <= MAX_DIMENSION or not np.isfinite(point).all():
        raise InputError(f"{center_name} must be a list of 1 to {MAX_DIMENSION:,} finite numbers, such as np.zeros(d)")
    return Ball(point, float(radius))


def _check_nested(inner: Ball, outer: Ball) -> None:
    if len(inner.center) != len(outer.center):
        raise InputError(f"center has {len(inner.center)} coordinates, but outer_center has {len(outer.center)}")
    if math.dist(inner.center, outer.center) + inner.radius > outer.radius + outer.slack:
        raise InputError("the inner ball is not inside the outer ball; check the order of the radii")
    if inner.radius < RESOLUTION * inner.slack:
        raise InputError("inner_radius is too small for double precision so far from the origin; move the body there")
