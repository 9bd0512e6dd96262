"""The naive method: sample a known superset, and scale the share that lands in the set.

These are bounded trials whose proposal has made no effort, so the stopping rule and the rejection sampler are those
of `methods.bounded`, and the answers are proven or exact. The cost is |superset| / |set| trials for each hit.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from countwalk.methods.bounded import Bounded, Draw
from countwalk.methods.estimate import Estimate
from countwalk.methods.method import Block, Declined, Method
from countwalk.runtime.job import SECOND, Job

DRAW_WORK = SECOND // 500  # long enough to hide Python's overhead, and short enough to stop on time
MAX_TRIALS = 2**14  # in one draw


@dataclass(frozen=True)
class Share:
    """The one ratio of the naive method."""

    name: str  # of the superset
    share: float


@dataclass(frozen=True, eq=False)
class Superset:
    """What `problem.superset()` returns. It implements `bounded.Trials`, and is its own `Triable`."""

    name: str
    ln_bound: float  # ln of the superset's size, or of its total weight
    propose: Callable[[int, np.random.Generator], np.ndarray]  # so many exact samples of it
    weigh: Callable[[np.ndarray], np.ndarray]  # whether each is in the set, or its share in [0, 1] of that weight
    work: float  # of one trial
    rows: Callable[[np.ndarray], np.ndarray] = np.asarray  # proposals as rows of samples

    ln_floor = -math.inf
    rival_work = math.inf

    def trials(self, job: Job) -> "Superset":
        return self

    def draw(self, random: np.random.Generator) -> Draw:
        count = int(min(MAX_TRIALS, max(1, DRAW_WORK / self.work)))
        points = self.propose(count, random)
        return Draw(self.weigh(points).astype(float), lambda kept: self.rows(points[kept]), count * self.work)


class Naive(Method):
    name = "naive"
    _bounded: Bounded | None = None

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return hasattr(problem, "superset")

    def _start(self) -> Bounded:
        """The same method each time, so that a tighter request goes on from its evidence."""
        self._bounded = self._bounded or Bounded(self.problem.superset(), self.request, self.job)
        self._bounded.request = self.request
        return self._bounded

    def estimates(self) -> Iterator[Estimate]:
        bounded = self._start()
        superset = bounded.problem
        for estimate in _explained(bounded.estimates()):
            share = math.exp(estimate.ln - superset.ln_bound)
            yield replace(estimate, stages=(Share(superset.name, share),))

    def blocks(self, n: int) -> Iterator[Block]:
        return _explained(self._start().blocks(n))

    def fallback(self) -> Estimate:
        return super().fallback() if self._bounded is None else self._bounded.fallback()


def _explained(outcomes: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from outcomes
    except Declined as declined:
        raise Declined(f"the set is too small a share of its superset for the naive method: {declined}") from None
