"""The walk on linear extensions."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from countwalk.problems.linear_extensions.poset import packed
from countwalk.runtime.compiler import helper
from countwalk.runtime.job import Job
from countwalk.textbook.discrete import DiscreteWalk, steps_kernel

HINT_BITS = 64  # an element's hint has a bit set for each that covers it, modulo this, which saves most searches


@helper
def _swap_pair(data: Any, state: np.ndarray, place: int, coin: float) -> float:
    """Neighbours in a linear extension are comparable only if the second covers the first."""
    start, above, hints = data
    first, second, blocked = state[place], state[place + np.uint32(1)], False
    if hints[first] >> np.uint64(second % HINT_BITS) & np.uint64(1):
        for arc in range(start[first], start[first + np.uint32(1)]):
            blocked |= above[arc] == second
    chance = 1.0 - blocked
    state[place], state[place + np.uint32(1)] = (second, first) if coin < chance else (first, second)
    return chance


class LinearExtensionWalk(DiscreteWalk):
    """Pick two adjacent places, and swap their elements if the order allows it."""

    _steps = staticmethod(steps_kernel(_swap_pair))

    def __init__(self, problem: Any, *, lazy: bool = True) -> None:
        self._poset, self._indices = problem._poset, problem._indices
        super().__init__(problem.labels, max(0, len(self._poset) - 1), lazy)
        hints = [sum({1 << upper % HINT_BITS for upper in above}) for above in self._poset.above]
        self._data = *packed(self._poset.above), np.array(hints, np.uint64)
        self._start = np.arange(len(self._poset), dtype=np.uint32)

    def rows(self, states: np.ndarray) -> np.ndarray:
        return self._indices[states]

    def coordinates(self, states: np.ndarray) -> np.ndarray:
        places = np.empty(states.shape)
        np.put_along_axis(places, states, np.arange(len(self._poset)) / len(self._poset), axis=1)
        return places

    def far_states(self, count: int, job: Job, random: np.random.Generator) -> np.ndarray:
        """Sort by random keys, each raised to those of the elements below it."""
        keys = random.random((len(self._poset), count))
        for lower, upper in self._poset.covers.tolist():
            np.maximum(keys[upper], keys[lower], out=keys[upper])
        return np.ascontiguousarray(np.argsort(keys, axis=0, kind="stable").T, np.uint32)

    def _point(self, state: np.ndarray) -> tuple[Hashable, ...]:
        return tuple(self.labels[index] for index in self._indices[state].tolist())

    def _holding(self, sites: np.ndarray) -> np.ndarray | None:
        state = np.argsort(self._indices)[sites].astype(np.uint32)
        if len(state) != len(self._poset):
            return None
        lower, upper = np.argsort(state)[self._poset.covers.astype(int)].T
        return state if (lower < upper).all() else None
