"""One stage of the product estimator: sample a set until so many samples have hit a subset of it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.request import Request
from countwalk.methods.sampling import Sampling
from countwalk.results.checks import Check, Guarantee
from countwalk.runtime.job import SECOND, Job, Stopped

BARREN_WORK = 5 * SECOND  # a stage with no hit after this much is given up
BLOCK_CELLS = 2**24  # entries of samples held at a time
WEAKEST_FIRST: tuple[Guarantee, ...] = ("empirical", "proven", "exact")

Quota = tuple[int, int, int, int]  # a link's number, the hits wanted, and the hits and samples that it has so far
Tally = tuple[int, str, Guarantee, list[tuple]]  # the samples that a quota took, their method, guarantee and checks


@dataclass(frozen=True, eq=False)
class Link:
    """A set and a subset of it."""

    name: str
    larger: Callable[[], Any]  # makes a problem that can be sampled
    inside: Callable[[np.ndarray], np.ndarray]  # which rows of its samples lie in the subset


@dataclass(frozen=True, eq=False)
class Nesting:
    """What `problem.nesting(job)` returns: links that lead from a set of known size to the problem's."""

    ln_known: float
    links: Sequence[Link]
    rising: bool  # whether the known set is the smallest, so that the shares divide its size
    sample_work: float  # of one sample, roughly
    chained: bool = False  # whether a link learns from the hits of the one before, so that they must run in turn


@dataclass(frozen=True)
class Stage:
    """One ratio of a product."""

    name: str
    share: float  # the estimated size of the smaller set over that of the larger
    hits: int
    samples: int
    sampler: str  # the method that drew the samples
    guarantee: Guarantee  # of those samples

    def after(self, hits: int, samples: int, sampler: str, guarantee: Guarantee) -> "Stage":
        hits, samples = self.hits + hits, self.samples + samples
        return Stage(
            self.name, hits / samples, hits, samples, *_weaker((sampler, guarantee), (self.sampler, self.guarantee))
        )


def afford(work: float, cap: float) -> None:
    if work > cap:
        raise TargetNotReached(
            f"the product estimator would take about {work / SECOND:,.0f} seconds of one core, which is past the "
            "cap on work; try a larger eps, the method anneal, or a max_time, which lifts the cap"
        )


def fill(nesting: Nesting, request: Request, cap: float, quota: Quota, job: Job, _: Any = None) -> Tally:
    """Sample until the quota's last hit. What was drawn past that is not looked at."""
    number, hits, found, before = quota
    link, wanted, drawn = nesting.links[number], found + hits, before
    problem, checks = link.larger(), list[Check]()
    most, weakest = max(1, BLOCK_CELLS // max(1, len(problem.labels))), ("", WEAKEST_FIRST[-1])
    while (missing := wanted - found) > 0:
        afford(drawn * nesting.sample_work, cap)
        if not found and drawn * nesting.sample_work > BARREN_WORK:
            raise TargetNotReached(
                f"stage {link.name} saw no hit in {drawn:,} samples: its subset is empty or too small a share"
            )
        per_hit = (drawn + 2) / (found + 1)
        count = min(most, math.ceil(per_hit * (missing + 4 * math.sqrt(missing)) * (1 + (found + 1) ** -0.5)))
        try:
            samples = Sampling(problem, count if found else min(count, 8 * drawn + 2 * hits), request, job).run()
        except TargetNotReached as refusal:
            raise TargetNotReached(f"stage {link.name} cannot be sampled: {refusal}") from None
        if not samples.reached:
            raise Stopped
        places = np.flatnonzero(link.inside(samples.rows))[:missing]
        found, drawn = found + len(places), drawn + (int(places[-1]) + 1 if len(places) == missing else len(samples))
        weakest, checks = _weaker((samples.method, samples.guarantee), weakest), closest([*checks, *samples.checks])
    return drawn - before, *weakest, [astuple(check) for check in checks]


def closest(checks: Iterable[Check]) -> list[Check]:
    """The closest call of each name."""
    kept: dict[str, Check] = {}
    for check in checks:
        kept[check.name] = max(check, kept.get(check.name, check), key=lambda each: each.statistic - each.limit)
    return list(kept.values())


def _weaker(*samplers: Any) -> tuple[str, Guarantee]:
    return min(samplers, key=lambda sampler: WEAKEST_FIRST.index(sampler[1]))
