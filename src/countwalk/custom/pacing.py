"""Looks at the deadline between calls of the user's functions, which may take far longer than their counted work.

The clock decides only when to look, and so never changes a result.
"""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from countwalk.runtime.job import POLL_SECONDS, Job

Item = TypeVar("Item")


def paced(items: Iterable[Item], job: Job) -> Iterator[Item]:
    due = -1.0
    for item in items:
        if (now := time.monotonic()) > due:
            job.tick()
            due = now + POLL_SECONDS
        yield item


class Pace:
    """Cuts walks into runs of steps, and doubles their length while they are quick."""

    def __init__(self, job: Job) -> None:
        self._job, self._length = job, 1

    def runs(self, steps: int) -> Iterator[tuple[int, int]]:
        """Pairs `(first, stop)` that cover `range(steps)`. There is always one."""
        stop = 0
        while True:
            first, stop, began = stop, min(steps, stop + self._length), time.monotonic()
            yield first, stop
            self._job.tick()
            if time.monotonic() - began > POLL_SECONDS:
                self._length = max(1, self._length // 2)
            elif stop - first == self._length:
                self._length *= 2
            if stop == steps:
                return
