"""The circuit that the search leaves: evaluate it upward, and sample it downward."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from countwalk.problems.cnf.factors import Factor, is_exact
from countwalk.problems.cnf.search import FIRST, HEIGHT, NODES, SATISFIABLE, SIZE, STATUS, STOP, VARIABLE, Search
from countwalk.problems.literals import LiteralWeights, as_integers
from countwalk.problems.programme.arithmetic import product, product_work, quotient
from countwalk.problems.programme.arrays import ranges, run_heads
from countwalk.problems.programme.budget import TooCostly
from countwalk.runtime.job import Job

NODES_AT_ONCE = 2**14  # bounds the memory of a step, and the time between ticks
CELLS_AT_ONCE = 2**20  # the same for samples times variables


class Circuit:
    """The nodes that have a model and a shown variable, lowest first, and the items `top` whose product is the count.

    Items are numbered as in the search. Node k has branches 2k and 2k + 1, and every branch with a model has an item.
    `counted` marks the shown variables that the circuit covers.
    """

    def __init__(
        self, search: Search, top: np.ndarray, counted: np.ndarray, weights: LiteralWeights | None, job: Job
    ) -> None:
        nodes, self._leaves = search.nodes[: search.tops[NODES] + 1], 3 * len(counted)
        kept = np.flatnonzero(nodes[:, STATUS] == SATISFIABLE)
        kept = kept[search.shown[nodes[kept, VARIABLE]]]
        kept = kept[nodes[kept, HEIGHT].argsort(kind="stable")]
        renamed = np.concatenate([np.arange(self._leaves), np.full(len(nodes), -1)]).astype(np.int32)
        renamed[self._leaves + kept] = self._leaves + np.arange(len(kept))
        first = nodes[kept, FIRST : FIRST + 2].ravel()
        lengths = nodes[kept, STOP : STOP + 2].ravel() - first
        job.tick()
        items = renamed[search.items[ranges(first, lengths)]] if len(kept) else renamed[:0]
        self._bounds = np.concatenate([[0], (items >= 0).cumsum()])[np.concatenate([[0], lengths.cumsum()])]
        self._items, self._top = items[items >= 0], renamed[top][renamed[top] >= 0]
        self._sizes, self._heights = nodes[kept, SIZE], nodes[kept, HEIGHT]
        self._counted, self._weights, self._job = counted, weights, job

    def factor(self, work: float) -> Factor:
        """Raises `TooCostly` if the integers are too long for that much work."""
        if not is_exact(self._weights):
            return Factor(self._logarithms[0], None, self._draw)
        integers, denominator = as_integers(self._weights, self._counted, self._job)
        bits = 1.0 if self._weights is None else np.mean([total.bit_length() for total in integers.sum(axis=1)])
        length, factors = bits * self._sizes.repeat(2), np.diff(self._bounds)
        if (factors * product_work(length / 2, length / np.maximum(factors, 1))).sum() > work:
            raise TooCostly
        values = self._climb(integers, np.multiply, np.add, 0, lambda *_: None)[self._top]
        twos = values == 2  # there may be millions of free variables
        count = int(product(values[~twos & (values != 1)].tolist())) << int(twos.sum())
        self._job.tick()
        return Factor.exact(quotient(count, denominator), self._draw)

    def _draw(self, rows: np.ndarray, random: np.random.Generator) -> None:
        at_once = 1 + CELLS_AT_ONCE // (1 + len(self._counted))
        for low in range(0, len(rows), at_once):
            self._descend(rows[low : low + at_once], random)

    def _descend(self, rows: np.ndarray, random: np.random.Generator) -> None:
        """A node gives way to the items of one branch, and a free variable to one literal, in proportion to value."""
        chance, n_vars = self._logarithms[1], len(self._counted)
        sample, items = np.arange(len(rows)).repeat(len(self._top)), np.tile(self._top, len(rows))
        while True:
            self._job.tick()
            true, is_node = random.random(len(items)) < chance[items], items >= self._leaves
            leaves = items[true & ~is_node]
            rows[sample[true & ~is_node], np.where(leaves < 2 * n_vars, leaves >> 1, leaves - 2 * n_vars)] = 1
            if not is_node.any():
                return
            branches = 2 * (items[is_node] - self._leaves) + true[is_node]
            lengths = self._bounds[branches + 1] - self._bounds[branches]
            sample, items = sample[is_node].repeat(lengths), self._items[ranges(self._bounds[branches], lengths)]

    @cached_property
    def _logarithms(self) -> tuple[float, np.ndarray]:
        """The logarithm of the count, and each item's chance of setting its variable true."""
        n_vars, chance = len(self._counted), np.empty(self._leaves + len(self._sizes))

        def record(items: slice, true: np.ndarray, total: np.ndarray) -> None:
            chance[items] = np.exp(true - total)

        # A literal of weight 0 has been made false, so its value is never used.
        weights = np.ones((n_vars, 2)) if self._weights is None else self._weights.values
        values = self._climb(np.log(np.where(weights > 0, weights, 1)), np.add, np.logaddexp, -np.inf, record)
        chance[: 2 * n_vars] = np.arange(2 * n_vars) & 1
        return math.fsum(values[self._top].tolist()), chance

    def _climb(self, weights: np.ndarray, times: np.ufunc, plus: np.ufunc, zero: float, record: Callable) -> np.ndarray:
        """The value of every item. `record` sees the choices: their items, the values when true, and the totals."""
        values = np.empty(self._leaves + len(self._sizes), weights.dtype)
        values[: weights.size] = weights.ravel()

        def settle(first: int, pairs: np.ndarray) -> None:
            items = slice(first, first + len(pairs))
            values[items] = plus(pairs[:, 0], pairs[:, 1])
            record(items, pairs[:, 1], values[items])

        settle(weights.size, weights)
        for low, high in self._steps():
            self._job.tick()
            bounds = self._bounds[2 * low : 2 * high + 1]
            alive, branches = bounds[:-1] < bounds[1:], np.full(2 * (high - low), zero, weights.dtype)
            branches[alive] = times.reduceat(
                values[self._items[bounds[0] : bounds[-1]]], bounds[:-1][alive] - bounds[0]
            )
            settle(self._leaves + low, branches.reshape(-1, 2))
        return values

    def _steps(self) -> Iterator[tuple[int, int]]:
        """Runs of nodes of one height, so that none depends on another."""
        heads = run_heads(self._heights)
        heads[::NODES_AT_ONCE] = True
        return pairwise([*np.flatnonzero(heads).tolist(), len(heads)])
