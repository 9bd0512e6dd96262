"""The ball walk in a convex body, as it stands: with no rounding of the body and no tuning of the radius."""

import math
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.request import check_number
from countwalk.problems.convex_body.balls import directions
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import Job
from countwalk.runtime.noise import in_ball
from countwalk.textbook.base import TextbookWalk
from countwalk.textbook.regions import as_region

RADIUS_FACTOR = 2.0  # times the inner radius over sqrt(d): about half the proposals in a cube are then accepted
OFF_HULL = 1e-9  # a start may be this far from a flat polytope, relative to its size and place
BISECTIONS = 20  # of a ray, to find the boundary
BLOCK_CELLS = 2**16  # coordinates of proposals that are drawn at a time, which stay in the cache
COORDINATE_WORK = 2


@kernel
def _jump(machine: Any, inside: np.ndarray, count: int, points: np.ndarray) -> int:
    """Take the jumps that `inside` allows, and propose the next ones. See `convex_body.membership`."""
    columns, jumps, radius, clock = machine
    step, lanes = clock[0], np.uint64(len(points))
    for k in range(np.uint64(len(columns))):
        for lane in range(lanes if step > 0 else np.uint64(0)):
            columns[k, lane] += radius * jumps[k, step - 1, lane] * inside[lane]
        for lane in range(lanes if step < jumps.shape[1] else np.uint64(0)):
            points[lane, k] = columns[k, lane] + radius * jumps[k, step, lane]
    clock[0] += 1
    return len(points) * (step < jumps.shape[1])


class BallWalk(TextbookWalk):
    """Propose a uniform point within `radius`, and stay if it is outside the body.

    A point is an array of coordinates. The start is the inner ball's center, and a flat polytope is walked in its hull.
    """

    def __init__(self, problem: Any, *, radius: float | None = None) -> None:
        region = self._region = as_region(problem)
        self._contains, self._inner, self._outer = region.contains, region.inner, region.outer
        self._start, d = self._inner.center, len(self._inner.center)
        self.radius = RADIUS_FACTOR * self._inner.radius / math.sqrt(d) if radius is None else radius
        check_number("radius", self.radius, np.finfo(float).tiny, math.inf)
        self.sweep, self.step_work = d * d, self._contains.work + COORDINATE_WORK * d

    def advance(self, states: np.ndarray, steps: int, job: Job, random: np.random.Generator) -> None:
        (lanes, d), columns = states.shape, states.T.copy()
        block = max(1, BLOCK_CELLS // states.size)
        for done in range(0, steps, block):
            jumps = in_ball(d, min(block, steps - done) * lanes, random).reshape(d, -1, lanes)
            self._contains.run(_jump, (columns, jumps, float(self.radius), np.zeros(1, np.int64)), lanes)
            job.tick(jumps[0].size * self.step_work)
        states[:] = columns.T

    def listing(self, work: float, job: Job) -> None:
        """The states are a continuum."""

    def far_states(self, count: int, job: Job, random: np.random.Generator) -> np.ndarray:
        """Points near the boundary, on random rays from the start."""
        states, stride = self.starts(count), self._outer.radius * directions(count, len(self._start), random)
        for _ in range(BISECTIONS):
            states += stride * self._contains(states + stride)[:, None]
            stride /= 2
        return states

    def coordinates(self, states: np.ndarray) -> np.ndarray:
        offsets = (states - self._outer.center) / (2 * self._outer.radius)
        return np.column_stack([offsets + 0.5, np.linalg.norm(states - self._start, axis=1) / (2 * self._outer.radius)])

    def rows(self, states: np.ndarray) -> np.ndarray:
        return self._region.points(states)

    def _point(self, state: np.ndarray) -> np.ndarray:
        return self._region.points(state)

    def _state(self, point: Any) -> np.ndarray:
        point, region = np.array(point, float), self._region
        if point.shape == region.origin.shape:
            state, slack = region.locate(point), OFF_HULL * (region.outer.radius + np.linalg.norm(point))
            if np.linalg.norm(region.points(state) - point) <= slack and self._contains(state[None])[0]:
                return state
        raise InputError(f"the walk must stand at a point of the body, with {len(region.origin)} coordinates")
