"""Exact counts and samples, from a diagram whose nodes are the sets of terms that are begun and can still hold.

It sums the satisfying assignments themselves. Subtracting those of the negation from the total would lose every digit
of a rare event.
"""

import heapq
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from countwalk.problems.diagram import Diagram
from countwalk.problems.dnf.formula import Formula
from countwalk.problems.literals import FRACTION_WORK, as_integers
from countwalk.problems.programme.arithmetic import assembly_work, ln_of, product, quotient
from countwalk.runtime.job import Job

NODE_WORK, BIT_WORK = 700, 1 / 20  # of a node, and of each bit of its set and its count
LITERAL_WORK = 1000
MAX_LAYER_NODES = 2**19  # a wider layer would hold up a deadline
SATISFIED = -1  # the node of the assignments in which a term already holds


class Step(NamedTuple):
    """A variable's turn, with sets of terms as bit masks."""

    variable: int
    begun: int
    ended: int
    broken: list[int]  # by the value 0, and by 1


def steps(formula: Formula) -> Iterator[Step]:
    """Always work on the begun term that is nearest its end, which keeps few open. An ended term's bit is reused."""
    codes, starts, missing = formula.codes, formula.terms.starts, formula.terms.lengths.tolist()
    by_variable = np.sort(codes << 32 | np.arange(len(codes))).astype(np.uint32)  # faster than `argsort`
    bounds = np.r_[0, np.bincount(codes >> 1).cumsum()]
    owners, signs = formula.terms.owners[by_variable], codes[by_variable] & 1
    decided, taken = np.zeros(len(formula.used), bool), 0
    bits: dict[int, int] = {}
    for seed in range(len(missing)):
        heap = [(missing[seed], seed)]
        while heap:
            left, term = heapq.heappop(heap)
            if left == 0 or left != missing[term]:
                continue
            variables = codes[starts[term] : starts[term + 1]] >> 1
            variable = int(variables[decided[variables].argmin()])
            decided[variable], begun, ended, broken = True, 0, 0, [0, 0]
            places = slice(bounds[variable], bounds[variable + 1])
            for owner, sign in zip(owners[places].tolist(), signs[places].tolist(), strict=True):
                if owner not in bits:
                    bits[owner] = ~taken & (taken + 1)
                    taken, begun = taken | bits[owner], begun | bits[owner]
                broken[1 - sign] |= bits[owner]
                missing[owner] -= 1
                if missing[owner]:
                    heapq.heappush(heap, (missing[owner], owner))
                else:
                    ended |= bits.pop(owner)
            taken &= ~ended
            yield Step(variable, begun, ended, broken)


class OpenTerms:
    def __init__(self, formula: Formula, work: float, job: Job) -> None:
        self._formula, self._order, self._job = formula, np.zeros(0, int), job
        self._leaves = np.ones(1, int)
        weights, self._bits = formula.weights, len(formula.used)
        if weights is not None and weights.exact is not None:
            work -= FRACTION_WORK * formula.n_vars
            for first, stop in job.slices(formula.n_vars * (work >= 0), FRACTION_WORK):
                self._bits += sum((w.numerator * w.denominator).bit_length() for w in weights.exact[first:stop].flat)
            work -= assembly_work(self._bits, True)
        always = not formula.terms.lengths.all()
        work -= 0 if always else LITERAL_WORK * len(formula.codes) + BIT_WORK * len(formula.terms) ** 2
        self._diagram = Diagram(work, job)
        self.built = work >= 0 and (always or self._build())

    def _build(self) -> bool:
        order: list[int] = []
        nodes, size = [0], len(self._formula.used)
        node_work = NODE_WORK + BIT_WORK * (self._bits + len(self._formula.terms))
        for variable, begun, ended, broken in steps(self._formula):
            layers = max(1, size - len(order) - len(nodes).bit_length())
            if len(nodes) > MAX_LAYER_NODES or not self._diagram.affords(len(nodes), node_work, layers):
                return False
            places: dict[int, int] = {}
            children = [
                places.setdefault(
                    SATISFIED if node < 0 or (alive := (node | begun) & kept) & ended else alive, len(places)
                )
                for kept in (~broken[0], ~broken[1])
                for node in nodes
            ]
            self._diagram.layers.append(np.array(children, np.int32).reshape(2, -1))
            nodes = list(places)
            order.append(variable)
        self._order, self._leaves = np.array(order), np.array([node == SATISFIED for node in nodes], int)
        return True

    def count(self) -> tuple[float, int | Fraction | None]:
        """ln of the count, and the count unless some weight is a rounded real."""
        formula, weights = self._formula, self._formula.weights
        if weights is None:
            count = self._diagram.count(self._leaves) << (formula.n_vars - len(self._order))
            return math.log(count), count
        decided = formula.used[self._order]
        if weights.exact is None:  # by the weights, since the total and the chance may all but cancel
            return float(np.delete(formula.ln_totals, decided).sum()) + self._weigh(formula.ln_weights)[0], None
        whole, denominator = as_integers(weights, np.ones(formula.n_vars, bool), self._job)
        count = self._diagram.count(self._leaves, whole[decided].tolist())
        value = quotient(int(product([count, *np.delete(whole, decided, axis=0).sum(axis=1)])), denominator)
        return ln_of(value) if value >= 1 else -ln_of(1 / Fraction(value)), value

    def _weigh(self, ln_weights: np.ndarray) -> tuple[float, list[np.ndarray]]:
        return self._diagram.weigh(np.where(self._leaves, 0, -math.inf), ln_weights[self._order])

    @cached_property
    def _chances(self) -> list[np.ndarray]:
        return self._weigh(self._formula.ln_chances)[1]

    def sample(self, n: int, random: np.random.Generator) -> np.ndarray:
        values, _ = self._diagram.descend(self._chances, n, random)
        return self._formula.completed(self._formula.used[self._order], values, random)
