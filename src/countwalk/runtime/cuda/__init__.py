"""Runs the walks' kernels on an NVIDIA GPU. Importing this module imports neither Numba nor CUDA."""

from importlib.util import find_spec
from typing import Any

from countwalk.errors import InputError
from countwalk.runtime.job import WorkersLost

OLDEST_CARD = (7, 5)  # the compute capability for which numba-cuda generates code by default
FEWEST_PROCESSORS = 8  # multiprocessors; the smallest desktop cards of that age have 14
# Four blocks of 128 threads fit any multiprocessor if a thread keeps to 128 registers, which the compiler is told.
BLOCK_THREADS, RESIDENT_BLOCKS = 128, 4


class CardFailed(WorkersLost):
    """The GPU could not do the work, which the CPU still may."""


def require() -> None:
    """Raises `InputError` unless a GPU can be used."""
    if (reason := obstacle()) is not None:
        raise InputError(f"the device cuda cannot be used: {reason}")


def obstacle() -> str | None:
    """Why no GPU can be used, if none can. Never cached: a busy card comes free, and a fork loses its parent's."""
    if find_spec("numba_cuda") is None:
        return "the gpu extra is not installed; run pip install 'countwalk[gpu]'"
    try:
        from numba import cuda
    except Exception as error:  # under too new a NumPy, for one, it is an AttributeError
        return f"numba-cuda does not load ({error}); run pip install 'countwalk[gpu]' for versions that fit together"
    try:
        return _unfitness(cuda)
    except Exception as error:  # the driver's libraries have no common class of errors
        return f"the GPU cannot be opened ({error}); see in nvidia-smi whether it is full or taken"


def _unfitness(cuda: Any) -> str | None:
    if not cuda.is_available():
        if cuda.cuda_error() is None:  # the driver works
            return "NVIDIA's compiler was not found; run pip install 'countwalk[gpu]'"
        return "no NVIDIA GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the device cpu"
    if cuda.config.ENABLE_CUDASIM:
        return None
    with cuda.gpus[0]:
        card = cuda.get_current_device()
    if card.compute_capability < OLDEST_CARD or card.MULTIPROCESSOR_COUNT < FEWEST_PROCESSORS:
        return "the GPU needs compute capability {}.{} and {} multiprocessors".format(*OLDEST_CARD, FEWEST_PROCESSORS)
    return None
