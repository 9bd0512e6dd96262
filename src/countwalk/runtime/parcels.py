"""A batch as it travels to a worker, and what the worker does with it.

A batch is pickled into parts: one for each large array, and one for the rest. A part is named by its digest, so the
problem's arrays are sent once, however many batches and schedules refer to them.
"""

import hashlib
import pickle
import platform
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cloudpickle

import countwalk
from countwalk.errors import InputError
from countwalk.runtime.job import Batch, Call, Job

LARGE_BYTES = 2**12  # a smaller array costs less to send again than to name
KEPT_BATCHES = 3  # by a worker, which may serve a few jobs at once


class Parcel(NamedTuple):
    names: tuple[str, ...]  # of the pickle, and then of its arrays
    parts: dict[str, memoryview]

    @classmethod
    def of(cls, batch: Batch) -> "Parcel":
        arrays: list[memoryview] = []

        def stays(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes >= LARGE_BYTES:
                arrays.append(buffer.raw())
            return buffer.raw().nbytes < LARGE_BYTES

        try:
            parts = [memoryview(cloudpickle.dumps(batch, protocol=5, buffer_callback=stays)), *arrays]
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"the problem cannot be sent to the executor: {error}; use threads instead") from None
        names = tuple(hashlib.sha256(part).hexdigest()[:32] for part in parts)
        return cls(names, dict(zip(names, parts, strict=True)))


class Task(NamedTuple):
    """Some calls of one batch, and what the worker's job takes from the caller's."""

    series: str  # the name by which the caller can abandon it
    names: tuple[str, ...]
    calls: bytes  # pickled, so that Dask does not search them for keys
    version: str
    seconds: float
    budget: float
    device: str
    sent: tuple[str, float]  # from which machine, and when by its clock

    @classmethod
    def of(cls, series: str, parcel: Parcel, calls: Sequence[Call], job: Job) -> "Task":
        limits, sent = (job.seconds_left, job.budget, job.device), (platform.node(), time.time())
        return cls(series, parcel.names, cloudpickle.dumps(calls), countwalk.__version__, *limits, sent)

    @property
    def seconds_left(self) -> float:
        """The time in a queue counts only on the caller's machine, since the clock of another may be off."""
        machine, then = self.sent
        return self.seconds - (time.time() - then if machine == platform.node() else 0)


_kept: OrderedDict[tuple[str, ...], tuple[Batch, dict[str, bytes]]] = OrderedDict()
_running: WeakKeyDictionary[Job, str] = WeakKeyDictionary()
_abandoned: deque[str] = deque(maxlen=64)  # for a task that had begun and was not yet running
_lock = threading.Lock()


def perform(task: Task, sent: Sequence[str], *contents: bytes) -> bytes | set[str]:
    """On a worker: the pickled outcomes, or the names of parts that were neither sent nor kept from earlier tasks."""
    if task.version != countwalk.__version__:
        raise InputError(f"a worker has countwalk {countwalk.__version__}; install {task.version} there too")
    with _lock:
        if task.names not in _kept:
            held = {name: part for _, parts in _kept.values() for name, part in parts.items()}
            held = dict(zip(sent, contents, strict=True)) | held
            if missing := set(task.names) - held.keys():
                return missing
            # Copies, or arrays that happen to be equal, such as a user's two buffers of zeros, would become one.
            pickled, *arrays = (bytearray(held[name]) for name in task.names)
            _kept[task.names] = pickle.loads(pickled, buffers=arrays), {name: held[name] for name in task.names}
            if len(_kept) > KEPT_BATCHES:
                _kept.popitem(last=False)
        _kept.move_to_end(task.names)
        batch = _kept[task.names][0]
    with Job(max_time=task.seconds_left, device=task.device) as job:
        job.budget = task.budget
        _running[job] = task.series
        if task.series in _abandoned:
            job.stop()
        return cloudpickle.dumps([job.call(batch, item, seed) for item, seed in pickle.loads(task.calls)])


def abandon(series: str) -> None:
    """On a worker: stop the running tasks of a series, which no executor's `cancel` can do."""
    _abandoned.append(series)
    for running in _running.keyrefs():
        if (job := running()) is not None and _running.get(job) == series:
            job.stop()
