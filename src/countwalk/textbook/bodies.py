"""The naive method and the product estimator for a convex body."""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from countwalk.methods.naive import Superset
from countwalk.methods.stages import Link, Nesting
from countwalk.problems.convex_body.balls import Ball, check_enclosed, unit_ball
from countwalk.problems.convex_body.membership import Membership
from countwalk.problems.convex_body.trials import COORDINATE_WORK, OVERSIZE, POINT_WORK, HitOrMiss
from countwalk.runtime.job import Job
from countwalk.textbook.ball import BallWalk
from countwalk.textbook.regions import Region, as_region

TYPICAL_SWEEPS = 8  # of a walk that gives one sample; it affects only the forecast of the cost


def superset(body: Any) -> Superset:
    """A ball a little larger than the outer one, so that the user's promise about that is tested too."""
    region = as_region(body)
    d = region.dimension
    ball = Ball(region.outer.center, region.outer.radius * OVERSIZE ** (1 / d))

    def propose(count: int, random: np.random.Generator) -> np.ndarray:
        return ball.center + ball.radius * unit_ball(count, d, random)

    def inside(points: np.ndarray) -> np.ndarray:
        verdicts = region.contains(points)
        check_enclosed(points[verdicts], region.outer)
        return verdicts

    work = region.contains.work + POINT_WORK + COORDINATE_WORK * d
    return Superset("a ball around the body", region.ln_unit + ball.ln_volume, propose, inside, work, region.points)


def nesting(body: Any, job: Job) -> Nesting:
    """The body within balls that at most double in volume, from the inner one. By convexity a share is at least 1/2.

    The last ball is a little larger than the outer one, so that the user's promise about that is tested too.
    """
    region = as_region(body)
    inner, outer, walk = region.inner, region.outer, BallWalk(region)
    reach = OVERSIZE ** (1 / region.dimension) * (outer.radius + math.dist(inner.center, outer.center)) / inner.radius
    radii = inner.radius * reach ** np.linspace(0, 1, 1 + math.ceil(region.dimension * math.log2(reach)))
    links = [
        Link(f"radius {ball.radius:.6g}", partial(_Within, region, ball), partial(_holds, smaller))
        for smaller, ball in pairwise(Ball(inner.center, radius) for radius in radii.tolist())
    ]
    return Nesting(region.ln_unit + inner.ln_volume, links, True, TYPICAL_SWEEPS * walk.sweep * walk.step_work)


def _holds(ball: Ball, points: np.ndarray) -> np.ndarray:
    offsets = points - ball.center
    return np.einsum("ij,ij->i", offsets, offsets) <= ball.radius**2


class _Within:
    """The part of a region in a ball. It offers only samplers whose points are independent, as the estimator needs."""

    def __init__(self, region: Region, ball: Ball) -> None:
        def contains(points: np.ndarray) -> np.ndarray:
            verdicts = _holds(ball, points)
            if verdicts.any():
                verdicts[verdicts] = region.contains(points[verdicts])
                check_enclosed(points[verdicts], region.outer)
            return verdicts

        d = region.dimension
        test, self.labels = Membership(contains, d, vectorized=True), range(d)
        test.work += region.contains.work
        self._region = Region(self.labels, test, region.inner, ball, np.zeros(d), np.eye(d))

    def trials(self, job: Job) -> HitOrMiss:
        return HitOrMiss(self._region.contains, self._region.inner, self._region.outer)

    def textbook_walk(self) -> BallWalk:
        return BallWalk(self._region)
