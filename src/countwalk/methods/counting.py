"""A count, from the factors that were solved exactly and an estimate of the rest."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

from countwalk.errors import TargetNotReached
from countwalk.methods.estimate import Estimate
from countwalk.methods.method import Method
from countwalk.methods.request import Request
from countwalk.methods.routes import Route
from countwalk.results.count import MAX_FLOAT_LN, Look, Result, exponential
from countwalk.runtime.job import Job, WorkersLost

FACTOR_ROUNDING = 1e-13  # relative: some hundreds of units in the last place
MAX_LOOKS = 256  # in a history, which is then thinned
EXACT_KEY = "exact count"


class Counting(Route[Result]):
    sampling = False

    def __init__(self, problem: Any, request: Request, job: Job) -> None:
        super().__init__(problem, request, job)
        self._estimate: Estimate | None = None
        self._history: list[Look] = []
        self._solved = Estimate(0.0, 0.0, 0.0, "exact", value=1)  # what multiplies the reductions when there is no rest
        self._step = request  # what the methods are asked for at present

    def try_methods(self) -> None:
        """An exact count is one outcome, which a checkpoint keeps whole."""
        checkpoint = self.job.checkpoint
        if checkpoint and checkpoint.holds(EXACT_KEY):
            ln, value = checkpoint.read(EXACT_KEY)
            self.rest, self._solved = None, Estimate(ln, ln, ln, "exact", value=value)
            return
        super().try_methods()
        if checkpoint and self.rest is None:
            whole = self._whole(self._solved)
            checkpoint.write(EXACT_KEY, (whole.ln, whole.value))

    def approximate(self) -> None:
        """With a checkpoint, first pass through the earlier requests: their batches are stored, and still count.

        The answer comes from the first of them that is as tight as this one, and from no other. Were there a choice
        between the intervals of two, their chances of error would add up. So a request is passed over only if
        it is refused before any interval stands.
        """
        if self.job.checkpoint is None:
            return super().approximate()
        from countwalk.methods.resuming import ladder

        for step in ladder(self.request, self.job.checkpoint):
            self._step = step
            try:
                super().approximate()
            except TargetNotReached as refusal:
                if step == self.request or isinstance(refusal, WorkersLost):
                    raise
                if self._estimate is not None and not self._met:
                    raise TargetNotReached(
                        f"this checkpoint answers through an earlier request for eps {step.eps:g}, which fails; "
                        f"start a new one, or see to that request: {refusal}"
                    ) from None
            if self._estimate is not None:
                return

    def follow(self, method: Method) -> None:
        method.request = self._step
        for estimate in method.estimates():
            if self._step.eps > self.request.eps:
                continue
            self._estimate = estimate
            if estimate is None:
                self._history.clear()
                continue
            whole = self._whole(estimate)
            if len(self._history) >= MAX_LOOKS:
                del self._history[1::2]
            self._history.append(Look(self.job.seconds, whole.ln, whole.low, whole.high))
            if self._step != self.request and self._met and self.job.checkpoint and not self.job.checkpoint.replaying:
                return  # an earlier and tighter request was left unfinished

    @property
    def _met(self) -> bool:
        return self._estimate is not None and self._estimate.gap <= self.request.gap

    def _whole(self, estimate: Estimate) -> Estimate:
        """From the rest to the whole problem, with room for the rounding of the factor's logarithm."""
        factor = math.fsum(reduction.ln for reduction in self.reductions)
        room = 0.0 if estimate.guarantee == "exact" else FACTOR_ROUNDING * abs(factor)
        values: list[Any] = [estimate.value, *(reduction.value for reduction in self.reductions)]
        value = None if any(value is None for value in values) else math.prod(values)
        value = int(value) if isinstance(value, Fraction) and value.denominator == 1 else value
        low, high = factor + estimate.low - room, factor + estimate.high + room
        return replace(estimate, ln=factor + estimate.ln, low=low, high=high, value=value)

    def answer(self) -> Result:
        rest = self._solved if self.rest is None else self._estimate or self._fallback()
        whole = self._whole(rest)
        return Result(
            whole.ln,
            whole.low,
            whole.high,
            exponential(whole.ln) if whole.value is None else whole.value,
            math.expm1(whole.gap) if whole.gap < MAX_FLOAT_LN else math.inf,
            0.0 if whole.guarantee == "exact" else self.request.delta,
            whole.guarantee,
            self.method_name,
            self.job.seed,
            self.job.seconds,
            reached=whole.guarantee != "none" and whole.gap <= math.log1p(self.request.eps),
            checks=whole.checks,
            path=whole.path() if self.rest is self.problem else None,
            stages=whole.stages,
            dimension=getattr(self.problem, "dimension", None) if whole.high < math.inf else None,
            history=tuple(self._history),
        )

    def _fallback(self) -> Estimate:
        method = self.method or next(self.methods("auto"), None)
        return Estimate(math.nan, -math.inf, math.inf, "none") if method is None else method.fallback()
