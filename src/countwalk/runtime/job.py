"""One call's resources: its random streams, its threads or executor, its checkpoint, its deadline and its bar."""

import math
import operator
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain, tee
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.runtime.progress import Bar

if TYPE_CHECKING:
    from countwalk.runtime.checkpoint import Checkpoint
    from countwalk.runtime.remote import Remote

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Batch = Callable[[Item, "Job", np.random.Generator], Outcome]
Call = tuple[Any, np.random.SeedSequence]  # an item, with the seed of its batch

# Work is counted, never timed, so that a seed fixes every decision. A unit is about a nanosecond of one core.
SECOND = 10**9
THREAD_WORK = SECOND // 5000  # a smaller batch finishes before another thread has woken up
SLICE_WORK = SECOND // 50  # kernels return this often, so that Ctrl-C, deadlines and the bar act promptly
HANDLING_WORK = SECOND // 1000  # to hand out a batch and take in its summary, at most
MIN_BATCHES = 16  # so that little is done past the stopping time
MACHINE_CORES, CLUSTER_CORES = 64, 2**14
POLL_SECONDS = 0.02  # between looks at the deadline, while waiting for work that does not look itself


class Stopped(Exception):
    """The deadline passed, or the job is over."""


class WorkersLost(TargetNotReached):
    """The executor failed. That says nothing of the problem, so nothing else is tried."""


def batch_lengths(runs: int, work: float) -> list[int]:
    """So many runs, cut into batches."""
    length = batch_length(max(0, runs), work)
    return [min(length, runs - first) for first in range(0, runs, length)]


def batch_length(runs: float, work: float) -> int:
    """How many of so many runs, each of `work`, to put in one batch.

    A batch takes the geometric mean of the whole work and of its own handling. So as a job grows it keeps more workers
    busy, while the share of handling falls. The number of workers has no say, or it would change the answer.
    """
    return max(1, int(min(runs / MIN_BATCHES, math.sqrt(runs * HANDLING_WORK / max(work, 1)))))


class Job:
    """Runs batches. A batch depends on the seed and its own number alone, so who runs it cannot change a result."""

    def __init__(
        self,
        seed: int = 0,
        workers: int = 1,
        max_time: float | None = None,
        progress: bool = False,
        device: str = "cpu",
    ) -> None:
        self.reseed(seed)
        self.workers, self.device = workers, device
        self.budget = math.inf if max_time is None else max_time * SECOND  # the work of one core until the deadline
        self.first_budget = self.budget  # that of a checkpoint's first run, for choices that a later one must repeat
        self.remote: Remote | None = None
        self.checkpoint: Checkpoint | None = None
        self.resources = ExitStack()  # closed with the job
        self._began = time.monotonic()
        self._deadline = math.inf if max_time is None else self._began + max_time
        self._bar = Bar() if progress else None
        self._lock, self._over = threading.Lock(), threading.Event()
        self.pool = ThreadPoolExecutor(workers, thread_name_prefix="countwalk")  # threads start when first needed
        self.resources.callback(self.pool.shutdown, wait=False, cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A closure that holds a job can go to a worker, where the job is a blank one."""
        return Job, ()

    def stop(self) -> None:
        """From now on every tick raises `Stopped`, so a running batch ends at its next."""
        self._over.set()

    def close(self) -> None:
        self.stop()
        if self._bar is not None:
            with self._lock:
                self._bar.close()
        self.resources.close()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def pressing_budget(self) -> float:
        """The budget, for plans that hurry to beat the deadline. With a checkpoint the work goes on, so none do."""
        return self.budget if self.checkpoint is None else math.inf

    @property
    def most_cores(self) -> int:
        """Nothing is planned that so many cores could not finish."""
        return MACHINE_CORES if self.remote is None else CLUSTER_CORES

    def reseed(self, seed: int) -> None:
        self.seed, self._seeds = seed, np.random.SeedSequence(seed)

    def random(self) -> np.random.Generator:
        """A generator independent of every earlier one. Only the thread that was handed this job may call it."""
        return np.random.default_rng(self._seeds.spawn(1)[0])

    def phase(self, label: str, work: float | None = None) -> None:
        """Name what happens next, with the work that it will take where that is known."""
        if self._bar is not None:
            with self._lock:
                self._bar.begin(label, work)

    def tick(self, work: float = 0) -> None:
        """Report finished work, from any thread. Raises `Stopped` when it is time to stop."""
        if self._over.is_set() or time.monotonic() > self._deadline:
            raise Stopped
        if self._bar is not None:
            with self._lock:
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
        self.tick()
        return self.wait(begun(partial(function, *arguments, **keywords)))

    def caller(self, long: bool) -> Callable[..., Any]:
        """`aside` for a long call. A short one is made on this thread, which saves starting another."""
        return self.aside if long else operator.call

    def wait(self, future: Any, meanwhile: Callable[[], None] = lambda: None) -> Any:
        while not future.done():
            self.idle()
            meanwhile()
            with suppress(TimeoutError):
                future.exception(POLL_SECONDS)
        return future.result()

    def idle(self) -> None:
        """What a thread does between looks at the work of others."""
        self.tick()
        if self.checkpoint is not None:
            self.checkpoint.save_if_due()

    def keep(self, name: str, make: Callable[[], Outcome]) -> Outcome:
        """`make()`, which draws no random numbers and returns plain data, unless the checkpoint has it by that name."""
        return make() if self.checkpoint is None else self.checkpoint.keep(name, make)

    def map(
        self, batch: Callable[[Item, np.random.Generator], Outcome], items: Iterable[Item], work: float
    ) -> Iterator[Outcome]:
        """Yield `batch(item, random)` for each item, in order, from this machine's threads. One batch costs `work`."""
        calls = _calls(items, self._seeds.spawn(1)[0])
        yield from self._run(lambda item, seed: batch(item, np.random.default_rng(seed)), calls, self._threaded(work))

    def share(self, name: str, batch: Batch[Item, Outcome], items: Iterable[Item], work: float) -> Iterator[Outcome]:
        """Yield `batch(item, job, random)` for each item, in order, from the checkpoint, the executor or threads.

        `batch` can be pickled and is sent once, while an item goes with its task and should be small. It changes
        nothing that the caller sees, depends on its arguments alone, and returns plain data (`runtime.plain`).
        A checkpoint knows a batch by `name`, `work` and its item, so a batch whose meaning changes needs a new name.
        """
        (seeds,) = self._seeds.spawn(1)
        threaded = self._threaded(work) and not (isinstance(items, Sized) and len(items) == 1)

        def run(calls: Iterator[Call]) -> Any:
            if self.remote is not None:
                return self.remote.outcomes(batch, calls, work, self)
            return self._run(partial(self.call, batch, workers=1 if threaded else self.workers), calls, threaded)

        calls = _calls(items, seeds)
        if (checkpoint := self.checkpoint) is None:
            yield from run(calls)
            return

        def key(call: Call) -> str:
            return checkpoint.key(name, round(work), call[0], call[1].spawn_key)

        for call in calls:
            if not checkpoint.holds(stored := key(call)):
                ahead, behind = tee(chain([call], calls))
                with closing(run(ahead)) as outcomes:
                    for outcome in outcomes:
                        yield checkpoint.record(key(next(behind)), outcome)
                return
            self.tick(work)
            yield checkpoint.replay(stored)

    def call(self, batch: Batch[Item, Outcome], item: Item, seed: np.random.SeedSequence, workers: int = 1) -> Outcome:
        """Run one batch here. Its job has this one's deadline and bar, but its own streams, and shares no further."""
        part = object.__new__(Job)
        vars(part).update(vars(self), _seeds=seed, workers=workers, remote=None, checkpoint=None)
        return batch(item, part, np.random.default_rng(seed))

    def _threaded(self, work: float) -> bool:
        return self.workers > 1 and work >= THREAD_WORK

    def _run(self, function: Callable[..., Outcome], calls: Iterator[Call], threaded: bool) -> Iterator[Outcome]:
        if not threaded:
            yield from (function(*call) for call in calls)
            return
        pending: deque[Future[Outcome]] = deque()
        try:
            for call in calls:
                pending.append(self.pool.submit(function, *call))
                if len(pending) > 2 * self.workers:  # enough to keep every thread busy, in bounded memory
                    yield self.wait(pending.popleft())
            while pending:
                yield self.wait(pending.popleft())
        finally:  # the caller may have had enough
            for future in pending:
                future.cancel()


def begun(function: Callable[[], Outcome], daemon: bool = False) -> Future[Outcome]:
    """A call on a thread of its own. A daemon inside OpenBLAS would hang the interpreter's exit."""
    future: Future[Outcome] = Future()

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, name=None if daemon else "countwalk-aside", daemon=daemon).start()
    return future


def _calls(items: Iterable[Any], seeds: np.random.SeedSequence) -> Iterator[Call]:
    return ((item, seeds.spawn(1)[0]) for item in items)
