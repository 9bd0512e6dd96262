"""Arrays of random numbers, several times faster than NumPy's generators make them."""

import math

import numpy as np
from numba import float64

from countwalk.runtime.compiler import kernel
from countwalk.runtime.lanes import WORDS, stream_seeds
from countwalk.runtime.streams import fair_bits, open_stream, uniforms
from countwalk.runtime.vectors import store, view


@kernel
def _fill_doubles(out: np.ndarray, seeds: np.ndarray) -> None:
    stream = open_stream(seeds)
    for vector in range(len(out) // WORDS):
        bits, stream = fair_bits(stream)
        store(out, vector, view(bits >> 12 | 0x3FF << 52, float64) - 1.0)


@kernel
def _fill_singles(out: np.ndarray, seeds: np.ndarray) -> None:
    stream = open_stream(seeds)
    for vector in range(len(out) // (2 * WORDS)):
        values, stream = uniforms(stream)
        store(out, vector, values)


def uniform(shape: tuple[int, ...], random: np.random.Generator, single: bool = False) -> np.ndarray:
    """Multiples of 2^-52 in [0, 1), or in single precision odd multiples of 2^-24."""
    size = math.prod(shape)
    out = np.empty(size + -size % (2 * WORDS), np.float32 if single else np.float64)
    (_fill_singles if single else _fill_doubles)(out, stream_seeds(random))
    return out[:size].reshape(shape)


def in_ball(dimension: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Uniform points of the unit ball as columns, in single precision, where NumPy's functions are vectorised.

    Such a point is the first d coordinates of a direction in d + 2, whose normals come by Box and Muller's method.
    """
    pairs = (dimension + 1) // 2
    noise = uniform((2 * pairs + 1, count), random, single=True)
    angles, logs = noise[:pairs], np.log(noise[pairs:], out=noise[pairs:])  # minus half of each pair's squared length
    angles *= np.float32(2 * math.pi)
    points = np.empty((2, pairs, count), np.float32)
    np.cos(angles, out=points[0])
    np.sin(angles, out=points[1])
    total = logs.sum(axis=0)
    if dimension % 2:
        total -= logs[-2] * points[1, -1] ** 2  # the spare normal is no part of the direction
    points *= np.sqrt(np.divide(logs[:-1], total, out=angles), out=angles)
    return points.reshape(-1, count)[:dimension]
