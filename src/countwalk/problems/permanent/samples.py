"""Random permutations, and the probability of each entry."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from countwalk.results.choices import Choices
from countwalk.results.samples import Marginals


@dataclass(frozen=True, eq=False, repr=False)
class EntryMarginals(Marginals):
    """`mean[i, j]` is the probability that row `labels[i]` takes column `columns[j]`."""

    columns: Sequence[Hashable] = ()


class Assignments(Choices):
    """Independent random permutations. Iterate for lists with the label of each row's column."""

    problem: Any

    @property
    def choices(self) -> Sequence[Hashable]:
        return self.problem.column_labels

    def marginals(self, delta: float = 0.05) -> Marginals:
        """The probability of each entry: `mean[row, column]`."""
        return EntryMarginals(**vars(super().marginals(delta)), columns=self.choices)
