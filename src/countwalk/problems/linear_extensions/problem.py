"""The problem itself: a poset under the user's labels."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from countwalk.methods.exact import Reduction
from countwalk.problems.linear_extensions.inputs import as_arcs
from countwalk.problems.linear_extensions.poset import Poset, as_poset
from countwalk.problems.linear_extensions.samples import Orders
from countwalk.problems.linear_extensions.solution import Solution
from countwalk.problems.programme.budget import stoppably
from countwalk.results.text import counted
from countwalk.runtime.job import Job

if TYPE_CHECKING:
    from countwalk.problems.linear_extensions.walk import WindowWalk

ELEMENT_WORK, COVER_WORK = 5_000, 1_000  # to split the order, and about as much to make its walk


class LinearExtensions:
    """The total orders of a set that respect given precedences: the topological sorts of an acyclic graph.

    `dag` is a NetworkX DiGraph, a square matrix (dense or sparse) whose entry i, j is non-zero when i precedes j, or
    pairs of labels (earlier, later). A pair (a, a) or a diagonal entry only declares the element. Two rows of two
    are a matrix if every entry is 0, 1 or a float and the rows are not tuples; otherwise they are two pairs.

    `labels` follows the graph's or the matrix's order. For pairs it is sorted, if the labels can be compared.

    >>> import countwalk as cw
    >>> cw.count(cw.LinearExtensions([("sock", "shoe"), ("trousers", "shoe"), ("trousers", "belt")])).value
    5
    """

    samples_type = Orders

    def __init__(self, dag: Any) -> None:
        network = as_arcs(dag)
        self.labels: Sequence[Hashable] = network.labels
        self._poset, self._indices = as_poset(network)

    def definition(self) -> tuple:
        """Plain data that determines the order and the index of each element. Redundant arcs leave it the same."""
        covers = self._indices[self._poset.covers]
        return "linear extensions", len(self._poset), covers[np.lexsort(covers.T)]

    def member(self, row: np.ndarray) -> list[Hashable]:
        """The labels, first to last, of a row of element indices."""
        labels = self.labels
        return [labels[index] for index in row.tolist()]

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        """Split into series and parallel parts, which is always done, and solve the others in about `work` units.

        Unless `work` is 0, tall parts get more, because the walk would be slow on them.
        """
        solution = stoppably(job, self._pass_work, Solution, self._poset, work, job, sampling)
        rest = solution.rest

        def complete(n: int, rows: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
            return self._indices[solution.draw(n, rows, random)]

        return Reduction(solution.ln_factor, solution.factor, self._of(rest) if len(rest) else None, complete)

    @classmethod
    def _of(cls, poset: Poset) -> Self:
        """The problem of a Hasse diagram, which needs no checks and no second search for redundant arcs."""
        problem = cls.__new__(cls)
        problem.labels, problem._poset = range(len(poset)), poset
        problem._indices = np.arange(len(poset), dtype=np.int32)
        return problem

    @property
    def _pass_work(self) -> float:
        return ELEMENT_WORK * len(self._poset) + COVER_WORK * sum(map(len, self._poset.above))

    @property
    def building_work(self) -> float:
        """Of the walk and its bounds."""
        return self._pass_work

    def walk(self) -> "WindowWalk":
        from countwalk.problems.linear_extensions.walk import WindowWalk  # imports Numba

        return WindowWalk(self._poset, self._indices)

    def __repr__(self) -> str:
        elements, covers = counted(len(self._poset), "element"), counted(len(self._poset.covers), "cover")
        return f"<LinearExtensions of {elements} with {covers}>"
