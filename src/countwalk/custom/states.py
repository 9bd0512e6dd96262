"""Samples that are the user's own states: any hashable values."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from countwalk.custom.samples import States
from countwalk.errors import InputError
from countwalk.methods.exact import Reduction

DRAW_WORK = 10_000  # of one call of the user's sampler or test


def as_rows(states: Iterable[Hashable]) -> np.ndarray:
    """One state in each row, kept whole even if it is a tuple."""
    return np.fromiter(states, object)[:, None]


class StateProblem:
    labels = ("state",)
    samples_type = States

    def member(self, row: np.ndarray) -> Any:
        return row[0]


def listed(states: Iterable[Hashable], log_weights: np.ndarray) -> Reduction:
    """The exact solution of a problem whose states have all been listed."""
    rows = as_rows(states)
    if not log_weights.any():
        ln = math.log(len(rows)) if len(rows) else -math.inf
        return Reduction(ln, len(rows), None, _sampler(rows, None))
    ln = float(np.logaddexp.reduce(log_weights))
    return Reduction(ln, None, None, _sampler(rows, np.exp(log_weights - ln)))


def _sampler(rows: np.ndarray, chances: np.ndarray | None) -> Callable[..., np.ndarray]:
    def complete(n: int, _: Any, random: np.random.Generator) -> np.ndarray:
        if not len(rows):
            raise InputError("the set is empty, so it has no samples")
        return rows[random.choice(len(rows), n, p=None if chances is None else chances / chances.sum())]

    return complete
