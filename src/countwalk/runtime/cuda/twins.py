"""Makes a kernel's CUDA twin: the same code object, in which names mean what they do for a CUDA thread."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.core import config

from countwalk.runtime import teams, vectors
from countwalk.runtime.cuda import BLOCK_THREADS, RESIDENT_BLOCKS, simulated, threads

SIMULATED = bool(config.ENABLE_CUDASIM)


@cache
def kernel_twin(kernel: Any) -> Any:
    """Of a function made by `compiler.kernel`. There is no fast math: it would round division and roots differently."""
    function = _rebound(kernel.py_func)
    if SIMULATED:
        return cuda.jit(np.errstate(all="ignore")(function))  # integers are meant to wrap around
    twin = cuda.jit(function, launch_bounds=(BLOCK_THREADS, RESIDENT_BLOCKS))
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        twin._cache = _disk_cache(kernel.py_func)
    return twin


def _disk_cache(original: FunctionType) -> Any:
    """Keyed by the original, since the twin's closure differs from run to run, and by the files that make twins."""
    from numba.cuda.dispatcher import CUDACache  # the simulator has none

    digest = hashlib.sha256(Path(__file__).read_bytes() + Path(threads.__file__).read_bytes()).hexdigest()
    key = FunctionType(original.__code__, original.__globals__, closure=original.__closure__)
    key.__qualname__ = f"{original.__qualname__}_cuda_{digest[:12]}"
    return CUDACache(key)


@cache
def _helper_twin(function: FunctionType) -> Any:
    twin = _rebound(function)
    if SIMULATED:  # which wraps a function, at some cost, only to tell it its thread
        return cuda.jit(twin, device=True) if "cuda" in twin.__globals__ else twin
    return cuda.jit(twin, device=True, forceinline=True)


def _rebound(function: Any) -> FunctionType:
    used = function.__code__.co_names
    names = _meanings(function.__globals__, used)
    cells = tuple(CellType(_twin(cell.cell_contents, used)) for cell in function.__closure__ or ())
    twin = FunctionType(function.__code__, {"__name__": function.__module__, **names}, closure=cells or None)
    twin.__qualname__ = f"{function.__qualname__}_cuda"
    return twin


def _meanings(scope: dict[str, Any], used: tuple[str, ...]) -> dict[str, Any]:
    stand_ins = {name: simulated.STAND_INS[name] for name in used if SIMULATED and name in simulated.STAND_INS}
    return {name: _twin(scope[name], used) for name in used if name in scope} | stand_ins


def _twin(value: Any, used: tuple[str, ...]) -> Any:
    """What stands for a value that a kernel names. Of a module it names only attributes that are in `used`."""
    if isinstance(value, ModuleType):
        if not value.__name__.startswith("countwalk."):
            return value
        module = ModuleType(value.__name__)
        vars(module).update(_meanings(vars(value), used))
        return module
    if getattr(value, "__module__", None) in (teams.__name__, vectors.__name__):
        value = getattr(threads, value.__name__, value)
    return _helper_twin(value) if isinstance(value, FunctionType) else value
