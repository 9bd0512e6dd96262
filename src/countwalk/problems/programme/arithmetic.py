"""Long integers and fractions: their products, their logarithms and what they cost.

Python multiplies in time n^1.58 and reduces a fraction in time n^2, and no deadline can stop either. FLINT does both in
nearly linear time, so it takes over once the numbers are long enough to repay its import.
"""

import math
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np

LONG_BITS = 2**18  # Python reduces a fraction of this length in the time that FLINT takes to import
DIGIT_BITS = 30  # of a Python integer
DIGIT_WORK = 3  # per digit of the longer factor of a product, times Karatsuba's power of the shorter one's digits
KARATSUBA_POWER = math.log2(3) - 1
GCD_WORK = 0.6  # per pair of digits, to bring a fraction to lowest terms
FLINT_PRODUCT_WORK, FLINT_GCD_WORK = 5, 100  # per bit, at some millions of bits

Exact = int | Fraction


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` trusts another `Rational` to be reduced, and so skips its own gcd."""

    numerator: int
    denominator: int


def product_work(longer_bits: Any, shorter_bits: Any) -> Any:
    """The work of one of Python's multiplications, or of each in an array."""
    return DIGIT_WORK * longer_bits / DIGIT_BITS * (1 + shorter_bits / DIGIT_BITS) ** KARATSUBA_POWER


def long_product_work(longer_bits: Any, shorter_bits: Any) -> Any:
    """The same, where FLINT takes the long ones."""
    return np.minimum(product_work(longer_bits, shorter_bits), FLINT_PRODUCT_WORK * longer_bits)


def assembly_work(bits: float, fractional: bool) -> float:
    """The work of making a number of so many bits from short ones: halves, quarters and so on, and a last gcd."""
    gcd_work = min(GCD_WORK * (bits / DIGIT_BITS) ** 2, FLINT_GCD_WORK * bits)
    return 3 * float(long_product_work(bits / 2, bits / 2)) + fractional * gcd_work


def integer_type(bits: float) -> Any:
    """The type in which to work toward an integer of this length."""
    if bits < LONG_BITS:
        return int
    from flint import fmpz

    return fmpz


def product(factors: list[Any]) -> Exact:
    """The product of integers and fractions."""
    over = _integer_product([factor.numerator for factor in factors])
    under = _integer_product([factor.denominator for factor in factors if factor.denominator > 1])
    return over if under == 1 else quotient(over, under)


def _integer_product(factors: list[int]) -> int:
    """Taken in pairs, so that it costs little more than its last multiplication."""
    factors = list(map(integer_type(sum(int(factor).bit_length() for factor in factors)), factors))
    while len(factors) > 1:
        factors = [math.prod(factors[low : low + 2]) for low in range(0, len(factors), 2)]
    return int(factors[0]) if factors else 1


def quotient(numerator: int, denominator: int) -> Exact:
    """In lowest terms, and an `int` if it is whole."""
    if min(numerator.bit_length(), denominator.bit_length()) < LONG_BITS // 4:
        ratio = Fraction(numerator, denominator)
        return coprime_quotient(ratio.numerator, ratio.denominator)
    from flint import fmpq

    reduced = fmpq(numerator, denominator)
    return coprime_quotient(int(reduced.p), int(reduced.q))


def coprime_quotient(numerator: int, denominator: int) -> Exact:
    return numerator if denominator == 1 else Fraction(_LowestTerms(numerator, denominator))  # type: ignore[call-overload]


def power(base: Exact, exponent: int) -> Exact:
    terms = base.numerator, base.denominator
    return coprime_quotient(*(int(integer_type(exponent * math.log2(term or 1))(term) ** exponent) for term in terms))


def ln_of(value: Exact) -> float:
    """The logarithm of a number that is at least 1, to full relative precision however large or near 1 it is."""
    if value < 2:
        return math.log1p((value.numerator - value.denominator) / value.denominator)
    shift = max(0, value.numerator.bit_length() - value.denominator.bit_length() - 64)
    return math.log(value.numerator / (value.denominator << shift)) + shift * math.log(2)
