"""Statistics that are large when the walks have not mixed."""

import math

import numpy as np

from countwalk.stats.histogram import Histogram
from countwalk.stats.means import Mean

EXTREME_WEIGHTS = 16  # a tail that only a few weights have reached would be diluted in the usual 3 sqrt(n)


def tail_index(weights: Histogram) -> float:
    """Hill's estimate of the Pareto index k of the largest weights, less two standard errors."""
    ranked, ranks = weights.logs[::-1] - weights.logs[-1:], np.r_[0, np.cumsum(weights.counts[::-1])]
    sums = np.r_[0, np.cumsum(ranked * weights.counts[::-1])]  # of the largest logarithms, by their number
    indices = []
    for depth in EXTREME_WEIGHTS, int(3 * math.sqrt(weights.alive)):
        if 4 < depth < weights.alive:
            among, through = np.interp([depth, depth + 1], ranks, sums)
            indices.append(float(among / depth - (through - among)) * (1 - 2 / math.sqrt(depth)))
    return max(indices, default=math.inf)


def disagreement(first: Mean, second: Mean) -> float:
    """The difference of two independent estimates, in standard errors. One unseen outcome is part of each error."""
    if -math.inf in (first.ln, second.ln):
        return math.inf
    return abs(first.ln - second.ln) / math.hypot(first.error, second.error, 1 / first.count, 1 / second.count)


class Memory:
    """Accumulates evidence that pairs of independent walks remember where they were.

    Walks at a and b move to x and y. Once they have forgotten, x and y are exchangeable, so the *recall*
    <a - b, x - y> is symmetric about zero, for every lane and at every site. Memory makes it positive or,
    if the walk drifts, negative.
    """

    def __init__(self, lanes: int, sites: int) -> None:
        self._by_lane, self._lane_squares = np.zeros((2, lanes))
        self._by_site, self._site_variances = np.zeros((2, sites))

    def add(self, by_lane: np.ndarray, by_site: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        """Add one move's recall. `before` and `after` are each site's sums of (a - b)^2 and of (x - y)^2."""
        self._by_lane += by_lane
        self._lane_squares += by_lane * by_lane
        self._by_site += by_site
        self._site_variances += before * after / len(by_lane)

    def overall(self) -> float:
        """All the recall, over its root sum of squares: a z-score."""
        return float(abs(self._by_lane.sum()) / math.sqrt(self._lane_squares.sum() + 1e-300))

    def worst_lane(self) -> float:
        """The same for one lane. After k moves it nears sqrt(k) if that lane is trapped."""
        return float((self._by_lane / np.sqrt(self._lane_squares + 1e-300)).max())

    def worst_site(self) -> float:
        """The z-score with the tail probability that Bernstein's inequality gives, for the best of all the sites."""
        recall = np.abs(self._by_site)
        surprise = (recall * recall / (2 * (self._site_variances + recall / 3) + 1e-300)).max(initial=0)
        return math.sqrt(2 * max(0, surprise - math.log(max(1, len(recall)))))
