"""Batches on a Dask cluster. Importing this module imports `distributed`."""

import threading
import time
import warnings
from collections import deque
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import cycle
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import ClosedClientError

from countwalk.errors import InputError
from countwalk.runtime.job import Job
from countwalk.runtime.parcels import Parcel, Task, abandon, perform
from countwalk.runtime.remote import Remote, Sent

CONNECT_SECONDS = 10
PARTING_SECONDS = 0.3  # for the workers to hear that their tasks are abandoned
ROLL_SECONDS = 2  # between looks at who the workers are: a batch system adds them as it finds room


def connect(address: str, job: Job) -> Client:
    """A client that is closed with the job."""
    try:
        client = job.aside(Client, address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    job.resources.callback(client.close)
    return client


class Cluster(Remote):
    """Each part is the result of a task of its own. So it is sent once, workers copy it from one another, and the
    scheduler can make it again if they all die, which it cannot do for scattered data."""

    failures = KilledWorker, CancelledError, ClosedClientError, OSError

    def __init__(self, client: Client) -> None:
        self._client = client
        self._parts: dict[str, Any] = {}
        self._threads: list[str] = []  # a worker's address for each
        self._turns = cycle(self._threads)
        self._due = 0.0

    def slots(self, job: Job) -> int:
        if time.monotonic() > self._due:
            counts = job.aside(self._client.nthreads)
            threads = [
                name for turn in range(max(counts.values(), default=0)) for name in counts if turn < counts[name]
            ]
            if threads != self._threads:
                self._threads, self._turns = threads, cycle(threads)
            self._due = time.monotonic() + ROLL_SECONDS
        return max(1, len(self._threads))

    def submit(self, parcel: Parcel, task: Task) -> Any:
        """Left to itself the scheduler would pile tasks on the workers that have the parts. It may still move them."""
        if self._parts.keys() != parcel.parts.keys():
            self._parts = {name: self._parts.get(name) or self._send(part) for name, part in parcel.parts.items()}
        place = {"workers": [next(self._turns)], "allow_other_workers": True} if self._threads else {}
        return self._client.submit(perform, task, tuple(self._parts), *self._parts.values(), pure=False, **place)

    def _send(self, part: memoryview) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, bytes(part), pure=False)

    def first_outcome(self, parcel: Parcel, pending: deque[Sent], job: Job) -> bytes:
        return job.aside(pending[0].future.result)  # which also waits if the worker is lost with the result

    def cancel(self, pending: deque[Sent]) -> None:
        def tell_workers() -> None:
            with suppress(*self.failures):
                self._client.cancel([sent.future for sent in pending])
                self._client.run(abandon, pending[0].task.series, on_error="ignore")

        if pending:  # a worker that does not answer must not hold up the result
            (teller := threading.Thread(target=tell_workers, daemon=True)).start()
            teller.join(PARTING_SECONDS)
