"""Pilot runs: they choose how long an anneal is and where it lingers. No estimate is made from their weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.devices import is_on_gpu, scout
from countwalk.methods.estimate import Estimate, padded
from countwalk.methods.method import batch_name
from countwalk.methods.runs import Run, Schedule, run_forward
from countwalk.methods.walks import SEGMENTS, Walk
from countwalk.runtime.job import SECOND, Job
from countwalk.stats import betting
from countwalk.stats.histogram import Histogram
from countwalk.stats.means import log_spread

PILOT_LANES = 128  # enough to know a variance to about an eighth
EVEN_SHARE = 0.25  # of the sweeps, given out evenly in case the pilots missed a hard stretch
LONGER = 4  # the factor between one pilot or attempt and the next
REACH = 12  # how many times longer than the last pilot an anneal may be, unless that pilot was already good

# The cap on one attempt: the larger of a fixed amount and a multiple of what the first pilot foresaw.
MIN_CAP, CAP_OVER_FORECAST = 30 * SECOND, 30
MAX_WAIT = 16_000 * SECOND  # of every core that the job could have: on one machine, twelve days of one core
MAX_SWEEPS = 2**24  # a schedule is held in memory


@dataclass(frozen=True)
class Plan:
    sweeps: int
    batches: int
    work: float


# The plan for weights of a given roughness, to come within a given gap of both ends.
Planner = Callable[[float, float], Plan]


def work_cap(forecast: float, job: Job) -> float:
    budget = job.budget if job.budget < math.inf else 0
    return min(MAX_WAIT * job.most_cores, max(MIN_CAP, CAP_OVER_FORECAST * forecast, budget))


class Tuner:
    """Knows the *roughness* of a walk: the spread of its log weights times its sweeps, constant in a slow anneal."""

    def __init__(self, walk: Walk, job: Job, ln_bounds: tuple[float, float] | None = None) -> None:
        self.walk, self.job, self.ln_bounds = walk, job, padded(*ln_bounds or walk.ln_bounds())
        self.scout = scout(walk)  # for pilots and searches
        self.roughness = math.inf
        self._shares = np.full(SEGMENTS, 1 / SEGMENTS)
        self._pilot_sweeps = 0
        self._first_roughness = math.inf
        self._seen: list[tuple[Histogram, float]] = []  # forward weights, with a spread foreseen before them

    def move(self, walk: Walk) -> None:
        """Go on with the same walk on another device, or at another width."""
        self.walk, self.scout = walk, scout(walk)

    def schedule(self, sweeps: int) -> Schedule:
        return Schedule.build(self.walk, self._shares, sweeps)

    def forecast(self, planner: Planner, gap: float) -> float:
        """The work that the first useful pilot foresees."""
        while self._first_roughness == math.inf:
            sweeps = max(self.walk.pilot_sweeps, SEGMENTS, LONGER * self._pilot_sweeps)
            if self._pilot_sweeps and sweeps * self.walk.sweep_work > CAP_OVER_FORECAST * MIN_CAP:
                raise TargetNotReached("nearly every anneal ended with weight zero, however long it was made")
            self._pilot(sweeps)
            self._first_roughness = self.roughness
        return planner(self._first_roughness, gap).work

    def cap(self, planner: Planner, gap: float) -> float:
        return work_cap(self.forecast(planner, gap), self.job)

    def affordable_gap(self, planner: Planner, gap: float, work: float) -> float:
        """The least gap, from `gap` up, that the first pilot foresees within `work`, or else the cheapest."""
        cheapest = self.forecast(planner, math.inf)
        while self.forecast(planner, gap) > max(work, cheapest):
            gap *= 1.25
        return gap

    def plan(self, planner: Planner, gap: float) -> Plan:
        """Lengthen the pilots until the plan is no long leap from the last."""
        cap = self.cap(planner, gap)
        while True:
            plan = planner(self.roughness, gap)
            if plan.sweeps > MAX_SWEEPS or plan.work > cap:
                slow = "the walks mix slowly: " if self.roughness > LONGER * self._first_roughness else ""
                device = "a GPU" if is_on_gpu(self.walk) else "one core"
                cost = f" (about {plan.work / SECOND:,.0f} seconds of {device})" if plan.work < math.inf else ""
                raise TargetNotReached(
                    f"{slow}this eps is past the cap on work{cost}; try a larger eps, or max_time to get the best "
                    "interval in a time of your choice"
                )
            if plan.sweeps <= REACH * self._pilot_sweeps or self.roughness <= self._pilot_sweeps / 2:
                return plan
            self._pilot(
                min(2 * LONGER * self._pilot_sweeps, max(2 * self._pilot_sweeps, plan.sweeps * 4 // 3 // REACH))
            )

    def _pilot(self, sweeps: int) -> None:
        walk, schedule = self.scout, self.schedule(sweeps)
        batches, work = -(-PILOT_LANES // walk.lanes), sweeps * walk.sweep_work
        self.job.phase("tuning", batches * work)
        runs = self.job.share(batch_name("pilot", walk.ln_start), partial(_steps, walk, schedule), range(batches), work)
        run = Run(np.hstack(list(runs)), None)
        self.witness(Histogram.of(run.log_weights), sweeps)
        self._pilot_sweeps = sweeps
        measured = log_spread(run.log_weights) * sweeps
        if measured == math.inf:  # too few survivors to measure, so all that is known is that it is rough
            self.roughness = max(self.roughness, 4.0 * sweeps)
            return
        # A segment of thermodynamic length l, given t sweeps, adds l^2 / t. The sum is least with t in proportion to l.
        alive = np.isfinite(np.cumsum(np.vstack([np.zeros(run.steps.shape[1]), run.steps[:-1]]), axis=0))
        spreads = np.array([log_spread(added[living]) for added, living in zip(run.steps, alive, strict=True)])
        lengths = np.sqrt(spreads * np.diff(schedule.marks)) + 1e-12
        self._shares = EVEN_SHARE / SEGMENTS + (1 - EVEN_SHARE) * lengths / lengths.sum()
        self.roughness = measured * (lengths**2 / self._shares).sum() / (sweeps * (spreads.sum() + 1e-20))

    def witness(self, weights: Histogram, sweeps: int) -> None:
        """Keep forward weights for `fallback`. The number of them must have been fixed before they were drawn."""
        self._seen.append((weights, self.roughness / sweeps))

    def fallback(self, delta: float) -> Estimate:
        """An unchecked estimate between bounds that need no mixing. Set k of weights may err with delta / k(k + 1)."""
        low, high = self.ln_bounds
        ln = low
        for k, (weights, expected_spread) in enumerate(self._seen, 1):
            alpha = delta / (k * (k + 1))
            stake = betting.tuned_stake(weights.size, expected_spread, alpha)
            low = max(low, self.walk.ln_start + betting.ln_lower_bound([betting.Bets(weights, stake)], alpha))
            ln = self.walk.ln_start + weights.ln_mean
        low = padded(min(low, high), high)[0]
        return Estimate(min(max(ln, low), high), low, high, "none")


def _steps(walk: Walk, schedule: Schedule, _: int, job: Job, random: np.random.Generator) -> np.ndarray:
    return run_forward(walk, schedule, job, random).steps
