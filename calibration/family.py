"""A family: an instance with a known answer, and the question that is asked of it with each seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import countwalk as cw


class Known(NamedTuple):
    problem: Any
    truth: float  # the logarithm of a count, or a mean


class Answer(NamedTuple):
    low: float
    high: float
    method: str
    guarantee: str
    reached: bool


NO_ANSWER = Answer(-math.inf, math.inf, "", "none", reached=False)


@dataclass(frozen=True)
class Count:
    """The logarithm of the count. A refusal answers with its partial result, whose bounds must hold too."""

    method: str
    eps: float = 0.05
    delta: float = 0.05

    def __call__(self, problem: Any, seed: int) -> Answer:
        try:
            result = cw.count(
                problem, method=self.method, eps=self.eps, delta=self.delta, rng=seed, workers=1, progress=False
            )
        except cw.TargetNotReached as refusal:
            result = refusal.partial
        return Answer(result.ln_low, result.ln_high, result.method, result.guarantee, result.reached)


@dataclass(frozen=True)
class Mean:
    """One entry of the marginals of n samples. The entries of one run are correlated, so each seed gives one."""

    method: str
    n: int
    entry: int | tuple[int, int] = 0
    delta: float = 0.05

    def __call__(self, problem: Any, seed: int) -> Answer:
        try:
            samples = cw.sample(problem, self.n, method=self.method, rng=seed, workers=1, progress=False)
        except cw.TargetNotReached:
            return NO_ANSWER
        marginals = samples.marginals(self.delta)
        low, high = float(marginals.low[self.entry]), float(marginals.high[self.entry])
        return Answer(low, high, samples.method, samples.guarantee, samples.reached)


@dataclass(frozen=True)
class Family:
    name: str
    instance: Callable[[np.random.Generator], Known]
    question: Count | Mean
    guarantee: str  # that every answer must carry
    hostile: bool = False  # it may be refused, but no more often be wrong than any other
    chosen: str | None = None  # the method that `auto` must choose

    @property
    def method(self) -> str:
        """The method that every answer must come from."""
        return self.chosen or self.question.method

    @property
    def is_redrawn(self) -> bool:
        """Some methods give one answer whatever the seed, so for them the seed draws the instance."""
        return isinstance(self.question, Count) and self.method in ("exact", "determinant", "ganak")

    @property
    def delta(self) -> float:
        """The share of its intervals that may miss."""
        return 0.0 if self.guarantee == "exact" and self.is_redrawn else self.question.delta
