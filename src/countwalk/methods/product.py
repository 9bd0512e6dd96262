"""The product estimator: a count as a known size times a product of shares. See docs/textbook.md for the proof.

Each stage has a set and a subset, and samples the set until k samples have hit the subset. If that takes T samples
and the share is p, then for every real s < k the negative binomial series gives

    E[ Gamma(k) Gamma(T - s) / (Gamma(k - s) Gamma(T)) ] = p^s.

The product of these terms over stages and rounds, divided by the power of the product of shares that it estimates, is
a non-negative martingale. Ville's inequality then gives one end of an interval for s > 0 and the other for s < 0.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from countwalk.methods.estimate import ROUNDING, Estimate, padded
from countwalk.methods.method import Method, batch_name
from countwalk.methods.request import Request
from countwalk.methods.stages import Nesting, Stage, afford, closest, fill
from countwalk.results.checks import Check, Guarantee
from countwalk.runtime.job import SECOND
from countwalk.stats.shares import share_interval

FIRST_HITS = 128  # at each stage in the first round: enough to plan the others
GROWTH = 32  # the most by which a round multiplies the hits, so that a deadline finds an estimate waiting
MARGIN = 1.05  # over the hits that seem enough, since one more round sets up every sampler again
TYPICAL_MISS = 1 / 8  # of a stage, before any sample is drawn; it affects only the cost
MAX_TILT = 0.5  # s / k, which must stay below 1
MAX_WORK = 600 * SECOND  # unless there is a deadline
SETUP_WORK, BATCH_WORK = SECOND // 1000, 5 * SECOND  # a batch sets up its own sampler, so only a long stage is cut
# Samplers that are not exact may be off by this share of the gap over all stages, but by no less than floats can
# prove. A share of delta pays for the lower bounds on the shares that turn this distance into a relative error.
TV_SHARE, LEAST_TV, FLOOR_DELTA = 1e-5, 1e-10, 0.02
TV_SLACK = 100  # a tighter request keeps the samples so far while their distance is within this factor of its own
GAMMA_ROUNDING = 4e-15  # relative to the largest of four values of ln Gamma: a few units in the last place of each


class Round(NamedTuple):
    hits: int  # at each stage
    misses: float  # the sum of 1 - share, as it seemed before the round
    trials: np.ndarray  # the samples that each stage took

    def power(self, gap: float) -> float:
        return self.hits * min(MAX_TILT, gap / self.misses)


class Product(Method):
    """Asked again, it goes on from its rounds: their powers depend only on the request and on the rounds before."""

    name = "product"
    _nesting: Nesting | None = None
    _sampling: Request | None = None  # what is asked of each stage's sampler

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return not sampling and hasattr(problem, "nesting")

    def estimates(self) -> Iterator[Estimate]:
        nesting = self._nesting = self._nesting or self.problem.nesting(self.job)
        if not nesting.links:
            yield _known(nesting.ln_known)
            return
        self._begin(nesting)
        gap, evidence = self.request.gap, Evidence(self.request.delta * (1 - FLOOR_DELTA) / 2)
        cap = MAX_WORK if self.job.budget == math.inf else math.inf
        for past in self._rounds:
            evidence.add(past.hits, past.trials, past.power(gap))
        while True:
            if self._rounds:
                yield (estimate := self._estimate(evidence))
                if estimate.gap <= gap:
                    return
            shares = np.array([stage.share for stage in self._stages])
            misses = float((1 - shares).sum()) + 1 / max(evidence.hits, FIRST_HITS)
            wanted = MARGIN * evidence.hits_needed(misses, gap)
            afford(wanted * (1 / shares).sum() * nesting.sample_work, cap)
            hits = math.ceil(max(FIRST_HITS, min(wanted - evidence.hits, GROWTH * evidence.hits), evidence.hits / 8))
            self._rounds.append(latest := Round(hits, misses, self._sample(nesting, hits, cap)))
            evidence.add(hits, latest.trials, latest.power(gap))

    def _begin(self, nesting: Nesting) -> None:
        """Start afresh, unless the samples so far are good enough for the request."""
        tv, last = max(LEAST_TV, TV_SHARE * self.request.gap / len(nesting.links)), self._sampling
        if last is None or last.tv > TV_SLACK * tv or last.proven != self.request.proven:
            self._sampling = Request("auto", self.request.proven, tv=tv)
            self._stages = [Stage(link.name, 1 - TYPICAL_MISS, 0, 0, "", "exact") for link in nesting.links]
            self._rounds: list[Round] = []
            self._checks: list[Check] = []

    def _sample(self, nesting: Nesting, hits: int, cap: float) -> np.ndarray:
        """The samples that each stage takes for so many more hits. Waits add up, so a stage may be cut into parts."""
        assert self._sampling is not None
        job, stages, works = self.job, [*self._stages], [hits / s.share * nesting.sample_work for s in self._stages]
        quotas = [
            (number, (hits + part) // parts, stage.hits, stage.samples)
            for number, (stage, work) in enumerate(zip(stages, works, strict=True))
            for parts in [1 if nesting.chained else min(hits, math.ceil(work / BATCH_WORK) or 1)]
            for part in range(parts)
        ]
        name = batch_name("stages", nesting.ln_known)
        batch, work = partial(fill, nesting, self._sampling, cap), SETUP_WORK + sum(works) / len(quotas)
        tallies = map(partial(batch, job=job), quotas) if nesting.chained else job.share(name, batch, quotas, work)
        for (number, quota, _, _), (samples, sampler, guarantee, checks) in zip(quotas, tallies, strict=True):
            stages[number] = stages[number].after(quota, samples, sampler, guarantee)
            self._checks = closest([*self._checks, *(Check(*check) for check in checks)])
        trials = [new.samples - old.samples for old, new in zip(self._stages, stages, strict=True)]
        self._stages = stages
        return np.array(trials, float)

    def _estimate(self, evidence: "Evidence") -> Estimate:
        assert self._nesting is not None and self._sampling is not None
        stages, tv = self._stages, self._sampling.tv
        # A sampler within tv of its target has a chance of a hit within tv of the share, which is above floor - tv.
        proven = np.array([stage.guarantee == "proven" for stage in stages], bool)
        inexact = _floors(self._rounds[0], proven, self.request.delta * FLOOR_DELTA) - tv
        bias = -np.log1p(-tv / inexact).sum() if (inexact > tv).all() else math.inf
        low, high = evidence.interval()
        low, high = low - bias - ROUNDING, min(0.0, high + bias + ROUNDING)
        ln = min(max(math.fsum(math.log(stage.share) for stage in stages), low), high)
        if self._nesting.rising:
            ln, low, high = -ln, -high, -low
        known = self._nesting.ln_known
        guarantee: Guarantee = "empirical" if any(stage.guarantee == "empirical" for stage in stages) else "proven"
        ends = padded(float(known + low), float(known + high))
        return Estimate(float(known + ln), *ends, guarantee, tuple(self._checks), stages=tuple(stages))

    def fallback(self) -> Estimate:
        if self._nesting is None:
            return super().fallback()
        known = self._nesting.ln_known
        return Estimate(math.nan, *padded(*((known, math.inf) if self._nesting.rising else (-math.inf, known))), "none")


class Evidence:
    """Bounds on ln of a product of shares, each of which fails with chance at most `alpha`, at all times at once."""

    def __init__(self, alpha: float) -> None:
        self.hits = 0  # at each stage
        self._surprise = -math.log(alpha)
        self._power, self._ln_rising, self._ln_falling = 0.0, 0.0, 0.0

    def add(self, hits: int, trials: np.ndarray, power: float) -> None:
        """A round in which the stages took `trials` samples for `hits` each. `hits` and `power` were fixed first."""
        from scipy.special import gammaln

        def ln_moment(s: float) -> float:
            """Rounded down, which widens the interval."""
            terms = gammaln(trials - s) - gammaln(trials) - gammaln(hits - s) + gammaln(hits)
            return float((terms - GAMMA_ROUNDING * gammaln(trials + power)).sum())

        self.hits += hits
        self._power += power
        self._ln_rising += ln_moment(power)
        self._ln_falling += ln_moment(-power)

    def interval(self) -> tuple[float, float]:
        return (self._ln_rising - self._surprise) / self._power, (self._surprise - self._ln_falling) / self._power

    def hits_needed(self, misses: float, gap: float) -> float:
        """`misses` is the sum of 1 - share. At a tilt t = s / k each end is about t misses / 2 + surprise / s away."""
        tilt = min(MAX_TILT, gap / misses)
        return self._surprise / (tilt * (gap - tilt * misses / 2))


def _known(ln: float) -> Estimate:
    """Only the logarithm of a known size is at hand, and that is rounded unless the size is 0."""
    if ln == -math.inf:
        return Estimate(ln, ln, ln, "exact", stages=(), value=0)
    return Estimate(ln, *padded(ln - ROUNDING, ln + ROUNDING), "proven", stages=())


def _floors(first: Round, chosen: np.ndarray, delta: float) -> np.ndarray:
    """Lower bounds on the chances of a hit. The k-th hit comes by sample T just when T samples hold k hits or more."""
    hits, each = np.array([first.hits]), 2 * delta / len(chosen)
    return np.array([share_interval(hits, int(samples), each)[0][0] for samples in first.trials[chosen]])
