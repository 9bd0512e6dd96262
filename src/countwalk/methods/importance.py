"""The empirical route for a set whose members can be built step by step, with importance weights.

The mean weight is the count whatever the proposal. The error bar is wrong if much of that mean comes from weights too
rare to have been seen. So besides the tests on the weights themselves, members that a Markov chain drew are built
again, and must not weigh far more than the mean. An attempt that fails is thrown away, and the next has larger
populations.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from countwalk.errors import InputError, TargetNotReached
from countwalk.methods.estimate import ROUNDING, Estimate, padded
from countwalk.methods.method import Block, Declined, Method, batch_name
from countwalk.methods.pooling import AMPLE_WEIGHTS, EXCESS_LIMIT, Pooling, pooled_estimate
from countwalk.methods.populations import Constructible, Construction, Route, find_route, run
from countwalk.methods.rejection import WEIGHT_GAP, Rejection
from countwalk.methods.tuning import LONGER, work_cap
from countwalk.results.checks import Check
from countwalk.runtime.job import Job, batch_lengths
from countwalk.stats.histogram import EMPTY, Histogram
from countwalk.stats.means import normal_quantile, pooled_mean

PILOT_SIZES = (256, 2048, 16384)  # the next is for when every lane comes to a dead end
RUN_LANES = 512
MAX_CELLS = 2**26  # lanes times their size, in one run
MIN_WEIGHTS = 512  # of each size of population
FIRST_LOOK = 64  # weights of the smaller size that show whether an attempt is worth going on with
AIMED_SPREAD, SPREAD_LIMIT = 0.25, 1.0  # ln(1 + relative variance) of the weights
WITNESSES = 48
WITNESS_WORK = 3  # of a witness's chain, in populations; together they take a tenth of the shortest attempt
ATTEMPTS = 4


class Importance(Method):
    name = "importance"
    _construction: Construction | None = None
    _route: Route | None = None
    _latest: "Attempt | None" = None

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return isinstance(problem, Constructible)

    def estimates(self) -> Iterator[Estimate | None]:
        self._construction = self._construction or self.problem.construction(self.job)
        if self._construction is None:
            yield Estimate(-math.inf, -math.inf, -math.inf, "exact", value=0)
        else:
            yield from self._narrow(self._construction, self.request.gap)

    def blocks(self, n: int) -> Iterator[Block]:
        """Keep a population's pick with a chance in proportion to its weight, which is cut off at a ceiling."""
        construction = self.problem.construction(self.job)
        if construction is None:
            raise InputError("the set is empty, so there is nothing to sample")
        *_, estimate = self._narrow(construction, WEIGHT_GAP)
        attempt = self._latest
        assert attempt is not None and estimate is not None
        rejection, shape = attempt.rejection(self.request.tv), attempt.shape(attempt.size)
        batch, work = partial(_kept, construction, attempt.marks, shape, rejection), attempt.work(attempt.size)
        for rows in rejection.rows(n, "importance samples", batch, shape[0], work, self.job):
            yield Block(rows, "empirical", estimate.checks)

    def fallback(self) -> Estimate:
        if self._construction is None:
            return super().fallback()
        low, high = _bounds(self._construction)
        return Estimate(
            float(np.clip(self._latest.ln_unchecked if self._latest else math.nan, low, high)), low, high, "none"
        )

    def _narrow(self, construction: Construction, gap: float) -> Iterator[Estimate | None]:
        """Called again with a smaller gap, it adds to the weights that it has."""
        if self.request.proven:
            raise Declined(
                "no proof is in reach: the problem is beyond the exact method, and its upper bound is too loose for "
                "bounded trials; give a max_time, which lifts their cap, or accept an empirical answer"
                if self.request.method == "auto"
                else "the importance method is empirical; for a proven answer use the method auto or bounded"
            )
        self._route = route = self._route or self._find_route(construction)
        demand = (normal_quantile(self.request.delta) / gap) ** 2 / 3  # weights of each size, at relative variance 1
        forecast = 3 * demand * route.roughness * construction.lane_work
        if forecast > (cap := work_cap(forecast, self.job)):
            raise TargetNotReached("this eps would take weeks, which is past the cap on work; try a larger eps")
        going_on = [self._latest] if self._latest and self._latest.failure is None else []
        for attempt in chain(going_on, self._attempts(construction, route, demand)):
            yield from attempt.average(gap, max(cap, LONGER * AMPLE_WEIGHTS * attempt.pair_work))
            if attempt.failure is None:
                return
            yield None

    def _attempts(self, construction: Construction, route: Route, demand: float) -> Iterator["Attempt"]:
        """Attempts with larger and larger populations. Asking for one past the cap raises `TargetNotReached`."""
        ample = math.ceil(route.roughness * demand / AMPLE_WEIGHTS)
        size = max(1, math.ceil(route.roughness / AIMED_SPREAD), ample)
        largest = max(self._largest(construction), min(ample, _most_lanes(construction) // 2))
        for _ in range(ATTEMPTS):
            attempt = self._latest = Attempt(construction, route, min(size, largest), self.request.delta, self.job)
            yield attempt
            if size >= largest:
                break
            size = math.ceil(size * max(LONGER, min(LONGER**2, attempt.spread / AIMED_SPREAD)))
        last = attempt.failure
        assert last is not None
        raise TargetNotReached(
            f"the weights cannot be trusted: with populations of {attempt.size:,}, {last.complaint} "
            f"({last.name}: {last.statistic:.3g}, limit {last.limit:.3g}); "
            "try the exact method" + ", or a max_time of some minutes, which lifts the cap" * (size >= largest)
        )

    def _find_route(self, construction: Construction) -> Route:
        self.job.phase("tuning")
        for size in PILOT_SIZES:
            route = find_route(construction, min(size, _most_lanes(construction)), self.job, self.job.random())
            if route.roughness < math.inf:
                return route
        raise TargetNotReached(
            "every lane of the pilot came to a dead end, so there are no weights to average; try the exact method"
        )

    def _largest(self, construction: Construction) -> int:
        """The largest population whose shortest attempt is within the cap on work."""
        cap = work_cap(0, self.job)
        return max(1, min(int(cap / (3 * MIN_WEIGHTS * construction.lane_work)), _most_lanes(construction) // 2))


class Attempt(Pooling):
    """Populations of one size and of twice that size, and their checks."""

    def __init__(self, construction: Construction, route: Route, size: int, delta: float, job: Job) -> None:
        super().__init__(job, MIN_WEIGHTS, MIN_WEIGHTS, 3 * size * construction.lane_work)
        self.construction, self.size, self.marks, self._delta = construction, size, route.marks, delta
        self.spread, self.ln_unchecked = math.inf, math.nan
        self._weights = {size: EMPTY, 2 * size: EMPTY}

    def shape(self, size: int) -> tuple[int, int]:
        """Of a run."""
        return max(1, RUN_LANES // size), size

    def work(self, size: int) -> float:
        return math.prod(self.shape(size)) * self.construction.lane_work

    def first_checks(self) -> Iterator[Check]:
        self.job.phase("checking")
        self._add(self.size, FIRST_LOOK)
        yield self._spread_check()
        yield self._witness_check()

    def grow(self, count: int) -> int:
        for size in self._weights:
            self._add(size, count)
        return count

    def pooled(self) -> Estimate:
        groups, start, bounds = list(self._weights.items()), self.construction.ln_start, _bounds(self.construction)
        differing = "two sizes", "populations twice as large gave another answer"
        pooled = pooled_estimate(groups, start, self._ln_heaviest, bounds, self._delta, differing)
        return replace(pooled, checks=(self._spread_check(), self._witness_check(), *pooled.checks))

    def rejection(self, tv: float) -> Rejection:
        """For populations of the smaller size."""
        return Rejection.of(self._weights[self.size], self._ln_heaviest, tv)

    def _add(self, size: int, count: int) -> None:
        """Bring the weights of one size up to so many."""
        shape, work = self.shape(size), self.work(size)
        lengths = batch_lengths(-((self._weights[size].size - count) // shape[0]), work)
        batch = partial(_weigh, self.construction, self.marks, shape)
        batches = self.job.share(self._name("populations"), batch, lengths, max(lengths, default=0) * work)
        self._weights[size] = Histogram.joined([self._weights[size], *batches])
        self.ln_unchecked = self.construction.ln_start + self._weights[size].ln_mean

    @cached_property
    def _ln_heaviest(self) -> float:
        """The largest weight of a population that is led to a witness.

        Led to an exact sample, a population has the law of a free one tilted by its weight. So it shows the weights
        that carry the mean, however seldom a free one meets them. Each witness is judged on its own.
        """
        count, size = self.shape(self.size)
        counts = [min(count, WITNESSES - first) for first in range(0, WITNESSES, count)]
        batch = partial(_heaviest_led, self.construction, self.marks, size)
        return max(self.job.share(self._name("witnesses"), batch, counts, WITNESS_WORK * self.work(size)))

    def _name(self, kind: str) -> str:
        return batch_name(kind, self.construction.ln_start)

    def _spread_check(self) -> Check:
        """The variance of the logarithms would not do: a population that nearly died has a huge and harmless one."""
        mean = pooled_mean([(1, self._weights[self.size])])
        self.spread = math.log1p(mean.count * mean.error**2)
        return Check("spread", self.spread, SPREAD_LIMIT, "the weights are too spread to average")

    def _witness_check(self) -> Check:
        excess = self._ln_heaviest - self._weights[self.size].ln_mean
        return Check("witnesses", excess, EXCESS_LIMIT, "a Markov chain found members that the proposal seldom builds")


def _weigh(
    construction: Construction, marks: Any, shape: tuple[int, int], runs: int, job: Job, random: np.random.Generator
) -> Histogram:
    return Histogram.gathered(run(construction, marks, shape, job, random).log_weights for _ in range(runs))


def _heaviest_led(
    construction: Construction, marks: Any, size: int, count: int, job: Job, random: np.random.Generator
) -> float:
    guides = [construction.witness(WITNESS_WORK * size * construction.lane_work, job, random) for _ in range(count)]
    return float(run(construction, marks, (count, size), job, random, np.column_stack(guides)).log_weights.max())


def _kept(
    construction: Construction,
    marks: Any,
    shape: tuple[int, int],
    rejection: Rejection,
    _: int,
    job: Job,
    random: np.random.Generator,
) -> np.ndarray:
    log_weights, choices = run(construction, marks, shape, job, random, pick=True)
    assert choices is not None
    return construction.rows(choices[:, rejection.keeps(log_weights, random)])


def _most_lanes(construction: Construction) -> int:
    return max(2, MAX_CELLS // construction.size)


def _bounds(construction: Construction) -> tuple[float, float]:
    low, high = construction.ln_bounds
    return padded(low - ROUNDING, high + ROUNDING)
