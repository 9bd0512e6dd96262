"""Where a walk runs, and how wide it is there. Nothing of CUDA is imported for work that stays on the CPU."""

import math
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from countwalk.errors import InputError, InputNote
from countwalk.methods.walks import SEGMENTS, Coupled, Portable
from countwalk.runtime import cuda
from countwalk.runtime.job import SECOND, Job

Placed = TypeVar("Placed")

# `auto` takes the GPU when that beats so many cores. The number of workers has no say, or it would change the answer.
RIVAL_CORES = 8
SETUP_WORK = 4 * SECOND  # to import CUDA, compile a walk's kernels and check them
NEAR_BEST = 1.2  # a narrower walk may cost this much more than the best, since it needs less memory and stops sooner
MAX_BATCH_BYTES = 2**29  # on the card, unless one copy of the CPU's lanes is larger
FEEDING_WORKERS = 4  # the job keeps up to twice as many batches under way, which bounds the card's memory
TOLERANCE = 1e-3  # for floats in the self-check: the card fuses a product and a sum, and a few sweeps magnify that

_checking = threading.Lock()


def place(walk: Placed, job: Job, cost: Callable[[Any], float]) -> Placed:
    """The same walk on the job's device. `cost` gives the work that is to be done, for the walk at any width."""
    if job.device == "cpu" or not isinstance(walk, Portable):
        return walk
    if job.device == "auto":
        cpu_wait = min(cost(walk) / RIVAL_CORES, job.budget if job.checkpoint is None else math.inf)
        if cpu_wait <= SETUP_WORK or job.aside(cuda.obstacle) is not None:
            return walk
    walks = job.aside(_widths, walk)
    costs = list(map(cost, walks))
    chosen = next(wide for wide, work in zip(walks, costs, strict=True) if work <= NEAR_BEST * min(costs))
    if job.device == "auto" and SETUP_WORK + cost(chosen) >= cost(walk) / RIVAL_CORES:
        return walk
    if job.remote is None:  # a worker checks its own card before its first launch
        job.phase("compiling")
        try:
            job.aside(_verify, type(walk))
        except InputError as refusal:
            if job.device == "cuda":
                raise
            warnings.warn(f"{refusal}; the work stays on the CPU", InputNote, stacklevel=2)
            return walk
        job.workers = min(job.workers, FEEDING_WORKERS)
    return chosen


def scout(walk: Any) -> Any:
    """The same moves in few lanes, for pilots and searches. With no stages to share out, the CPU is far quicker."""
    if not is_on_gpu(walk):
        return walk
    from countwalk.runtime.teams import CPU

    return walk.placed(_team(type(walk), 1) if walk.team.stage_count > 1 else CPU)


def is_on_gpu(walk: Any) -> bool:
    return isinstance(walk, Portable) and walk.team.on_gpu


def handling_work(walk: Any) -> float:
    """What the host adds to one anneal on a GPU, which takes at least a launch for each segment."""
    return SEGMENTS * walk.team.handling(walk.lanes) if is_on_gpu(walk) else 0.0


def runs_work(count: int, sweeps: float, walk: Any) -> float:
    """Of taking `count` lanes through so many sweeps."""
    return -(-count // walk.lanes) * (sweeps * walk.sweep_work + handling_work(walk))


def _team(kind: type[Portable], copies: int) -> Any:
    from countwalk.runtime.cuda.team import CudaTeam

    return CudaTeam(copies, partial(_verify, kind))


def _widths(walk: Portable) -> list[Any]:
    from countwalk.runtime.cuda.team import MAX_COPIES, MAX_WAITING_COPIES

    most = max(1, min(MAX_WAITING_COPIES if walk.waits else MAX_COPIES, MAX_BATCH_BYTES // max(1, walk.footprint)))
    return [walk.placed(_team(type(walk), 2**doublings)) for doublings in range(most.bit_length())]


def _verify(kind: type[Portable]) -> None:
    cuda.require()
    with _checking:
        fault = _fault(kind)
    if fault is not None:
        raise InputError(f"the device cuda failed its self-check: {fault}")


@cache
def _fault(kind: type[Portable]) -> str | None:
    """How the card's kernels differ from the CPU's on a small case, with the same random numbers, if they do."""
    from countwalk.runtime.cuda import checks

    specimen = kind.specimen()
    expected = dict(trial(specimen, checks.AlikeTeam()))
    try:
        for name, found in trial(specimen, checks.AlikeCudaTeam()):
            if not agree(found, expected[name]):
                return f"its {name} differ from the CPU's"
        return None if checks.relay_agrees() else "its threads do not work together"
    except Exception as error:  # the compiler and the driver have no common class of errors
        return f"{type(error).__name__}: {error}"


def trial(specimen: Any, team: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Named outcomes of every kernel of a walk."""
    walk, random, job = specimen.placed(team), np.random.default_rng(0), Job()
    levels, heavy = walk.levels(np.array([0, 0.4, 1])), specimen.heavy_states(random, job)
    for backward, state in ((False, walk.start(random)), (True, np.tile(heavy, team.copies))):
        direction, log_weights = "backward" if backward else "forward", np.zeros(walk.lanes)
        walk.sweep(state, levels, backward, log_weights, random)
        yield f"{direction} states", walk.team.fetch(state)
        yield f"{direction} weights", log_weights
    for number, coupling in enumerate(walk.couplings() if isinstance(walk, Coupled) else (), 1):
        coupling.couple(bounds := coupling.enclose(), 1, random, job)
        yield f"bounds of coupling {number}", walk.team.fetch(bounds)
        yield f"gaps of coupling {number}", coupling.gaps(bounds)
        yield f"samples of coupling {number}", walk.team.fetch(coupling.meeting(bounds))
    if hasattr(walk, "draw"):
        yield "points", walk.draw(np.tile(heavy, team.copies), 2, 1, random, job)


def agree(found: np.ndarray, expected: np.ndarray) -> bool:
    if expected.dtype.kind == "f":
        return np.allclose(found, expected, TOLERANCE, TOLERANCE)
    return np.array_equal(found, expected)
