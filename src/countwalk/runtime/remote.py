"""Batches on an executor: sent in order, a few tasks ahead for each worker, and taken back in order."""

import pickle
import secrets
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from countwalk.runtime.job import POLL_SECONDS, SECOND, Batch, Call, Job, WorkersLost
from countwalk.runtime.parcels import Parcel, Task, perform

TASK_WORK = SECOND // 4  # short batches go together, up to this: some hundred times what a task costs to schedule
QUEUED = 2  # unfinished tasks for each slot: one running and one waiting
# Outcomes that are finished out of turn wait for the oldest. These bound all the tasks out, for each slot and in bytes.
LEAST_AHEAD, MOST_AHEAD, AHEAD_BYTES = 3, 32, 2**28


@dataclass(eq=False)
class Sent:
    task: Task
    future: Any
    worker: str | None = None  # that it was meant for, if the executor can address one
    missed: set[str] = field(default_factory=set)


class Remote(ABC):
    failures: tuple[type[BaseException], ...]  # that mean that the workers are gone, not that a batch raised

    @abstractmethod
    def slots(self, job: Job) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def submit(self, parcel: Parcel, task: Task, unfinished: list[Sent]) -> Sent:
        """Have a worker call `perform`."""

    @abstractmethod
    def first_outcome(self, parcel: Parcel, pending: deque[Sent], job: Job, meanwhile: Callable[[], None]) -> bytes:
        """Wait for the oldest task."""

    def cancel(self, pending: deque[Sent]) -> None:
        for sent in pending:
            sent.future.cancel()

    def outcomes(self, batch: Batch, calls: Iterator[Call], work: float, job: Job) -> Iterator[Any]:
        parcel, series = job.aside(Parcel.of, batch), secrets.token_hex(8)
        pending, unfinished, tasks, largest = deque[Sent](), list[Sent](), 0, 0

        def hand_out() -> None:
            """To each slot as it comes free, so that a slow worker does not hold up the others."""
            nonlocal tasks
            slots = self.slots(job)
            most = min(MOST_AHEAD * slots, max(LEAST_AHEAD * slots, AHEAD_BYTES // largest if largest else 0))
            unfinished[:] = (sent for sent in unfinished if not sent.future.done())
            while len(unfinished) < QUEUED * slots and len(pending) < most:
                job.tick()
                # Tasks begin short and lengthen, so that a short job is spread over all the workers.
                length = max(1, min(int(TASK_WORK / max(work, 1)), tasks // (2 * slots)))
                if not (some := list(islice(calls, length))):
                    return
                pending.append(self.submit(parcel, Task.of(series, parcel, some, job), unfinished))
                unfinished.append(pending[-1])
                tasks += 1

        try:
            hand_out()
            while pending:
                pickled = self.first_outcome(parcel, pending, job, hand_out)
                if (oldest := pending.popleft()) in unfinished:  # Dask's are undone again if their worker is lost
                    unfinished.remove(oldest)
                largest = max(largest, len(pickled))
                for outcome in pickle.loads(pickled):
                    yield outcome
                    job.tick(work)
                hand_out()
        except self.failures as error:
            raise WorkersLost(f"the executor failed: {str(error) or type(error).__name__}") from error
        finally:  # the caller may have had enough
            self.cancel(pending)


class Pool(Remote):
    """Any `concurrent.futures` executor. It cannot address a worker, so parts go with the first task for each slot."""

    failures = BrokenExecutor, CancelledError

    def __init__(self, executor: Executor, slots: int) -> None:
        self._executor, self._slots, self._copies = executor, slots, Counter[str]()

    def slots(self, job: Job) -> int:
        return self._slots

    def submit(self, parcel: Parcel, task: Task, unfinished: list[Sent]) -> Sent:
        names = {name for name in parcel.parts if self._copies[name] < self._slots}
        return Sent(task, self._submit(parcel, task, names))

    def _submit(self, parcel: Parcel, task: Task, names: set[str]) -> Future:
        self._copies.update(names)
        return self._executor.submit(perform, task, tuple(names), *(bytes(parcel.parts[name]) for name in names))

    def first_outcome(self, parcel: Parcel, pending: deque[Sent], job: Job, meanwhile: Callable[[], None]) -> bytes:
        """A task that met a worker without some part is sent again with it."""
        while True:
            for sent in pending:
                if sent.future.done() and not sent.future.exception() and isinstance(sent.future.result(), set):
                    sent.missed |= sent.future.result()
                    sent.future = self._submit(parcel, sent.task, sent.missed)
            if pending[0].future.done() and isinstance(outcome := pending[0].future.result(), bytes):
                return outcome
            job.idle()
            meanwhile()
            wait([sent.future for sent in pending if not sent.future.done()], POLL_SECONDS, FIRST_COMPLETED)
