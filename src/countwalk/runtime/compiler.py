"""Turns plain functions into cached Numba kernels. Importing this module imports Numba."""

import hashlib
import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from types import FunctionType, ModuleType
from typing import Any, TypeVar
from weakref import WeakSet

import numba
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_ALWAYS_COMPILED_IN = (Path(__file__), _PACKAGE / "runtime" / "vectors.py")  # reached by operators, not by name
# Kernels allocate nothing, so they can do without reference counts, which cost two atomic operations per call.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_KERNELS: WeakSet[Any] = WeakSet()


def helper(function: Function) -> Function:
    """Make a function callable from kernels, where it is inlined. It stays an ordinary function for Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Compile a function on first use, without the GIL, and cache it on disk. It may not allocate arrays.

    Numba's cache watches only the file that defines a kernel. Its entries are named after the function, so a
    digest of every file that the kernel draws on goes into the name, and an edit to a helper is never missed.
    """
    reached = _reachable(function, {})
    digest = hashlib.sha256(" ".join(reached).encode())
    for path in sorted({*_ALWAYS_COMPILED_IN, *reached.values()}):
        digest.update(path.read_bytes())
    function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:12]}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = _QuickCache(function)
    _KERNELS.add(dispatcher)
    dispatcher.__reduce_ex__ = partial(_reduced, dispatcher)
    return dispatcher


def _reduced(dispatcher: Any, protocol: int) -> Any:
    """Pickle by name if the kernel's module has one for it. Numba pickles by value, and the copy would compile anew."""
    module = dispatcher.py_func.__module__
    names = [name for name, value in vars(sys.modules[module]).items() if value is dispatcher]
    return (resolve_name, (f"{module}:{names[0]}",)) if names and module != "__main__" else dispatcher.__reduce__()


class _QuickCache(FunctionCache):
    """Numba's cache, less the import of its whole compiler before each load, which would double a short command's time.

    That import links Numba's allocator and its BLAS wrappers, and our kernels call neither.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _reachable(function: Any, found: dict[str, Path]) -> dict[str, Path]:
    """The package's functions that `function` can call, by full name, with their files."""
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        return found
    name, path = f"{function.__module__}.{function.__name__}", Path(function.__code__.co_filename)
    if name not in found and path.is_relative_to(_PACKAGE):
        found[name] = path
        for cell in function.__closure__ or ():
            _reachable(cell.cell_contents, found)
        names = function.__code__.co_names
        for used in map(function.__globals__.get, names):
            members = map(vars(used).get, names) if isinstance(used, ModuleType) else [used]
            for member in members:
                _reachable(member, found)
    return found


class _Announcer(event.Listener):
    """Says, once in a process, that the wait is compilation. A kernel loaded from the cache raises no event."""

    def __init__(self) -> None:
        self._first = threading.Lock()

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher in _KERNELS and self._first.acquire(blocking=False):
            cached = not isinstance(dispatcher._cache, NullCache)
            then = "they are then cached" if cached else "with no writable cache each run does, so set NUMBA_CACHE_DIR"
            logging.getLogger("countwalk").warning("countwalk: compiling kernels for this machine; %s", then)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
