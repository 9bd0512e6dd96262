"""Exact counts and samples of a factor model of low width, by summing out one site at a time (bucket elimination)."""

import heapq
import math
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.exact import Reduction
from countwalk.problems.programme.arithmetic import product
from countwalk.problems.programme.budget import Budget
from countwalk.runtime.job import Job

TABLE_WORK = 10_000  # the NumPy calls that take one table into a bucket, and its planning
JOIN_WORK, SUM_WORK = 4, 25  # of a cell: for each table of its bucket, and to sum it out in logarithms
LONG_WORK, BIT_WORK = 60, 1 / 10  # of an operation on Python integers, and of each of their bits
MAX_CELLS, MAX_AXES = 2**23, 23  # of one bucket, which cannot be interrupted
EXACT_FLOATS = 2**53


class Bucket(NamedTuple):
    """Multiply some tables, and sum out the first site. The result takes the next number after the factors'."""

    sites: list[int]
    tables: list[int]


def eliminated(
    sites: int, values: int, scopes: list[list[int]], entries: list[np.ndarray], log: bool, budget: Budget, keep: bool
) -> Reduction:
    """`entries` has each factor's table. `keep` asks for what samples need. Raises `TooCostly`."""
    whole = not (log or keep) and all(map(_is_whole, {id(table): table for table in entries}.values()))
    bits = sites * math.log2(values) + sum(math.log2(max(1, table.max())) for table in entries) if whole else 0
    long = bits >= 63
    costs = (LONG_WORK + BIT_WORK * bits,) * 2 if long else (JOIN_WORK, SUM_WORK)
    buckets = list(_plan(sites, values, scopes, *costs, budget))
    scopes = scopes + [bucket.sites[1:] for bucket in buckets]
    roots = [number for number, scope in enumerate(scopes) if not scope]
    if whole:
        tables = [table.astype(np.int64).astype(object if long else np.int64, copy=False) for table in entries]
        for bucket in buckets:
            tables.append(_joined(bucket, tables, scopes, values, np.multiply, budget.job).sum(axis=0, keepdims=True))
        count = product([int(tables[root].item()) for root in roots])
        return Reduction(math.log(count) if count else -math.inf, count, None, _Sampler([], sites, budget.job, True))
    if keep:
        budget.store(sum(8 * values ** len(bucket.sites) for bucket in buckets))
    with np.errstate(divide="ignore", invalid="ignore"):
        tables, steps = [table if log else np.log(table) for table in entries], []
        for bucket in buckets:
            joint = _joined(bucket, tables, scopes, values, np.add, budget.job).reshape(values, -1)
            top = joint.max(axis=0)
            running = np.exp(joint - np.where(top > -math.inf, top, 0)).cumsum(axis=0)
            tables.append(top + np.log(running[-1]))
            steps += [(bucket.sites, running)] * keep
    ln = math.fsum(tables[root].item() for root in roots)
    return Reduction(ln, None if ln > -math.inf else 0, None, _Sampler(steps, sites, budget.job, ln == -math.inf))


def _is_whole(table: np.ndarray) -> bool:
    return bool(((table < EXACT_FLOATS) & (table == np.floor(table))).all())


def _plan(
    sites: int, values: int, scopes: list[list[int]], join_work: float, sum_work: float, budget: Budget
) -> Iterator[Bucket]:
    """Always take a site with the fewest neighbours. Each bucket is paid for here, before any is filled."""
    budget.require(TABLE_WORK * (2 * sites + len(scopes)))
    near, holders, scopes = [{site} for site in range(sites)], [set[int]() for _ in range(sites)], [*scopes]
    for number, scope in enumerate(scopes):
        budget.spend(TABLE_WORK)
        for site in scope:
            near[site].update(scope)
            holders[site].add(number)
    heap = sorted((len(others), site) for site, others in enumerate(near))
    while heap:
        width, site = heapq.heappop(heap)
        if width != len(near[site]):
            continue
        others, tables, near[site] = sorted(near[site] - {site}), sorted(holders[site]), set()
        cells = values**width if width <= MAX_AXES else math.inf
        work = 2 * TABLE_WORK + cells * (join_work * len(tables) + sum_work)
        budget.require(work if cells <= MAX_CELLS and work <= MAX_CELLS * 4 * SUM_WORK else math.inf)
        budget.work -= work
        budget.job.tick()
        for other in others:
            near[other].update(others)
            near[other].discard(site)
            holders[other].difference_update(tables)
            holders[other].add(len(scopes))
            heapq.heappush(heap, (len(near[other]), other))
        scopes.append(others)
        yield Bucket([site, *others], tables)


def _joined(
    bucket: Bucket, tables: list, scopes: list[list[int]], values: int, times: np.ufunc, job: Job
) -> np.ndarray:
    """The product of a bucket's tables, with an axis for each of its sites. The tables are let go."""
    axis, parts = {site: place for place, site in enumerate(bucket.sites)}, []
    for number in bucket.tables:
        axes = [axis[site] for site in scopes[number]]
        table = tables[number].reshape((values,) * len(axes)).transpose(sorted(range(len(axes)), key=axes.__getitem__))
        parts.append(table.reshape([values if place in axes else 1 for place in range(len(axis))]))
        tables[number] = None
    job.tick(JOIN_WORK * len(parts) * values ** len(axis))
    return reduce(times, sorted(parts, key=np.size)) if parts else np.full(values, times.identity)


class _Sampler(NamedTuple):
    steps: list[tuple[list[int], np.ndarray]]  # a bucket's sites, and the running weights of its first one's values
    sites: int
    job: Job
    empty: bool

    def __call__(self, n: int, _: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
        """Backward through the buckets, so that all the other sites of each are known."""
        if self.empty:
            raise InputError("no state has a positive weight, so there is nothing to sample")
        state = np.empty((self.sites, n), np.uint8)
        for (site, *others), running in reversed(self.steps):
            weights = running[:, len(running) ** np.arange(len(others))[::-1] @ state[others]]
            state[site] = (weights < (1 - random.random(n)) * weights[-1]).sum(axis=0)
            self.job.tick()
        return state.T.copy()
