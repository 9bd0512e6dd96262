"""Independent trials with bounded weights: proven counts and exact samples, with no walk. See docs/bounded.md.

A trial proposes a point and gives it a weight in [0, 1], so that for each member x of the set

    bound * E[weight, on the event that the point is x] = the mass of x,

and a point outside the set weighs 0. The count is then `bound` times the mean weight, which a confidence sequence
brackets, and a point that is kept with a chance equal to its weight is an exact sample.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, repeat
from typing import Any, Protocol, runtime_checkable

import numpy as np

from countwalk.errors import InputError, TargetNotReached
from countwalk.methods.estimate import ROUNDING, Estimate, padded
from countwalk.methods.method import Block, Declined, Method, batch_name
from countwalk.methods.rows import Packed, pack, unpack
from countwalk.runtime.job import MIN_BATCHES, SECOND, SLICE_WORK, Batch, Job, batch_length
from countwalk.stats.bernstein import MeanSequence, Moments

# `auto` spends on a proof up to an amount of work, or a multiple of what the next method would take.
AFFORDABLE_WORK, AFFORDABLE_MULTIPLE = 2 * SECOND, 10
REQUESTED_WORK = 600 * SECOND  # when a proof is asked for or nothing else applies, and there is no deadline
PILOT_WEIGHT = 8  # a pilot whose weights add up to this knows their mean to about a third
PILOT_SHARE = 1 / 50  # of the cap: the most that a pilot may take
FIRST_ROUND, ROUND_GROWTH = 2 * SECOND, 8  # a long count begins with short batches, which a deadline finds finished
OVERRUN = 4  # a run that the pilot let through is given up at this multiple of the cap


@dataclass(frozen=True, eq=False)
class Draw:
    """A batch of independent trials."""

    weights: np.ndarray  # float64 in [0, 1], one for each trial
    rows: Callable[[np.ndarray], np.ndarray]  # the points of the trials with these rising indices, as rows of samples
    work: float  # that the batch took, in the units of `runtime.job`


class Trials(Protocol):
    """Holds nothing that changes: threads share it.

    If its logarithms are differences of long sums, it also has `ln_error`, a bound on what rounding does to them.
    """

    ln_bound: float  # ln(count) = ln_bound + ln(mean weight)
    ln_floor: float  # a lower bound on ln(count) that always holds, or -inf
    # What the next method would spend on one sample, or on one weight of relative variance 1; inf if there is none.
    rival_work: float

    def draw(self, random: np.random.Generator) -> Draw:
        """A number of trials that is fixed in advance, and that takes from about 0.1 to 20 ms."""


@runtime_checkable
class Triable(Protocol):
    def trials(self, job: Job) -> Trials | None:
        """None if the set is known to be empty. Raises `Declined` if the problem has no useful bound."""


class Bounded(Method):
    name = "bounded"
    _trials: Trials | None = None
    _piloted: tuple[Moments, float, float] | None = None
    _seen: list[Moments]  # of the batches, in order

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return isinstance(problem, Triable)

    def estimates(self) -> Iterator[Estimate]:
        """Called again after `request` has been tightened, it bets anew on the weights that it has, and adds more."""
        trials = self._trials = self._trials or self.problem.trials(self.job)
        if trials is None:
            yield Estimate(-math.inf, -math.inf, -math.inf, "exact", value=0)
            return
        gap, delta = self.request.gap, self.request.delta
        hits = 2 * math.log(2 / delta) / math.tanh(gap) ** 2  # what weights of 0 and 1 would have to add up to
        cap, sequence = self._cap(trials, hits), MeanSequence(gap, delta)
        pilot, draw_size, draw_work = self._pilot(trials, cap, hits)
        # The pilot alone decides, and is not bet on. Else its luck would count both here and toward the next method.
        sequence.add(pilot)
        if sequence.forecast() / draw_size * draw_work > cap:
            raise self._refusal(trials, pilot, "a larger eps")
        for moments in self._seen:
            sequence.add(moments)
        draws = sequence.forecast() / draw_size
        self.job.phase("weighing trials", draws * draw_work if draws < math.inf else None)
        batches = self._batches("weighed trials", partial(_weigh, trials), _rounds(draws, draw_work), draw_work, cap)
        while True:
            yield (estimate := _estimate(trials, sequence))
            if estimate.gap <= gap:
                return
            self._seen.append(Moments(*next(batches)))
            sequence.add(self._seen[-1])

    def blocks(self, n: int) -> Iterator[Block]:
        trials = self._trials = self.problem.trials(self.job)
        if trials is None:
            raise InputError("the set is empty, so there is nothing to sample")
        cap = self._cap(trials, n)
        pilot, draw_size, draw_work = self._pilot(trials, cap, n)
        draws = n / draw_size / pilot.mean if pilot.mean else math.inf
        if draws * draw_work > cap:
            raise self._refusal(trials, pilot, "fewer samples")
        self.job.phase("sampling", draws * draw_work if draws < math.inf else None)
        length, missing = max(1, int(min(draws / MIN_BATCHES, SLICE_WORK / draw_work))), n
        for packed in self._batches("kept trials", partial(_kept, trials, n), [(length, None)], draw_work, cap):
            for rows in unpack(packed):
                rows = rows[:missing]
                missing -= len(rows)
                yield Block(rows, "exact")
                if not missing:
                    return

    def fallback(self) -> Estimate:
        if self._trials is None:
            return super().fallback()
        return Estimate(math.nan, *_widened(self._trials, self._trials.ln_floor, self._trials.ln_bound), "none")

    def _cap(self, trials: Trials, hits: float) -> float:
        most = REQUESTED_WORK if self.job.budget == math.inf else math.inf
        if self.request.proven or self.request.method != "auto":
            return most
        return min(most, max(AFFORDABLE_WORK, AFFORDABLE_MULTIPLE * hits * trials.rival_work))

    def _pilot(self, trials: Trials, cap: float, hits: float) -> tuple[Moments, float, float]:
        """Draw until the mean weight is roughly known, or plainly too small. Also returns a draw's size and work."""
        if self._piloted is None:
            self.job.phase("trying")
            limit = min(cap, REQUESTED_WORK) * min(PILOT_SHARE, PILOT_WEIGHT / hits)
            limit = max(limit, AFFORDABLE_WORK * PILOT_SHARE)
            name = batch_name("pilot trials", trials.ln_bound)
            ((sums, draws, work),) = self.job.share(name, partial(_try, trials), [limit], 0)
            self._piloted, self._seen = (Moments(*sums), sums[0] / draws, work / draws), []
        return self._piloted

    def _refusal(self, trials: Trials, pilot: Moments, remedy: str) -> Exception:
        """Gives the next method its turn, unless that could only be slower."""
        final = trials.rival_work == math.inf and self.request.method == "auto"
        return (TargetNotReached if final else Declined)(
            f"bounded trials would pass the cap on work: {pilot.size:,} of them had a mean weight of {pilot.mean:.2g}; "
            f"try {remedy}, or ask for a proof with a max_time, which lifts the cap"
        )

    def _batches(
        self, name: str, batch: Batch[int, Any], rounds: Iterable[tuple[int, int | None]], draw_work: float, cap: float
    ) -> Iterator[Any]:
        """Outcomes in a fixed order, for as long as the caller asks."""
        work = 0.0
        for draws, batches in rounds:
            for outcome in self.job.share(name, batch, islice(repeat(draws), batches), draws * draw_work):
                yield outcome
                if (work := work + draws * draw_work) > OVERRUN * cap:
                    raise TargetNotReached("bounded trials ran past the cap on work; give a max_time, which lifts it")


def _rounds(foreseen: float, draw_work: float) -> Iterator[tuple[int, int | None]]:
    """For each round the draws in a batch, and the number of batches, which for the last has no end."""
    draws = FIRST_ROUND / draw_work
    while draws < foreseen:
        length = batch_length(draws, draw_work)
        yield length, math.ceil(draws / length)
        draws *= ROUND_GROWTH
    yield batch_length(foreseen, draw_work), None


def _draw(trials: Trials, job: Job, random: np.random.Generator) -> Draw:
    draw = trials.draw(random)
    if not 0 <= draw.weights.min() <= draw.weights.max() <= 1:
        raise FloatingPointError("a trial returned a weight outside [0, 1], which its contract rules out")
    job.tick(draw.work)
    return draw


def _try(trials: Trials, limit: float, job: Job, random: np.random.Generator) -> tuple[Moments, int, float]:
    """The moments of the pilot, its number of draws and their work."""
    sums, total, work = [], 0.0, 0.0
    while total < PILOT_WEIGHT and work < limit:
        draw = _draw(trials, job, random)
        sums.append(Moments.of(draw.weights))
        total, work = total + sums[-1].total, work + draw.work
    return Moments.summed(sums), len(sums), work


def _weigh(trials: Trials, draws: int, job: Job, random: np.random.Generator) -> Moments:
    return Moments.summed([Moments.of(_draw(trials, job, random).weights) for _ in range(draws)])


def _kept(trials: Trials, most: int, draws: int, job: Job, random: np.random.Generator) -> Packed:
    parts = []
    for draw in (_draw(trials, job, random) for _ in range(draws)):
        kept = np.flatnonzero(random.random(len(draw.weights)) < draw.weights)[:most]
        parts.append(job.caller(draw.work > SLICE_WORK)(draw.rows, kept))
    return pack(np.concatenate(parts))


def picked(bits: np.ndarray, which: np.ndarray) -> np.ndarray:
    """Rows of 0/1 for some trials, from words (blocks, sites, words) in which each trial has one bit of a block."""
    block, lane = np.divmod(which, 64 * bits.shape[2])
    return bits.view(np.uint8)[block, :, lane // 8] >> (lane % 8).astype(np.uint8)[:, None] & 1


def _widened(trials: Trials, low: float, high: float) -> tuple[float, float]:
    room = ROUNDING + getattr(trials, "ln_error", 0.0)
    return padded(low - room, high + room)


def _estimate(trials: Trials, sequence: MeanSequence) -> Estimate:
    low, high = (trials.ln_bound + math.log(end) if end else -math.inf for end in sequence.interval())
    low, high = _widened(trials, max(low, trials.ln_floor), max(high, trials.ln_floor))
    return Estimate((low + high) / 2 if low > -math.inf else high, low, high, "proven")
