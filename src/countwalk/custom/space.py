"""A state space that is known only through the user's functions, and the Metropolis walk on it.

A lazy step picks a uniform neighbour v of u and accepts it with chance min(1, w(v) d(u) / (w(u) d(v))), where d is
the number of neighbours. So it moves with chance min(1 / d(u), w(v) / (w(u) d(v))) / 2, which is reversible for w.
"""

import math
import operator
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from countwalk.custom.pacing import Pace, paced
from countwalk.errors import InputError
from countwalk.methods.textbook import Listing
from countwalk.runtime.job import Job

# The cost of a step in the user's functions: a fixed part, and a part for each neighbour.
PYTHON_WORK, COMPILED_WORK = (1500, 300), (60, 10)
LISTING_WORK = 2000  # for each neighbour of each state
MAX_LISTED = 10**6
LEAST_FLOAT = math.ulp(0.0)  # a smaller fraction would round to 0
BLOCK_STEPS = 2**14
CLIMBING_POWER = 1e12  # of the weights, at which a walk only goes up or sideways
MAX_CLIMBS = 4096  # rounds of `CLIMB_SWEEPS` sweeps, in case the weight rises for ever
CLIMB_SWEEPS = 8
ONE_WAY = "neighbours must be mutual, and listed equally often both ways"


def is_compiled(*functions: Any) -> bool:
    numba = sys.modules.get("numba")
    return numba is not None and all(numba.extending.is_jitted(function) for function in functions)


def compiler(*functions: Any) -> Callable[[Any], Any]:
    """What to apply to code that calls these functions. It cannot be cached, since they are the user's."""
    return sys.modules["numba"].njit(nogil=True) if is_compiled(*functions) else lambda function: function


@dataclass(frozen=True, eq=False)
class Space:
    """`log_weight(state, level)` may depend on a level, so that nested sets share one compiled walk."""

    neighbours: Callable[[Any], Sequence[Hashable]]
    log_weight: Callable[[Any, int], float]
    walk: Callable[..., tuple[Any, float]]
    degree: int  # of a typical state
    level: int = 0

    @classmethod
    def of(cls, example: Hashable, neighbours: Any, log_weight: Any) -> "Space":
        try:
            hash(example)
        except TypeError:
            raise InputError(f"a state must be hashable, such as a tuple, not {type(example).__name__}") from None
        options = neighbours(example)
        if not is_compiled(neighbours) and not isinstance(options, list | tuple):
            neighbours = _listing(neighbours)
        compiled = compiler(neighbours, log_weight)
        count = compiled(_count) if is_compiled(neighbours, log_weight) else operator.countOf
        walk = compiled(_metropolis(neighbours, log_weight, count))
        return cls(neighbours, log_weight, walk, max(1, len(neighbours(example))))

    @classmethod
    def weighted(cls, example: Hashable, neighbours: Any, weight: Any, log_weight: Any) -> "Space":
        if weight is not None and log_weight is not None:
            raise InputError("give either weight or log_weight, not both")
        given = log_weight if weight is None else weight
        functions = {"neighbours": neighbours} | ({} if given is None else {"the weight": given})
        for name, function in functions.items():
            if not callable(function):
                raise InputError(f"{name} must be a function of a state, not {type(function).__name__}")

        def uniform(state: Any, level: int) -> float:
            return 0.0

        def from_weight(state: Any, level: int) -> float:
            value = weight(state)
            if not (value == 0 or LEAST_FLOAT <= value < math.inf):
                raise InputError("a weight must be a finite number that is at least 0; past floats, give log_weight")
            return math.log(value) if value > 0 else -math.inf

        def from_log_weight(state: Any, level: int) -> float:
            value = float(log_weight(state))
            if not value < math.inf:
                raise InputError("a log weight must be finite, or minus infinity")
            return value

        chosen = uniform if given is None else from_weight if weight is not None else from_log_weight
        return cls.of(example, neighbours, compiler(*functions.values())(chosen))

    @property
    def sweep(self) -> int:
        return 2 * self.degree

    @property
    def step_work(self) -> float:
        fixed, each = COMPILED_WORK if is_compiled(self.walk) else PYTHON_WORK
        return fixed + each * self.degree

    def weigh(self, state: Hashable) -> float:
        return self.log_weight(state, self.level)

    def move(
        self, states: np.ndarray, powers: np.ndarray, gains: np.ndarray, job: Job, random: np.random.Generator
    ) -> np.ndarray:
        """Step t keeps the weights to the power `powers[t]`. Returns each walk's sum of gains[t] ln w(state at t)."""
        plain, totals, pace = not is_compiled(self.walk), np.zeros(len(states)), Pace(job)
        schedule = (powers.tolist(), gains.tolist()) if plain else (powers, gains)
        for lane, state in enumerate(states):
            picks, losses = 2 * random.random(len(powers)), random.standard_exponential(len(powers))
            luck = (picks.tolist(), losses.tolist()) if plain else (picks, losses)
            total = 0.0
            for first, stop in pace.runs(len(powers)):
                state, total = self.walk(state, self.level, total, first, stop, *schedule, *luck)
            states[lane], totals[lane] = state, total
        return totals

    def advance(self, states: np.ndarray, steps: int, job: Job, random: np.random.Generator, power: float = 1) -> None:
        for done in range(0, steps, BLOCK_STEPS):
            count = min(BLOCK_STEPS, steps - done)
            self.move(states, np.full(count, float(power)), np.zeros(count + 1), job, random)

    def landings(self, feet: Sequence[Hashable], job: Job, random: np.random.Generator) -> list[Hashable]:
        """The peak above each state, and where the walk itself settles from there.

        Every peak may lie in one ordered phase, while the mass is in a disordered one that only the latter stay in.
        """
        return [self._climb(foot, power, job, random) for foot in feet for power in (CLIMBING_POWER, 1)]

    def _climb(self, state: Hashable, power: float, job: Job, random: np.random.Generator) -> Hashable:
        """Walk at a power of the weights until the weight stops rising."""
        states, height = np.fromiter([state], object), self.weigh(state)
        for _ in range(MAX_CLIMBS):
            self.advance(states, CLIMB_SWEEPS * self.sweep, job, random, power)
            before, height = height, self.weigh(states[0])
            if height <= before:
                break
        return states[0]

    def wander(self, state: Hashable, steps: int, job: Job, random: np.random.Generator) -> Hashable:
        """Where a walk ends that ignores the size of weights and avoids its own trail, so that it gets far."""
        seen = {state}
        for _ in range(steps):
            options = self.neighbours(state)
            shuffled = (options[place] for place in paced(random.permutation(len(options)).tolist(), job))
            after = next((new for new in shuffled if new not in seen and self.weigh(new) > -math.inf), None)
            if after is None:
                break
            if list(options).count(after) != list(self.neighbours(after)).count(state):
                raise InputError(f"{ONE_WAY}, but {state!r} and {after!r} are not")
            seen.add(state := after)
            job.tick()
        return state

    def explore(
        self, roots: Sequence[Hashable], work: float, job: Job, size: float = math.inf
    ) -> tuple[list[Hashable], Listing] | None:
        """The states of positive weight that the roots reach, with the walk's chain, or None if that is past `work`."""
        from scipy.sparse import coo_array, diags_array

        states = list(dict.fromkeys(roots))
        index = {state: number for number, state in enumerate(states)}
        log_weights, degrees, arcs = [self.weigh(state) for state in states], [], Counter[tuple[int, int]]()
        for number, state in enumerate(states):
            options = self.neighbours(state)
            degrees.append(len(options))
            for option in paced(options, job):
                if option not in index and (log_weight := self.weigh(option)) > -math.inf:
                    index[option] = len(states)
                    states.append(option)
                    log_weights.append(log_weight)
                if option in index:
                    arcs[number, index[option]] += 1
            job.tick(spent := LISTING_WORK * (1 + len(options)))
            work -= spent
            if len(states) > size:
                raise InputError(f"size is {size:,}, but the start and the neighbours reach more states than that")
            if LISTING_WORK * (1 + self.degree) * (len(states) - number - 1) > work or len(states) > MAX_LISTED:
                return None
        for (u, v), count in arcs.items():
            if arcs[v, u] != count:
                raise InputError(f"{ONE_WAY}, but {states[u]!r} and {states[v]!r} are not")
        (u, v), logs, d = np.array(list(arcs), int).reshape(-1, 2).T, np.array(log_weights), np.array(degrees)
        chances = np.exp(np.minimum(-np.log(d[u]), logs[v] - logs[u] - np.log(d[v]))) / 2 * list(arcs.values())
        moves = coo_array((chances, (u, v)), shape=(len(states),) * 2)
        matrix = (moves + diags_array(1.0 - np.bincount(u, chances, len(states)))).tocsr()
        return states, Listing(matrix, logs, np.ones(len(states), bool))


def _listing(neighbours: Callable[[Any], Iterator[Hashable]]) -> Callable[[Any], list[Hashable]]:
    return lambda state: list(neighbours(state))


def _count(options: Any, state: Any) -> int:
    """`operator.countOf`, which Numba lacks."""
    found = 0
    for option in options:
        found += option == state
    return found


def _metropolis(neighbours: Any, log_weight: Any, count: Any) -> Callable[..., tuple[Any, float]]:
    def walk(
        state: Any, level: int, total: float, first: int, stop: int, powers: Any, gains: Any, picks: Any, losses: Any
    ) -> tuple[Any, float]:
        """Picks are uniform below 2, and those from 1 on are lazy. Losses are minus the logarithms of uniform coins."""
        options, here = neighbours(state), log_weight(state, level)
        if here == -math.inf:
            return state, here
        for step in range(first, stop):
            total += gains[step] * here
            if picks[step] < 1 and len(options) > 0:
                proposal = options[int(picks[step] * len(options))]
                there = log_weight(proposal, level)
                if there > -math.inf:
                    onward = neighbours(proposal)
                    if len(onward) == 0:
                        raise InputError(ONE_WAY)
                    if powers[step] * (there - here) + math.log(len(options) / len(onward)) + losses[step] > 0:
                        if count(options, proposal) != count(onward, state):
                            raise InputError(ONE_WAY)
                        state, options, here = proposal, onward, there
        return state, total + gains[-1] * here * (stop == len(powers))

    return walk
