"""Annealed importance sampling, with checks: the empirical route to a count.

The mean weight of forward anneals is Z whether or not the walk mixes. What needs mixing is the error bar, which is
wrong if much of that mean comes from weights too rare to have been seen. The checks look for signs of those.
An attempt that fails one is thrown away, and the next is longer.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.devices import handling_work
from countwalk.methods.estimate import Estimate
from countwalk.methods.heavy import SETTLING_SHARE, Heaviest, find_heaviest
from countwalk.methods.method import batch_name
from countwalk.methods.paths import joined_sums, path_of
from countwalk.methods.pooling import AMPLE_WEIGHTS, EXCESS_LIMIT, Pooling, bounds_check, pooled_estimate
from countwalk.methods.runs import Schedule
from countwalk.methods.summaries import forward_summary
from countwalk.methods.tuning import LONGER, Plan, Tuner
from countwalk.methods.walks import Walk
from countwalk.results.checks import Check
from countwalk.results.count import Path
from countwalk.runtime.job import SECOND, Job, batch_lengths
from countwalk.stats import betting
from countwalk.stats.histogram import EMPTY, Histogram
from countwalk.stats.means import normal_quantile, spread

MIN_SWEEPS = 64
MIN_WEIGHTS = 1024  # of each length; with fewer, neither the normal approximation nor the checks are worth much
ROUGHEST_SPREAD, SMOOTHEST_SPREAD = 0.9, 0.3  # of the shorter anneals: smoother ones are more efficient, but too few
LONG_RUN = SECOND / 10  # no anneal is made longer than this just to need fewer of them
HANDLING_SHARE = 0.1  # of a run on a GPU, for the host's part in it
BRACKET_GAP = math.log(2)  # above eps = 1 the weights are not averaged
ATTEMPTS = 4


def plan_anneal(walk: Walk, delta: float, roughness: float, gap: float) -> Plan:
    """`batches` of each of two lengths, `sweeps` and twice that, and two backward batches."""
    batches = -(-MIN_WEIGHTS // walk.lanes)
    if gap > BRACKET_GAP:  # each end is off by about half the spread
        sweeps = max(MIN_SWEEPS, math.ceil(roughness / (1.6 * gap)))
        return Plan(sweeps, 2, 4 * sweeps * walk.sweep_work)
    # The pooled mean of n weights of each length has the variance of 3 n of the shorter.
    demand = (normal_quantile(delta) / gap) ** 2 / 3
    wanted = min(ROUGHEST_SPREAD, max(SMOOTHEST_SPREAD, math.log1p(2 * MIN_WEIGHTS / demand)))
    wanted = min(wanted, max(AMPLE_WEIGHTS / demand, roughness * walk.sweep_work / LONG_RUN))
    sweeps = max(MIN_SWEEPS, math.ceil(roughness / wanted))
    if handling := handling_work(walk):  # lengthen the anneals until it is slight, or until one run would do
        sweeps = max(
            sweeps, math.ceil(min(handling / HANDLING_SHARE / walk.sweep_work, roughness * demand / walk.lanes))
        )
    batches = max(batches, math.ceil(demand * math.expm1(0.85 * roughness / sweeps) / 0.85 / walk.lanes))
    return Plan(sweeps, batches, (3 * batches + 2) * sweeps * walk.sweep_work + (2 * batches + 2) * handling)


class Anneal:
    def __init__(self, tuner: Tuner, delta: float) -> None:
        self._tuner, self._delta = tuner, delta
        self.planner = partial(plan_anneal, tuner.walk, delta)
        self.passed: Attempt | None = None  # the last attempt that averaged its weights and has failed no check

    def narrow(self, gap: float) -> Iterator[Estimate | None]:
        """Yield ever better estimates until one is within `gap` of both its ends. `None` withdraws those before it.

        Called again with a smaller gap, it adds to the weights that it has.
        """
        cap = self._tuner.cap(self.planner, gap)
        going_on = [self.passed] if self.passed and self._tuner.forecast(self.planner, gap) <= cap else []
        for attempt in chain(going_on, self._attempts(gap, cap)):
            averages = gap <= BRACKET_GAP or attempt is self.passed
            self.passed = attempt if averages else None  # here, since the caller may leave at any estimate
            yield from attempt.average(gap, cap) if averages else attempt.bracket(gap)
            if attempt.failure is None:
                return
            self.passed = None
            yield None

    def _attempts(self, gap: float, cap: float) -> Iterator["Attempt"]:
        """Longer and longer attempts. Asking for one past the cap raises `TargetNotReached`, with the last failure."""
        tuner, plan = self._tuner, self._tuner.plan(self.planner, gap)
        failures: list[Check] = []
        while len(failures) < ATTEMPTS and not _hopeless(failures):
            attempt = Attempt(tuner, plan, self._delta)
            yield attempt
            assert attempt.failure is not None
            failures.append(attempt.failure)
            plan = Plan(LONGER * plan.sweeps, max(plan.batches // LONGER, min(plan.batches, 2)), LONGER * plan.work)
            if 4 * plan.sweeps * tuner.walk.sweep_work > cap:
                break
        last = failures[-1]
        raise TargetNotReached(
            f"the walks do not mix: with anneals of {attempt.short.sweeps:,} sweeps, {last.complaint} "
            f"({last.name}: {last.statistic:.3g}, limit {last.limit:.3g}); "
            "try the exact method, a lower fugacity if there is one, or splitting the problem by hand"
        )


def _hopeless(failures: list[Check]) -> bool:
    """The last two attempts failed one check by far, and the longer hardly did better."""
    if len(failures) < 2 or failures[-1].name != failures[-2].name:
        return False
    return failures[-1].statistic > max(3 * failures[-1].limit, 0.75 * failures[-2].statistic)


class Attempt(Pooling):
    """Anneals of one length and of twice that length, and their checks."""

    def __init__(self, tuner: Tuner, plan: Plan, delta: float) -> None:
        self.walk, self._tuner, self._delta = tuner.walk, tuner, delta
        self.short = tuner.schedule(plan.sweeps)
        self._schedules = self.short, tuner.schedule(2 * self.short.sweeps)
        self.weights = [EMPTY, EMPTY]  # of those schedules
        self._sums: np.ndarray | None = None
        self._run_work = self.short.sweeps * self.walk.sweep_work
        least = -(-MIN_WEIGHTS // self.walk.lanes) * self.walk.lanes
        super().__init__(tuner.job, least, plan.batches * self.walk.lanes, 3 * self._run_work / self.walk.lanes)

    @cached_property
    def heaviest(self) -> Heaviest:
        """The search for heavy starts, with two forward runs beside it for a second thread."""
        self.job.phase("checking", (4 + SETTLING_SHARE) * self._run_work)
        heaviest, *summaries = self._share([None, (0, 1), (0, 1)], self._run_work)
        for summary in summaries:
            self._add(0, *summary)
        self._tuner.witness(self.weights[0], self.short.sweeps)
        return Heaviest(*heaviest)

    def first_checks(self) -> tuple[Check, ...]:
        excess, limit = self.heaviest.ln - self.weights[0].ln_mean, EXCESS_LIMIT + min(spread(self.weights[0]), 1)
        return (Check("heavy starts", excess, limit, "a search found a heavy phase that forward anneals do not enter"),)

    def grow(self, count: int) -> int:
        runs, done = -(-count // self.walk.lanes), [weights.size // self.walk.lanes for weights in self.weights]
        tasks = [(which, some) for which in (1, 0) for some in batch_lengths(runs - done[which], 2 * self._run_work)]
        work = max((some for _, some in tasks), default=0) * self._run_work
        for (which, _), summary in zip(tasks, self._share(tasks, work), strict=True):
            self._add(which, *summary)
        return runs * self.walk.lanes

    def pooled(self) -> Estimate:
        groups = [(schedule.sweeps, weights) for schedule, weights in zip(self._schedules, self.weights, strict=True)]
        start, bounds = self.walk.ln_start, self._tuner.ln_bounds
        differing = "two lengths", "anneals twice as long gave another answer"
        pooled = pooled_estimate(groups, start, self.heaviest.ln, bounds, self._delta, differing)
        return replace(pooled, checks=(*self.first_checks(), *pooled.checks), path=self._path())

    def bracket(self, gap: float) -> Iterator[Estimate]:
        """From the betting bound up to the heaviest start: by Jensen, a typical start's mean log weight is >= ln Z."""
        stake = betting.tuned_stake(2 * self.walk.lanes, self._tuner.roughness / self.short.sweeps, self._delta / 2)
        heaviest, start, bounds = self.heaviest, self.walk.ln_start, self._tuner.ln_bounds
        low = start + betting.ln_lower_bound([betting.Bets(self.weights[0], stake)], self._delta / 2)
        high = start + heaviest.ln + normal_quantile(self._delta) * heaviest.error + 1 / self._tuner.scout.lanes
        checks = (
            Check("bracket", low - high, 0, "backward anneals fell below a rigorous lower bound"),
            bounds_check(low, high, bounds),
        )
        low, high = max(low, bounds[0]), min(high, bounds[1])
        if self.passes(checks):
            yield Estimate((low + high) / 2, low, high, "empirical", checks, self._path())
            self.passes([Check("width", (high - low) / 2, gap, "forward and backward anneals stayed far apart")])

    def _share(self, tasks: list[Any], work: float) -> Iterator[Any]:
        batch = partial(_batch, self.walk, self._tuner.scout, self._schedules)
        return self.job.share(batch_name("anneals", self.walk.ln_start), batch, tasks, work)

    def _add(self, which: int, weights: Histogram, sums: np.ndarray | None) -> None:
        self.weights[which] = Histogram.joined([self.weights[which], weights])
        self._sums = joined_sums(self._sums, sums)

    def _path(self) -> Callable[[], Path | None]:
        return partial(path_of, self.walk, self.short, self._sums)


def _batch(
    walk: Walk,
    scout: Walk,
    schedules: tuple[Schedule, ...],
    task: tuple[int, int] | None,
    job: Job,
    random: np.random.Generator,
) -> Any:
    """A task is the number of a schedule and how many runs to make along it, or None for the search."""
    if task is None:
        return find_heaviest(scout, schedules[0], job, random)
    return forward_summary(walk, schedules[task[0]], task[1], job, random)
