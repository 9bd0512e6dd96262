"""`Knapsack`, and what it offers to the methods."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.bounded import Trials
from countwalk.methods.exact import Reduction
from countwalk.methods.walks import Walk
from countwalk.problems.knapsack.inputs import as_constraints, as_integers, as_names
from countwalk.problems.knapsack.packing import Packing, simplified
from countwalk.problems.knapsack.solution import Rooms, table_count
from countwalk.problems.reductions import count_alone, empty, unsolved
from countwalk.results.text import counted
from countwalk.runtime.job import Job

RIVAL_SWEEPS = 1 / 4  # for each item: about what an anneal takes to give a weight of relative variance 1
RELAXED_SWEEPS = 20  # the same with mixed signs, for each constraint
NOTHING_FITS = "no subset of the items fits, not even the empty one"


class Knapsack:
    """The subsets x of the items with `weights @ x <= capacity`, the empty one included if it fits.

    `weights` has one number for each item, or one such row for each constraint with as many capacities, or maps each
    item's name to its weight or weights. Numbers may have any size and sign, and are compared exactly: a float is the
    binary fraction that it holds, so use `Decimal` or `Fraction` where 0.1 + 0.2 must fit in 0.3.

    >>> import countwalk as cw
    >>> cw.count(cw.Knapsack([3, 4, 5], 8)).value
    6

    The checked input is in `weights`, a list of rows, and `capacities`, as `int` and `Fraction`.
    """

    def __init__(self, weights: Any, capacity: Any, *, names: Any = None) -> None:
        self.weights, self.capacities, keys = as_constraints(weights, capacity)
        self.labels = as_names(keys if names is None else names, len(self.weights[0]))
        rows, limits = zip(*map(as_integers, self.weights, self.capacities), strict=True)
        self._packing = simplified(list(rows), list(limits))

    def __repr__(self) -> str:
        return f"<Knapsack of {counted(len(self.labels), 'item')} and {counted(len(self.capacities), 'constraint')}>"

    def definition(self) -> tuple:
        return "knapsack", self.weights, self.capacities

    def member(self, row: np.ndarray) -> set[Hashable]:
        return {self.labels[item] for item in np.flatnonzero(row).tolist()}

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        packing = self._packing
        if packing is None:
            return empty(NOTHING_FITS)
        if not sampling and (count := table_count(packing, work, job)) is not None:
            return count_alone(count)
        rooms = Rooms(packing, work, job)
        if rooms.built and (count := rooms.count()):
            return Reduction(math.log(count), count, None, lambda n, _, random: rooms.sample(n, random))
        if rooms.built or (not packing.monotone and self.trials(job) is None):
            return empty(NOTHING_FITS)
        return unsolved(self)

    def trials(self, job: Job) -> Trials | None:
        from countwalk.problems.knapsack.tilt import Tilted

        if self._packing is None:
            return None
        tilted = Tilted(self._packing, _rival_work(self._packing), job)
        return None if tilted.ln_bound < -1 else tilted  # a count that is well below 1 is 0

    def walk(self) -> Walk:
        return self.prepare(Job())

    def prepare(self, job: Job) -> Walk:
        from countwalk.problems.knapsack.relaxed import RelaxedWalk
        from countwalk.problems.knapsack.walk import PackingWalk

        if self._packing is None or not len(self._packing.items):
            raise TargetNotReached("there is at most one solution, and so nowhere to walk; try the method auto")
        job.tick()
        return (PackingWalk if self._packing.monotone else RelaxedWalk)(self._packing, job)


def _rival_work(packing: Packing) -> float:
    """No walk beats the tilt on one constraint, or on an equation, whose solutions are all apart."""
    from countwalk.problems.knapsack import relaxed, walk

    constraints, items = packing.weights.shape
    if constraints < 2:
        return math.inf
    if packing.monotone:
        return RIVAL_SWEEPS * items * walk.sweep_work(items, constraints) / walk.LANES
    rows = packing.scaled[0] + 0.0  # without negative zeros
    if {row.tobytes() for row in rows} & {row.tobytes() for row in 0.0 - rows} or not relaxed.is_short(packing):
        return math.inf
    return RELAXED_SWEEPS * constraints * relaxed.sweep_work(items, constraints) / walk.LANES
