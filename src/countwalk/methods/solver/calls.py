"""The calls to the solvers, with guards against their faults. This file runs in a child, apart from the package.

Each call adds one shown variable that must be true. It declares every variable below it, keeps the projection from
being empty, which the solvers take for none at all, and fills any empty clause, which they may skip.
"""

import math
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

Clauses = list[list[int]]
Packed = tuple[Sequence[int], Sequence[int]]  # the literals in a row, and where each clause starts and the last ends

FLOAT_BITS = 1000  # a float from 2^-1000 to 2^1000 has its full precision
BLOCK = 8  # samples from one sampler, which slows down as it keeps the hashes of those before
LISTED_BLOCK = 2**14  # the same when it draws from a list
MAX_LISTED = 84  # UniGen lists every model if its count is no greater: round(log2(1.8 count / 27)) <= 2
# Two equivalent variables, one that is free only by the meaning of its clauses, and one in no clause.
CANARY, CANARY_VARIABLES, CANARY_COUNT = ([1, 2, -1, -2, 3, 4, 3, -4, 5, 6], range(0, 12, 2)), 7, 24
_DROPPED = re.compile(rb"total empties now: (\d+)")


def ganak(clauses: Packed, n_vars: int, shown: list[int], seed: int) -> int:
    import pyganak  # type: ignore[import-not-found]

    sys.set_int_max_str_digits(0)  # the count is converted from decimal digits
    return _loaded(pyganak.Counter(seed=seed), *_anchored(clauses, n_vars, shown)).count()


def weighted_ganak(clauses: Packed, n_vars: int, shown: list[int], seed: int, weights: list) -> float:
    """The logarithm of the weighted count.

    Ganak works with a wide exponent and returns a float, which may be 0 or infinity. So more variables that must be
    true divide the count by 2^shift, and the shift is found by bisection. One run is enough unless the count is less
    than 2^-2000 of the weight of all assignments.
    """
    import pyganak  # type: ignore[import-not-found]

    pairs = [weights[variable - 1] for variable in shown]
    if [0, 0] in pairs:
        return -math.inf
    # A count that is not zero lies between 2^low and 2^high.
    low = math.floor(math.fsum(math.log2(min(filter(None, pair))) for pair in pairs)) - 1
    high = math.ceil(math.fsum(math.log2(sum(pair)) for pair in pairs)) + 1
    shift = 0 if -FLOAT_BITS <= low <= high <= FLOAT_BITS else high - FLOAT_BITS
    while low <= high:
        whole, part = divmod(abs(shift), FLOAT_BITS)
        scales = [2.0 ** math.copysign(bits, -shift) for bits in [FLOAT_BITS] * whole + [part]]
        extra = range(n_vars + 2, n_vars + 2 + len(scales))
        hard, variables = _anchored(clauses, n_vars, shown)
        counter = _loaded(pyganak.WeightedCounter(seed=seed), hard + [[v] for v in extra], [*variables, *extra])
        for variable, (false, true) in zip([*shown, *extra], pairs + [[1, scale] for scale in scales], strict=True):
            if (false, true) != (1, 1):  # a weight of 0 is in the clauses
                counter.set_lit_weight(variable, true or 1)
                counter.set_lit_weight(-variable, false or 1)
        count = counter.count()
        if count == math.inf:
            low = shift + FLOAT_BITS + 1
        elif count < 2.0 ** -(FLOAT_BITS + 1):
            high = shift - FLOAT_BITS - 1
        else:
            return math.log(count) + shift * math.log(2)
        shift = (low + high) // 2
    if count:
        raise ArithmeticError(f"Ganak's weighted count is {count} at every scale")
    return -math.inf


def approxmc(clauses: Packed, n_vars: int, shown: list[int], seed: int, eps: float, delta: float) -> tuple[int, bool]:
    """The estimate, and whether it came from listing every model."""
    if _approxmc(CANARY, CANARY_VARIABLES, [*range(1, CANARY_VARIABLES + 1)], seed, 0.8, 0.2)[0] != CANARY_COUNT:
        raise RuntimeError("this pyapproxmc miscounts a known formula; install version 4.4.2")
    return _approxmc(clauses, n_vars, shown, seed, eps, delta)


def _approxmc(clauses: Packed, n_vars: int, shown: list[int], seed: int, eps: float, delta: float) -> tuple[int, bool]:
    """Its preprocessor drops each variable that is free, or becomes so, and only its log says how many there were."""
    import pyapproxmc  # type: ignore[import-not-found]

    hard, shown = _anchored(clauses, n_vars, shown)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 1)
        counter = pyapproxmc.Counter(verbosity=1, seed=seed, epsilon=eps, delta=delta)
        counter.add_clauses(hard)
        cell, hashes = counter.count(shown)
        log.seek(0)
        totals = [int(match[1]) for match in map(_DROPPED.search, log) if match]
    return cell << (hashes + max(totals, default=0)), hashes == 0


def unigen(
    clauses: Packed, n_vars: int, shown: list[int], seed: int, n: int, count: tuple[int, int] | None
) -> tuple[bytearray, int, tuple[int, int]]:
    """A byte for each shown variable of each sample, their number, and the rough count, which may be passed on."""
    import pyunigen  # type: ignore[import-not-found]

    hard, variables = _anchored(clauses, n_vars, shown)
    cells, missing = bytearray(), n
    while count is None or missing > 0:
        sampler = pyunigen.Sampler(seed=seed, multisample=False)
        for clause in hard:
            sampler.add_clause(clause)
        size = LISTED_BLOCK if count and lists_all(count) else BLOCK
        known = {"cell_hash_count": count} if count else {}
        cell, hashes, models = sampler.sample(num=min(size, missing), sampling_set=variables, **known)
        cells.extend(literal > 0 for model in models[:missing] for literal in model[:-1])
        count, missing, seed = (cell, hashes), missing - len(models), (seed + 1) % 2**32
    return cells, n, count


def lists_all(count: tuple[int, int]) -> bool:
    return count[0] << count[1] <= MAX_LISTED


def _anchored(clauses: Packed, n_vars: int, shown: list[int]) -> tuple[Clauses, list[int]]:
    anchor, (literals, starts) = n_vars + 1, clauses
    return [*(list(literals[low:high]) or [-anchor] for low, high in pairwise(starts)), [anchor]], [*shown, anchor]


def _loaded(counter: Any, clauses: Clauses, shown: list[int]) -> Any:
    counter.add_clauses(clauses)
    counter.set_sampling_set(shown)
    return counter
