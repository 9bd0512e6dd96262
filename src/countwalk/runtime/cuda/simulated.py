"""The vectors of `runtime.vectors` in plain Python, for Numba's CUDA simulator, which compiles nothing.

A simulated thread costs as much with one word as with eight, so it holds a whole vector of the CPU's.
"""

import operator
from typing import Any

import numpy as np

from countwalk.runtime.lanes import WORDS

HELD_WORDS = WORDS


class Vector:
    """Lanes that are never changed in place. A scalar operand takes their type, as it does in compiled code."""

    __slots__ = ("lanes",)
    __array_ufunc__ = None  # so that NumPy's scalars leave mixed operations to this class

    def __init__(self, lanes: np.ndarray) -> None:
        self.lanes = lanes

    def __invert__(self) -> "Vector":
        return Vector(~self.lanes)


def _lanes(operand: Any, like: np.ndarray) -> Any:
    if type(operand) is Vector:
        return operand.lanes
    return like.dtype.type(operand) if like.dtype.kind == "f" else int(operand) % 256**like.itemsize


def _define(name: str, function: Any) -> None:
    setattr(Vector, f"__{name}__", lambda self, other: Vector(function(self.lanes, _lanes(other, self.lanes))))
    setattr(Vector, f"__r{name}__", lambda self, other: Vector(function(_lanes(other, self.lanes), self.lanes)))


for _name in ("add", "sub", "mul", "truediv", "and", "or", "xor", "lshift", "rshift", "lt", "le", "gt", "ge"):
    _define(_name, getattr(operator, f"__{_name}__"))


def _least(first: Any, second: Any) -> Any:
    return _chosen(first < second, first, second)


def _greatest(first: Any, second: Any) -> Any:
    return _chosen(first > second, first, second)


def _chosen(truths: Any, first: Any, second: Any) -> Any:
    if type(truths) is not Vector:
        return first if truths else second
    like = (first if type(first) is Vector else second).lanes
    return Vector(np.where(truths.lanes, _lanes(first, like), _lanes(second, like)))


def _held(array: np.ndarray, number: int) -> np.ndarray:
    """Vector `number` of all those in an array. One out of range is an error, which on a card nothing would report."""
    if number < 0:
        raise IndexError(f"vector {number} is before the array")
    return np.asarray(array).reshape(-1, 8 * HELD_WORDS // array.dtype.itemsize)[number]


def _store(array: np.ndarray, number: int, stride: int, value: Vector) -> None:
    for part, lanes in enumerate(value.lanes.reshape(-1, 8 * HELD_WORDS // value.lanes.itemsize)):
        np.copyto(_held(array, number + part * stride), lanes, casting="no")


def _high_product(first: Vector, second: Vector) -> Vector:
    return Vector((first.lanes.astype(np.uint64) * second.lanes >> 32).astype(np.uint32))


# By the names that kernels and `threads` use.
STAND_INS = {
    "HELD_WORDS": HELD_WORDS,
    "_load": lambda array, number: Vector(_held(array, number).copy()),
    "_store": _store,
    "any_set": lambda vector: vector.lanes.any(),
    "high_product": _high_product,
    "join": lambda first, second: Vector(np.concatenate([first.lanes, second.lanes])),
    "max": _greatest,
    "min": _least,
    "spread": lambda scalar: Vector(np.full(8 * HELD_WORDS // scalar.itemsize, scalar)),
    "sqrt": lambda vector: Vector(np.sqrt(vector.lanes)),
    "to_float32": lambda vector: Vector(vector.lanes.astype(np.float32)),
    "to_float64": lambda vector: Vector(vector.lanes.astype(np.float64)),
    "view": lambda vector, element: Vector(vector.lanes.view(element.name)),
    "where": _chosen,
}
