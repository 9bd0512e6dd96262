"""A walk that picks a uniform site and may make the one change that the site stands for.

Its rule is one function, `move(data, state, site, coin)`, which returns the chance of the change and makes it if the
coin, a uniform number, is below that chance. The same kernel runs it on random picks to walk, and on every pick to
write down the exact chain.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.errors import InputError, TargetNotReached
from countwalk.methods.textbook import Listing
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import SECOND, Job
from countwalk.runtime.noise import uniform
from countwalk.textbook.base import TextbookWalk

if TYPE_CHECKING:
    from countwalk.chains import Chain

BLOCK_STEPS = 2**14  # their picks and coins stay in the cache
CHAIN_WORK = 20 * SECOND
STATE_WORK, PICK_WORK, CELL_WORK = (
    15_000,
    400,
    15,
)  # of listing one state, one of its picks, and an entry of the outcome


def steps_kernel(move: Callable[..., float]) -> Any:
    def steps(data: Any, states: np.ndarray, noise: np.ndarray, sites: int, top: float, chances: np.ndarray) -> None:
        """`noise[walk, step]` is two numbers in [0, 1), which are scaled to a site and to a coin below `top`."""
        for walk in range(len(states)):
            state, chance = states[walk], 0.0
            for step in range(noise.shape[1]):
                chance = move(data, state, np.uint32(noise[walk, step, 0] * sites), noise[walk, step, 1] * top)
            chances[walk] = chance

    return kernel(steps)


class DiscreteWalk(TextbookWalk):
    """A point is a tuple of labels: a set's in the problem's order, or an order's from first to last."""

    step_work = 8.0
    _steps: Any  # the kernel
    _data: Any

    def __init__(self, labels: Sequence[Hashable], sites: int, lazy: bool) -> None:
        self.labels, self.sites, self.lazy, self.sweep = labels, sites, lazy, max(1, sites) * (1 + lazy)

    def advance(self, states: np.ndarray, steps: int, job: Job, random: np.random.Generator) -> None:
        self._walk(self._data, states, steps, 1 + self.lazy, job, random)

    def _walk(
        self, data: Any, states: np.ndarray, steps: int, top: float, job: Job, random: np.random.Generator
    ) -> None:
        """Coins are uniform below `top`. At 2, half of them refuse every change."""
        together = max(1, BLOCK_STEPS // max(1, steps))
        for first in range(0, len(states) if self.sites else 0, together):
            block = states[first : first + together]
            for done in range(0, steps, BLOCK_STEPS):
                noise = uniform((len(block), min(BLOCK_STEPS, steps - done), 2), random)
                self._steps(data, block, noise, self.sites, float(top), np.empty(len(block)))
                job.tick(noise.size / 2 * self.step_work)

    def _force(self, states: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """Make each change that is allowed at a row of sites for each state. Returns the chance that the last had."""
        noise, chances = np.zeros((*picks.shape, 2)), np.empty(len(states))
        noise[..., 0] = (picks + 0.5) / self.sites
        self._steps(self._data, states, noise, self.sites, 1.0, chances)
        return chances

    def coordinates(self, states: np.ndarray) -> np.ndarray:
        return self.rows(states).astype(np.float32)

    def _log_weights(self, states: np.ndarray) -> np.ndarray:
        return np.zeros(len(states))

    def _is_member(self, states: np.ndarray) -> np.ndarray:
        return np.ones(len(states), bool)

    def members(self, states: np.ndarray) -> np.ndarray:
        return self.rows(states[self._is_member(states)])

    def _roots(self) -> np.ndarray:
        """States from which every other can be reached, the start first."""
        return self.starts(1)

    def chain(self) -> "Chain":
        """The walk's exact chain. Its states are points, the start first."""
        from countwalk.chains import Chain

        matrix, states = self._list(CHAIN_WORK, Job())
        return Chain(matrix, [self._point(state) for state in states])

    def listing(self, work: float, job: Job) -> Listing | None:
        from scipy.sparse.csgraph import connected_components

        try:
            matrix, states = self._list(work, job)
        except InputError:
            return None
        if connected_components(matrix, directed=False)[0] > 1:
            raise TargetNotReached("the walk cannot reach every member of the set; try the method auto")
        return Listing(matrix, self._log_weights(states), self._is_member(states))

    def _list(self, work: float, job: Job) -> tuple[Any, np.ndarray]:
        from countwalk.chains.builders import MAX_REACHABLE_STATES, reachable

        dtype, roots, share = self._start.dtype, self._roots(), 1 / self.sweep
        state_work = STATE_WORK + self.sites * (PICK_WORK + CELL_WORK * len(self._start))
        most = min(MAX_REACHABLE_STATES, int(work / state_work))
        if most <= self.sites:  # the outcomes of even one state might not fit in memory
            raise InputError(f"a walk with {self.sites:,} choices at each step is past the limit of an exact chain")

        def moves(key: tuple[int, ...] | None) -> Iterator[tuple[Hashable, float]]:
            if key is None:  # a state before all the roots, which is then dropped
                yield from ((tuple(root), 1 / len(roots)) for root in roots.tolist())
                return
            outcomes = np.tile(np.array(key, dtype), (self.sites, 1))
            chances = self._force(outcomes, np.arange(self.sites)[:, None])
            yield from zip(
                map(tuple, outcomes[chances > 0].tolist()), (share * chances[chances > 0]).tolist(), strict=True
            )
            yield key, share * (self.sweep - self.sites + (1 - chances).sum())
            job.tick(state_work)

        chain = reachable(None, moves, max_states=most + 1)
        return chain.matrix[1:, 1:], np.array(chain.states[1:], dtype)

    def _point(self, state: np.ndarray) -> tuple[Hashable, ...]:
        return tuple(self.labels[site] for site in np.flatnonzero(self.rows(state[None])[0]).tolist())

    def _state(self, point: Iterable[Hashable]) -> np.ndarray:
        numbers, sites = self._numbers(), []
        for label in point:
            if label not in numbers:
                raise InputError(f"{label!r} is not one of the problem's labels")
            sites.append(numbers[label])
        state = self._holding(np.array(sites, np.int64)) if len(set(sites)) == len(sites) else None
        if state is None:
            raise InputError(f"the walk cannot stand at {tuple(self.labels[site] for site in sites)!r}")
        return state

    def _numbers(self) -> dict[Hashable, int]:
        return {label: number for number, label in enumerate(self.labels)}

    @abstractmethod
    def _holding(self, sites: np.ndarray) -> np.ndarray | None:
        """The state with these distinct sites, or None if it is not one."""
