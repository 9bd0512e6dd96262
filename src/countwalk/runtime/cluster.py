"""Batches on a Dask cluster. Importing this module imports `distributed`."""

import time
import warnings
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from functools import partial
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import ClosedClientError

from countwalk.errors import InputError
from countwalk.runtime.job import Job, begun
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
        self._threads: dict[str, int] = {}  # of each worker, by its address
        self._due = 0.0

    def slots(self, job: Job) -> int:
        if self._client.status == "closed":
            raise ClosedClientError("the Dask client is closed")
        if time.monotonic() > self._due:
            self._threads = job.wait(begun(self._client.nthreads, daemon=True))
            self._due = time.monotonic() + ROLL_SECONDS
        return max(1, sum(self._threads.values()))

    def submit(self, parcel: Parcel, task: Task, unfinished: list[Sent]) -> Sent:
        """To the least busy worker. Left to itself the scheduler would pile tasks on those that have the parts."""
        if self._parts.keys() != parcel.parts.keys():
            self._parts = {name: self._parts.get(name) or self._send(part) for name, part in parcel.parts.items()}
        load = Counter(sent.worker for sent in unfinished)
        worker = min(self._threads, key=lambda name: load[name] / self._threads[name], default=None)
        submit = partial(self._client.submit, pure=False, workers=worker, allow_other_workers=worker is not None)
        return Sent(task, submit(perform, task, tuple(self._parts), *self._parts.values()), worker)

    def _send(self, part: memoryview) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, bytes(part), pure=False)

    def first_outcome(self, parcel: Parcel, pending: deque[Sent], job: Job, meanwhile: Callable[[], None]) -> bytes:
        """`result` also waits if the worker is lost with it. On a daemon, a silent scheduler cannot hang the exit."""
        return job.wait(begun(pending[0].future.result, daemon=True), meanwhile)

    def cancel(self, pending: deque[Sent]) -> None:
        def tell_workers() -> None:
            self._client.cancel([sent.future for sent in pending])
            self._client.run(abandon, pending[0].task.series, on_error="ignore")

        if pending:  # a worker that fails or does not answer must not hold up the result
            wait([begun(tell_workers, daemon=True)], PARTING_SECONDS)
