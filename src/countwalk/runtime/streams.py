"""Random numbers in kernels: eight xoshiro256++ generators side by side, held in registers.

A stream is a tuple of four vectors. Each draw returns the value and the stream that follows it.
"""

from typing import Any

import numpy as np
from numba import float32, uint32, uint64

from countwalk.runtime.compiler import helper
from countwalk.runtime.teams import member
from countwalk.runtime.vectors import any_set, load, spread, view

# Testing whether every lane's coin has landed costs a mispredicted branch. After this many digits it nearly always has.
UNTESTED_DIGITS = 12


@helper
def open_stream(seeds: np.ndarray) -> Any:
    """This member's stream of `lanes.stream_seeds`."""
    first = 4 * member()
    return load(seeds, first), load(seeds, first + 1), load(seeds, first + 2), load(seeds, first + 3)


@helper
def fair_bits(stream: Any) -> Any:
    """512 fair bits."""
    a, b, c, d = stream
    mixed, c, d = a + d, c ^ a, d ^ b
    return (mixed << 23 | mixed >> 41) + a, (a ^ d, b ^ c, c ^ b << 17, d << 45 | d >> 19)


@helper
def uniforms(stream: Any) -> Any:
    """16 floats, uniform on the odd multiples of 2^-24 in (0, 1)."""
    bits, stream = fair_bits(stream)
    return view(view(bits, uint32) >> 9 | 0x3F800000, float32) - float32(1 - 2.0**-24), stream


@helper
def coins(stream: Any, threshold: int) -> Any:
    """512 independent bits, each set with probability exactly threshold / 2^64.

    Each lane reads the binary digits of a uniform number, first to last, until one differs from the threshold's.
    So a threshold with few digits is cheap, and any other costs about 12 draws, not 64.
    """
    heads, undecided, digits = spread(uint64(0)), ~spread(uint64(0)), 0
    while threshold != 0 and (digits < UNTESTED_DIGITS or any_set(undecided)):
        differs, stream = fair_bits(stream)
        heads |= undecided & differs & (uint64(0) - (threshold >> uint64(63)))
        undecided &= ~differs
        threshold <<= uint64(1)
        digits += 1
    return heads, stream
