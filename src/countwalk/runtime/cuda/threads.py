"""What the helpers of `runtime.teams` and the memory operations of `runtime.vectors` mean for a CUDA thread.

A launch is a grid of threads: along x the words of a row, and along y the members of the team. A thread holds one
64-bit word of each vector, so the threads of a warp read neighbouring words, and follow the same site.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import cuda, types
from numba.core.cgutils import get_or_insert_function
from numba.cuda.extending import intrinsic

from countwalk.runtime.vectors import Vector, broadcast

_WORD, _INDEX = ir.IntType(64), ir.IntType(32)
HELD_WORDS = 1  # of each vector, by each thread


def _column() -> int:
    return cuda.grid(2)[0]


def _columns() -> int:
    return cuda.gridsize(2)[0]


def member() -> int:
    return cuda.grid(2)[1]


def members() -> int:
    return cuda.gridsize(2)[1]


def barrier() -> None:
    """A lone member's threads share nothing, so they need not wait."""
    if members() > 1:
        cuda.cg.this_grid().sync()


def stage_count(stages: Any) -> int:
    return len(stages.marks) - 1


def own_places(stages: Any, stage: int) -> range:
    return range(stages.marks[stage] + member(), stages.marks[np.int64(stage) + 1], members())


def site_at(stages: Any, stage: int, place: int) -> Any:
    return np.uint64(stages.order[np.uint64(place)])


def own_lanes(row_lanes: int) -> range:
    return range(row_lanes * HELD_WORDS // 8)


def lane_at(place: int) -> int:
    held = 2 * HELD_WORDS
    return (place // held * _columns() + _column()) * held + place % held


def load(array: np.ndarray, index: int) -> Any:
    return _load(array, np.int64(index) * _columns() + _column())


def store(array: np.ndarray, index: int, value: Any) -> None:
    _store(array, np.int64(index) * _columns() + _column(), _columns(), value)


def prefetch(array: np.ndarray, index: int) -> None:
    """Other warps run while one waits."""


def _word_of(element: Any) -> Vector:
    return Vector(element, _WORD.width // types.unliteral(element).bitwidth)


def _address(context: Any, builder: Any, array: Any, value: Any, word: Any) -> Any:
    data = context.make_array(array)(context, builder, value).data
    return builder.gep(builder.bitcast(data, _WORD.as_pointer()), [word])


@intrinsic
def _load(typing: Any, array: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.load(_address(context, builder, array, *arguments), align=8)
        return builder.bitcast(bits, context.get_value_type(signature.return_type))

    return (_word_of(array.dtype)(array, types.int64), emit) if array.layout == "C" else None


@intrinsic
def _store(typing: Any, array: Any, word: Any, stride: Any, value: Any) -> Any:
    """The words of a joined vector go `stride` apart."""
    count = value.count * value.element.bitwidth // _WORD.width

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        words = builder.bitcast(arguments[3], ir.VectorType(_WORD, count))
        for number in range(count):
            builder.store(builder.extract_element(words, _INDEX(number)), address, align=8)
            address = builder.gep(address, [arguments[2]])

    fits = array.layout == "C" and value.element == array.dtype
    return (types.void(array, types.int64, types.int64, value), emit) if fits else None


@intrinsic
def spread(typing: Any, scalar: Any) -> Any:
    vector = _word_of(scalar)
    return vector(scalar), lambda context, builder, _, values: broadcast(context, builder, values[0], scalar, vector)


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    """Correctly rounded, as on the CPU. NVVM has it only for one float at a time."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (roots,), single = arguments, ir.FloatType()
        root = get_or_insert_function(builder.module, ir.FunctionType(single, [single]), "__nv_fsqrt_rn")
        for lane in map(_INDEX, range(vector.count)):
            roots = builder.insert_element(roots, builder.call(root, [builder.extract_element(roots, lane)]), lane)
        return roots

    return (vector(vector), emit) if vector.element == types.float32 else None
