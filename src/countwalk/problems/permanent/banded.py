"""The exact determinant of a banded integer matrix, by Gaussian elimination modulo eight primes at a time.

Libraries for big integers hold the matrix dense, which for a lattice of 10,000 sites is thousands of times the work.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from countwalk.problems.permanent import residues
from countwalk.problems.permanent.residues import multiply_add
from countwalk.runtime import lanes
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import Job
from countwalk.runtime.vectors import any_set, load, mask, spread, store, where

PIVOT_WORK, UPDATE_WORK, CELL_WORK, PRIME_WORK = 800, 0.6, 10, 100_000
COMBINE_WORK = 20  # for each pair of primes


@dataclass(frozen=True, eq=False)
class Band:
    """The places of a square matrix's entries."""

    size: int
    rows: np.ndarray
    columns: np.ndarray

    @cached_property
    def below(self) -> int:
        return int((self.rows - self.columns).max())

    @cached_property
    def width(self) -> int:
        """Of a stored row. Swaps can move an entry a further `below` places from the diagonal."""
        return 2 * self.below + int((self.columns - self.rows).max()) + 1

    @property
    def bytes(self) -> int:
        return self.size * self.width * lanes.VECTOR_BYTES

    @property
    def row_work(self) -> float:
        return PIVOT_WORK + self.width * (CELL_WORK + UPDATE_WORK * self.below / 3)

    def work(self, ln_bound: float) -> float:
        needed = residues.primes_needed(ln_bound)
        return -(-needed // lanes.WORDS) * self.size * self.row_work + needed * (PRIME_WORK + COMBINE_WORK * needed)

    def determinant(self, values: np.ndarray, ln_bound: float, job: Job) -> int:
        """It must not be zero, and `ln_bound` must bound the logarithm of its size."""
        found: list[tuple[int, int]] = []
        supply, cells = residues.primes(), lanes.zeros((self.size, self.width, lanes.WORDS), float)
        while len(found) < residues.primes_needed(ln_bound):
            primes = list(islice(supply, lanes.WORDS))
            cells[...] = 0
            cells[self.rows, self.columns - self.rows + self.below] = np.column_stack(
                [residues.centred(values, prime) for prime in primes]
            )
            ends, product, moduli = np.zeros(self.size, np.int64), np.ones(lanes.WORDS), np.array(primes)
            np.maximum.at(ends, self.rows, self.columns + 1)
            digits = (moduli - 2) >> np.arange(residues.PRIME_BITS)[:, None] & 1
            exponents = np.packbits(digits, axis=1, bitorder="little").ravel()
            for first, stop in job.slices(self.size, self.row_work):
                _eliminate(cells, ends, self.below, first, stop, moduli.astype(float), exponents, product)
            # The primes share their pivots. One that divides a pivot ends with the product 0, and is left out.
            found += [(int(residue), prime) for residue, prime in zip(product, primes, strict=True) if residue]
        return residues.combine(found, job)


@kernel
def _eliminate(
    cells: np.ndarray,
    ends: np.ndarray,
    below: int,
    first: int,
    stop: int,
    primes: np.ndarray,
    exponents: np.ndarray,
    product: np.ndarray,
) -> None:
    """Entry (i, j) is vector `i * stride + below + j` of `cells`, and row i is zero from column `ends[i]` on."""
    stride, prime, zero = cells.shape[1] - 1, load(primes, 0), spread(0.0)
    inverse, determinant = 1.0 / prime, load(product, 0)
    for k in range(first, stop):
        top, last, chosen = k * stride + below, min(k + below, len(ends) - 1), k
        while chosen < last and not any_set(load(cells, chosen * stride + below + k) != 0.0):
            chosen += 1
        if chosen != k:
            for column in range(k, max(ends[k], ends[chosen])):
                held = load(cells, top + column)
                store(cells, top + column, load(cells, chosen * stride + below + column))
                store(cells, chosen * stride + below + column, held)
            ends[k], ends[chosen], determinant = ends[chosen], ends[k], zero - determinant
        power, reciprocal = load(cells, top + k), spread(-1.0)
        determinant = multiply_add(determinant, power, zero, prime, inverse)
        for digits in exponents:  # Fermat: minus the pivot to the power prime - 2
            reciprocal = where(mask(digits), multiply_add(reciprocal, power, zero, prime, inverse), reciprocal)
            power = multiply_add(power, power, zero, prime, inverse)
        for row in range(k + 1, last + 1):
            at = row * stride + below
            if any_set(load(cells, at + k) != 0.0):
                ratio = multiply_add(load(cells, at + k), reciprocal, zero, prime, inverse)
                for column in range(k + 1, ends[k]):
                    entry = multiply_add(ratio, load(cells, top + column), load(cells, at + column), prime, inverse)
                    store(cells, at + column, entry)
                ends[row] = max(ends[row], ends[k])
    store(product, 0, determinant)
