"""What the programme may spend, what its steps cost, and the forecast that stops it early.

Prices are in units of work, about a nanosecond each, and were fitted to timings.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from countwalk.runtime.job import SECOND, Job

Outcome = TypeVar("Outcome")

VERTEX_WORK = 1_500  # to place a vertex in the join tree, by array operations
EDGE_WORK = 100  # the same for an edge
LEVEL_WORK = 50_000  # the fixed cost of the NumPy calls for one level of the join tree
TERM_WORK = 50  # to find and add up one term whose key fits a machine word
WIDE_TERM_WORK = 130  # the same when the key is a Python integer

MAX_STORED_BYTES = 1_000_000_000  # for the terms that are kept
MAX_LEVEL_BYTES = 1_000_000_000  # for scratch space: that of one level, or of ordering and laying out one tree
VERTEX_BYTES = 600  # to lay out the join tree
EDGE_BYTES = 100
TERM_BYTES = 8  # usually kept for a term
SCRATCH_BYTES = 80  # in use for a term while its level is built
WIDE_SCRATCH_BYTES = 250  # the same when the key is a Python integer, besides the key's digits

MAX_BITS = 200  # a table of 2^200 rows is past any limit, and its predicted cost is far from overflow
FORECAST_TERMS = 1_000  # a smaller table says too little about growth, and costs less than a forecast
FORECAST_GROWTH = 1.25  # a new forecast is made when tables have grown by this factor
PILOT_SHARE = 0.02  # a forecast is taken at face value once this share of the work has gone into it

# An exact count is worth a share of what the walk would take in its place, which at worst is lost.
WALK_SHARE, MAX_SPARED_WORK = 0.25, 30 * SECOND
ASIDE_WORK = SECOND // 20  # from here on, even one pass over the input would make a deadline late


def spared_work(walk_work: float, job: Job) -> float:
    """What the exact method may spend to spare a walk of this cost, or of as much as the deadline allows."""
    return min(WALK_SHARE * min(walk_work, job.first_budget), MAX_SPARED_WORK)


def stoppably(job: Job, pass_work: float, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Make a call that ticks only between its passes over the input. If those are long, wait for it and tick."""
    return job.caller(pass_work > ASIDE_WORK)(function, *arguments)


class TooCostly(Exception):
    """The work or the memory that is left will not be enough."""


class Budget:
    """The work and the memory that are left."""

    def __init__(self, work: float, job: Job) -> None:
        self.work = work
        self.bytes = float(MAX_STORED_BYTES)
        self.job = job

    def require(self, work: float) -> None:
        if work > self.work:
            raise TooCostly

    def spend(self, work: float) -> None:
        """Pay for a step before taking it."""
        self.require(work)
        self.work -= work
        self.job.tick(work)

    def store(self, size: int) -> None:
        """Pay for bytes that are kept."""
        self.bytes -= size
        if self.bytes < 0:
            raise TooCostly


class Meter:
    """Charges for the levels of one join tree, and gives up as soon as the rest looks too costly.

    `widths` has the width of each level's widest table, in the order in which the levels are built.
    """

    def __init__(self, budget: Budget, widths: np.ndarray) -> None:
        budget.require(LEVEL_WORK * len(widths))
        self._budget = budget
        self._widths = widths
        self._built = 0
        self._work_before = budget.work
        self._next_forecast = float(FORECAST_TERMS)

    def charge(self, terms: np.ndarray, wide_bits: int) -> None:
        """Pay for a level with so many terms in each table. `wide_bits` is the mean length of wide keys, or 0."""
        total = int(terms.sum())
        price, scratch = TERM_WORK, SCRATCH_BYTES
        if wide_bits:
            price, scratch = WIDE_TERM_WORK + wide_bits // 8, WIDE_SCRATCH_BYTES + wide_bits // 2
        if total * scratch > MAX_LEVEL_BYTES:
            raise TooCostly
        if total > self._next_forecast and (largest := int(terms.max())) > self._next_forecast:
            self._next_forecast = FORECAST_GROWTH * largest
            self._check_forecast(largest, price)
        self._budget.spend(LEVEL_WORK + total * price)
        self._built += 1

    def _check_forecast(self, terms: int, price: float) -> None:
        """Extrapolate from the largest table so far to the levels still to come.

        The logarithm of a table's size grows in step with its width on a sparse graph, and more slowly on a dense
        one. The square root errs on the low side for all but the densest, and those are protected by the slack: the
        less has been spent, the further over the limit a forecast must be.
        """
        budget = self._budget
        ratio = self._widths[self._built :] / max(self._widths[self._built], 1)
        forecast = np.exp2(np.minimum(np.log2(terms) * np.minimum(ratio, np.sqrt(ratio)), MAX_BITS)).sum()
        affordable = min(budget.work / price, budget.bytes / TERM_BYTES)
        spent = (self._work_before - budget.work) / price + terms
        if forecast > affordable * max(1, PILOT_SHARE * affordable / spent):
            raise TooCostly
