"""The methods for a problem with a walk: proven where perfect samples are affordable, and empirical otherwise."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from countwalk.errors import InputNote, TargetNotReached
from countwalk.methods.anneal import MIN_WEIGHTS, Anneal, plan_anneal
from countwalk.methods.devices import cpu_in_reserve, is_on_gpu, limit_batches, place, runs_work
from countwalk.methods.estimate import Estimate
from countwalk.methods.forgetting import walked_samples
from countwalk.methods.method import Block, Method
from countwalk.methods.perfect import PerfectSampler, find_sampler
from countwalk.methods.rows import Packed, pack, unpack, watched
from countwalk.methods.sandwich import Sandwich
from countwalk.methods.tuning import Planner, Tuner
from countwalk.methods.walks import Coupled, OnGrid, Prepared, Walk, Walkable
from countwalk.results.count import MAX_FLOAT_LN
from countwalk.runtime.cuda import CardFailed
from countwalk.runtime.job import SECOND, Job, Stopped

Built = TypeVar("Built")

# `auto` spends on perfect samples up to an amount of work, or a multiple of what the empirical route would take.
AFFORDABLE_WORK, AFFORDABLE_MULTIPLE = 2 * SECOND, 8
REQUESTED_WORK = 20 * SECOND  # when a proof is asked for, one batch may take this, or ten times what `auto` allows
SANDWICH_BATCHES = 3  # about what a count draws when perfect samples are dear, the pilot included
PROOF_PRICE = 2  # about what a sandwich costs over an empirical count, for the choice of a device
GPU_CORES = 50  # about what a GPU is worth, for choosing its width when max_time is too short for eps
RESERVE_DELTA = 1 / 16  # the share that `auto` keeps back on a GPU, for a second count on the CPU if the card fails
CHECK_BATCHES = 8  # the checks of empirical samples cost about as much as this many batches

# When max_time is too short for eps, a first pass aims at what a share of it affords, with a share of delta.
FIRST_PASS_TIME, FIRST_PASS_DELTA = 1 / 3, 1 / 4
LONG_WAIT, SHORT_WAIT = 600 * SECOND, 60 * SECOND  # of one core: a count past the first names the eps for the second
SLOW_BUILDING = SECOND / 4  # a walk that takes longer to build is built where the job can stop waiting for it


class Walking(Method):
    name = "anneal"
    _route: Anneal | Sandwich | None = None
    _delta_share = 1.0  # less once a card has failed with some of it spent

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return isinstance(problem, Walkable)

    def _build(self, make: Callable[[], Built]) -> Built:
        return self.job.aside(make) if getattr(self.problem, "building_work", 0) > SLOW_BUILDING else make()

    @cached_property
    def _walk(self) -> Walk:
        if isinstance(self.problem, Prepared):
            return self.problem.prepare(self.job)
        return self._build(self.problem.walk)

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

    def _sampler(self, walk: Walk, empirical_work: float, batches: int) -> PerfectSampler | None:
        """A perfect sampler, if so many batches from it are worth their price."""
        if self.request.method == "anneal":
            return None
        must_prove = self.request.proven or self.request.method == "sandwich"
        affordable = max(AFFORDABLE_WORK, AFFORDABLE_MULTIPLE * empirical_work) / batches
        sampler = find_sampler(walk, max(REQUESTED_WORK, 10 * affordable) if must_prove else affordable, self.job)
        if must_prove and sampler is None and is_on_gpu(walk) and self.job.device == "auto":
            raise CardFailed("perfect samples are out of reach on the GPU")  # where a batch is wider, and dearer
        if must_prove or sampler is not None:
            self.name = "sandwich"
        if must_prove and sampler is None:
            why = "its coupled chains do not meet within the cap on work" if isinstance(self._walk, Coupled) else None
            raise TargetNotReached(
                f"no proof is in reach, for want of perfect samples: {why or 'the walk has no coupling'}; "
                "without asking for a proof you get an empirical answer"
            )
        return sampler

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
            # With a checkpoint the work goes on in a later run, so a deadline has no say in it.
            first_work = FIRST_PASS_TIME * self.job.budget if self.job.checkpoint is None else math.inf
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

    def blocks(self, n: int) -> Iterator[Block]:
        return self._completed(n, self._blocks(n))

    def _completed(self, n: int, blocks: Iterator[Block]) -> Iterator[Block]:
        """If a card fails the CPU draws the rest. Its label stands for all, so after empirical ones it is empirical."""
        empirical = False
        with cpu_in_reserve(self.job):
            for block in blocks:
                n, empirical = n - len(block.rows), block.guarantee == "empirical"
                yield block
            return
        self.name = Walking.name
        yield from self._walked_blocks(self._walk, n) if empirical else self._blocks(n)

    def _blocks(self, n: int) -> Iterator[Block]:
        walk = self._sampling_walk(n, 2 * self._walk.pilot_sweeps)
        batches = -(-n // walk.lanes)
        work = (batches + CHECK_BATCHES) * 2 * walk.pilot_sweeps * walk.sweep_work
        sampler = self._sampler(walk, work, batches + 1)
        yield from self._walked_blocks(walk, n) if sampler is None else self._perfect_blocks(walk, sampler, n)

    def _walked_blocks(self, walk: Walk, n: int) -> Iterator[Block]:
        limit_batches(walk, self.job)
        walked = walked_samples(walk, n, self.request.tv, self.job)
        return (Block(rows, "empirical", checks) for rows, checks in walked)

    def quick_blocks(self, n: int, work: float) -> Iterator[Block] | None:
        """Perfect samples, if all n cost at most about `work`."""
        try:
            walk = self._sampling_walk(n, 2 * self._walk.pilot_sweeps)
            sampler = find_sampler(walk, work / (n / walk.lanes + 2), self.job)
        except TargetNotReached:  # there is no walk
            return None
        self.name = "sandwich"
        return None if sampler is None else self._completed(n, self._perfect_blocks(walk, sampler, n))

    def _sampling_walk(self, n: int, sweeps: float) -> Walk:
        return place(self._walk, self.job, partial(runs_work, n, sweeps), sampling=True)

    def _perfect_blocks(self, walk: Walk, sampler: PerfectSampler, n: int) -> Iterator[Block]:
        # Samples that turn out dear may repay a GPU after all. The order of its sweeps needs a pilot of its own.
        if not is_on_gpu(walk) and is_on_gpu(wide := self._sampling_walk(n, sampler.work / walk.sweep_work)):
            found = find_sampler(wide, n / walk.lanes * sampler.work / -(-n // wide.lanes), self.job)
            walk, sampler = (walk, sampler) if found is None else (wide, found)
        job, firsts = self.job, range(0, n, walk.lanes)
        limit_batches(walk, job)
        job.phase("sampling", len(firsts) * sampler.work)
        for packed in job.share("perfect samples", partial(_perfect_rows, walk, sampler, n), firsts, sampler.work):
            for rows in unpack(packed):
                n -= len(rows)
                yield Block(rows, "none" if n else "exact")  # a cut favours the samples that meet quickly


def _perfect_rows(
    walk: Walk, sampler: PerfectSampler, n: int, first: int, job: Job, random: np.random.Generator
) -> Packed:
    parts: list[np.ndarray] = []
    while (missing := min(walk.lanes, n - first) - sum(map(len, parts))) > 0:
        state = sampler.draw(job, random)
        rows = watched(job, state.size, walk.rows, state, missing)
        parts.append(rows[walk.untied(state)[:missing]] if isinstance(walk, OnGrid) else rows)
    return pack(parts[0] if len(parts) == 1 else np.concatenate(parts))
