"""A job from the user's options, checked."""

import math
import os
import secrets
import sys
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.request import DEVICES, check_integer, check_number
from countwalk.runtime.job import Job, Stopped
from countwalk.runtime.progress import is_watched

Seed = int | np.random.Generator | np.random.SeedSequence | np.random.BitGenerator | None

SEED_BITS = 52  # a seed that we choose survives a reader that takes JSON numbers as floats
MAX_WORKERS = 4096


def open_job(
    rng: Any,
    workers: int | None,
    max_time: float | None,
    progress: bool | None,
    device: str = "cpu",
    executor: Any = None,
) -> Job:
    if workers is None:
        workers = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_integer("workers", workers, 1, MAX_WORKERS)
    if max_time is not None and max_time != math.inf:
        check_number("max_time", max_time, 0, math.inf)
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if executor is not None and device == "auto":  # this machine's GPU says nothing of the workers'
        device = "cpu"
    job = Job(_chosen_seed(rng), int(workers), max_time, is_watched() if progress is None else progress, device)
    if executor is not None:
        _attach(executor, job)
    elif device == "cuda":
        from countwalk.runtime import cuda

        cuda.require()
    return job


def _chosen_seed(rng: Any) -> int:
    if rng is None:
        return secrets.randbits(SEED_BITS)
    if isinstance(rng, np.random.Generator | np.random.SeedSequence | np.random.BitGenerator):
        rng = np.random.default_rng(rng).integers(2**SEED_BITS)
    check_integer("the seed", rng, 0, math.inf)
    return int(rng)


def _attach(executor: Any, job: Job) -> None:
    # The interface has no way to ask. The standard pools, loky's and MPI's all keep this attribute.
    slots = getattr(executor, "_max_workers", None) or job.workers
    if type(executor) is ThreadPoolExecutor:  # nothing need be pickled, and a stop reaches its batches
        job.pool, job.workers = executor, slots
    elif isinstance(executor, Executor):
        from countwalk.runtime.remote import Pool

        job.remote = Pool(executor, slots)
    elif isinstance(executor, getattr(sys.modules.get("distributed"), "Client", str) | str):
        try:
            from countwalk.runtime.cluster import Cluster, connect
        except ImportError:
            raise InputError("a scheduler needs Dask: install countwalk with its dask extra") from None
        with suppress(Stopped):  # then the work stops at its first tick
            job.remote = Cluster(connect(executor, job) if isinstance(executor, str) else executor)
    else:
        raise InputError(
            "executor must be a concurrent.futures executor, a Dask client or the address of a Dask scheduler, "
            f"not {type(executor).__name__}"
        )
