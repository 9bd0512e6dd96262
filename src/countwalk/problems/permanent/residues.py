"""Long integers from their residues modulo primes, computed in vectors of floats.

A fused multiply-add gives the rounding error of a product exactly, so floats multiply residues of 49 bits without loss.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from countwalk.runtime.compiler import helper
from countwalk.runtime.job import Job

PRIME_BITS = 49
FACTOR_BITS = 50  # one factor of a product may be this long
ROUNDER = 1.5 * 2.0**52  # adding this rounds to an integer
_WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23)  # Miller and Rabin's test with these is exact below 3.8e18
_SMALL_PRIMES = math.prod(_WITNESSES)


def primes() -> Iterator[int]:
    """Those below 2^PRIME_BITS, falling."""
    return filter(_is_prime, count(2**PRIME_BITS - 1, -2))


def primes_needed(ln_bound: float) -> int:
    """For a product above twice the bound. The primes in use are all within a thousandth of a bit of their limit."""
    return math.ceil((ln_bound / math.log(2) + 2) / (PRIME_BITS - 0.001))


def combine(residues: Sequence[tuple[int, int]], job: Job) -> int:
    """The integer nearest zero with these `(residue, prime)` pairs: the Chinese remainder theorem."""
    value, modulus = 0, 1
    for residue, prime in residues:
        value += modulus * ((residue - value) % prime * pow(modulus, -1, prime) % prime)
        modulus *= prime
        job.tick()
    return value - modulus * (2 * value > modulus)


def centred(numbers: np.ndarray, prime: int) -> np.ndarray:
    """The residues nearest zero, as 64-bit integers."""
    residues = (numbers % prime).astype(np.int64)
    return residues - prime * (residues > prime // 2)


def _is_prime(number: int) -> bool:
    if math.gcd(number, _SMALL_PRIMES) > 1:
        return False
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    powers = (pow(witness, number >> twos, number) for witness in _WITNESSES)
    return all(power == 1 or any(pow(power, 2**k, number) == number - 1 for k in range(twos)) for power in powers)


@intrinsic
def fused(typing: Any, first: Any, second: Any, addend: Any) -> Any:
    """first * second + addend in each lane, rounded once."""
    if not first == second == addend:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, name = arguments[0].type, f"llvm.fma.v{first.count}f64"
        return builder.call(get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * 3), name), arguments)

    return first(first, second, addend), emit


@helper
def multiply_add(residue: Any, factor: Any, addend: Any, prime: Any, inverse: Any) -> Any:
    """residue * factor + addend, as a residue. Residues lie strictly between -prime and prime; `inverse` is 1 / prime.

    The quotient is below 2^50, so three roundings move it by at most 3/8, and the result is at most 7/8 of the prime.
    """
    high = residue * factor
    low = fused(residue, factor, 0.0 - high)
    quotient = (fused(residue, factor, addend) * inverse + ROUNDER) - ROUNDER
    return fused(quotient, 0.0 - prime, high) + (low + addend)
