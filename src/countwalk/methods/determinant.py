"""A count that is a determinant, taken in floats because its digits are too many to find exactly."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

from countwalk.methods.estimate import Estimate, padded
from countwalk.methods.method import Declined, Method
from countwalk.results.checks import Check
from countwalk.runtime.job import Job

ROOM = 10  # the interval's half-width, over the most by which the eliminations may differ


@runtime_checkable
class Determinantal(Protocol):
    def in_floats(self, job: Job) -> tuple[float, Check]:
        """ln of the count, and the check of its rounding, which has passed. Raises `Declined` if there is none."""


class Determinant(Method):
    name = "determinant"
    _found: tuple[float, Check] | None = None

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return not sampling and isinstance(problem, Determinantal)

    def estimates(self) -> Iterator[Estimate]:
        if self.request.proven:
            raise Declined("the rounding of a determinant in floats is tested and not proven; try the method exact")
        ln, check = self._found = self._found or self.problem.in_floats(self.job)
        estimate = Estimate(ln, *padded(ln - ROOM * check.limit, ln + ROOM * check.limit), "empirical", (check,))
        if estimate.gap > self.request.gap:
            raise Declined(
                f"floats resolve this determinant only to an eps of {estimate.gap:.1g}; try the method exact"
            )
        yield estimate
