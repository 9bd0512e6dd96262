"""Where a walk runs, and how wide it is there. Nothing of CUDA is imported for work that stays on the CPU."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from countwalk.errors import InputNote
from countwalk.methods.self_check import verify
from countwalk.methods.walks import SEGMENTS, Portable
from countwalk.runtime import cuda
from countwalk.runtime.job import SECOND, Job
from countwalk.runtime.lanes import WORDS

Placed = TypeVar("Placed")

# `auto` takes the GPU when that beats so many cores. The number of workers has no say, or it would change the answer.
RIVAL_CORES = 8
SETUP_WORK = 4 * SECOND  # to import CUDA, compile a walk's kernels and check them
SETUP_SHARE = 1 / 5  # of max_time, at most: the first compilation takes twice that work, and gives no interval
NEAR_BEST = 1.2  # a narrower walk may cost this much more than the best, since it needs less memory and stops sooner
MAX_BATCH_BYTES = 2**29  # on the card, unless one copy of the CPU's lanes is larger
MAX_SAMPLING_BYTES = 2**25  # likewise, since the host unpacks a batch of samples into several times as much
FEEDING_WORKERS = 4  # the job keeps up to twice as many batches under way


def place(walk: Placed, job: Job, cost: Callable[[Any], float], sampling: bool = False) -> Placed:
    """The same walk on the job's device. `cost` gives the work that is to be done, for the walk at any width."""
    if job.device == "cpu" or not isinstance(walk, Portable):
        return walk
    optional, cpu_wait = job.device == "auto", cost(walk) / RIVAL_CORES
    patience = SETUP_SHARE * job.pressing_budget
    if optional and (min(cpu_wait, patience) <= SETUP_WORK or job.aside(cuda.obstacle) is not None):
        return walk
    with cpu_in_reserve(job):
        walks = job.aside(_widths, walk, MAX_SAMPLING_BYTES if sampling else MAX_BATCH_BYTES, optional)
        costs = list(map(cost, walks))
        chosen = next(wide for wide, work in zip(walks, costs, strict=True) if work <= NEAR_BEST * min(costs))
        if optional and SETUP_WORK + cost(chosen) >= cpu_wait:
            return walk
        if job.remote is None:  # a worker checks its own card before its first launch
            job.phase("compiling")
            job.aside(verify, type(walk))
        return chosen
    return walk


def limit_batches(walk: Any, job: Job) -> None:
    """Bound the memory in use on a card, once the walk is sure to run there. The CPU keeps all its workers."""
    if is_on_gpu(walk) and job.remote is None:
        job.workers = min(job.workers, FEEDING_WORKERS)


@contextmanager
def cpu_in_reserve(job: Job) -> Iterator[None]:
    """If a card that `auto` chose fails, leave the block with a warning, and put the job on the CPU for good."""
    optional, workers = job.device == "auto", job.workers
    try:
        yield
    except cuda.CardFailed as failure:
        if not optional:
            raise
        job.device, job.workers = "cpu", workers
        warnings.warn(f"{failure}; the CPU takes over", InputNote, stacklevel=3)


def scout(walk: Any) -> Any:
    """The same moves in few lanes, for pilots and searches. With no stages to share out, the CPU is far quicker."""
    if not is_on_gpu(walk):
        return walk
    from countwalk.runtime.teams import CPU

    return walk.placed(walk.team.resized(1) if walk.team.stage_count > 1 else CPU)


def is_on_gpu(walk: Any) -> bool:
    return isinstance(walk, Portable) and walk.team.on_gpu


def on_host(walk: Any, state: Any) -> np.ndarray:
    return walk.team.fetch(state) if is_on_gpu(walk) else state


def handling_work(walk: Any) -> float:
    """What the host adds to one anneal on a GPU, which takes at least a launch for each segment."""
    return SEGMENTS * walk.team.handling(walk.lanes) if is_on_gpu(walk) else 0.0


def runs_work(count: int, sweeps: float, walk: Any) -> float:
    """Of taking `count` lanes through so many sweeps."""
    return -(-count // walk.lanes) * (sweeps * walk.sweep_work + handling_work(walk))


def _widths(walk: Portable, most_bytes: int, for_this_card: bool) -> list[Any]:
    """`auto` must know what this card is worth. `cuda` plans for a full one, so that an executor changes nothing."""
    from countwalk.runtime.cuda import team

    threads = team.card_threads() if for_this_card else team.FULL_THREADS
    most = min(threads // WORDS, most_bytes // max(1, walk.footprint))
    most = min(most, team.MAX_WAITING_COPIES) if walk.waits else most
    walks = [walk.placed(team.CudaTeam(1, partial(verify, type(walk)), threads))]
    while 2 * walks[-1].team.copies <= most:  # each from the last, whose stages it inherits
        walks.append(walks[-1].placed(walks[-1].team.resized(2 * walks[-1].team.copies)))
    return walks
