"""The mean of importance weights, with the interval that holds if their sample is a fair picture of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from countwalk.stats.histogram import Histogram

MIN_ALIVE = 8  # fewer weights above zero say nothing of their spread


@dataclass(frozen=True)
class Mean:
    ln: float
    error: float  # the standard error, relative to the mean
    skew: float  # of the mean's own distribution
    count: float  # 1 over the largest coefficient that a weight has in the mean


def pooled_mean(groups: Sequence[tuple[float, Histogram]]) -> Mean:
    """The mean of groups `(say, weights)` that share one expectation. A weight's coefficient is as its say."""
    total = sum(say * weights.size for say, weights in groups)
    count = total / max(say for say, _ in groups)
    logs = np.concatenate([np.append(weights.logs, -math.inf) for _, weights in groups])
    counts = np.concatenate([np.append(weights.counts, weights.size - weights.alive) for _, weights in groups])
    says = np.repeat([say / total for say, _ in groups], [len(weights.logs) + 1 for _, weights in groups])
    top = logs.max()
    if top == -math.inf:
        return Mean(-math.inf, math.inf, 0.0, count)
    values = np.exp(logs - top)
    mean = (counts * says * values).sum()
    terms = says * (values / mean - 1)
    squares = counts * terms * terms
    error = math.sqrt(squares.sum())
    skew = (squares * terms).sum() / error**3 if error > 1e-12 else 0.0
    return Mean(float(top + math.log(mean)), error, float(skew), count)


def normal_quantile(delta: float) -> float:
    """Each end gets delta / 4. The other half of delta is a margin for the normal approximation."""
    return -NormalDist().inv_cdf(delta / 4)


def ln_interval(mean: Mean, delta: float, ln_unseen: float) -> tuple[float, float]:
    """A normal interval, widened on the skewed side (Cornish-Fisher) and for outcomes too rare to have been seen.

    An outcome missing from n draws can have a chance as high as ln(1 / delta) / n. It is given the weight zero for
    the lower end, and the weight exp(ln_unseen) for the upper.
    """
    z, unseen = normal_quantile(delta), math.log(1 / delta) / mean.count
    bend = mean.skew * (2 * z * z + 1) / 6
    below, above = mean.error * (z + max(0, -bend)) + unseen, mean.error * (z + max(0, bend))
    low = mean.ln + math.log1p(-below) if below < 1 else -math.inf
    return low, float(np.logaddexp(mean.ln + math.log1p(above), ln_unseen + math.log(unseen)))


def log_spread(logs: np.ndarray) -> float:
    """ln(1 + relative variance), if the weights above zero are log-normal. It falls as 1 / sweeps in a slow anneal."""
    alive = logs[logs > -math.inf]
    return float(alive.var() - math.log(len(alive) / len(logs))) if len(alive) >= MIN_ALIVE else math.inf


def spread(weights: Histogram) -> float:
    """The same for a histogram."""
    if (alive := weights.alive) < MIN_ALIVE:
        return math.inf
    deviations = weights.logs - np.average(weights.logs, weights=weights.counts)
    return float(np.average(deviations**2, weights=weights.counts) - math.log(alive / weights.size))
