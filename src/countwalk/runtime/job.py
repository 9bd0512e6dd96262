"""One call's resources: its random streams, its threads, its deadline and its progress bar."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

import numpy as np

from countwalk.runtime.progress import Bar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Work is counted, never timed, so that a seed fixes every decision. A unit is about a nanosecond of one core.
SECOND = 10**9
THREAD_WORK = SECOND // 5000  # a smaller batch finishes before another thread has woken up
SLICE_WORK = SECOND // 50  # kernels return this often, so that Ctrl-C, deadlines and the bar act promptly
POLL_SECONDS = 0.02  # between looks at the deadline, while waiting for work that does not look itself


class Stopped(Exception):
    """The deadline passed, or the job is over."""


class Job:
    """Runs batches. A batch depends on the seed and its own number alone, so threads cannot change a result."""

    def __init__(
        self,
        seed: int = 0,
        workers: int = 1,
        max_time: float | None = None,
        progress: bool = False,
        device: str = "cpu",
    ) -> None:
        self.seed, self.device = seed, device
        self.budget = math.inf if max_time is None else max_time * SECOND  # the work of one core until the deadline
        self._workers = workers
        self._began = time.monotonic()
        self._deadline = math.inf if max_time is None else self._began + max_time
        self._seeds = np.random.SeedSequence(seed)
        self._bar = Bar() if progress else None
        self._lock = threading.Lock()
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._deadline = -math.inf
        if self._pool is not None:
            self._pool.shutdown(wait=False, cancel_futures=True)  # a running batch ends at its next tick
        if self._bar is not None:
            with self._lock:
                self._bar.close()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def random(self) -> np.random.Generator:
        """A generator independent of every earlier one. Call it from the main thread only."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def phase(self, label: str, work: float | None = None) -> None:
        """Name what happens next, with the work that it will take where that is known."""
        if self._bar is not None:
            with self._lock:
                self._bar.begin(label, work)

    def tick(self, work: float = 0) -> None:
        """Report finished work, from any thread. Raises `Stopped` when it is time to stop."""
        with self._lock:
            if time.monotonic() > self._deadline:
                raise Stopped
            if self._bar is not None:
                self._bar.advance(work)

    def slices(self, steps: int, work: float) -> Iterator[tuple[int, int]]:
        """Cut `range(steps)` into short runs `(first, stop)`, with a tick after each. `work` is the cost of a step."""
        length = max(1, int(SLICE_WORK / max(work, 1)))
        for first in range(0, steps, length):
            stop = min(first + length, steps)
            yield first, stop
            self.tick((stop - first) * work)

    def aside(self, function: Callable[..., Outcome], *arguments: Any, **keywords: Any) -> Outcome:
        """Make a long call that releases the GIL but cannot tick, such as LAPACK's. A stop leaves it to run out."""
        future: Future[Outcome] = Future()

        def call() -> None:
            try:
                future.set_result(function(*arguments, **keywords))
            except BaseException as error:
                future.set_exception(error)

        self.tick()
        threading.Thread(target=call, name="countwalk-aside", daemon=True).start()
        return self.wait(future)

    def wait(self, future: Any) -> Any:
        while not future.done():
            self.tick()
            with suppress(TimeoutError):
                future.exception(POLL_SECONDS)
        return future.result()

    def share(
        self,
        name: str,
        batch: Callable[[Item, "Job", np.random.Generator], Outcome],
        items: Iterable[Item],
        work: float,
    ) -> Iterator[Outcome]:
        """Yield `batch(item, job, random)` for each item, in order. `work` is the cost of one batch."""
        return self.map(lambda item, random: batch(item, self, random), items, work)

    def map(
        self, batch: Callable[[Item, np.random.Generator], Outcome], items: Iterable[Item], work: float
    ) -> Iterator[Outcome]:
        """Yield `batch(item, random)` for each item, in order. `work` is the cost of one batch."""
        (seeds,) = self._seeds.spawn(1)
        calls = ((item, np.random.default_rng(seeds.spawn(1)[0])) for item in items)
        if self._workers == 1 or work < THREAD_WORK:
            yield from (batch(*call) for call in calls)
            return
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self._workers, thread_name_prefix="countwalk")
        pending: deque[Future[Outcome]] = deque()
        try:
            for call in calls:
                pending.append(self._pool.submit(batch, *call))
                if len(pending) > 2 * self._workers:  # enough to keep every thread busy, in bounded memory
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:  # the caller may have had enough
            for future in pending:
                future.cancel()
