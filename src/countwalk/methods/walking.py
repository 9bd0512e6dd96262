"""What counting and sampling by walks share: the walk, and whether perfect samples from it are worth their price."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from countwalk.errors import TargetNotReached
from countwalk.methods.devices import is_on_gpu
from countwalk.methods.method import Method
from countwalk.methods.perfect import PerfectSampler, find_sampler
from countwalk.methods.walks import Coupled, Prepared, Walk, Walkable
from countwalk.runtime.cuda import CardFailed
from countwalk.runtime.job import SECOND

Built = TypeVar("Built")

# `auto` spends on perfect samples up to an amount of work, or a multiple of what the empirical route would take.
AFFORDABLE_WORK, AFFORDABLE_MULTIPLE = 2 * SECOND, 8
REQUESTED_WORK = 20 * SECOND  # when a proof is asked for, one batch may take this, or ten times what `auto` allows
SLOW_BUILDING = SECOND / 4  # a walk that takes longer to build is built where the job can stop waiting for it


class Walking(Method):
    """Proven or exact where perfect samples are affordable, and empirical otherwise."""

    name = "anneal"
    samples: bool  # whether it is the method that samples, or the one that counts

    @classmethod
    def applies(cls, problem: Any, sampling: bool) -> bool:
        return sampling == cls.samples and isinstance(problem, Walkable)

    def _build(self, make: Callable[[], Built]) -> Built:
        return self.job.caller(getattr(self.problem, "building_work", 0) > SLOW_BUILDING)(make)

    @cached_property
    def _walk(self) -> Walk:
        if isinstance(self.problem, Prepared):
            return self.problem.prepare(self.job)
        return self._build(self.problem.walk)

    def _sampler(self, walk: Walk, empirical_work: float, batches: int) -> PerfectSampler | None:
        """A perfect sampler, if so many batches from it are worth their price."""
        if self.request.method == "anneal":
            return None
        must_prove = self.request.proven or self.request.method == "sandwich"
        affordable = max(AFFORDABLE_WORK, AFFORDABLE_MULTIPLE * empirical_work) / batches
        sampler = find_sampler(walk, max(REQUESTED_WORK, 10 * affordable) if must_prove else affordable, self.job)
        if must_prove and sampler is None and is_on_gpu(walk) and self.job.device == "auto":
            raise CardFailed("perfect samples are out of reach on the GPU")  # where a batch is wider, and dearer
        if must_prove or sampler is not None:
            self.name = "sandwich"
        if must_prove and sampler is None:
            why = "its coupled chains do not meet within the cap on work" if isinstance(self._walk, Coupled) else None
            raise TargetNotReached(
                f"no proof is in reach, for want of perfect samples: {why or 'the walk has no coupling'}; "
                "without asking for a proof you get an empirical answer"
            )
        return sampler
