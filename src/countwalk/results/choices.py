"""Samples in which every column picks one entry of a list: an element, a column of a matrix, a value."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from countwalk.results.samples import Samples, steps
from countwalk.results.tallies import Table


class Choices(Samples):
    @property
    def choices(self) -> Sequence[Any]:
        """What the entries of the rows are indices of."""
        raise NotImplementedError

    def new_tally(self) -> Table:
        return Table(self.held.shape[1], len(self.choices))

    def listed(self) -> Iterator[list[Any]]:
        choices = np.fromiter(self.choices, object, len(self.choices))
        for rows in steps(self.rows):
            yield from choices[rows].tolist()

    def table(self) -> tuple[Sequence[Hashable], Iterable[Sequence[Any]]]:
        """Column names, and the labels that a sample picks in each row."""
        return self.problem.labels, self.listed()

    def __iter__(self) -> Iterator[Any]:
        return self.listed()
