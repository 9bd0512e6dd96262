"""The programme as an arithmetic circuit, which knows no problem: evaluate it upward, and sample it downward.

Every row of a table is a sum of terms, and every term is a row of the left child times a row of the right child.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from countwalk.problems.fugacity import Fugacity
from countwalk.problems.programme.arithmetic import (
    Exact,
    assembly_work,
    integer_type,
    ln_of,
    long_product_work,
    product,
    quotient,
)
from countwalk.problems.programme.budget import MAX_LEVEL_BYTES, TERM_WORK, Budget, TooCostly
from countwalk.problems.programme.tree import JoinTree, Level
from countwalk.problems.programme.weights import logarithms
from countwalk.runtime.job import Job

FEW_TERMS = 1_000  # in a layer that is not worth packing
LAYER_BYTES = 1_000  # the array objects of one level
SHORT_BITS = 256  # the price of a term covers integers up to this length
FLINT_BITS = 2_000  # from this length on, its integers are the faster
STEP_WORK = 5 * 10**7  # of the products that are formed at once, which bounds their memory and the time between ticks
EXACT_FLOATS = 2**53  # every integer below this is a float
CERTAIN = 2**62  # probability 1 in fixed point, with room for rounding

Draw = Callable[[int, np.random.Generator], np.ndarray]


class Factor(NamedTuple):
    """The partition function of some components, and a sampler of their sites."""

    ln: float
    value: Exact | None
    draw: Draw


class Layer(NamedTuple):
    """The terms of one level, row after row. The rows below are numbered: two for each leaf, then the joins' rows."""

    terms: np.ndarray  # how many each table has
    bounds: np.ndarray  # row i has the terms from bounds[i] up to bounds[i + 1], and at least one
    left: np.ndarray  # for each term, a row below
    right: np.ndarray

    @staticmethod
    def packed(terms: np.ndarray, bounds: np.ndarray, left: np.ndarray, right: np.ndarray, budget: Budget) -> "Layer":
        """A layer in short integers, with its memory paid for. Often the left children are all leaves."""
        left_type = np.uint8 if len(left) > FEW_TERMS and left.max() < 256 else np.int32
        layer = Layer(terms, bounds.astype(np.int32), left.astype(left_type), right.astype(np.int32))
        budget.store(LAYER_BYTES + layer.bounds.nbytes + layer.left.nbytes + layer.right.nbytes)
        return layer


@dataclass(frozen=True)
class Circuit:
    tree: JoinTree
    layers: list[Layer]  # one for each level of the tree; the first has a single row

    def solve(self, fugacity: Fugacity, budget: Budget, sampling: bool) -> Factor:
        value = None if fugacity.exact is None else self._exact_value(fugacity.exact, logarithms(fugacity), budget)
        if not sampling:
            return Factor(self._ln_value(fugacity, budget.job) if value is None else ln_of(value), value, _no_draw)
        budget.store(sum(8 * len(layer.left) for layer in self.layers))
        shares: list[np.ndarray] = []
        ln = self._ln_value(fugacity, budget.job, shares)
        return Factor(ln, value, partial(self._draw, shares[::-1], len(fugacity.values), budget.job))

    def _upward(self) -> Iterator[tuple[Level, Layer]]:
        return zip(reversed(self.tree.levels), reversed(self.layers), strict=True)

    def _at_leaves(self, weights: np.ndarray) -> np.ndarray:
        """The weights, out and in, of each node that is a leaf. The last row of `weights` is for the padding."""
        return weights[np.minimum(self.tree.site, len(weights) - 1)]

    def _exact_value(self, exact: np.ndarray, ln: np.ndarray, budget: Budget) -> Exact:
        """A site of fugacity p / q weighs q when out and p when in, so all is in integers until one last division."""
        numbers = exact.tolist()
        weights = np.ones((len(numbers) + 1, 2), object)
        weights[:-1, 1] = numbers
        bits = np.logaddexp(0, ln).sum() / math.log(2)  # an upper bound, as if no sites were in conflict
        if fractional := Fraction in set(map(type, numbers)):
            weights[:-1, 0] = [number.denominator for number in numbers]
            weights[:-1, 1] = [number.numerator for number in numbers]
            bits += sum(map(math.log2, weights[:, 0]))
            budget.spend(assembly_work(bits, fractional))
        steps = self._pay_for_long_integers(bits, budget)
        done, values = self._climb_in_floats(np.minimum(weights, EXACT_FLOATS).astype(float), budget.job)
        leaves, values = self._at_leaves(weights), values.astype(np.int64).astype(object)
        integer = integer_type(bits)
        for (level, layer), step in islice(zip(self._upward(), steps, strict=True), done, None):
            if integer is not int and len(values) and values.max().bit_length() > FLINT_BITS:
                values, integer = np.frompyfunc(integer, 1, 1)(values), int  # their products and sums keep the type
            below = np.concatenate([leaves[level.leaves].ravel(), values])
            values = np.empty(len(layer.bounds) - 1, object)
            for low in range(0, len(values), step):
                budget.job.tick()
                values[low : low + step] = _sum_terms(layer, layer.bounds[low : low + step + 1], below)
        return quotient(int(values[0]), int(product(weights[:, 0].tolist()))) if fractional else int(values[0])

    def _climb_in_floats(self, weights: np.ndarray, job: Job) -> tuple[int, np.ndarray]:
        """How many levels floats can do exactly, and the values there. Nothing is negative, so no excess can cancel."""
        leaves, values = self._at_leaves(weights), np.empty(0)
        for done, (level, layer) in enumerate(self._upward()):
            job.tick()
            above = _sum_terms(layer, layer.bounds, np.concatenate([leaves[level.leaves].ravel(), values]))
            if above.max() >= EXACT_FLOATS:
                return done, values
            values = above
        return len(self.layers), values

    def _pay_for_long_integers(self, bits: float, budget: Budget) -> list[int]:
        """Charge for integers as long as their share of the sites. Return the rows per step of each level, upward."""
        tree = self.tree
        if bits < SHORT_BITS:
            return [STEP_WORK // TERM_WORK] * len(self.layers)
        terms = np.zeros(len(tree.left))
        terms[tree.left >= 0] = np.concatenate([layer.terms for layer in self.layers])
        length = bits * tree.n_sites / tree.n_sites[0]
        if tree.level_sums(terms * length).max() / 8 > MAX_LEVEL_BYTES:
            raise TooCostly
        left, right = length[tree.left], length[tree.right]
        each = long_product_work(np.maximum(left, right), np.minimum(left, right))
        budget.spend((terms * each).sum())
        rows_per_term = [(len(layer.bounds) - 1) / len(layer.left) for layer in self.layers]
        return np.ceil(STEP_WORK / (TERM_WORK + tree.level_maxima(each)) * rows_per_term).astype(int).tolist()[::-1]

    def _ln_value(self, fugacity: Fugacity, job: Job, shares: list[np.ndarray] | None = None) -> float:
        """Evaluate in logarithms. `shares` receives, for each layer upward, running sums of the terms' probabilities.

        The sums are in fixed point and wrap around, so a difference of two loses nothing however many rows precede it.
        """
        weights = np.zeros((len(fugacity.values) + 1, 2))
        weights[:-1, 1] = logarithms(fugacity)
        leaves, values = self._at_leaves(weights), np.empty(0)
        for level, layer in self._upward():
            job.tick()
            below = np.concatenate([leaves[level.leaves].ravel(), values])
            terms = below.take(layer.left) + below.take(layer.right)
            values = np.logaddexp.reduceat(terms, layer.bounds[:-1])
            if shares is not None:
                totals = np.where(values > -np.inf, values, 0).repeat(np.diff(layer.bounds))
                shares.append(np.zeros(len(terms) + 1, np.int64))
                np.cumsum((np.exp(terms - totals) * CERTAIN).astype(np.int64), out=shares[-1][1:])
        return float(values[0])

    def _draw(self, shares: list[np.ndarray], sites: int, job: Job, n: int, random: np.random.Generator) -> np.ndarray:
        """From the root down, each table's chosen row picks one of its terms, which chooses a row of each child."""
        site = np.minimum(self.tree.site, sites)
        taken = np.zeros((sites + 1, n), np.uint8)
        rows = np.zeros((1, n), np.int64)
        for level, layer, running in zip(self.tree.levels, self.layers, shares, strict=True):
            job.tick()
            terms = pick_terms(layer.bounds.take(rows), layer.bounds[1:].take(rows), running, random)
            below = np.empty((2 * len(terms), n), np.int64)
            below[level.left], below[level.right] = layer.left.take(terms), layer.right.take(terms)
            taken[site[level.leaves]] = below[: level.n_leaves] & 1
            rows = below[level.n_leaves :] - 2 * level.n_leaves
        return taken[:-1].T


def _sum_terms(layer: Layer, bounds: np.ndarray, below: np.ndarray) -> np.ndarray:
    """The values of the consecutive rows that have these bounds."""
    terms = slice(bounds[0], bounds[-1])
    return np.add.reduceat(below.take(layer.left[terms]) * below.take(layer.right[terms]), bounds[:-1] - bounds[0])


def pick_terms(low: np.ndarray, high: np.ndarray, running: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One term from each range, with probability in proportion to its value, by bisection."""
    if steps := int((high - low).max() - 1).bit_length():
        base = running.take(low)
        target = (random.random(low.shape) * (running.take(high) - base)).astype(np.int64)
        for _ in range(steps):
            middle = (low + high) >> 1
            beyond = running.take(middle) - base <= target
            low, high = low + beyond * (middle - low), middle + beyond * (high - middle)
    return low


def _no_draw(n: int, random: np.random.Generator) -> np.ndarray:
    raise RuntimeError("the programme was run without `sampling`, and kept no tables to draw from")
