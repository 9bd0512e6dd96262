"""Any number of weights in a few hundred cells, with their mean kept exactly.

A weight between two neighbouring points of a geometric grid is split between them, in the shares that keep its value
as their mean. By Jensen's inequality that can only lower a sum of a concave function of the weights, such as a
gambler's log wealth, and only raise that of a convex one, such as their variance. Both are the safe side. This holds
for every grid, so the grid may depend on the weights, and a histogram may be split again.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

# The step in ln is a power of two, so that the points of a coarse grid lie on every finer one.
WIDEST_STEP, FINEST_STEP = 2.0**-5, 2.0**-30
STEPS_IN_DEVIATION = 4  # a split adds about step^2 / 6 to the variance: at most a hundredth of it
GATHERED = 2**14  # weights at a time: they stay in the cache, and outweigh the cells that they join
LN_ZERO = -1e290  # a stand-in for -inf, such as `nan_to_num` makes, would overflow on the grid
CROWDED = 8  # with a range of fewer cells than this for each weight, counting beats sorting


class Histogram(NamedTuple):
    logs: np.ndarray  # the logarithms of the points above zero, rising
    counts: np.ndarray  # the weights at each, in fractions
    size: int  # the number of weights, those that are zero included

    @classmethod
    def of(cls, log_weights: np.ndarray) -> "Histogram":
        if not (log_weights < math.inf).all():
            raise FloatingPointError("a walk returned a weight that its contract rules out")
        alive = log_weights[log_weights > LN_ZERO]
        return cls._split(alive, np.ones(len(alive)), len(log_weights))

    @classmethod
    def gathered(cls, log_weights: Iterable[np.ndarray]) -> "Histogram":
        """Of many arrays, in bounded memory."""
        whole, waiting = EMPTY, []
        for logs in log_weights:
            waiting.append(logs)
            if len(waiting) * len(logs) >= GATHERED:
                whole, waiting = cls.joined([whole, cls.of(np.concatenate(waiting))]), []
        return cls.joined([whole, cls.of(np.concatenate(waiting))]) if waiting else whole

    @classmethod
    def joined(cls, parts: Iterable[tuple[np.ndarray, np.ndarray, int]]) -> "Histogram":
        filled = [part for part in parts if part[2]]
        if len(filled) < 2:
            return cls(*filled[0]) if filled else EMPTY
        logs, counts, sizes = zip(*filled, strict=True)
        return cls._split(np.concatenate(logs), np.concatenate(counts), sum(sizes))

    @classmethod
    def _split(cls, logs: np.ndarray, counts: np.ndarray, size: int) -> "Histogram":
        if not len(logs):
            return cls(logs, counts, size)
        weights = np.exp(logs - logs.max())
        deviations = weights * (size / (counts * weights).sum()) - 1
        variance = ((counts * deviations * deviations).sum() + max(0, size - counts.sum())) / size
        step = 2.0 ** math.floor(math.log2(np.clip(math.sqrt(variance) / STEPS_IN_DEVIATION, FINEST_STEP, WIDEST_STEP)))
        cells = np.floor(logs / step)
        upper = counts * np.minimum(1, np.expm1(logs - cells * step) / math.expm1(step))
        cells, first = np.concatenate([cells, cells + 1]), cells.min()
        if (span := cells.max() - first + 1) < CROWDED * len(logs):
            points, places = first + np.arange(span), (cells - first).astype(np.intp)
        else:
            points, places = np.unique(cells, return_inverse=True)
        totals = np.bincount(places, np.concatenate([counts - upper, upper]))
        return cls(points[totals > 0] * step, totals[totals > 0], size)

    @property
    def alive(self) -> int:
        return round(self.counts.sum())

    @property
    def ln_mean(self) -> float:
        if not len(self.logs):
            return -math.inf
        return float(self.logs[-1] + math.log((self.counts * np.exp(self.logs - self.logs[-1])).sum() / self.size))


EMPTY = Histogram(np.empty(0), np.empty(0), 0)
