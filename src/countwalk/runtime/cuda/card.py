"""This process's GPU: its memory, and launches of kernels. Importing this module imports CUDA."""

import math
import threading
from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.core import config
from numba.cuda.cudadrv.driver import device_memset
from numpy.typing import DTypeLike

from countwalk.runtime.cuda import BLOCK_THREADS, RESIDENT_BLOCKS, simulated, threads
from countwalk.runtime.cuda.twins import SIMULATED, kernel_twin

HELD_WORDS = simulated.HELD_WORDS if SIMULATED else threads.HELD_WORDS
SIMULATED_THREADS = 4  # each is a thread of Python's

config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # the grids of small problems and of the self-check are small by design

# One launch at a time, each waited for. A launch fills the card, and a queue of them could not be stopped.
_turn = threading.Lock()


@cache
def resident_threads() -> int:
    """How many threads are sure to run at once, as those that wait for each other must."""
    if SIMULATED:
        return SIMULATED_THREADS
    return cuda.get_current_device().MULTIPROCESSOR_COUNT * RESIDENT_BLOCKS * BLOCK_THREADS


def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    array = cuda.device_array(shape, np.dtype(dtype))
    if array.size:
        device_memset(array.reshape(array.size), 0, array.nbytes)
    return array


def upload(value: Any) -> Any:
    """The same argument of a kernel, with a copy on the card in place of each NumPy array."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(upload, value))
    return cuda.to_device(np.ascontiguousarray(value)) if isinstance(value, np.ndarray) else value


def launch(kernel: Any, words: int, members: int, arguments: tuple[Any, ...]) -> None:
    """Both counts are powers of two, so no thread is idle, and none is missing from a barrier."""
    columns, arguments = words // HELD_WORDS, upload(arguments)
    across = math.gcd(columns, BLOCK_THREADS)
    down = math.gcd(members, BLOCK_THREADS // across)
    with _turn:
        _run(kernel, (columns // across, members // down), (across, down), arguments)


def _run(kernel: Any, grid: tuple[int, int], block: tuple[int, int], arguments: tuple[Any, ...]) -> None:
    kernel_twin(kernel)[grid, block](*arguments)
    cuda.synchronize()
