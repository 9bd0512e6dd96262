"""The walk on the solutions of a knapsack.

A state holds a 0 or a 1 for each item, and then the room left in each constraint. So that weights of any size are
compared exactly, a room is held as a sum of limbs in base 2^LIMB_BITS, whose carries are made only to read its sign.
"""

from typing import Any

import numpy as np

from countwalk.errors import InputError, TargetNotReached
from countwalk.problems.knapsack.inputs import as_integers
from countwalk.problems.knapsack.limbs import as_limbs
from countwalk.runtime.compiler import helper
from countwalk.runtime.job import Job
from countwalk.textbook.discrete import DiscreteWalk, steps_kernel

LIMB_BITS = 40  # the limbs of millions of items add up within 63 bits
MAX_TRIED_ITEMS = 16  # with mixed signs, the solutions are found by trying every subset


@helper
def _flip_item(data: Any, state: np.ndarray, item: int, coin: float) -> float:
    weights, carried = data
    items, sign, carry, short = np.uint64(len(weights)), 2 * state[item] - 1, 0, 0
    for limb in range(np.uint64(len(carried))):
        room = state[items + limb] + sign * weights[item, limb] + carry
        carry = room >> LIMB_BITS & carried[limb]
        short |= room & ~carried[limb]  # negative if any constraint's last limb is
    chance = 1.0 * (short >= 0)
    sign *= coin < chance
    state[item] -= sign
    for limb in range(np.uint64(len(carried))):
        state[items + limb] += sign * weights[item, limb]
    return chance


class Constraints:
    """A knapsack's constraints in limbs."""

    def __init__(self, problem: Any) -> None:
        limbs, carried, signs = [], [], []
        for row, capacity in map(as_integers, problem.weights, problem.capacities):
            numbers = np.array([*row, capacity], object)
            signs.append(np.sign(numbers[:-1]).astype(int))
            limbs.append(as_limbs(numbers, LIMB_BITS))
            carried += [-1] * (limbs[-1].shape[1] - 1) + [0]
        table = np.hstack(limbs)
        self.weights, self.capacities, self.carried = table[:-1].copy(), table[-1], np.array(carried)
        # Taking just the items of negative weight is lightest in every constraint, unless an item has both signs.
        self.lightest = (np.min(signs, axis=0) < 0).astype(np.uint8)
        self.mixed = bool((self.lightest & (np.max(signs, axis=0) > 0)).any())

    def rooms(self, rows: np.ndarray) -> np.ndarray:
        return self.capacities - rows @ self.weights

    def fit(self, rows: np.ndarray) -> np.ndarray:
        carry, fits = 0, np.ones(len(rows), bool)
        for room, carried in zip(self.rooms(rows).T, self.carried, strict=True):
            fits &= (room + carry) & ~carried >= 0
            carry = (room + carry) >> LIMB_BITS & carried
        return fits


class KnapsackWalk(DiscreteWalk):
    """Flip a uniformly chosen item, and stay if the result is too heavy. The start holds the negative weights."""

    _steps = staticmethod(steps_kernel(_flip_item))

    def __init__(self, problem: Any, *, lazy: bool = True) -> None:
        super().__init__(problem.labels, len(problem.labels), lazy)
        constraints = self._constraints = Constraints(problem)
        self._data, self.step_work = (constraints.weights, constraints.carried), 4 + 2 * len(constraints.carried)
        rows = constraints.lightest[None]
        if constraints.mixed:
            if self.sites > MAX_TRIED_ITEMS:
                raise TargetNotReached(
                    "an item has weights of both signs, so the walk may not connect the solutions; "
                    f"that can be checked only up to {MAX_TRIED_ITEMS} items"
                )
            rows = np.arange(2**self.sites)[:, None] >> np.arange(self.sites) & 1
        self._found = self._with_rooms(rows[constraints.fit(rows)])
        if not len(self._found):
            raise InputError("no subset of the items fits, not even the empty one, so there is nowhere to walk")
        self._start = self._found[0]

    def _with_rooms(self, rows: np.ndarray) -> np.ndarray:
        return np.hstack([rows, self._constraints.rooms(rows)])

    def _roots(self) -> np.ndarray:
        return self._found

    def far_states(self, count: int, job: Job, random: np.random.Generator) -> np.ndarray:
        """With mixed signs any solutions. Otherwise maximal ones, filled greedily in orders from light to heavy."""
        if self._constraints.mixed:
            return self._found[random.integers(len(self._found), size=count)]
        states, ranks = self.starts(count), np.abs(self._constraints.weights).sum(axis=1).argsort().argsort()
        for state, lean in zip(states, np.linspace(-2, 2, count), strict=True):
            self._force(state[None], np.argsort(lean * ranks + self.sites * random.random(self.sites))[None])
            job.tick()
        return random.permutation(states)

    def rows(self, states: np.ndarray) -> np.ndarray:
        return states[:, : self.sites].astype(np.uint8)

    def _holding(self, sites: np.ndarray) -> np.ndarray | None:
        rows = np.bincount(sites, minlength=self.sites)[None]
        return self._with_rooms(rows)[0] if self._constraints.fit(rows)[0] else None
