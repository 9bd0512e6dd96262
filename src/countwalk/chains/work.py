"""Counted work. A unit is about a nanosecond of one core, and no decision looks at a clock."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from countwalk.errors import TargetNotReached

Figure = TypeVar("Figure")

MAX_WORK = 300 * 10**9  # the default cap on one call: a few minutes
DENSE_PRODUCT = 0.02  # one multiplication and addition in a product of dense matrices
SPARSE_PRODUCT = 0.3  # the same with a sparse matrix and many vectors
CALL = 3000  # the overhead of a few NumPy calls


class Budget:
    """What one call may still spend on the `task` that it names."""

    def __init__(self, task: str, work: float) -> None:
        self.task = task
        self.left = work

    def spend(self, work: float) -> None:
        """Pay before the work is done."""
        if work > self.left:
            raise TargetNotReached(f"{self.task} is past the cap on work; in Python raise max_work")
        self.left -= work


class remembered(Generic[Figure]):
    """A cached property that keeps a refusal too, because that took long and many questions lead to it."""

    def __init__(self, find: Callable[[Any], Figure]) -> None:
        self._find, self._name = find, f"_{find.__name__}_outcome"

    def __get__(self, owner: Any, kind: Any = None) -> Figure:
        if owner is None:
            return self  # type: ignore[return-value]
        if self._name not in (known := vars(owner)):
            try:
                known[self._name] = self._find(owner)
            except TargetNotReached as refusal:
                known[self._name] = TargetNotReached(*refusal.args)  # without the frames, which hold large arrays
        if isinstance(outcome := known[self._name], TargetNotReached):
            raise outcome
        return outcome
