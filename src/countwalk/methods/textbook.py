"""Samples from a plain walk: each is the end of a walk of its own, from one fixed start.

If the states can be listed, the start's distribution is pushed through the transition matrix until it is within `tv`
of the target, and that many steps are proven to be enough. Otherwise the length is chosen by checks.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.forgetting import BURN_IN_LAGS, MAX_LAG, MOVES, forgetting_lag
from countwalk.methods.method import Block, Method
from countwalk.methods.walks import Walk
from countwalk.results.checks import Check, Guarantee
from countwalk.runtime.job import SECOND, Job

AFFORDABLE_WORK, REQUESTED_WORK = SECOND, 20 * SECOND  # on listing the states, and again on the mixing time
ENTRY_WORK, PRODUCT_WORK = 2, 15_000  # of a product with a sparse matrix: for each entry, and Python's share
MAX_SAMPLING_WORK = 3600 * SECOND  # unless there is a deadline
# Past this much work on one length, the checks give up if doubling it has left most of a plain memory. Memory that
# fades exponentially would then need 16 times the length, and a second phase would never be forgotten.
STALLED_WORK, STALLED_SHARE = 60 * SECOND, 0.75
MAX_CHECKED_CELLS = 2**24  # of a batch of states, of which the checks hold several copies
PLAIN_MEMORY = 3.0  # a z-score
START_LIMIT = 4.0  # exceeded by chance in under one test of a hundred, which only doubles the length


@dataclass(frozen=True, eq=False)
class Listing:
    """A walk's whole chain. The start is state 0."""

    matrix: Any  # sparse
    log_weights: np.ndarray  # of the target, which the walk keeps
    members: np.ndarray  # which states are members of the set; the rest are only passed through


class Stepper(Protocol):
    """What `problem.textbook_walk()` returns. States are arrays with one walk in each row. Threads share it."""

    lanes: int  # walks in a batch
    sweep: int  # steps in which each part of a state is touched about once
    step_work: float

    def listing(self, work: float, job: Job) -> Listing | None:
        """None if listing the states would take more than `work`."""

    def starts(self, count: int) -> np.ndarray:
        """So many copies of the start."""

    def far_states(self, count: int, job: Job, random: np.random.Generator) -> np.ndarray:
        """Diverse states, found by a search that does not rely on the walk's mixing."""

    def advance(self, states: np.ndarray, steps: int, job: Job, random: np.random.Generator) -> None: ...

    def coordinates(self, states: np.ndarray) -> np.ndarray:
        """A row of numbers in [0, 1] for each state, in which the checks look for memory."""

    def members(self, states: np.ndarray) -> np.ndarray:
        """The rows of samples for those of the states that are members."""


class Textbook(Method):
    name = "textbook"

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return sampling and hasattr(problem, "textbook_walk")

    def blocks(self, n: int) -> Iterator[Block]:
        walk, job = cast(Stepper, self.problem.textbook_walk()), self.job
        steps, guarantee, checks = self._length(walk)
        lanes, found, walked = min(walk.lanes, n), 0, 0
        batch = partial(_ends, walk, lanes, steps)
        while found < n:
            batches, work = math.ceil((n - found) * (walked + 1) / (found + 1) / lanes), lanes * steps * walk.step_work
            if (walked / lanes + batches) * work > MAX_SAMPLING_WORK and job.budget == math.inf:
                raise TargetNotReached(
                    f"walks of {steps:,} steps, of which {found:,} in {walked:,} have ended in the set, would pass the "
                    "cap on work; try fewer samples, or a max_time, which lifts the cap"
                )
            job.phase("sampling", batches * work)
            for rows in job.share("textbook walks", batch, range(batches), work):
                rows, walked = rows[: n - found], walked + lanes
                found += len(rows)
                if len(rows):
                    yield Block(rows, guarantee, checks)
                if found == n:
                    return

    def _length(self, walk: Stepper) -> tuple[int, Guarantee, tuple[Check, ...]]:
        work = REQUESTED_WORK if self.request.proven else AFFORDABLE_WORK
        self.job.phase("listing the states")
        listing = walk.listing(work, self.job)
        if listing is not None:
            steps = proven_steps(listing, self.request.tv, REQUESTED_WORK, self.job)
            return steps, "proven", ()
        if self.request.proven:
            raise TargetNotReached(
                "no proof is in reach: the walk's states cannot be listed, so its mixing time is unknown; "
                "without asking for a proof you get empirical samples"
            )
        steps, checks = checked_steps(walk, self.job)
        return steps, "empirical", checks


def _ends(walk: Stepper, lanes: int, steps: int, _: int, job: Job, random: np.random.Generator) -> np.ndarray:
    states = walk.starts(lanes)
    walk.advance(states, steps, job, random)
    return walk.members(states)


def proven_steps(listing: Listing, tv: float, work: float, job: Job) -> int:
    """The mixing time from the start, for the distance at which the walks that end in the set are within `tv`.

    Conditioning on an event of stationary probability a multiplies a total variation distance by at most 1 / a.
    """
    target = np.exp(listing.log_weights - listing.log_weights.max())
    target /= target.sum()
    allowed, forward = tv * target[listing.members].sum(), listing.matrix.T.tocsr()
    # For each move out of a state: the sum below rounds, and the walk's pick and its coin have only 52 bits.
    rounding = 3 * (np.diff(forward.indptr).max() + 4) * np.finfo(float).eps
    law, step_work = np.eye(1, len(target))[0], PRODUCT_WORK + ENTRY_WORK * forward.nnz
    job.phase("computing the mixing time")
    for steps in range(int(work / step_work) + 1):
        distance, error = np.abs(law - target).sum() / 2, (steps + 1) * rounding
        if distance + error <= allowed:
            return steps
        if error > allowed:
            break
        law = forward @ law
        job.tick(step_work)
    raise TargetNotReached(
        f"the walk is not proven to mix: after {steps:,} steps its distance from the target is {distance:.3g}, "
        f"where {allowed:.3g} is needed; try a larger tv, or the method auto"
    )


def checked_steps(walk: Stepper, job: Job) -> tuple[int, tuple[Check, ...]]:
    """Several times the length after which walks show no memory, neither of far states nor of the start."""
    if walk.starts(1).size > (most := MAX_CHECKED_CELLS // walk.lanes):
        raise TargetNotReached(f"the textbook's walks are checked up to {most:,} sites; try the method auto")
    at_target = _AtTarget(walk, job)
    found = None if _is_trapped(walk, job) else forgetting_lag(cast(Walk, at_target), job)
    if found is None:
        raise TargetNotReached(
            "the walks do not mix: at the cap on work, those from distant states still remember where they began; "
            "try moves that cross between those states, or the method auto on a problem that can be annealed"
        )
    (sweeps, checks), before = found, math.inf
    while True:
        check = _start_check(walk, sweeps * walk.sweep, job)
        if check.passed:
            return (BURN_IN_LAGS + 1) * sweeps * walk.sweep, (*checks, check)
        if sweeps >= MAX_LAG or _is_stalled(before, check.statistic, 3 * sweeps * at_target.sweep_work, job):
            raise TargetNotReached(f"the walks do not mix: after {sweeps:,} sweeps, {check.complaint}")
        sweeps, before = 2 * sweeps, check.statistic


def _is_stalled(before: float, after: float, work: float, job: Job) -> bool:
    return after > STALLED_SHARE * before and work > STALLED_WORK and job.budget == math.inf


def _is_trapped(walk: Stepper, job: Job) -> bool:
    """Whether one batch of walks shows that the test of memory would be long and in vain. This can only refuse.

    Memory is here the share of the difference between two far states that is left between their walks.
    """
    job.phase("checking")
    random, sweeps, before = job.random(), 0, math.inf
    states = walk.far_states(walk.lanes // 2 * 2, job, random)
    apart = np.subtract(*np.split(walk.coordinates(states), 2))
    while sweeps < MAX_LAG and job.budget == math.inf:
        walk.advance(states, max(1, sweeps) * walk.sweep, job, random)
        sweeps = max(1, 2 * sweeps)
        recall = (apart * np.subtract(*np.split(walk.coordinates(states), 2))).sum(axis=1, dtype=float)
        if recall.sum() <= PLAIN_MEMORY * np.linalg.norm(recall):
            return False
        if _is_stalled(before, recall.sum(), 2 * MOVES * sweeps * walk.lanes * walk.sweep * walk.step_work, job):
            return True
        before = recall.sum()
    return False


def _start_check(walk: Stepper, steps: int, job: Job) -> Check:
    """Compare walks from the start with longer walks from far states, in the mean of each coordinate and of all."""

    def ends(far: bool, random: np.random.Generator) -> np.ndarray:
        states = walk.far_states(walk.lanes, job, random) if far else walk.starts(walk.lanes)
        walk.advance(states, steps * (1 + far), job, random)
        points = walk.coordinates(states)
        return np.column_stack([points, points.sum(axis=1)])

    near, far = job.map(ends, (False, True), walk.lanes * steps * walk.step_work)
    variances = (near.var(axis=0) + far.var(axis=0)) / walk.lanes
    squares = (near.mean(axis=0) - far.mean(axis=0)) ** 2 / (variances + np.finfo(float).eps)
    score = math.sqrt(max(0, squares.max() - 2 * math.log(len(squares))))  # less what the best of so many gets by luck
    return Check("start", score, START_LIMIT, "walks from the start still differ from those from distant states")


class _AtTarget:
    """A stepper as the part of a `Walk` that the test of memory uses: a path that is at the target all along."""

    can_die = True  # so that both groups of walks begin at far states
    pilot_sweeps = 0

    def __init__(self, walk: Stepper, job: Job) -> None:
        self._walk, self._job = walk, job
        self.lanes, self.sweep_work = walk.lanes, walk.lanes * walk.sweep * walk.step_work

    def levels(self, times: np.ndarray) -> np.ndarray:
        return times

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        return self._walk.far_states(self.lanes, job, random)

    def sweep(self, state: np.ndarray, levels: np.ndarray, backward: bool, _: Any, random: np.random.Generator) -> None:
        self._walk.advance(state, (len(levels) - 1) * self._walk.sweep, self._job, random)

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = (self._walk.coordinates(first) - self._walk.coordinates(second)) ** 2
        return squares.sum(axis=1), squares.sum(axis=0)
