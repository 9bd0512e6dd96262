"""Ratios of factorials, without a long division."""

from collections.abc import Mapping

import numpy as np

from countwalk.problems.programme.arithmetic import Exact, coprime_quotient, power, product


def factorial_ratio(powers: Mapping[int, int]) -> Exact:
    """The product of k! to the power `powers[k]`, cancelled prime by prime."""
    largest = max(powers, default=0)
    uses = np.zeros(largest + 1, np.int64)
    uses[list(powers)] = list(powers.values())
    uses = np.cumsum(uses[::-1])[::-1]  # the power of each integer
    composite = np.zeros(largest + 1, bool)
    over: list[Exact] = []
    under: list[Exact] = []
    for prime in range(2, largest + 1):
        if not composite[prime]:
            composite[prime::prime] = True
            exponent, step = 0, prime
            while step <= largest:
                exponent += int(uses[step::step].sum())
                step *= prime
            (over if exponent >= 0 else under).append(power(prime, abs(exponent)))
    return coprime_quotient(int(product(over)), int(product(under)))
