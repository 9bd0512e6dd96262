"""The arrays that hold many walks side by side: one row per site, and a lane per walk along the row."""

import math

import numpy as np
from numpy.typing import DTypeLike

VECTOR_BYTES = 64  # the widest registers and the cache line; narrower processors split a vector themselves
WORD_BYTES = 8
WORDS = VECTOR_BYTES // WORD_BYTES
BIT_LANES = 8 * VECTOR_BYTES  # walks in one vector when a site takes one bit


def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that begin on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + VECTOR_BYTES, np.uint8)
    skip = -raw.__array_interface__["data"][0] % VECTOR_BYTES
    return raw[skip : skip + size].view(dtype).reshape(shape)


def copy(state: np.ndarray) -> np.ndarray:
    aligned = zeros(state.shape, state.dtype)
    aligned[...] = state
    return aligned


def pack(bits: np.ndarray) -> np.ndarray:
    """Words from 0/1 values, lanes last. Lane i is bit i % 64 of word i // 64."""
    return np.ascontiguousarray(np.packbits(bits, axis=-1, bitorder="little")).view(np.uint64)


def unpack(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


def stream_seeds(random: np.random.Generator, vectors: int = 1) -> np.ndarray:
    """The state of so many vectors of xoshiro generators, for `streams.open_stream`."""
    return random.bit_generator.random_raw(4 * WORDS * vectors)
