"""Random assignments that satisfy a formula."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from countwalk.results.samples import Samples, steps


@dataclass(frozen=True, eq=False, repr=False)
class Models(Samples):
    """Iterate for lists of signed literals. The problem's labels are its variables, with a 0 or 1 in a row for each."""

    tolerance: float = 0.0  # each model's chance is within a factor 1 + tolerance of its due

    def __iter__(self) -> Iterator[list[int]]:
        variables = np.array(self.problem.labels, np.int64)
        for rows in steps(self.rows):
            yield from np.where(rows, variables, -variables).tolist()
