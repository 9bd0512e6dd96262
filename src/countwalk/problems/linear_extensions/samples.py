"""Random linear extensions, and what they say about ranks and precedence."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.results.choices import Choices
from countwalk.results.samples import Marginals


@dataclass(frozen=True)
class Probability:
    """An estimated probability, which lies between `low` and `high` with probability at least 1 - delta."""

    mean: float
    error: float  # the standard error
    low: float
    high: float
    delta: float

    def __float__(self) -> float:
        return self.mean


def ranks_in(orders: np.ndarray) -> np.ndarray:
    ranks = np.empty_like(orders)
    np.put_along_axis(ranks, orders, np.arange(orders.shape[1]), axis=1)
    return ranks


class Orders(Choices):
    """Independent random linear extensions. Iterate for lists of labels, first to last."""

    @property
    def choices(self) -> Sequence[Hashable]:
        return self.problem.labels

    @cached_property
    def ranks(self) -> np.ndarray:
        """`ranks[sample, element]` is the element's place in that sample, from 0."""
        return ranks_in(self.rows)

    def marginals(self, delta: float = 0.05) -> Marginals:
        """The distribution of each element's rank: `mean[element, rank]`, with ranks from 0."""
        return Marginals.from_hits(self.problem.labels, self.tally().hits.T, len(self), delta)

    def precedes(self, first: Hashable, second: Hashable, delta: float = 0.05) -> Probability:
        """The probability that the element labelled `first` comes before the one labelled `second`."""
        hits = np.count_nonzero(self._ranks_of(first) < self._ranks_of(second))
        share = Marginals.from_hits([(first, second)], np.array([hits]), len(self), delta)
        return Probability(share.mean.item(), share.error.item(), share.low.item(), share.high.item(), delta)

    def table(self) -> tuple[Sequence[Hashable], Iterable[Sequence[Any]]]:
        """A column for each rank, and the labels of a sample in each row."""
        return range(self.rows.shape[1]), iter(self)

    @cached_property
    def _indices(self) -> dict[Hashable, int]:
        return {label: index for index, label in enumerate(self.problem.labels)}

    def _ranks_of(self, label: Hashable) -> np.ndarray:
        if not isinstance(label, Hashable) or label not in self._indices:
            raise InputError(f"no element is labelled {label!r}")
        return self.ranks[:, self._indices[label]]
