"""The user's membership test, in any of its three forms, and the loop that feeds a walk's points to it.

A walk is a kernel `advance(machine, inside, count, points)`. It takes in the verdicts on the first `count` points,
writes the next points to be tested and returns their number, which is zero when it is done. So the walks are written
and compiled once, and only this loop depends on the test.
"""

import copy
import sys
import threading
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from countwalk.errors import InputError
from countwalk.runtime.job import Job

# The work of testing one point: a fixed part and a part for each coordinate, as of a test that takes a norm.
PLAIN_WORK, VECTORISED_WORK, COMPILED_WORK = (3000, 5.0), (30, 3.0), (5, 0.3)
# Walks that move together. Each costs a plain test the same, while NumPy wants long arrays.
LANES, VECTORISED_LANES = 128, 512
KEPT_COMPILED = 16  # tests whose loops are kept, for further bodies with the same test
# A test may be far slower than its counted work, so it is timed. The clock sets when a job ticks, and no outcome.
TICK_SECONDS, MAX_ROUNDS = 0.02, 512
ASIDE_SECONDS = 0.2  # a call that takes longer is waited for, and not made, by the job's thread

_LOCKS: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()  # by the id of a test, while it is in use


def _drive(
    advance: Any, machine: Any, test: Any, points: np.ndarray, inside: np.ndarray, count: int, rounds: int
) -> int:
    """Some rounds of a walk, from the verdicts on `count` points, or from its start if that is -1."""
    for _ in range(rounds):
        count = advance(machine, inside, count, points)
        if not count:
            break
        test(points[:count], inside[:count])
    return count


class Membership:
    """A test written in Python. In each process one thread at a time calls it, so it may keep state."""

    def __init__(self, contains: Callable[..., Any], dimension: int, vectorized: bool) -> None:
        self._contains, self._dimension, self._vectorized = contains, dimension, vectorized
        self._lock, self._job = _lock_of(contains), Job()
        self._seconds = 0.0  # of one point, as last seen
        fixed, each = VECTORISED_WORK if vectorized else PLAIN_WORK
        self.work = fixed + each * dimension
        self.lanes = VECTORISED_LANES if vectorized else LANES

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_job")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=_lock_of(state["_contains"]), _job=Job())

    def __call__(self, points: np.ndarray) -> np.ndarray:
        inside = np.empty(len(points), bool)
        self._watched_test(np.array(points, float, order="C"), inside)  # a copy, which the test may overwrite
        return inside

    def run(self, advance: Any, machine: Any, lanes: int) -> None:
        points, inside, count = np.empty((lanes, self._dimension)), np.empty(lanes, bool), -1
        while count:
            self._job.tick()
            count = self._rounds(advance, machine, points, inside, count)

    def within(self, job: Job) -> Self:
        """A copy that heeds the job's deadline as it goes. One that is sent to another process has no job."""
        watched = copy.copy(self)
        watched._job = job
        return watched

    def _rounds(self, advance: Any, machine: Any, points: np.ndarray, inside: np.ndarray, count: int) -> int:
        return _drive(advance, machine, self._watched_test, points, inside, count, MAX_ROUNDS)

    def _watched_test(self, points: np.ndarray, inside: np.ndarray) -> None:
        """A vectorised call is never cut, since its cost may be mostly a fixed one."""
        first = 0
        while first < len(points):
            self._job.tick()
            stop = len(points) if self._vectorized else min(len(points), first + self._share(1))
            call = self._job.caller((stop - first) * self._seconds > ASIDE_SECONDS)
            self._seconds = call(self._test, points[first:stop], inside[first:stop]) / (stop - first)
            first = stop

    def _share(self, points: int) -> int:
        """How many groups of so many points can be tested between two ticks."""
        return 1 + int(TICK_SECONDS / (points * self._seconds)) if self._seconds else 1

    def _test(self, points: np.ndarray, inside: np.ndarray) -> float:
        """Returns the seconds that it took."""
        with self._lock:
            began = time.perf_counter()
            answers = self._contains(points) if self._vectorized else [*map(self._contains, points)]
            seconds = time.perf_counter() - began
        inside[:] = self._verdicts(answers, len(points))
        return seconds

    def _verdicts(self, answers: Any, count: int) -> np.ndarray:
        try:
            verdicts = np.asarray(answers)
        except ValueError:  # of unequal shapes
            verdicts = np.empty(count, object)
        if verdicts.size != count:
            raise InputError(
                f"with vectorized=True, contains must return one truth value for each row: given {count} points "
                f"it returned shape {verdicts.shape}; reduce along axis=1"
                if self._vectorized
                else f"contains must return one truth value for a point, not shape {verdicts.shape[1:]}; add .all()"
            )
        if verdicts.dtype != bool:
            raise _not_truth("None or mixed types" if verdicts.dtype == object else verdicts.dtype)
        return verdicts.ravel()


class CompiledMembership(Membership):
    """A test of one point compiled by Numba. The loop is compiled around it, and threads run it without the GIL."""

    def __init__(self, contains: Any, dimension: int) -> None:
        super().__init__(contains, dimension, False)
        self.work = COMPILED_WORK[0] + COMPILED_WORK[1] * dimension

    def _rounds(self, advance: Any, machine: Any, points: np.ndarray, inside: np.ndarray, count: int) -> int:
        if len(points) * self._seconds > TICK_SECONDS:  # so slow that a loop in Python costs nothing more
            return super()._rounds(advance, machine, points, inside, count)
        drive, test = _compiled_loops(self._contains)
        return drive(advance, machine, test, points, inside, count, min(MAX_ROUNDS, self._share(len(points))))

    def _test(self, points: np.ndarray, inside: np.ndarray) -> float:
        test, began = _compiled_loops(self._contains)[1], time.perf_counter()
        test(points, inside)
        return time.perf_counter() - began


def _lock_of(contains: Any) -> threading.Lock:
    return _LOCKS.setdefault(id(contains), threading.Lock())


@lru_cache(KEPT_COMPILED)
def _compiled_loops(contains: Any) -> tuple[Any, Any]:
    import numba

    signature = contains.typingctx.resolve_function_type(numba.typeof(contains), (numba.float64[::1],), {})
    if signature is None:
        raise InputError("contains must accept an array of float64; compile it without a signature")
    if not isinstance(signature.return_type, numba.types.Boolean):
        raise _not_truth(signature.return_type)

    def test(points: np.ndarray, inside: np.ndarray) -> None:
        point = np.empty(points.shape[1])  # a view of each row would cost two atomic operations
        for row in range(np.uint64(len(points))):
            for k in range(np.uint64(len(point))):
                point[k] = points[row, k]
            inside[row] = contains(point)

    return numba.njit(nogil=True)(_drive), numba.njit("void(float64[:, ::1], boolean[::1])", nogil=True)(test)


def as_membership(contains: Any, dimension: int, vectorized: bool) -> Membership:
    if not callable(contains):
        raise InputError(f"contains must be a function that tests a point, not {type(contains).__name__}")
    if not vectorized and "numba" in sys.modules:
        from numba.extending import is_jitted

        if is_jitted(contains) and contains.targetoptions.get("nopython"):
            return CompiledMembership(contains, dimension)
    return Membership(contains, dimension, vectorized)


def _not_truth(kind: Any) -> InputError:
    return InputError(f"contains must return True or False, not {kind}; return a comparison, such as f(x) <= 1")
