"""Counts by contracting dense tables, one for each clause and each variable, with matrix products.

A loose formula leaves the search nothing to prune, and a cell here costs a hundredth of a node there.
Importing this module imports Numba.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np

from countwalk.problems.buckets import TABLE_WORK, real_sum, whole_sum
from countwalk.problems.cnf.factors import Factor, NoModel, Progress, is_exact
from countwalk.problems.cnf.ordering import split
from countwalk.problems.cnf.plans import Scope, Step, best_plan
from countwalk.problems.literals import Literals, LiteralWeights, as_integers
from countwalk.problems.programme.arithmetic import quotient
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.problems.programme.components import Part
from countwalk.runtime.job import Job

MAX_BITS = 1000  # every product and sum of weights stays within 2^-1000 and 2^1000, so floats need no rescaling
MIN_VARIABLES = 20  # a smaller component is searched sooner than it is planned
MASK_WORK = 10  # per literal and variable of the formula, to cut out one component
MAX_CLAUSE = 12  # literals; a longer clause makes a large table that the search would settle at once
FLOAT_BITS = 53
BITS_PER_PASS = 36  # a forecast: a modulus gives about 18 bits for half the steps, and the first pass twice as many
CELLS_AT_ONCE = 2**22  # of the weights from which one step draws

Operands = list[tuple[Step, np.ndarray, np.ndarray]]


def contract(
    progress: Progress, shown: np.ndarray, weights: LiteralWeights | None, budget: Budget, sampling: bool
) -> Progress:
    """Solve the components that fit, among those whose variables are all shown."""
    with suppress(TooCostly):
        components, chosen = split(progress.clauses, len(shown), budget)
        for number in chosen[components.n_vertices[chosen] >= MIN_VARIABLES]:
            inside, clauses = components.of_vertex == number, progress.clauses
            budget.spend(MASK_WORK * (len(shown) + len(clauses.flat)))
            own = clauses.kept(inside[np.abs(clauses.flat[clauses.starts[:-1]]) - 1])
            if shown[inside].all() and own.lengths.max() <= MAX_CLAUSE:
                solve = _component if inside.sum() <= MAX_BITS else _long_component
                budget.require(TABLE_WORK * len(own))
                part, own_weights = components.part(np.array([number])), None if weights is None else weights[inside]
                local = Literals(np.sign(own.flat) * inside.cumsum()[np.abs(own.flat) - 1], own.starts)
                if factor := solve(part, local.lists(), own_weights, budget, sampling):
                    progress = progress.after(factor, inside)
    return progress


def _component(
    part: Part, clauses: list[list[int]], weights: LiteralWeights | None, budget: Budget, sampling: bool
) -> Factor | None:
    """The clauses number the component's variables from 1, in rising order."""
    n = len(part.vertices)
    reals = np.ones((n, 2)) if weights is None else weights.values
    if np.ptp(np.log2(reals), axis=1).sum() > MAX_BITS:
        return None
    integers, denominator = as_integers(weights, np.ones(n, bool), budget.job)
    bits = sum(total.bit_length() - 1 for total in integers.sum(axis=1)) * is_exact(weights)
    scopes = list(map(tuple, _scopes(n, clauses)))
    if (steps := best_plan(scopes, part.graph, 1 + max(0, bits / BITS_PER_PASS - 2), budget)) is None:
        return None
    if sampling:
        budget.store(8 * sum(step.cells for step in steps))
    scales = reals.max(axis=1)
    network = _Network(scopes, steps, budget)
    tables = [*(reals / scales[:, None]), *map(_clause_table, clauses)]
    total = network.in_floats(tables, np.flatnonzero((integers != 1).any(axis=1)).tolist(), sampling)
    if total == 0:
        raise NoModel
    draw = partial(_draw, network.operands, part.vertices, budget.job)
    if not is_exact(weights):
        return Factor(math.log(total) + math.fsum(np.log(scales)), None, draw)
    count = network.whole_number(Fraction(total) * math.prod(integers.max(axis=1)), integers)
    return Factor.exact(quotient(count, denominator), draw)


def _long_component(
    part: Part, clauses: list[list[int]], weights: LiteralWeights | None, budget: Budget, sampling: bool
) -> Factor:
    """Too many variables for floats, or for a search of plans. The search's keys would fill the square of that room."""
    n, job, whole = len(part.vertices), budget.job, is_exact(weights) and not sampling
    scopes, tables = _scopes(n, clauses), []
    for first, stop in job.slices(len(clauses), TABLE_WORK):
        truths = map(_clause_table, clauses[first:stop])
        tables += [table.astype(np.int64) if whole else np.where(table, 0, -math.inf) for table in truths]

    def draw(rows: np.ndarray, random: np.random.Generator) -> None:
        rows[:, part.vertices] = states(len(rows), random)

    if whole:
        integers, denominator = as_integers(weights, np.ones(n, bool), job)
        if count := whole_sum(n, 2, scopes, [*integers, *tables], budget):
            return Factor.exact(quotient(count, denominator), draw)
    else:
        logs = np.zeros((n, 2)) if weights is None else np.log(weights.values)
        ln, states = real_sum(n, 2, scopes, [*logs, *tables], budget, sampling)
        if ln > -math.inf:
            return Factor(ln, None, draw)
    raise NoModel


def _scopes(n: int, clauses: list[list[int]]) -> list[list[int]]:
    """Of each variable's weights, and then of each clause."""
    return [[variable] for variable in range(n)] + [[abs(literal) - 1 for literal in clause] for clause in clauses]


def _clause_table(clause: list[int]) -> np.ndarray:
    table = np.ones((2,) * len(clause))
    table[tuple(int(literal < 0) for literal in clause)] = 0
    return table


class _Network:
    """A table of whole numbers below 2^53 is exact in floats. Only the others are made again for each modulus."""

    def __init__(self, scopes: list[Scope], steps: list[Step], budget: Budget) -> None:
        self._steps, self._budget = dict(enumerate(steps, len(scopes))), budget
        self._scopes = scopes + [step.shared + step.left + step.right for step in steps]
        self._rounded: set[int] = set()
        self._whole: dict[int, np.ndarray] = {}  # the exact tables from which rounded ones are made
        self.operands: Operands = []

    def in_floats(self, leaves: list[np.ndarray], weighted: list[int], sampling: bool) -> float:
        tables, self._rounded = dict(enumerate(leaves)), set(weighted)
        for number, step in self._steps.items():
            pair = {table: tables.pop(table) for table in (step.first, step.second)}
            first, second, tables[number] = self._join(step, *pair.values())
            if self._rounded & pair.keys() or tables[number].max() >= 2**FLOAT_BITS:
                self._rounded.add(number)
                self._whole |= {table: pair[table] for table in pair.keys() - self._rounded}
            if sampling and step.summed:
                self.operands.append((step, first, second))
        return tables[number].item()

    def whole_number(self, estimate: Fraction, integers: np.ndarray) -> int:
        """The count from its value in floats, and its residue modulo a number that is over twice the error of that.

        Nothing is negative, so the relative error is below 2^-52 times the roundings that a term can meet: three for
        each weight, and for each step as many as its sums have terms, in whatever order they are added.
        """
        steps = {number: step for number, step in self._steps.items() if number in self._rounded}
        terms = [2 ** len(step.summed) for step in steps.values()]
        error = estimate * (3 * len(integers) + sum(terms)) / 2 ** (FLOAT_BITS - 1) if steps else 0
        moduli, residue, period = _coprimes(math.isqrt(2**FLOAT_BITS // max(terms, default=1))), 0, 1
        while period <= 2 * error:
            modulus = next(moduli)
            tables = dict(enumerate((integers % modulus).astype(float)))
            tables |= {number: _residues(table, modulus) for number, table in self._whole.items()}
            for number, step in steps.items():
                *_, result = self._join(step, tables.pop(step.first), tables.pop(step.second))
                tables[number] = _residues(result, modulus)
            residue += period * ((int(tables[number].item()) - residue) * pow(period, -1, modulus) % modulus)
            period *= modulus
        return residue + period * round((estimate - residue) / period)

    def _join(self, step: Step, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two tables as stacks of matrices, and their product."""
        self._budget.spend(step.work)
        first = _arranged(first, self._scopes[step.first], step.shared, step.left, step.summed)
        second = _arranged(second, self._scopes[step.second], step.shared, step.right, step.summed)
        return first, second, first @ second.swapaxes(1, 2) if step.summed else first * second.swapaxes(1, 2)


def _arranged(table: np.ndarray, scope: Scope, *groups: Scope) -> np.ndarray:
    axes = [scope.index(variable) for group in groups for variable in group]
    return table.reshape((2,) * len(scope)).transpose(axes).reshape([2 ** len(group) for group in groups])


def _residues(table: np.ndarray, modulus: int) -> np.ndarray:
    """NumPy divides by one integer several times faster than it takes a remainder."""
    whole = table.astype(np.int64)
    return (whole - whole // modulus * modulus).astype(float)


def _coprimes(highest: int) -> Iterator[int]:
    together = 1
    for number in range(highest, 1, -1):
        if math.gcd(number, together) == 1:
            together *= number
            yield number
    raise TooCostly


def _draw(operands: Operands, columns: np.ndarray, job: Job, rows: np.ndarray, random: np.random.Generator) -> None:
    """Backward through the steps: the variables of a result are known, and choose among the terms of its cell."""
    truth = np.zeros((len(columns), len(rows)), np.uint8)
    for step, first, second in reversed(operands):
        cell = np.zeros(len(rows), np.int64)
        for variable in step.shared + step.left + step.right:
            cell = 2 * cell + truth[variable]
        cells, which = np.unique(cell, return_inverse=True)
        at_once, term = max(1, CELLS_AT_ONCE >> len(step.summed)), np.empty(len(rows), np.int64)
        for low in range(0, len(cells), at_once):
            job.tick()
            shared, left, right = np.unravel_index(cells[low : low + at_once], (*first.shape[:2], second.shape[1]))
            some = (low <= which) & (which < low + at_once)
            term[some] = _pick((first[shared, left] * second[shared, right]).cumsum(axis=1), which[some] - low, random)
        for place, variable in enumerate(reversed(step.summed)):
            truth[variable] = term >> place & 1
    rows[:, columns] = truth.T


def _pick(running: np.ndarray, row: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Bisect for the first running sum that reaches a target above zero, so that no term of weight 0 is picked."""
    target, term = (1 - random.random(len(row))) * running[row, -1], np.zeros(len(row), np.int64)
    half = running.shape[1]
    while half := half // 2:
        term += half * (running[row, term + half - 1] < target)
    return term
