"""The stationary distribution, with small entries right to a small relative error."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from scipy import sparse

from countwalk.chains.balance import Balance, Masses, find_balance
from countwalk.chains.decimals import decimal_masses
from countwalk.chains.elimination import Elimination
from countwalk.chains.matrices import MAX_DENSE_STATES, Matrix, row_indices, without_diagonal
from countwalk.chains.structure import Transitions
from countwalk.chains.work import remembered
from countwalk.errors import InputError, TargetNotReached

RELATIVE_ERROR = 1e-12  # what underflow may add to an entry, and how well two iterations must agree
NEGLIGIBLE = 1e-250  # an absolute error that is accepted when no method resolves the smallest entries
_LOST_FLOW = 1e-300  # underflow loses under 1e-323 in one product, so this covers all the products of any one state
_SETTLING_STEPS = 8  # enough for mass to gather at a heavy state
_SHALLOW = 100  # a chain whose states are all this few steps from the first may mix fast, and fills in when reduced
_QUICK_ITERATION_WORK, _ITERATION_WORK = 2 * 10**9, 20 * 10**9
_STEPS_BETWEEN_TESTS = 16


class Equilibrium:
    """The balance and the stationary masses of a chain, each found once."""

    def __init__(self, transitions: Transitions) -> None:
        self.transitions = transitions

    @cached_property
    def balance(self) -> Balance | None:
        return find_balance(self.transitions)

    @cached_property
    def members(self) -> np.ndarray:
        """The states of the one closed class."""
        closed = self.transitions.closed
        if len(closed) > 1:
            raise InputError(f"the chain has {len(closed):,} closed classes, so its stationary law is not unique")
        return np.flatnonzero(self.transitions.class_of == closed[0])

    @cached_property
    def recurrent(self) -> "Equilibrium":
        """That of the chain on the one closed class."""
        return Equilibrium(self.transitions.restricted(self.members))

    @remembered
    def masses(self) -> Masses:
        return self._irreducible_masses() if self.transitions.is_irreducible else self._padded_masses()

    def _padded_masses(self) -> Masses:
        inner, size = self.recurrent.masses, self.transitions.size
        mantissa, exponent = np.zeros(size), np.zeros(size, np.int64)
        mantissa[self.members], exponent[self.members] = inner.mantissa, inner.exponent
        return Masses(mantissa, exponent, inner.resolved)

    def _irreducible_masses(self) -> Masses:
        transitions, masses = self.transitions, None
        if self.balance is not None and self.balance.sharp:
            return self.balance.masses
        if transitions.size > MAX_DENSE_STATES and sparse.issparse(transitions.operator):
            if _rows_match_columns(transitions.edges, transitions.reverse):
                return Masses.of(np.ones(transitions.size))
            if transitions.forest.depths.max() <= _SHALLOW and (
                masses := _iterated(transitions.edges, _QUICK_ITERATION_WORK)
            ):
                return masses
        with suppress(TargetNotReached):
            masses = _eliminated(transitions.operator)
        if masses is None or not masses.resolved:
            masses = decimal_masses(transitions.edges) or masses or _iterated(transitions.edges, _ITERATION_WORK)
        if masses is None:
            raise TargetNotReached(
                "the stationary distribution is out of reach: the chain is too large or too extreme for elimination, "
                "and mixes too slowly for iteration; merge states to make it smaller"
            )
        return masses


def _eliminated(matrix: Matrix) -> Masses | None:
    """By state reduction in floats, or None if their range is too small for this chain."""
    size = matrix.shape[0]
    guess = np.ones(size)
    for _ in range(_SETTLING_STEPS):
        guess += guess @ matrix
    elimination = Elimination(matrix, int(guess.argmax()))
    masses = elimination.solve(np.zeros(size), at_root=1)
    # Flow that underflow misplaces adds mass to each state in proportion to the visits there before the root.
    errors = _LOST_FLOW * elimination.solve(np.ones(size))
    with np.errstate(all="ignore"):
        masses /= masses.sum()
    if not (errors <= RELATIVE_ERROR * masses + NEGLIGIBLE).all() or not masses.any():
        return None
    return Masses.of(masses, resolved=bool((np.maximum(errors, _LOST_FLOW) <= RELATIVE_ERROR * masses).all()))


def _rows_match_columns(edges: Matrix, reverse: Matrix) -> bool:
    """Whether each state's row and column hold the same numbers, as in a walk on a group.

    Then the uniform law is stationary exactly. Column sums near 1 would not show that: rounding can hide a bottleneck.
    """
    if not np.array_equal(edges.indptr, reverse.indptr):
        return False
    rows = row_indices(edges)
    return np.array_equal(*(values[np.lexsort((values, rows))] for values in (edges.data, reverse.data)))


def _iterated(edges: Matrix, work: float) -> Masses | None:
    """Run the chain from two random laws until they agree in every entry, or give None.

    One law that stops changing proves nothing, since it may be stuck on one side of a bottleneck. Two random laws put
    different masses on each side, and so agree only when it has been crossed.
    """
    moves = without_diagonal(edges)
    leaving = moves.sum(axis=1)
    # The jump chain, made lazy. Its stationary law is that of the flows out of the states.
    step = ((sparse.diags_array(1 / leaving) @ moves).T * 0.75 + sparse.eye_array(len(leaving)) * 0.25).tocsr()
    flows = np.random.default_rng(0).exponential(size=(len(leaving), 2))
    for _ in range(int(work / (3 * step.nnz * _STEPS_BETWEEN_TESTS))):
        for _ in range(_STEPS_BETWEEN_TESTS):
            flows = step @ flows
        one, other = (law / law.sum() for law in flows.T)
        # Sums over many states average the difference down, so the agreement asked for is close to rounding.
        if (np.abs(one - other) <= RELATIVE_ERROR / 30 * one).all() and one.min() > NEGLIGIBLE:
            return Masses.of(one / leaving)
    return None
