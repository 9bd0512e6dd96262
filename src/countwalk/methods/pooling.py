"""The empirical interval from two groups of importance weights, drawn in rounds until it is narrow enough."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

from countwalk.methods.estimate import Estimate
from countwalk.results.checks import Check
from countwalk.runtime.job import Job
from countwalk.stats.diagnostics import disagreement, tail_index
from countwalk.stats.histogram import Histogram
from countwalk.stats.means import ln_interval, pooled_mean

# By chance alone, each check fails fewer than one attempt in several hundred.
TAIL_LIMIT = 0.6
DISAGREEMENT_LIMIT = 3.5
EXCESS_LIMIT = 3.0  # of a heavy start, in ln, beyond the spread; what is below it is allowed for in the upper end
GROWTH = 4  # the most by which an aim for the number of weights exceeds the last, and the first round the least
AMPLE_WEIGHTS = 2**20  # past this, a tighter eps is better spent on smoother weights, as long as a batch stays short


class Pooling(ABC):
    """One attempt at an empirical answer. The first check that fails ends it, and its weights are thrown away."""

    def __init__(self, job: Job, least: int, planned: int, pair_work: float) -> None:
        """`least` and `planned` are numbers of weights in each group, and one weight in both costs `pair_work`."""
        self.job = job
        self.failure: Check | None = None
        self._least, self._planned, self.pair_work, self._count = least, max(least, planned), pair_work, 0

    @abstractmethod
    def first_checks(self) -> Iterable[Check]:
        """Those that show early whether the attempt is worth going on with."""

    @abstractmethod
    def grow(self, count: int) -> int:
        """Bring each group up to at least so many weights, and say how many."""

    @abstractmethod
    def pooled(self) -> Estimate: ...

    def average(self, gap: float, cap: float) -> Iterator[Estimate]:
        """Add weights until the interval is narrow enough. Called again with a smaller gap, it goes on from there."""
        if not self._count and not self.passes(self.first_checks()):
            return
        wanted = self._count or self._planned
        self.job.phase("weighing", (wanted - self._count) * self.pair_work)
        while True:
            if self._count < wanted:  # in rounds, so that a deadline finds an estimate waiting
                self._count = self.grow(min(wanted, max(GROWTH * self._least, 2 * self._count)))
            estimate = self.pooled()
            if not self.passes(estimate.checks):
                return
            yield estimate
            if estimate.gap <= gap:
                return
            if self._count >= wanted:
                wanted = math.ceil(self._count * min(GROWTH, 1.05 * (estimate.gap / gap) ** 2))
                if not self.passes(
                    [Check("work", wanted * self.pair_work / cap, 1, "the interval narrowed too slowly")]
                ):
                    return
                self.job.phase("weighing", (wanted - self._count) * self.pair_work)

    def passes(self, checks: Iterable[Check]) -> bool:
        self.failure = next((check for check in checks if not check.passed), None)
        return self.failure is None


def pooled_estimate(
    groups: Sequence[tuple[float, Histogram]],
    ln_start: float,
    ln_heaviest: float,
    bounds: tuple[float, float],
    delta: float,
    differing: tuple[str, str],
) -> Estimate:
    """`groups` are as for `pooled_mean`. `differing` is the name and the complaint of the check that they agree."""
    mean, (name, complaint) = pooled_mean(groups), differing
    low, high = (ln_start + end for end in ln_interval(mean, delta, max(ln_heaviest, mean.ln)))
    tail = max(tail_index(weights) for _, weights in groups)
    apart = disagreement(*(pooled_mean([group]) for group in groups))
    checks = (
        Check("tail", tail, TAIL_LIMIT, "the weights have a heavy tail"),
        Check(name, apart, DISAGREEMENT_LIMIT, complaint),
        bounds_check(low, high, bounds),
    )
    # A mean outside the bounds is known to be off. Clipping alone would leave a sliver, in just the runs that miss.
    ln = min(max(ln_start + mean.ln, bounds[0]), bounds[1])
    shift = ln - (ln_start + mean.ln) if mean.ln > -math.inf else 0
    return Estimate(ln, max(low + shift, bounds[0]), min(high + shift, bounds[1]), "empirical", checks)


def bounds_check(low: float, high: float, bounds: tuple[float, float]) -> Check:
    return Check("bounds", max(bounds[0] - high, low - bounds[1]), 0, "the interval lies outside rigorous bounds")
