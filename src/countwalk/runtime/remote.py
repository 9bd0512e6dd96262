"""Batches on an executor: sent in order, a few tasks ahead for each worker, and taken back in order."""

import pickle
import secrets
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from countwalk.errors import TargetNotReached
from countwalk.runtime.job import POLL_SECONDS, SECOND, Batch, Call, Job
from countwalk.runtime.parcels import Parcel, Task, perform

TASK_WORK = SECOND // 4  # short batches go together, up to this: some hundred times what a task costs to schedule
AHEAD = 3  # tasks for each slot: one running, one waiting, and one finished out of turn


@dataclass
class Sent:
    task: Task
    future: Any
    missed: set[str] = field(default_factory=set)


class Remote(ABC):
    failures: tuple[type[BaseException], ...]  # that mean that the workers are gone, not that a batch raised

    @abstractmethod
    def slots(self, job: Job) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def submit(self, parcel: Parcel, task: Task) -> Any:
        """A future of `perform`."""

    @abstractmethod
    def first_outcome(self, parcel: Parcel, pending: deque[Sent], job: Job) -> bytes:
        """Wait for the oldest task."""

    def cancel(self, pending: deque[Sent]) -> None:
        for sent in pending:
            sent.future.cancel()

    def outcomes(self, batch: Batch, calls: Iterator[Call], work: float, job: Job) -> Iterator[Any]:
        parcel, pending, tasks = job.aside(Parcel.of, batch), deque[Sent](), 0
        series = secrets.token_hex(8)
        try:
            while True:
                while len(pending) < AHEAD * (slots := self.slots(job)):
                    job.tick()
                    # Tasks begin short and lengthen, so that a short job is spread over all the workers.
                    length = max(1, min(int(TASK_WORK / max(work, 1)), tasks // (2 * slots)))
                    if not (some := list(islice(calls, length))):
                        break
                    task, tasks = Task.of(series, parcel, some, job), tasks + 1
                    pending.append(Sent(task, self.submit(parcel, task)))
                if not pending:
                    return
                done = pickle.loads(self.first_outcome(parcel, pending, job))
                pending.popleft()
                for outcome in done:
                    yield outcome
                    job.tick(work)
        except self.failures as error:
            raise TargetNotReached(f"the executor failed: {str(error) or type(error).__name__}") from error
        finally:  # the caller may have had enough
            self.cancel(pending)


class Pool(Remote):
    """Any `concurrent.futures` executor. It cannot address a worker, so parts go with the first task for each slot."""

    failures = BrokenExecutor, CancelledError

    def __init__(self, executor: Executor, slots: int) -> None:
        self._executor, self._slots, self._copies = executor, slots, Counter[str]()

    def slots(self, job: Job) -> int:
        return self._slots

    def submit(self, parcel: Parcel, task: Task) -> Future:
        return self._submit(parcel, task, {name for name in parcel.parts if self._copies[name] < self._slots})

    def _submit(self, parcel: Parcel, task: Task, names: set[str]) -> Future:
        self._copies.update(names)
        return self._executor.submit(perform, task, tuple(names), *(bytes(parcel.parts[name]) for name in names))

    def first_outcome(self, parcel: Parcel, pending: deque[Sent], job: Job) -> bytes:
        """Meanwhile, a task that met a worker without some part is sent again with it."""
        while True:
            for sent in pending:
                if sent.future.done() and not sent.future.exception() and isinstance(sent.future.result(), set):
                    sent.missed |= sent.future.result()
                    sent.future = self._submit(parcel, sent.task, sent.missed)
            if pending[0].future.done() and isinstance(outcome := pending[0].future.result(), bytes):
                return outcome
            job.idle()
            wait([sent.future for sent in pending if not sent.future.done()], POLL_SECONDS, FIRST_COMPLETED)
