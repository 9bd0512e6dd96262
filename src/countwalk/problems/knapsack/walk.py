"""The heat-bath walk on the solutions of a knapsack without negative weights, along the path of rising fugacity.

A level is the chance f / (1 + f) that an item with room is packed, from 0 to 1/2. Changing it just before the item is
resampled multiplies the weight by (1 + new f) / (1 + old f) if the item has room, and by 1 otherwise.
"""

import math

import numpy as np

from countwalk.methods.walks import SEGMENTS
from countwalk.problems.knapsack import kernels
from countwalk.problems.knapsack.limbs import as_limbs
from countwalk.problems.knapsack.packing import Packing
from countwalk.problems.knapsack.tilt import Tilted
from countwalk.runtime import lanes
from countwalk.runtime.job import Job

LANES = 64
ITEM_WORK, LIMB_WORK = 40, 10  # of one item in all lanes, and of each limb of its weights
CONSTRAINT_MIX = 0.3  # a Dirichlet parameter below 1, so that many greedy orders heed only a few of the constraints
_ALWAYS = np.array([2**64 - 1], np.uint64)


def sweep_work(items: int, limbs: int) -> float:
    return (items + 20) * (ITEM_WORK + LIMB_WORK * limbs)


def greedy_costs(packing: Packing, lane: int, random: np.random.Generator) -> np.ndarray:
    """Each item's weight by all the constraints, or in odd lanes by a random mix, with more noise from lane to lane."""
    weights, capacities = packing.scaled
    mix = (random.gamma(CONSTRAINT_MIX, size=len(capacities)) if lane % 2 else 1) / (1 + np.abs(capacities))
    return mix @ weights * random.lognormal(sigma=2 * (lane / LANES) ** 2, size=weights.shape[1])


class PackingWalk:
    """Implements `methods.walks.Walk`. The room left is held in as many limbs as it needs, so it is exact."""

    lanes = LANES
    ln_start = 0.0  # only the empty set has any weight at fugacity 0
    can_die = False
    pilot_sweeps = 2 * SEGMENTS

    def __init__(self, packing: Packing, job: Job) -> None:
        self._packing, self._size = packing, len(packing.items)
        limbs = as_limbs(np.hstack([packing.weights, packing.capacities[:, None]]).T, kernels.LIMB_BITS)
        self._width, limbs = limbs.shape[2], limbs.view(np.uint64).reshape(self._size + 1, limbs[0].size)
        self._limbs, self._capacities = limbs[:-1], limbs[-1]
        self.sweep_work, self._ln_most = sweep_work(*self._limbs.shape), Tilted(packing, math.inf, job).ln_bound

    def levels(self, times: np.ndarray) -> np.ndarray:
        """Even steps until the knapsack begins to fill, then geometric."""
        knee = (1 + self._packing.ln_floor) / (1 + self._size) / 2
        return np.where(times < 1, np.minimum(0.5, knee * np.expm1(times * math.log1p(0.5 / knee))), 0.5)

    def start(self, random: np.random.Generator | None = None) -> np.ndarray:
        state = lanes.zeros((self._size + len(self._capacities), LANES), np.uint64)
        state[self._size :] = self._capacities[:, None]
        return state

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        # In a fixed order the room that an item gives up goes to the next, a drift that hides memory from the checks.
        order = random.permutation(self._size) if levels[0] == levels[-1] else np.arange(self._size)
        chances, steps = levels[1:], -np.diff(np.log1p(-levels))
        if backward:
            order, chances, steps = order[::-1].copy(), levels[-2::-1], steps[::-1]
        log_weights += steps @ self._sweeps(state, order, np.ldexp(chances, 64).astype(np.uint64), random)

    def _sweeps(
        self, state: np.ndarray, order: np.ndarray, thresholds: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        frees = np.zeros((len(thresholds), LANES), np.uint64)
        kernels.sweep(self._limbs, self._width, order, thresholds, state, frees, lanes.stream_seeds(random))
        return frees

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Greedy packings, cheapest item first."""
        states = self.start()
        for lane in range(LANES):
            order = greedy_costs(self._packing, lane, random).argsort()
            self._sweeps(state := self.start(), order, _ALWAYS, random)
            states[:, lane] = state[:, 0]
            job.tick(self.sweep_work)
        return states

    def ln_bounds(self) -> tuple[float, float]:
        return self._packing.ln_floor, self._ln_most

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        differs = first[: self._size] != second[: self._size]
        return differs.sum(axis=0, dtype=float), differs.sum(axis=1, dtype=float)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return lanes.copy(state[:, chosen])

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        return self._packing.restored(state[: self._size, :count].T != 0)
