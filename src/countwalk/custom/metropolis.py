"""Samples from a state space that is given by a start, a neighbour function and a weight."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.custom.coordinates import Coordinates
from countwalk.custom.space import Space, is_compiled
from countwalk.custom.states import StateProblem, listed
from countwalk.errors import InputError, TargetNotReached
from countwalk.methods.exact import Reduction
from countwalk.methods.textbook import Listing
from countwalk.problems.reductions import unsolved
from countwalk.runtime.job import SECOND, Job

if TYPE_CHECKING:
    from countwalk.chains import Chain

CHAIN_WORK = 20 * SECOND
PYTHON_LANES, COMPILED_LANES = 128, 512
SEARCHES, LONGEST_SEARCH = 32, 1024  # walks that look for other peaks, and the steps of the longest


class Metropolis(StateProblem):
    """The states that the starts reach through states of positive weight, each with a chance in proportion to it.

    A state is any hashable value. `neighbours(state)` lists the states one move away; moves must be mutual, and their
    number may vary. Give `weight` or `log_weight`, or neither for the uniform distribution. If the functions are
    compiled by `numba.njit`, so is the walk. `starts` are further states, such as other modes, for the checks.

    >>> import countwalk as cw
    >>> die = cw.Metropolis(1, lambda face: [face - 1, face + 1], lambda face: face if 1 <= face <= 6 else 0)
    >>> cw.sample(die, 1000, method="textbook", tv=1e-6).guarantee
    'proven'
    """

    def __init__(
        self,
        start: Hashable,
        neighbours: Callable[[Any], Iterable[Hashable]],
        weight: Callable[[Any], float] | None = None,
        *,
        log_weight: Callable[[Any], float] | None = None,
        starts: Iterable[Hashable] = (),
    ) -> None:
        self._space, self._roots = Space.weighted(start, neighbours, weight, log_weight), [start, *starts]
        for root in self._roots:
            if self._space.weigh(root) == -math.inf:
                raise InputError(f"a start must have a positive weight, and {root!r} has none")

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        explored = self._space.explore(self._roots, work, job)
        return unsolved(self) if explored is None else listed(explored[0], explored[1].log_weights)

    def textbook_walk(self) -> "SpaceWalk":
        return SpaceWalk(self._space, self._roots)

    def chain(self) -> "Chain":
        """The exact chain of the lazy walk. Its states are the problem's, the start first."""
        from countwalk.chains import Chain

        explored = self._space.explore(self._roots, CHAIN_WORK, Job())
        if explored is None:
            raise InputError("the states are too many to list; use a smaller instance")
        return Chain(explored[1].matrix, explored[0])


class SpaceWalk:
    """Implements `methods.textbook.Stepper`. A state array holds one object for each walk."""

    def __init__(self, space: Space, roots: Sequence[Hashable]) -> None:
        self._space, self.sweep, self.step_work = space, space.sweep, space.step_work
        self._roots = list(dict.fromkeys(roots))
        usual = COMPILED_LANES if is_compiled(space.walk) else PYTHON_LANES
        self.lanes = max(usual, len(self._roots) + 2 * SEARCHES)  # so that every far state has a walk
        self._peaks: np.ndarray | None = None

    def listing(self, work: float, job: Job) -> Listing | None:
        from scipy.sparse.csgraph import connected_components

        explored = self._space.explore(self._roots, work, job)
        if explored is not None and connected_components(explored[1].matrix, directed=False)[0] > 1:
            raise TargetNotReached("the moves do not connect the starts; add moves that do")
        return None if explored is None else explored[1]

    def starts(self, count: int) -> np.ndarray:
        return np.fromiter(self._roots[:1], object).repeat(count)

    def far_states(self, count: int, job: Job, random: np.random.Generator) -> np.ndarray:
        """The roots, and the landings of short and long wanderings from them, which are found once."""
        if self._peaks is None:
            space, roots = self._space, self._roots
            lengths = np.geomspace(4, max(LONGEST_SEARCH, space.sweep), SEARCHES).astype(int).tolist()
            ends = [space.wander(roots[k % len(roots)], steps, job, random) for k, steps in enumerate(lengths)]
            self._peaks = np.fromiter([*roots, *space.landings(ends, job, random)], object)
            self.coordinates = Coordinates([*roots, *self._peaks], space.weigh, job)
        return self._peaks[random.permutation(count) % len(self._peaks)]

    def advance(self, states: np.ndarray, steps: int, job: Job, random: np.random.Generator) -> None:
        self._space.advance(states, steps, job, random)
        job.tick(len(states) * steps * self.step_work)

    def members(self, states: np.ndarray) -> np.ndarray:
        return states[:, None]
