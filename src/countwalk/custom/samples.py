"""Samples of users' own problems."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from countwalk.results.choices import Choices
from countwalk.results.samples import Marginals, Samples
from countwalk.results.tallies import Census


class States(Samples):
    """Iterate for the states. `np.asarray` stacks them, if they are numbers or tuples of one length."""

    def marginals(self, delta: float = 0.05) -> Marginals:
        """The probability of each state that was drawn."""
        counts = self.tally().counts
        return Marginals.from_hits(list(counts), np.array(list(counts.values())), len(self), delta)

    def new_tally(self) -> Census:
        return Census()

    def listed(self) -> Iterator[list[Any]]:
        """The parts of a tuple, or any other state on its own."""
        return (list(state) if isinstance(state, tuple) else [state] for state in self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(list(self), dtype)


class Assignments(Choices):
    """Iterate for dictionaries from sites to values. A row of `np.asarray` gives each site's place in `values`.

    The marginals are the probability of each value (columns) at each site (rows).
    """

    problem: Any

    @property
    def choices(self) -> Sequence[Any]:
        return self.problem.values

    def __iter__(self) -> Iterator[Any]:
        return (dict(zip(self.problem.labels, values, strict=True)) for values in self.listed())
