"""Integers of any length, cut into machine words."""

import numpy as np


def as_limbs(numbers: np.ndarray, bits: int) -> np.ndarray:
    """The digits of Python integers in base 2^bits along a new last axis, lowest first. The last has the sign."""
    length = max(1, int(numbers.max(initial=0)), -int(numbers.min(initial=0))).bit_length()
    limbs = np.empty((*numbers.shape, -(-length // bits)), np.int64)
    _fill(limbs, numbers, bits)
    return limbs


def _fill(limbs: np.ndarray, numbers: np.ndarray, bits: int) -> None:
    """By halves, since taking off one limb at a time costs the square of the length."""
    if half := limbs.shape[-1] // 2:
        _fill(limbs[..., :half], numbers & (1 << half * bits) - 1, bits)
        _fill(limbs[..., half:], numbers >> half * bits, bits)
    else:
        limbs[..., 0] = numbers
