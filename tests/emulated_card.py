"""A stand-in for a GPU that runs what numba-cuda really generates.

A kernel goes through numba-cuda and NVVM to PTX for an H100. The LLVM code that NVVM was given is then compiled for
this processor, and called once for each CUDA thread. The members of a team are Python threads with a real barrier.
"""

import ctypes
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import llvmlite.binding as llvm
import numpy as np
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices

from countwalk.runtime.cuda import card, twins

H100 = SimpleNamespace(compute_capability=(9, 0))
REGISTERS = [f"{name}.{axis}" for name in ("tid", "ntid", "ctaid", "nctaid") for axis in "xy"]
LIBRARY = {"log": "log", "log1p": "log1p", "sqrt": "sqrt", "fsqrt_rn": "sqrtf"}  # libdevice's names, and libm's
SCALARS = {bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}

_thread = threading.local()
_register = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32)(lambda number: _thread.registers[number])
_barrier = ctypes.CFUNCTYPE(ctypes.c_int32)(lambda: _thread.barrier.wait())
llvm.add_symbol("emulated_register", ctypes.cast(_register, ctypes.c_void_p).value)
llvm.add_symbol("emulated_barrier", ctypes.cast(_barrier, ctypes.c_void_p).value)

SUPPORT = """
declare i32 @emulated_register(i32) readnone nounwind willreturn speculatable
declare i32 @emulated_barrier()
define i64 @cudaCGGetIntrinsicHandle(i32 %scope) { ret i64 0 }
define i32 @cudaCGSynchronize(i64 %group, i32 %flags) { call i32 @emulated_barrier() ret i32 0 }
""" + "".join(
    f"define i32 @register.{name}() {{ %value = call i32 @emulated_register(i32 {number}) ret i32 %value }}\n"
    for number, name in enumerate(REGISTERS)
)


class Memory:
    """An array on the card. The host can only copy it, so code that takes it for a NumPy array fails here too."""

    def __init__(self, cells):
        self.cells = cells
        self.shape, self.dtype, self.ndim = cells.shape, cells.dtype, cells.ndim
        self.size, self.nbytes = cells.size, cells.nbytes

    def __len__(self):
        return len(self.cells)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("only `card.download` turns the card's errors into ours")

    def reshape(self, size):
        return Memory(self.cells.reshape(size))

    def copy_to_host(self):
        return self.cells.copy()

    def __reduce__(self):
        raise TypeError("memory on a card cannot be pickled")


def _cells(value):
    assert not isinstance(value, np.ndarray), "a kernel was given the host's memory"
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_cells, value))
    return value.cells if isinstance(value, Memory) else value


def _flattened(value):
    """The parameters of a CUDA kernel that stand for an argument."""
    if isinstance(value, tuple):
        return [part for member in value for part in _flattened(member)]
    if isinstance(value, np.ndarray):
        fields = 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        return list(map(ctypes.c_int64, fields))
    return [SCALARS[type(value)](value)]


class Compiled:
    def __init__(self, kernel):
        self.kernel, self.ptx = kernel, kernel.library.get_asm_str()
        module, features = llvm.parse_assembly(SUPPORT), llvm.get_host_cpu_features().flatten()
        machine = llvm.Target.from_default_triple().create_target_machine(features=features)
        for source in self.kernel.library.llvm_strs:
            source = re.sub(r"^(target |!nvvm).*", "", source, flags=re.MULTILINE)
            source = re.sub(r"= (fadd|fsub|fmul) ", r"= \1 contract ", source)  # NVVM fuses products and sums
            source = re.sub(r"__nv_(\w+)", lambda found: LIBRARY[found[1]], source)
            module.link_in(llvm.parse_assembly(source.replace("llvm.nvvm.read.ptx.sreg", "register")))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
        passes.getModulePassManager().run(module, passes)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self.call = ctypes.CFUNCTYPE(None)(self._engine.get_function_address(self.kernel.entry_name))


class Card:
    """`launches` lists the name of each kernel that ran, with its words and members."""

    def __init__(self, patch, threads):
        self.compiled, self.launches = {}, []
        patch.setattr(dispatcher, "get_current_device", lambda: H100)
        patch.setattr(devices, "get_context", lambda: SimpleNamespace(device=H100))
        patch.setattr("countwalk.runtime.cuda.obstacle", lambda: None)
        patch.setattr(card, "resident_threads", lambda: threads)
        patch.setattr(card.cuda, "current_context", lambda: None)
        patch.setattr(card.cuda, "gpus", [nullcontext()])
        patch.setattr(card.cuda, "device_array", lambda shape, dtype: Memory(np.ones(shape, dtype)))
        patch.setattr(card, "device_memset", lambda array, byte, size: array.cells.view(np.uint8)[:size].fill(byte))
        patch.setattr(card.cuda, "to_device", lambda array: Memory(array.copy()))
        patch.setattr(card, "_run", self._run)

    def _run(self, kernel, grid, block, arguments):
        twin, arguments = twins.kernel_twin(kernel), _cells(arguments)
        key = kernel, tuple(map(twin.typeof_pyval, arguments))
        if key not in self.compiled:
            self.compiled[key] = Compiled(dispatcher._Kernel(twin.py_func, key[1], **twin.targetoptions))
        call, parameters = self.compiled[key].call, _flattened(arguments)
        words, members = np.multiply(grid, block).tolist()
        assert block[0] * block[1] <= twins.BLOCK_THREADS
        self.launches.append((kernel.__name__, words, members))
        barrier = threading.Barrier(members)

        def member(y):
            _thread.barrier = barrier
            for x in range(words):
                _thread.registers = x % block[0], y % block[1], *block, x // block[0], y // block[1], *grid
                call(*parameters)

        with ThreadPoolExecutor(members) as pool:
            list(pool.map(member, range(members)))
