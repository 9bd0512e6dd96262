"""This process's GPU: its memory, and launches of kernels. Importing this module imports CUDA."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.core import config
from numba.cuda.cudadrv.driver import device_memset
from numpy.typing import DTypeLike

from countwalk.runtime.cuda import BLOCK_THREADS, RESIDENT_BLOCKS, CardFailed, simulated, threads
from countwalk.runtime.cuda.twins import SIMULATED, kernel_twin

HELD_WORDS = simulated.HELD_WORDS if SIMULATED else threads.HELD_WORDS
SIMULATED_THREADS = 4  # each is a thread of Python's

config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # the grids of small problems and of the self-check are small by design

# One launch at a time, each waited for. A launch fills the card, and a queue of them could not be stopped.
_turn = threading.Lock()


@contextmanager
def _on_card() -> Iterator[None]:
    """Use the first card, whichever one other libraries have chosen for this thread. Any error is the card's."""
    try:
        cuda.current_context()  # a thread with no context keeps this one, in which dropped arrays are then freed
        with cuda.gpus[0]:
            yield
    except Exception as error:  # the compiler and the driver have no common class of errors
        raise CardFailed(f"the GPU failed: {type(error).__name__}: {error}") from error


@cache
@_on_card()
def resident_threads() -> int:
    """How many threads are sure to run at once, as those that wait for each other must."""
    if SIMULATED:
        return SIMULATED_THREADS
    return cuda.get_current_device().MULTIPROCESSOR_COUNT * RESIDENT_BLOCKS * BLOCK_THREADS


@_on_card()
def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    array = cuda.device_array(shape, np.dtype(dtype))
    if array.size:
        device_memset(array.reshape(array.size), 0, array.nbytes)
    return array


@_on_card()
def upload(value: Any) -> Any:
    """The same argument of a kernel, with a copy on the card in place of each NumPy array."""
    return _uploaded(value)


def _uploaded(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_uploaded, value))
    return cuda.to_device(np.ascontiguousarray(value)) if isinstance(value, np.ndarray) else value


@_on_card()
def download(array: Any) -> np.ndarray:
    return array.copy_to_host()


@_on_card()
def launch(kernel: Any, words: int, members: int, arguments: tuple[Any, ...]) -> None:
    """Both counts are powers of two, so no thread is idle, and none is missing from a barrier."""
    columns, arguments = words // HELD_WORDS, _uploaded(arguments)
    across = math.gcd(columns, BLOCK_THREADS)
    down = math.gcd(members, BLOCK_THREADS // across)
    with _turn:
        _run(kernel, (columns // across, members // down), (across, down), arguments)


def _run(kernel: Any, grid: tuple[int, int], block: tuple[int, int], arguments: tuple[Any, ...]) -> None:
    kernel_twin(kernel)[grid, block](*arguments)
    cuda.synchronize()
