"""A confidence sequence for the mean of independent values in [0, 1]. docs/bounded.md has the proof.

With psi(s) = -s - ln(1 - s), a stake s in [0, 1) and a centre c in [0, 1], both chosen before the value w is seen,
exp(+-s (w - mu) - psi(s) (w - c)^2) has mean at most 1. By Ville's inequality the running product never reaches
1 / alpha, but with probability alpha. So, at all times at once,

    | sum(s w) - mu sum(s) |  <  ln(2 / delta) + sum(psi(s) (w - c)^2).

This is the empirical Bernstein bound of Waudby-Smith and Ramdas. Unlike `betting`, it keeps only sums, and so can
take billions of values.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from countwalk.stats.betting import MAX_STAKE

# delta is shared between gamblers. The first is tuned to the target; the bolder ones win if the run is cut short.
STAKE_FACTORS = 4.0 ** np.arange(11)
PURSES = np.array([0.9] + [0.01] * 10)


class Moments(NamedTuple):
    """Of some values."""

    size: int = 0
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray) -> "Moments":
        return cls(len(values), float(values.sum()), float(np.square(values).sum()))

    @classmethod
    def summed(cls, parts: Iterable["Moments"]) -> "Moments":
        sizes, totals, squares = zip(*parts, strict=True)
        return cls(sum(sizes), math.fsum(totals), math.fsum(squares))

    @property
    def mean(self) -> float:
        return self.total / self.size

    def deviation(self, centre: float) -> float:
        """The sum of squared distances from `centre`."""
        return max(0.0, self.squares - centre * (2 * self.total - centre * self.size))


def _psi(stakes: np.ndarray | float) -> np.ndarray:
    return -stakes - np.log1p(-stakes)


class MeanSequence:
    """Intervals for the mean that all hold together with probability 1 - delta, tuned for a half-width `gap` in ln."""

    def __init__(self, gap: float, delta: float) -> None:
        self.seen = Moments()
        self._margin = math.tanh(gap)  # mean (1 +- margin) spans 2 gap
        self._ln_odds = np.log(2 / (delta * PURSES))
        self._stakes, self._winnings, self._penalties = np.zeros((3, len(PURSES)))

    def add(self, values: Moments) -> None:
        """Bet on fresh values. Stake and centre come from the earlier ones alone, so the first batch only tunes."""
        if self.seen.size:
            stakes = np.minimum(MAX_STAKE, STAKE_FACTORS * self._tuned()[0])
            self._stakes += stakes * values.size
            self._winnings += stakes * values.total
            self._penalties += _psi(stakes) * values.deviation(self.seen.mean)
        self.seen = Moments.summed([self.seen, values])

    def interval(self) -> tuple[float, float]:
        if not self._stakes.all():
            return 0.0, 1.0
        allowance = self._ln_odds + self._penalties
        low = float(((self._winnings - allowance) / self._stakes).max())
        high = float(((self._winnings + allowance) / self._stakes).min())
        return max(0.0, min(low, high)), min(1.0, max(low, high))  # the ends cross only when one has failed

    def forecast(self) -> float:
        """About how many values it takes to reach the target, if those to come are like those seen."""
        stake, variance = self._tuned()
        growth = stake * self._margin * self.seen.mean - float(_psi(stake)) * variance
        return float(self._ln_odds[0]) / growth if growth > 0 else math.inf

    def _tuned(self) -> tuple[float, float]:
        """The stake that makes s distance - psi(s) variance largest, and that variance.

        The variance is raised by one imagined large value, which keeps the stake modest until such values can appear.
        """
        mean, size = self.seen.mean, self.seen.size
        variance = (self.seen.deviation(mean) + min(1.0, self.seen.total)) / size
        distance = self._margin * mean
        return min(MAX_STAKE, distance / (distance + variance) if distance > 0 else self._margin), variance
