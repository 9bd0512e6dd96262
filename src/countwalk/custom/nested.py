"""A count from nested sets, by the product estimator."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from countwalk.custom.metropolis import SpaceWalk
from countwalk.custom.pacing import paced
from countwalk.custom.space import Space, compiler
from countwalk.custom.states import DRAW_WORK, StateProblem, as_rows, listed
from countwalk.errors import InputError
from countwalk.methods.exact import Reduction
from countwalk.methods.request import check_integer
from countwalk.methods.stages import Link, Nesting
from countwalk.problems.reductions import unsolved
from countwalk.runtime.job import SECOND, Job

LISTING_WORK = SECOND
TYPICAL_SWEEPS = 16  # of a walk that gives one sample; it affects only the forecast of the cost
ROOTS = 64  # hits of one stage, from which the checks of the next begin


class NestedSets(StateProblem):
    """The last of the sets S_0, S_1, ..., S_levels, each inside the one before, where S_0 has `size` members.

    `inside(state, level)` says whether a state is in S_level, for levels from 1 on. The sets are sampled either by
    `draw(level, random)`, which must return an exactly uniform member of S_level, or by walks from a `start` in S_0
    along `neighbours`, which must stay in S_0 and connect each set. See `Metropolis` for states and neighbours.

    >>> import countwalk as cw
    >>> multiples = cw.NestedSets(
    ...     4**10, 5, lambda n, level: n % 4**level == 0, draw=lambda level, r: 4**level * r.integers(4 ** (10 - level))
    ... )
    >>> result = cw.count(multiples, eps=0.2, rng=0)
    >>> result.guarantee, bool(1024 / 1.2 < result.value < 1024 * 1.2)
    ('proven', True)
    """

    def __init__(
        self,
        size: int,
        levels: int,
        inside: Callable[[Any, int], bool],
        *,
        start: Hashable = None,
        neighbours: Callable[[Any], Iterable[Hashable]] | None = None,
        draw: Callable[[int, np.random.Generator], Hashable] | None = None,
    ) -> None:
        check_integer("size", size, 1, math.inf)
        check_integer("levels", levels, 1, math.inf)
        if (draw is None) == (neighbours is None) or (start is None) != (neighbours is None):
            raise InputError("give either draw, or both start and neighbours")
        self._size, self._levels, self._inside, self._start, self._draw = size, levels, inside, start, draw

        def log_weight(state: Any, level: int) -> float:
            return 0.0 if level == 0 or inside(state, level) else -math.inf

        self._space = neighbours and Space.of(start, neighbours, compiler(neighbours, inside)(log_weight))

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        sets = self._list(work, job)
        return unsolved(self) if sets is None else listed(sets[-1], np.zeros(len(sets[-1])))

    def nesting(self, job: Job) -> Nesting:
        sets, roots = self._list(LISTING_WORK, job), {0: [self._start]}
        space = self._space if sets is None else None

        def larger(level: int) -> StateProblem:
            if space is not None:
                return _Walked(replace(space, level=level), roots[level])
            return _Drawn(partial(self._drawn, level) if sets is None else partial(_chosen, sets[level]))

        def inside(level: int, rows: np.ndarray) -> np.ndarray:
            hits = self._within(rows[:, 0], level + 1, job)
            self._check_nested(rows[:, 0], level, job)
            if space is not None:
                roots[level + 1] = [*roots.get(level + 1, ()), *rows[hits, 0][:ROOTS]][:ROOTS]
            return hits

        links = [Link(f"level {k + 1}", partial(larger, k), partial(inside, k)) for k in range(self._levels)]
        work = DRAW_WORK if space is None else TYPICAL_SWEEPS * space.sweep * space.step_work
        return Nesting(math.log(self._size), links, False, work, chained=space is not None)

    def _drawn(self, level: int, job: Job, n: int, _: None, random: np.random.Generator) -> np.ndarray:
        assert self._draw is not None
        states = [self._draw(level, random) for _ in paced(range(n), job)]
        if level and not self._within(states, level, job).all():
            raise InputError(f"draw({level}, random) returned a state that is not inside level {level}")
        return as_rows(states)

    def _within(self, states: Any, level: int, job: Job) -> np.ndarray:
        return np.array([bool(self._inside(state, level)) for state in paced(states, job)], bool)

    def _check_nested(self, states: Any, level: int, job: Job) -> None:
        if level > 1 and not (within := self._within(states, level - 1, job)).all():
            state = states[within.argmin()]
            raise InputError(f"the sets are not nested: {state!r} is inside level {level} but not {level - 1}")

    def _list(self, work: float, job: Job) -> list[np.ndarray] | None:
        """Every set in full, if there are neighbours and S_0 is small."""
        if self._space is None or self._size * self._levels * DRAW_WORK / 10 > work:
            return None
        explored = self._space.explore([self._start], work, job, self._size)
        if explored is None:
            return None
        sets = [everything := np.fromiter(explored[0], object)]
        if len(everything) != self._size:
            raise InputError(
                f"size is {self._size:,}, but the start and the neighbours reach {len(everything):,} states"
            )
        for level in range(1, self._levels + 1):
            sets.append(everything[self._within(everything, level, job)])
            self._check_nested(sets[-1], level, job)
        return sets


def _chosen(states: np.ndarray, job: Job, n: int, _: None, random: np.random.Generator) -> np.ndarray:
    return listed(states, np.zeros(len(states))).complete(n, None, random)


class _Drawn(StateProblem):
    """One of the sets, with an exact sampler: `draw(job, n, None, random)`."""

    def __init__(self, draw: Callable[..., np.ndarray]) -> None:
        self._draw = draw

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        return Reduction(math.nan, None, None, partial(self._draw, job))


class _Walked(StateProblem, SpaceWalk):
    """One of the sets. Its roots come from the set before, so the checks see the parts that its moves cannot reach."""

    def __init__(self, space: Space, roots: Sequence[Hashable]) -> None:
        SpaceWalk.__init__(self, space, roots)

    def textbook_walk(self) -> SpaceWalk:
        return self

    def listing(self, work: float, job: Job) -> None:
        """A list of the states that the roots reach would not prove that there are no others."""
