"""The order in which methods are tried, the same for counts and samples. Every choice is made by counted work."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib import import_module
from typing import Any, Generic, TypeVar

from countwalk.errors import InputError, InputNote, Interrupted, TargetNotReached
from countwalk.methods.exact import Reduction, Solvable
from countwalk.methods.method import Declined, Method
from countwalk.methods.request import INEXACT_METHODS, METHODS, Request
from countwalk.runtime.job import SECOND, Job, Stopped, WorkersLost

Answer = TypeVar("Answer")

CHEAP_EXACT, LAST_RESORT_EXACT, REQUESTED_EXACT = 0.3 * SECOND, 10 * SECOND, 100 * SECOND


class Route(ABC, Generic[Answer]):
    """Solves what is cheap exactly, and hands the rest to another method. It can say at any moment what it has."""

    sampling: bool

    def __init__(self, problem: Any, request: Request, job: Job) -> None:
        self.problem, self.request, self.job = problem, request, job
        self.rest = problem  # what is not solved exactly, or None
        self.reductions: list[Reduction] = []
        self.method: Method | None = None
        self._used: dict[type, Method] = {}  # with the evidence that they gathered
        if isinstance(problem, type) or next(self._names(), None) is None:
            given = f"the class {problem.__name__}" if isinstance(problem, type) else type(problem).__name__
            hint = "; for a file use cw.read" * isinstance(problem, str | os.PathLike)
            raise InputError(f"expected a problem, such as cw.IndependentSets(graph), not {given}{hint}")

    @abstractmethod
    def follow(self, method: Method) -> None:
        """Take in what the method yields."""

    def solved(self) -> None:
        """Do what is left once the exact method has solved everything."""

    @abstractmethod
    def answer(self) -> Answer: ...

    @property
    def method_name(self) -> str:
        return "exact" if self.method is None or self.rest is None else self.method.name

    def run(self) -> Answer:
        try:
            self.try_methods()
            if self.rest is None:
                self.solved()
        except Stopped:
            self.job.stop()
            if (checkpoint := self.job.checkpoint) and checkpoint.replaying and self.job.budget > 0:
                warnings.warn(
                    f"{checkpoint.path}: this run added nothing to the checkpoint; give it a longer max_time, since "
                    "each run must set up, take in the stored batches and then finish a new one",
                    InputNote,
                    stacklevel=3,
                )
        except KeyboardInterrupt:
            self.job.stop()
            raise Interrupted(self.answer()) from None
        except TargetNotReached as refusal:
            raise TargetNotReached(str(refusal), self.answer()) from None
        return self.answer()

    def methods(self, name: str) -> Iterator[Method]:
        """Those that apply to `rest`, among the methods of a name, or that "auto" tries."""
        for entry in INEXACT_METHODS:
            if name in entry.names or (name == "auto" and entry.automatic):
                method = getattr(import_module(f"countwalk.methods.{entry.module}"), entry.type)
                if method.applies(self.rest, self.sampling):
                    yield method(self.rest, self.request, self.job)

    def _names(self) -> Iterator[str]:
        """Of the methods that apply."""
        if isinstance(self.rest, Solvable):
            yield "exact"
        yield from (name for name in METHODS if name != "auto" and next(self.methods(name), None))

    def try_methods(self) -> None:
        if self.request.method == "exact":
            if not self._solves(REQUESTED_EXACT):
                raise TargetNotReached("the problem is beyond the exact method; try the method auto")
        elif self.request.method != "auto":
            self.approximate()
        elif not self._solves(CHEAP_EXACT):
            try:
                self.approximate()
            except TargetNotReached as refusal:
                if isinstance(refusal, WorkersLost) or not self._solves(LAST_RESORT_EXACT, all_or_nothing=True):
                    raise

    def _solves(self, work: float, all_or_nothing: bool = False) -> bool:
        if isinstance(self.rest, Solvable):
            self.job.phase("solving exactly")
            reduction = self.rest.reduce(work, self.job, self.sampling)
            if reduction.rest is None or not all_or_nothing:
                self.reductions.append(reduction)
                if self.job.checkpoint and reduction.rest is not self.rest and hasattr(reduction.rest, "definition"):
                    self.job.checkpoint.turn(reduction.rest.definition())  # two rests can look alike to a batch's key
                self.rest = reduction.rest
        return self.rest is None

    def approximate(self) -> None:
        """Follow the first method that does not decline."""
        reason = "the problem is beyond the exact method, and no other applies to it"
        for method in self.methods(self.request.method):
            self.method = method = self._used.setdefault(type(method), method)
            try:
                return self.follow(method)
            except Declined as declined:
                reason = str(declined)
        if self.method is None and self.request.method != "auto":
            verb = "sample" if self.sampling else "count"
            raise InputError(
                f"the method {self.request.method} cannot {verb} {type(self.problem).__name__}; "
                f"try auto, or one of {', '.join(self._names())}"
            )
        raise TargetNotReached(reason)
