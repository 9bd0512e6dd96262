"""A formula with its weights as independent chances, and without the terms that weigh nothing."""

import math

import numpy as np

from countwalk.problems.literals import Literals, LiteralWeights

_BLOCK_CELLS = 2**22  # coins tossed at a time, so that their floats stay small beside the samples


class Formula:
    """The count is exp(`ln_total`) times the chance that some term holds.

    `used` lists the variables of the terms, counted from 0. Literal `2 u + b` of `codes` says that `used[u]` is b.
    """

    def __init__(self, terms: Literals, n_vars: int, weights: LiteralWeights | None) -> None:
        self.n_vars, self.weights = n_vars, weights
        values = np.ones((n_vars, 2)) if weights is None else weights.values
        totals = values.sum(axis=1)
        if not totals.all():  # every assignment weighs nothing
            terms, totals = terms.kept(np.zeros(len(terms), bool)), np.ones(n_vars)
        if not values.all():
            void = values[np.abs(terms.flat) - 1, (terms.flat > 0).astype(int)] == 0
            terms = terms.kept(np.bincount(terms.owners, void, len(terms)) == 0)
        self.terms, self.chances, self.ln_totals = terms, values[:, 1] / totals, np.log(totals)
        self.ln_total = float(self.ln_totals.sum())
        variables, occurs = np.abs(terms.flat) - 1, np.zeros(n_vars, bool)
        occurs[variables] = True
        self.used = np.flatnonzero(occurs)
        self.codes = 2 * (occurs.cumsum() - 1)[variables] + (terms.flat > 0)
        lns = np.log(values[self.used], out=np.full((len(self.used), 2), -math.inf), where=values[self.used] > 0)
        self.ln_weights = lns  # of each used variable being false, then true
        self.ln_chances = lns - self.ln_totals[self.used, None]

    def completed(self, variables: np.ndarray, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Rows of samples, from the values of some variables. The others are drawn by their own weights."""
        n = len(values)
        if self.weights is None:
            rows = np.unpackbits(random.integers(256, size=(n, -(-self.n_vars // 8)), dtype=np.uint8), 1, self.n_vars)
        else:
            rows, step = np.empty((n, self.n_vars), np.uint8), max(1, _BLOCK_CELLS // max(1, self.n_vars))
            for first in range(0, n * (len(variables) < self.n_vars), step):
                rows[first : first + step] = random.random(rows[first : first + step].shape) < self.chances
        rows[:, variables] = values
        return rows
