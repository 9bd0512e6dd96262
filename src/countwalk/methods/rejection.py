"""Samples from weighted proposals: keep each with a chance in proportion to its weight, cut off at a ceiling."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from countwalk.methods.rows import Packed, pack, unpack
from countwalk.runtime.job import Job
from countwalk.stats.histogram import Histogram

Batch = Callable[[int, Job, np.random.Generator], np.ndarray]

LN_HEADROOM = 0.7  # the weights of one phase vary about that of its heaviest start or witness
WEIGHT_GAP, WEIGHT_DELTA = 0.03, 0.05  # how well the mean weight is known before its tail is trusted for rejection


@dataclass(frozen=True)
class Rejection:
    ln_ceiling: float
    rate: float  # the share of proposals that is kept

    @classmethod
    def of(cls, weights: Histogram, ln_heaviest: float, tv: float) -> "Rejection":
        """The ceiling is above the heaviest weight found by search, and cuts under tv / 4 off the mass seen."""
        ranked, counts = weights.logs[::-1], weights.counts[::-1]
        values = np.exp(ranked - ranked[0])
        masses = np.cumsum(counts * values)
        cut_mass = masses - values * np.cumsum(counts)
        ceiling = max(ranked[cut_mass <= tv / 4 * masses[-1]][-1], ln_heaviest + LN_HEADROOM)
        return cls(ceiling, float((counts * np.exp(np.minimum(0, ranked - ceiling))).sum() / weights.size))

    def keeps(self, log_weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return log_weights + random.exponential(size=len(log_weights)) > self.ln_ceiling

    def rows(self, n: int, name: str, batch: Batch, proposals: int, work: float, job: Job) -> Iterator[np.ndarray]:
        """Blocks of n rows in all. `batch` is for `job.share`; it takes `work`, and keeps some of so many proposals."""
        job.phase("sampling", n / self.rate / proposals * work)
        packing = partial(_packed, batch)
        while True:
            for packed in job.share(name, packing, range(math.ceil(n / self.rate / proposals)), work):
                for rows in unpack(packed):
                    yield rows[:n]
                    if (n := n - len(rows)) <= 0:
                        return


def _packed(batch: Batch, item: int, job: Job, random: np.random.Generator) -> Packed:
    return pack(batch(item, job, random))
