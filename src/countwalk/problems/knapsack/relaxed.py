"""The anneal for a knapsack with weights of both signs, whose solutions single flips may not connect.

It begins at the tilt, where items are independent and any load is allowed, and closes in on the solutions. With s the
excess of each load over its capacity, a set at level u weighs exp(-energy), where

    energy = sum over constraints of (1 - u) theta s + (u theta + u / (1 - u) / unit) max(s, 0),

theta is the tilt's multiplier and the unit is the size of a typical weight. At u = 1 this is 0 for a solution, and
infinite for any other set. A state has a row of 0 and 1 for each item, and then a row for each excess.
"""

import math

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.walks import SEGMENTS
from countwalk.problems.knapsack.packing import Packing
from countwalk.problems.knapsack.tilt import Tilted, multipliers
from countwalk.problems.knapsack.walk import LANES, greedy_costs
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import Job
from countwalk.runtime.noise import uniform

MAX_LOAD = 2**53  # below it, floats add whole numbers exactly
NEVER = 1000  # the energy of one unit of excess at the last level, which no noise makes up for
ITEM_WORK, ROW_WORK, SWEEP_WORK = 150, 40, 3000  # of an item in all lanes, of each of its weights, and of a sweep
GREEDY_SWEEPS, COOLING_SWEEPS, SEARCHES = 3, 8 * SEGMENTS, 4


def sweep_work(items: int, constraints: int) -> float:
    return SWEEP_WORK + items * (ITEM_WORK + ROW_WORK * constraints)


def is_short(packing: Packing) -> bool:
    """No constraint is always or never met, so no excess is larger than the sum of its row's sizes."""
    return all(sum(map(abs, row)) < MAX_LOAD for row in packing.weights)


class RelaxedWalk:
    """Implements `methods.walks.Walk`."""

    lanes = LANES
    can_die = True
    can_freeze = True  # no flip leaves some solutions, and they may be too rare for a test of memory to meet
    pilot_sweeps = 4 * SEGMENTS

    def __init__(self, packing: Packing, job: Job) -> None:
        if not is_short(packing):
            raise TargetNotReached(
                "a walk on weights of both signs needs each row to add up to less than 2^53 over its common "
                "denominator; round floats to a Decimal of fewer digits"
            )
        self._packing, self._size = packing, len(packing.items)
        self._weights, self._capacities = packing.weights.T.astype(float, order="C"), packing.capacities.astype(float)
        self._theta = multipliers(packing, job) / np.abs(self._weights).max(axis=0)
        self._units, prices = np.sqrt((self._weights**2).mean(axis=0)), self._weights @ self._theta
        self._chances = np.exp(-np.logaddexp(0, prices))
        self.ln_start = math.fsum(np.logaddexp(0, -prices)) + float(self._theta @ self._capacities)
        self.sweep_work, self._ln_most = sweep_work(*self._weights.shape), Tilted(packing, math.inf, job).ln_bound
        job.phase("searching")  # so that a set with no solution in sight is refused before any long anneal
        found = self.heavy_states(np.random.default_rng(0), job)[: self._size] != 0
        self._ln_least = math.log(len({lane.tobytes() for lane in found.T}))

    def levels(self, times: np.ndarray) -> np.ndarray:
        """Geometric, since the spread of a load must fall from sqrt(items) units to about one."""
        folds = math.log1p(math.sqrt(self._size))
        return np.where(times < 1, np.expm1(folds * times) / math.expm1(folds), 1)

    def start(self, random: np.random.Generator) -> np.ndarray:
        return self._state(random.random((self._size, LANES)) < self._chances[:, None])

    def _state(self, packed: np.ndarray) -> np.ndarray:
        return np.vstack([packed, self._weights.T @ packed - self._capacities[:, None]])

    def _slopes(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The energy's factors of s and of max(s, 0), for each level and constraint."""
        u = levels[:, None]
        walls = np.where(u < 1, u * self._theta + u / np.where(u < 1, 1 - u, 1) / self._units, NEVER)
        return (1 - u) * self._theta, walls

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        """Forward: weigh the rise of the level, then resample each item there. Backward: the same, in reverse."""
        # In a fixed order the room that an item gives up goes to the next, a drift that hides memory from the checks.
        order = random.permutation(self._size) if levels[0] == levels[-1] else np.arange(self._size)
        (tilts, walls), way = self._slopes(levels), -1 if backward else 1
        noise = uniform((len(levels) - 1, self._size, LANES), random, single=True)
        np.log(noise / (1 - noise), out=noise)
        excesses = self._sweeps(state, order[::way], tilts[1:][::way], walls[1:][::way], noise)
        weighed = excesses[:0:-1] if backward else excesses[:-1]
        log_weights -= np.einsum("tc,tcl->l", np.diff(tilts, axis=0), weighed)
        log_weights -= np.einsum("tc,tcl->l", np.diff(walls, axis=0), np.maximum(weighed, 0))
        if levels[0] < 1 == levels[-1]:
            log_weights[(weighed[(levels < 1).sum() - 1] > 0).any(axis=0)] = -math.inf

    def _sweeps(
        self, state: np.ndarray, order: np.ndarray, tilts: np.ndarray, walls: np.ndarray, noise: np.ndarray
    ) -> np.ndarray:
        """Returns the excesses before each sweep, and after the last."""
        excesses = np.empty((len(noise) + 1, len(self._capacities), state.shape[1]))
        _resample(self._weights, order.copy(), tilts.copy(), walls.copy(), noise, state, excesses, np.empty(LANES))
        return excesses

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Greedy solutions, and the ends of short anneals, which find solutions where greed finds none."""
        for attempt in range(SEARCHES):
            state, levels = self.start(random), self.levels(np.linspace(0, 1, (COOLING_SWEEPS << 2 * attempt) + 1))
            for first, stop in job.slices(len(levels) - 1, self.sweep_work):
                self.sweep(state, levels[first : stop + 1], False, np.zeros(LANES), random)
            for lane in range(0, LANES, 2):
                if (found := self._greedy(greedy_costs(self._packing, lane // 2, random)))[self._size :].max() <= 0:
                    state[:, lane] = found
                job.tick()
            if len(alive := np.flatnonzero(state[self._size :].max(axis=0) <= 0)) >= LANES // 2:
                break
        if not len(alive):
            raise TargetNotReached("a search found no subset that fits, so the count may be 0")
        return self.take(state, np.resize(alive, LANES))

    def _greedy(self, costs: np.ndarray) -> np.ndarray:
        """From the cheapest set, toggle the items that matter least, unless that adds to the excess."""
        state, shape = self._state(costs[:, None] < 0), (GREEDY_SWEEPS, self._size, 1)
        urges = np.broadcast_to(np.where(costs < 0, -1, 1)[:, None], shape).astype(np.float32, order="C")
        self._sweeps(state, np.abs(costs).argsort(), *self._slopes(np.ones(GREEDY_SWEEPS)), urges)
        return state[:, 0]

    def ln_bounds(self) -> tuple[float, float]:
        return self._ln_least, self._ln_most

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        differs = first[: self._size] != second[: self._size]
        return differs.sum(axis=0, dtype=float), differs.sum(axis=1, dtype=float)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return state.take(chosen, axis=1)

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        return self._packing.restored(state[: self._size, :count].T != 0)


@kernel
def _resample(
    weights: np.ndarray,
    order: np.ndarray,
    tilts: np.ndarray,
    walls: np.ndarray,
    noise: np.ndarray,
    state: np.ndarray,
    excesses: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Pack an item if that adds less energy than its noise, which for logistic noise is a heat-bath move."""
    (size, rows), lanes = weights.shape, np.uint64(state.shape[1])
    for step in range(len(excesses)):
        for row in range(rows):
            for lane in range(lanes):
                excesses[step, row, lane] = state[size + row, lane]
        for item in order[: size * (step < len(noise))]:
            packed, luck, price = state[item], noise[step, item], 0.0
            for lane in range(lanes):
                changes[lane] = 0
            for row in range(rows):
                weight, wall, excess = weights[item, row], walls[step, row], state[size + row]
                price += tilts[step, row] * weight
                for lane in range(lanes):
                    without = excess[lane] - packed[lane] * weight
                    changes[lane] += wall * (max(without + weight, 0.0) - max(without, 0.0))
            for lane in range(lanes):
                changes[lane] = (price + changes[lane] < luck[lane]) - packed[lane]
                packed[lane] += changes[lane]
            for row in range(rows):
                weight, excess = weights[item, row], state[size + row]
                for lane in range(lanes):
                    excess[lane] += changes[lane] * weight
