"""The chains that give samples, in the frame that rounds the body. Each implements `Chains` of `chain_samples`."""

import math
from abc import ABC, abstractmethod

import numpy as np

from countwalk.problems.convex_body.balls import Ball, check_enclosed
from countwalk.problems.convex_body.membership import Membership
from countwalk.problems.convex_body.rounding import Rounded
from countwalk.problems.convex_body.walkers import Walkers, jump_work, move_work
from countwalk.runtime.job import Job

LANE_SHARE = 4  # a batch of chains is this many times smaller than one of anneals, since each needs a burn-in
# The share of proposals at which a ball walk travels furthest falls from about a half on a line to a sixth in a cube.
ACCEPTANCE = 0.25
TUNING_ROUNDS, TUNING_STEPS = 24, 2


class _Chains(ABC):
    step_work: float

    def __init__(self, contains: Membership, outer: Ball, rounded: Rounded) -> None:
        self._contains, self._outer, self._frame, self._cloud = contains, outer, rounded.frame, rounded.cloud
        self._dimension, self.lanes = len(outer.center), contains.lanes // LANE_SHARE

    @abstractmethod
    def _step(self, walkers: Walkers, steps: int, random: np.random.Generator) -> None: ...

    def start(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """A state holds the walkers in the frame's coordinates and in the user's, in which they were tested."""
        y = random.permutation(self._cloud)[: self.lanes]
        return np.stack([y, self._frame.points(y)])

    def draw(self, state: np.ndarray, count: int, thinning: int, random: np.random.Generator, job: Job) -> np.ndarray:
        walkers, draws = Walkers(self._contains.within(job), self._frame, state[0]), np.empty((count, *state[0].shape))
        walkers.x[:] = state[1]
        for draw in draws:
            for first, stop in job.slices(thinning, self.step_work):
                self._step(walkers, stop - first, random)
            draw[:] = walkers.y
        state[:] = walkers.y, walkers.x
        return draws

    def points(self, draws: np.ndarray) -> np.ndarray:
        check_enclosed(points := self._frame.points(draws), self._outer)
        return points


class HitAndRun(_Chains):
    """A step is a move along each axis."""

    def __init__(self, contains: Membership, outer: Ball, rounded: Rounded) -> None:
        super().__init__(contains, outer, rounded)
        self.step_work = self.lanes * self._dimension * move_work(contains, self._dimension)

    def _step(self, walkers: Walkers, steps: int, random: np.random.Generator) -> None:
        walkers.sweep(steps, random)


class BallWalk(_Chains):
    """A step is d proposals. The radius is fixed before any chain starts, so each keeps the uniform distribution."""

    def __init__(self, contains: Membership, outer: Ball, rounded: Rounded, job: Job) -> None:
        super().__init__(contains, outer, rounded)
        self.step_work = self.lanes * self._dimension * jump_work(contains, self._dimension)
        self.radius = self._tuned_radius(job)

    def _tuned_radius(self, job: Job) -> float:
        """Robbins and Monro's search, from the radius of a window."""
        walkers, radius = Walkers(self._contains, self._frame, self._cloud), float(self._frame.windows.mean()) / 2
        random = job.random()
        for done in range(TUNING_ROUNDS):
            radius *= math.exp(4 * (walkers.jump(radius, TUNING_STEPS, random) - ACCEPTANCE) / math.sqrt(1 + done))
            job.tick()
        return radius

    def _step(self, walkers: Walkers, steps: int, random: np.random.Generator) -> None:
        walkers.jump(self.radius, steps * self._dimension, random)
