"""Counts by walks: the sandwich or the anneal, on the right device, in one pass or two."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from countwalk.errors import InputNote, TargetNotReached
from countwalk.methods.anneal import MIN_WEIGHTS, Anneal, plan_anneal
from countwalk.methods.devices import cpu_in_reserve, is_on_gpu, limit_batches, place, runs_work
from countwalk.methods.estimate import Estimate
from countwalk.methods.sandwich import Sandwich
from countwalk.methods.tuning import Planner, Tuner
from countwalk.methods.walking import Walking
from countwalk.methods.walks import OnGrid
from countwalk.results.count import MAX_FLOAT_LN
from countwalk.runtime.job import SECOND, Stopped

SANDWICH_BATCHES = 3  # about what a count draws when perfect samples are dear, the pilot included
PROOF_PRICE = 2  # about what a sandwich costs over an empirical count, for the choice of a device
GPU_CORES = 50  # about what a GPU is worth, for choosing its width when max_time is too short for eps
RESERVE_DELTA = 1 / 16  # the share that `auto` keeps back on a GPU, for a second count on the CPU if the card fails

# When max_time is too short for eps, a first pass aims at what a share of it affords, with a share of delta.
FIRST_PASS_TIME, FIRST_PASS_DELTA = 1 / 3, 1 / 4
LONG_WAIT, SHORT_WAIT = 600 * SECOND, 60 * SECOND  # of one core: a count past the first names the eps for the second


class WalkedCounts(Walking):
    samples = False
    _route: Anneal | Sandwich | None = None
    _delta_share = 1.0  # less once a card has failed with some of it spent

    @cached_property
    def _tuner(self) -> Tuner:
        return Tuner(self._walk, self.job, self._build(self._walk.ln_bounds))

    @cached_property
    def _grid_error(self) -> tuple[float, float]:
        """What must come off the lower end of the walk's interval, and be added to the upper."""
        if not isinstance(self._walk, OnGrid):
            return 0.0, 0.0
        rounding = self._walk.precision * abs(self._tuner.ln_bounds[1] - self._walk.ln_start)
        return self._walk.ln_excess + rounding, rounding

    def estimates(self) -> Iterator[Estimate | None]:
        gap, best = self.request.gap - self._grid_error[0], None
        if gap <= 0:
            raise TargetNotReached(f"the walk's coordinates cannot resolve an eps below {self._grid_error[0]:.2g}")
        for estimate in self._on_any_device(gap):
            best = best if estimate is not None and best is not None and best.gap < estimate.gap else estimate
            yield None if best is None else self._off_grid(best)
            if best is not None and best.gap <= gap:
                return

    def _on_any_device(self, gap: float) -> Iterator[Estimate | None]:
        with cpu_in_reserve(self.job):
            for route, aim in self._passes(gap):
                yield from route.narrow(aim)
            return
        # The weights so far are not added to: the batch that the failure cut is more likely a slow one.
        self.name, self._delta_share = Walking.name, 1.0 if self._route is None else RESERVE_DELTA
        self._route = None
        self._tuner.move(self._walk)
        yield from self._on_any_device(gap)

    def _passes(self, gap: float) -> list[tuple[Anneal | Sandwich, float]]:
        """Routes to follow in turn, each with its aim. There are two only when `max_time` is too short for eps."""
        tuner, delta = self._tuner, self._delta_share * self.request.delta
        if self._route is None:
            first_work = FIRST_PASS_TIME * self.job.pressing_budget
            if self.job.device != "cpu":
                self._place(gap, first_work)
            if self.job.device == "auto" and is_on_gpu(tuner.walk):
                delta *= 1 - RESERVE_DELTA
            empirical_work = tuner.forecast(partial(plan_anneal, tuner.walk, delta), gap)
            sampler = self._sampler(tuner.walk, min(empirical_work, first_work / 4), SANDWICH_BATCHES)
            route = partial(Anneal, tuner) if sampler is None else partial(Sandwich, tuner, sampler)
            self._route = route(delta)
            if (first_gap := tuner.affordable_gap(self._route.planner, gap, first_work)) > gap:
                last_gap = tuner.affordable_gap(self._route.planner, gap, self.job.most_cores * self.job.budget)
                return [(route(FIRST_PASS_DELTA * delta), first_gap), (route((1 - FIRST_PASS_DELTA) * delta), last_gap)]
        self._advise(self._route.planner, gap)
        return [(self._route, gap)]

    def _place(self, gap: float, work: float) -> None:
        """Choose a device for the first pilot by the least that a count costs, and again by what it foresees."""
        tuner, job, delta = self._tuner, self.job, self.request.delta
        tuner.move(place(self._walk, job, partial(runs_work, 3 * MIN_WEIGHTS, self._walk.pilot_sweeps)))
        gap = tuner.affordable_gap(partial(plan_anneal, self._walk, delta), gap, GPU_CORES * work)
        price = 1 if self.request.method == "anneal" else PROOF_PRICE
        tuner.move(place(self._walk, job, lambda walk: price * tuner.forecast(partial(plan_anneal, walk, delta), gap)))
        limit_batches(tuner.walk, job)

    def _advise(self, planner: Planner, gap: float) -> None:
        """Say before a long wait what a short one would give. On a huge problem that is still close, in ln."""
        tuner, job, work = self._tuner, self.job, self._tuner.forecast(planner, gap)
        if not LONG_WAIT < work <= tuner.cap(planner, gap) or job.budget < math.inf or job.checkpoint or job.remote:
            return
        if is_on_gpu(tuner.walk):  # its speed is too uncertain to quote
            return
        quick = min(tuner.affordable_gap(planner, gap, SHORT_WAIT), MAX_FLOAT_LN - 1)
        if (quick_work := tuner.forecast(planner, quick)) < work / 2:
            ln = abs(tuner.fallback(self.request.delta).ln)
            warnings.warn(
                f"this eps takes about {work / SECOND / 3600:,.1f} hours of one core; eps {math.expm1(quick):.2g} "
                f"gives ln to within {quick:.3g}{f' ({100 * quick / ln:.2g}%)' if ln > quick else ''} in about "
                f"{quick_work / SECOND:,.0f} s, and max_time gives the best interval in a time of your choice",
                InputNote,
                stacklevel=2,
            )

    def fallback(self) -> Estimate:
        try:
            return self._off_grid(self._tuner.fallback(self.request.delta))
        except (TargetNotReached, Stopped):  # there is no walk to give bounds, or no time to build it
            return super().fallback()

    def _off_grid(self, estimate: Estimate) -> Estimate:
        return replace(estimate, low=estimate.low - self._grid_error[0], high=estimate.high + self._grid_error[1])
