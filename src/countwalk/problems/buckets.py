"""Bucket elimination: the sum, over all values of some sites, of a product of tables, taken one site at a time.

A table has an entry for each way to set the sites of its scope, the last changing fastest. The cost is linear in the
number of sites, and exponential in the width.
"""

import heapq
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from countwalk.problems.programme.arithmetic import product
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.runtime.job import SECOND, Job

TABLE_WORK = 10_000  # the NumPy calls that take one table into a bucket, and its planning
JOIN_WORK, SUM_WORK = 4, 25  # of a cell: for each table of its bucket, and to sum it out in logarithms
LONG_WORK, BIT_WORK = 60, 1 / 10  # of an operation on Python integers, and of each of their bits
MAX_CELLS, MAX_AXES = 2**23, 23  # of one bucket, which cannot be interrupted
MAX_BUCKET_WORK = SECOND // 2


class Bucket(NamedTuple):
    """Multiply some tables, and sum out the first site. The result takes the next number after the factors'."""

    sites: list[int]
    tables: list[int]


def whole_sum(sites: int, values: int, scopes: list[list[int]], tables: list[np.ndarray], budget: Budget) -> int:
    """For tables of integers that are at least 0. Raises `TooCostly`."""
    bits = sites * math.log2(values)
    for table in tables:
        budget.spend(table.size)
        budget.store(8 * table.size)  # factors may share a table, but not its copy
        bits += math.log2(max(1, table.max()))
    long = bits >= 63
    join_work, sum_work = (LONG_WORK, LONG_WORK + BIT_WORK * bits) if long else (JOIN_WORK, SUM_WORK)
    buckets, scopes = _plan(sites, values, scopes, join_work, sum_work, budget)
    tables = [table.astype(object if long else np.int64) for table in tables]
    for bucket in buckets:
        tables.append(_joined(bucket, tables, scopes, values, np.multiply, budget.job).sum(axis=0, keepdims=True))
    return int(product([int(table.item()) for table, scope in zip(tables, scopes, strict=True) if not scope]))


def real_sum(
    sites: int, values: int, scopes: list[list[int]], tables: list[np.ndarray], budget: Budget, sampling: bool
) -> tuple[float, Callable[[int, np.random.Generator], np.ndarray]]:
    """For tables of logarithms: that of the sum and, if it is finite and `sampling` is set, a sampler of states."""
    (buckets, scopes), tables, steps = _plan(sites, values, scopes, JOIN_WORK, SUM_WORK, budget), [*tables], []
    budget.store(sampling * sum(8 * values ** len(bucket.sites) for bucket in buckets))
    with np.errstate(divide="ignore"):
        for bucket in buckets:
            joint = _joined(bucket, tables, scopes, values, np.add, budget.job).reshape(values, -1)
            top = joint.max(axis=0)
            running = np.exp(joint - np.where(top > -math.inf, top, 0)).cumsum(axis=0)
            tables.append(top + np.log(running[-1]))
            steps += [(bucket.sites, running)] * sampling
    ln = math.fsum(table.item() for table, scope in zip(tables, scopes, strict=True) if not scope)
    return ln, partial(_draw, steps, budget.job)


def _plan(
    sites: int, values: int, scopes: list[list[int]], join_work: float, sum_work: float, budget: Budget
) -> tuple[list[Bucket], list[list[int]]]:
    """Always take a site with the fewest neighbours. Pays for the buckets, and adds their results to the scopes."""
    budget.require(TABLE_WORK * (2 * sites + len(scopes)))
    near, holders, scopes = [{site} for site in range(sites)], [set[int]() for _ in range(sites)], [*scopes]
    for number, scope in enumerate(scopes):
        budget.spend(TABLE_WORK)
        for site in scope:
            near[site].update(scope)
            holders[site].add(number)
    heap, buckets, total = sorted((len(others), site) for site, others in enumerate(near)), [], 0.0
    while heap:
        width, site = heapq.heappop(heap)
        if width != len(near[site]):
            continue
        others, tables, near[site] = sorted(near[site] - {site}), sorted(holders[site]), set()
        cells = values**width if width <= MAX_AXES else math.inf
        work = TABLE_WORK + cells * (join_work * len(tables) + sum_work)
        budget.spend(TABLE_WORK)
        if cells > MAX_CELLS or work > MAX_BUCKET_WORK or (total := total + work) > budget.work:
            raise TooCostly
        for other in others:
            near[other].update(others)
            near[other].discard(site)
            holders[other].difference_update(tables)
            holders[other].add(len(scopes))
            heapq.heappush(heap, (len(near[other]), other))
        scopes.append(others)
        buckets.append(Bucket([site, *others], tables))
    budget.work -= total
    return buckets, scopes


def _joined(
    bucket: Bucket, tables: list, scopes: list[list[int]], values: int, times: np.ufunc, job: Job
) -> np.ndarray:
    """The product of a bucket's tables, with an axis for each of its sites. The tables are let go."""
    axis, parts = {site: place for place, site in enumerate(bucket.sites)}, []
    for number in bucket.tables:
        axes = [axis[site] for site in scopes[number]]
        table = tables[number].reshape((values,) * len(axes)).transpose(sorted(range(len(axes)), key=axes.__getitem__))
        parts.append(table.reshape([values if place in axes else 1 for place in range(len(axis))]))
        tables[number] = None  # each is in one bucket
    job.tick(JOIN_WORK * len(parts) * values ** len(axis))
    return reduce(times, parts) if parts else np.full(values, times.identity)


def _draw(steps: list[tuple[list[int], np.ndarray]], job: Job, n: int, random: np.random.Generator) -> np.ndarray:
    """A step has a bucket's sites, and the running weights of the first one's values. Later buckets set the others."""
    state = np.empty((len(steps), n), np.uint8)
    for (site, *others), running in reversed(steps):
        weights = running[:, len(running) ** np.arange(len(others))[::-1] @ state[others]]
        state[site] = (weights < (1 - random.random(n)) * weights[-1]).sum(axis=0)
        job.tick()
    return state.T.copy()
