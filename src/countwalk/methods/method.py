"""What every inexact method looks like to the route that chooses between them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from countwalk.methods.estimate import Estimate
from countwalk.methods.request import Request
from countwalk.results.checks import Check, Guarantee
from countwalk.runtime.job import Job


class Declined(Exception):
    """The method cannot do what is asked, and has yielded nothing. The next is tried; the last reason is the user's."""


@dataclass(frozen=True, eq=False)
class Block:
    """Some samples. All but `rows` describes every sample so far, and replaces what earlier blocks said.

    "exact" is a claim about all n samples. If they are cut short, the route withdraws it.
    """

    rows: np.ndarray
    guarantee: Guarantee
    checks: tuple[Check, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # further fields of the problem's `samples_type`


class Method(ABC):
    """One use of a method on one problem. It honours `request.proven`, and raises `TargetNotReached` to refuse."""

    name: str  # for the result; a method with several names sets the one that it used

    def __init__(self, problem: Any, request: Request, job: Job) -> None:
        self.problem, self.request, self.job = problem, request, job

    @staticmethod
    @abstractmethod
    def applies(problem: Any, sampling: bool) -> bool:
        """Whether the problem offers the capability that the method needs."""

    def estimates(self) -> Iterator[Estimate | None]:
        """Yield ever better estimates until one is within `request.gap`. `None` withdraws those before it.

        To refine a count it is called again with another `request`, and should go on from the evidence that it has.
        """
        raise Declined(f"the method {self.name} does not count")

    def blocks(self, n: int) -> Iterator[Block]:
        """Yield n samples in all."""
        raise Declined(f"the method {self.name} does not sample")

    def fallback(self) -> Estimate:
        """Rigorous bounds, for when the work stops with no estimate standing. It may come before any other call."""
        return Estimate(math.nan, -math.inf, math.inf, "none")


def batch_name(kind: str, ln_scale: float) -> str:
    """For a checkpoint. Stored weights are relative to a scale, so they must not pass for those of another."""
    return f"{kind} from {ln_scale:.12g}"
