"""Counts, for each lane, the vectors in which its bit is set.

A count is held in binary across bit planes. The four lowest stay in registers, and their carry moves on to the
planes in memory once in 16 additions, in which time a lane can carry only once.
"""

from typing import Any

import numpy as np
from numba import uint64

from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.teams import CPU, Team, member, members
from countwalk.runtime.vectors import any_set, join, load, spread, store, to_float64

LOW_PLANES = 4
PLANES = 32  # sites have 32-bit indices
CARRY_EVERY = 2**LOW_PLANES
BITS, OCTET = 64, 8
LOWEST_BITS = 0x0101010101010101  # of each byte


def new_ledger(team: Team) -> tuple[np.ndarray, np.ndarray]:
    """Each member's planes, and its totals: those of the lanes at bit i of byte j of a word are vector 8 i + j."""
    return team.scratch((team.size, PLANES, team.words), np.uint64), team.scratch((team.size, BITS, team.words), float)


def by_lane(team: Team, ledger: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return team.total(ledger[1]).reshape(OCTET, OCTET, -1).T.ravel()


@helper
def new_tally() -> Any:
    zero = spread(uint64(0))
    return zero, zero, zero, zero, zero


@helper
def add(tally: Any, bits: Any, number: int, ledger: Any) -> Any:
    """The tally after its addition number `number`, from 0."""
    ones, twos, fours, eights, carry = tally
    ones, bits = ones ^ bits, ones & bits
    twos, bits = twos ^ bits, twos & bits
    fours, bits = fours ^ bits, fours & bits
    eights, carry = eights ^ bits, carry | (eights & bits)
    if number % CARRY_EVERY == CARRY_EVERY - 1:
        _carry_on(carry, ledger[0])
        carry = spread(uint64(0))
    return ones, twos, fours, eights, carry


@helper
def _carry_on(carry: Any, planes: np.ndarray) -> None:
    plane = PLANES * member() + LOW_PLANES
    while any_set(carry):
        held = load(planes, plane)
        store(planes, plane, held ^ carry)
        carry &= held
        plane += 1


@helper
def cash(tally: Any, most: int, amount: float, ledger: Any) -> None:
    """Add `amount` times each lane's count, which is at most `most`, to its total, and zero the planes."""
    planes, first, used = ledger[0], PLANES * member(), 0
    for plane in range(LOW_PLANES):
        store(planes, first + plane, tally[plane])
    _carry_on(tally[LOW_PLANES], planes)
    while most >> used:
        used += 1
    for plane in range(0, used, OCTET):
        _credit(plane, min(OCTET, used - plane), amount * (1 << plane), ledger)
    for plane in range(LOW_PLANES, used):
        store(planes, first + plane, spread(uint64(0)))


@helper
def add_where(bits: Any, amount: float, ledger: Any) -> None:
    """Add `amount` to the total of each lane whose bit is set."""
    store(ledger[0], PLANES * member(), bits)
    _credit(0, 1, amount, ledger)


@helper
def _credit(first: int, depth: int, amount: float, ledger: Any) -> None:
    """Add `amount` times the number that `depth` planes spell. Eight lanes' numbers are built at once, one to a byte.

    Four totals are read before any is written, so that a GPU waits once for the four.
    """
    planes, totals = ledger
    for bit in range(OCTET):
        numbers = spread(uint64(0))
        for plane in range(depth):
            numbers |= (load(planes, PLANES * member() + first + plane) >> bit & LOWEST_BITS) << plane
        for byte in range(0, OCTET, 4):
            row, low = BITS * member() + OCTET * bit + byte, numbers >> OCTET * byte
            held = join(
                join(load(totals, row), load(totals, row + 1)), join(load(totals, row + 2), load(totals, row + 3))
            )
            four = join(join(low, low >> OCTET), join(low >> 2 * OCTET, low >> 3 * OCTET))
            store(totals, row, held + to_float64(four & 0xFF) * amount)


@kernel
def _count(vectors: np.ndarray, rows: int, paired: bool, ledger: Any) -> None:
    tally, added = new_tally(), 0
    for row in range(member(), rows, members()):
        bits = load(vectors, 2 * row) ^ load(vectors, 2 * row + 1) if paired else load(vectors, row)
        tally = add(tally, bits, added, ledger)
        added += 1
    cash(tally, added, 1.0, ledger)


def count_by_lane(vectors: np.ndarray, team: Team = CPU, rows: int | None = None) -> np.ndarray:
    """Over the first `rows`, or all. If each row is a pair of vectors, it counts where the two differ."""
    ledger = new_ledger(team)
    team.run(_count, vectors, len(vectors) if rows is None else rows, vectors.ndim == 3, ledger)
    return by_lane(team, ledger)
