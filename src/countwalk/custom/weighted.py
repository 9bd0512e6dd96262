"""The total weight of a set of known size, by annealing from the uniform distribution."""

import math
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from countwalk.custom.coordinates import Coordinates
from countwalk.custom.metropolis import PYTHON_LANES, SEARCHES
from countwalk.custom.pacing import paced
from countwalk.custom.space import Space
from countwalk.custom.states import DRAW_WORK, StateProblem, listed
from countwalk.errors import InputError, TargetNotReached
from countwalk.methods.exact import Reduction
from countwalk.methods.request import check_integer
from countwalk.methods.walks import SEGMENTS
from countwalk.problems.reductions import unsolved
from countwalk.runtime.job import Job

SEARCH_DRAWS = 4096  # in which to find states of positive weight to climb from
SPARE_ROUNDS = 20  # size x (ln size + this) uniform draws miss some state with a chance below e^-20


class WeightedSet(StateProblem):
    """A set of `size` states with weights, whose count is their sum.

    `draw(random)` returns an exactly uniform state, given a NumPy Generator. The other arguments are those of
    `Metropolis`. Give the heaviest states that you know of as `starts`: the checks anneal back from them.
    """

    _found: list[Hashable] | None = None

    def __init__(
        self,
        size: int,
        draw: Callable[[np.random.Generator], Hashable],
        neighbours: Callable[[Any], Iterable[Hashable]],
        weight: Callable[[Any], float] | None = None,
        *,
        log_weight: Callable[[Any], float] | None = None,
        starts: Iterable[Hashable] = (),
    ) -> None:
        check_integer("size", size, 1, math.inf)
        space, starts = Space.weighted(draw(np.random.default_rng(0)), neighbours, weight, log_weight), list(starts)
        for start in starts:
            if space.weigh(start) == -math.inf:
                raise InputError(f"a start must have a positive weight, and {start!r} has none")
        self._size, self._draw, self._space, self._starts = size, draw, space, starts

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        """List a small set by drawing from it, which rests on no moves."""
        if self._size > work or (draws := self._size * (math.log(self._size) + SPARE_ROUNDS)) * DRAW_WORK > work:
            return unsolved(self)
        random = np.random.default_rng(0)
        states = list(dict.fromkeys(self._draw(random) for _ in paced(range(math.ceil(draws)), job)))
        if len(states) != self._size:
            raise InputError(f"size is {self._size:,}, but {draws:,.0f} calls of draw gave {len(states):,} states")
        weighed = {state: ln for state in paced(states, job) if (ln := self._space.weigh(state)) > -math.inf}
        return listed(weighed, np.array(list(weighed.values())))

    def prepare(self, job: Job) -> "_PowerWalk":
        if self._found is None:
            job.phase("searching")
            self._found = self._peaks(job)
        return _PowerWalk(self._space, math.log(self._size), self._draw, self._found, job)

    def walk(self) -> "_PowerWalk":
        return self.prepare(Job())

    def _peaks(self, job: Job) -> list[Hashable]:
        """The user's starts, and the landings of those and of uniform states."""
        space, random = self._space, np.random.default_rng(0)
        draws = (self._draw(random) for _ in paced(range(SEARCH_DRAWS), job))
        feet = [*self._starts, *islice((state for state in draws if space.weigh(state) > -math.inf), 2 * SEARCHES)]
        if not feet:
            raise TargetNotReached(
                f"none of {SEARCH_DRAWS:,} uniform states has a positive weight; use a FactorModel or NestedSets"
            )
        space.wander(feet[0], space.sweep, job, random)  # which finds out moves that are not mutual
        return [*self._starts, *space.landings(feet, job, random)]


class _PowerWalk:
    """Implements `methods.walks.Walk`. At time t the weights are raised to the power t, and a state is an object."""

    can_die = True
    pilot_sweeps = SEGMENTS

    def __init__(self, space: Space, ln_size: float, draw: Callable, peaks: list[Hashable], job: Job) -> None:
        self._space, self.ln_start, self._draw, self._peaks = space, ln_size, draw, peaks
        self._coordinates, self._job = Coordinates(peaks, space.weigh, job), job
        self._ln_least = float(np.logaddexp.reduce([space.weigh(peak) for peak in paced(dict.fromkeys(peaks), job)]))
        self.lanes = max(PYTHON_LANES, len(peaks))  # so that every peak has a walk
        self.sweep_work = self.lanes * space.sweep * space.step_work

    def levels(self, times: np.ndarray) -> np.ndarray:
        return times

    def start(self, random: np.random.Generator) -> np.ndarray:
        return np.fromiter((self._draw(random) for _ in paced(range(self.lanes), self._job)), object)

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        """Weigh, then move at the new level. Steps are reversible, so backward is the same schedule in reverse."""
        powers = levels[1:].repeat(self._space.sweep)
        gains = np.diff(powers, prepend=levels[0], append=levels[-1])
        if backward:
            powers, gains = powers[::-1].copy(), gains[::-1].copy()
        log_weights += self._space.move(state, powers, gains, self._job, random)

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        return np.fromiter(self._peaks, object)[random.permutation(self.lanes) % len(self._peaks)]

    def ln_bounds(self) -> tuple[float, float]:
        return self._ln_least, math.inf

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = (self._coordinates(first) - self._coordinates(second)) ** 2
        return squares.sum(axis=1), squares.sum(axis=0)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return state[chosen]

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        return state[:count, None]
