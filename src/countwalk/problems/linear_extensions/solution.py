"""Counts and samples the parts of a poset that the exact programme can afford, and sets the others aside."""

import gc
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from countwalk.problems.linear_extensions.decomposition import Kind, Part, decompose, descendants
from countwalk.problems.linear_extensions.drawing import draw_extensions
from countwalk.problems.linear_extensions.factorials import factorial_ratio
from countwalk.problems.linear_extensions.forecast import forecast
from countwalk.problems.linear_extensions.poset import Poset
from countwalk.problems.linear_extensions.upsets import Budget, Programme, Upsets, visit_work
from countwalk.problems.programme.arithmetic import product
from countwalk.problems.programme.budget import TooCostly, spared_work
from countwalk.runtime.job import Job

UNFORECAST_SIZE = 12  # a part this small is solved sooner than it is forecast
SHUFFLE_WORK = 30  # to move one element of one sample
SWEEP_WORK = 25  # for each element in a sweep of the walk
COUNT_RELAXATIONS, SAMPLE_RELAXATIONS = 150, 25  # what the walk takes at the default eps, and for perfect samples


@dataclass(frozen=True)
class _Table:
    """A solved part. Its programme may have run on the dual order, which has the same extensions read backward."""

    programme: Programme
    dual: bool

    def draw(self, samples: int, random: np.random.Generator, job: Job) -> np.ndarray:
        rows = draw_extensions(self.programme, samples, random, job)
        return rows.shape[1] - 1 - rows[:, ::-1] if self.dual else rows


@contextmanager
def _no_collection() -> Iterator[None]:
    """Parts hold no cycles, and on a large order each search for some would stop every thread for most of a second."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Solution:
    """The count of `poset` is `factor` times that of `rest`, which holds the unsolved parts side by side."""

    @_no_collection()
    def __init__(self, poset: Poset, work: float, job: Job, sampling: bool) -> None:
        self._job = job
        parts = descendants(decompose(poset, job))
        self._leaves = np.array([part.element for part, _ in parts if part.kind is Kind.ELEMENT], np.int32)
        tangled = [part for part, _ in parts if part.kind is Kind.TANGLED]
        walk_work = sum(map(_relaxation_work, tangled)) * (SAMPLE_RELAXATIONS if sampling else COUNT_RELAXATIONS)
        budget = Budget(max(work, spared_work(walk_work, job)) if work else 0, job)
        counts, tables = _solve(tangled, budget, sampling)

        solved: list[tuple[Part, slice]] = []
        self._unsolved: list[slice] = []
        for part, start in parts:
            if self._unsolved and start < self._unsolved[-1].stop:  # within an unsolved part, which is walked whole
                continue
            if part.kind is Kind.TANGLED and part not in counts:
                self._unsolved.append(slice(start, start + part.size))
            elif part.kind in (Kind.TANGLED, Kind.PARALLEL):
                solved.append((part, slice(start, start + part.size)))

        groups = [np.sort(self._leaves[block]) for block in self._unsolved]
        self._rest_elements = np.concatenate([self._leaves[:0], *groups])
        self.rest = _side_by_side([poset.induced(group.tolist()) for group in groups])
        powers: Counter[int] = Counter(map(len, groups))  # takes out the ways to interleave the parts of `rest`
        powers[len(self.rest)] -= 1
        for part, _ in solved:
            if part.kind is Kind.PARALLEL:
                powers[part.size] += 1
                powers.subtract(child.size for child in part.children)
        self.factor = product([factorial_ratio(powers), *counts.values()])
        # What orders each block of a sample: a table, or the sizes of the runs to interleave. The parts can then go.
        self._steps = [
            (block, tables.get(part) or tuple(child.size for child in part.children))
            for part, block in solved
            if sampling
        ]

    @property
    def ln_factor(self) -> float:
        return math.log(self.factor.numerator) - math.log(self.factor.denominator)

    def draw(self, samples: int, rest_rows: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
        """Uniform extensions of the poset, given uniform ones of `rest`. Each part orders its own block of a row."""
        rows = np.tile(self._leaves, (samples, 1))
        if rest_rows is not None:
            sizes = [block.stop - block.start for block in self._unsolved]
            by_part = np.argsort(np.repeat(np.arange(len(sizes)), sizes)[rest_rows], axis=1, kind="stable")
            grouped = self._rest_elements[np.take_along_axis(rest_rows, by_part, axis=1)]
            rows[:, np.r_[tuple(self._unsolved)]] = grouped
        for block, step in reversed(self._steps):
            if isinstance(step, _Table):
                rows[:, block] = np.take_along_axis(rows[:, block], step.draw(samples, random, self._job), 1)
            else:
                rows[:, block] = _interleaved(rows[:, block], step, random)
            self._job.tick(SHUFFLE_WORK * rows[:, block].size)
        return rows


def _solve(tangled: list[Part], budget: Budget, sampling: bool) -> tuple[dict[Part, int], dict[Part, _Table]]:
    """The count of each part that the budget allows, smallest first, given the orders within its children.

    Their tables are kept only for sampling.
    """
    counts, tables = {}, {}
    for part in sorted(tangled, key=lambda part: part.size):
        try:
            table = _tabulate(part, budget)
        except TooCostly:
            continue
        counts[part] = table.programme.count
        if sampling:
            tables[part] = table
            budget.bytes -= table.programme.bytes
    return counts, tables


def _relaxation_work(part: Part) -> float:
    """The work in which a walk on the part forgets its start: h^2 sweeps, if its longest chain has h elements."""
    assert part.outline is not None
    return SWEEP_WORK * part.size * part.outline.height**2


def _tabulate(part: Part, budget: Budget) -> _Table:
    """Run the programme from whichever end looks cheaper."""
    # Each element adds an entry at least, and the masks of the two directions take n^2 bytes at most.
    if part.size * visit_work(part.size, 1) > budget.work or part.size**2 > budget.bytes:
        raise TooCostly
    poset = _with_chains(part)
    if part.size <= UNFORECAST_SIZE:
        return _Table(Programme(Upsets(poset), budget), dual=False)
    ends = Upsets(poset), Upsets(poset.dual())
    costs = [forecast(upsets, budget) for upsets in ends]
    if min(costs) == math.inf:
        raise TooCostly
    dual = costs[1] < costs[0]
    return _Table(Programme(ends[dual], budget), dual)


def _with_chains(part: Part) -> Poset:
    """The part once each child's own order is fixed. A chain of k has k + 1 up-sets where k twins have 2^k."""
    assert part.outline is not None
    starts = [0, *accumulate(child.size for child in part.children)]
    above = [[v + 1] for v in range(part.size)]
    for child, successors in enumerate(part.outline.above):
        above[starts[child + 1] - 1] = [starts[successor] for successor in successors]
    return Poset(above)


def _side_by_side(posets: list[Poset]) -> Poset:
    above: list[list[int]] = []
    for poset in posets:
        offset = len(above)
        above += [[v + offset for v in successors] for successors in poset.above]
    return Poset(above)


def _interleaved(rows: np.ndarray, sizes: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """Shuffle together the consecutive runs of each row, of these sizes, keeping the order within each run."""
    runs = np.repeat(np.arange(len(sizes), dtype=np.min_scalar_type(len(sizes))), sizes)
    places = np.argsort(random.permuted(np.broadcast_to(runs, rows.shape), axis=1), axis=1, kind="stable")
    shuffled = np.empty_like(rows)
    np.put_along_axis(shuffled, places, rows, axis=1)
    return shuffled
