"""The problem itself: a polytope under the user's names."""

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.exact import Reduction
from countwalk.problems.polytope.inputs import System, as_labels, as_system, as_vertices, refusing_overflow, spelled
from countwalk.results.points import Points
from countwalk.runtime.job import Job

if TYPE_CHECKING:
    from countwalk.problems.polytope.shapes import Shape
    from countwalk.problems.polytope.walk import HitAndRun


class Polytope:
    """The points x with A x <= b, A_eq x = b_eq and each x[i] within its bounds.

    The arguments are those of `scipy.optimize.linprog`, but variables are unbounded by default. Matrices may be dense
    or sparse, and entries may be integers or fractions of any size. `names` labels the variables.

    >>> import countwalk as cw
    >>> round(float(cw.volume(cw.Polytope([[1, 1]], [2], bounds=(0, None))).value), 9)
    2.0
    """

    samples_type = Points
    chain_methods = ("hit-and-run",)
    _shape: "Shape | None" = None

    def __init__(
        self, A: Any = None, b: Any = None, A_eq: Any = None, b_eq: Any = None, bounds: Any = None, names: Any = None
    ) -> None:
        self._source: Any = as_system(A, b, A_eq, b_eq, bounds, names)
        self.labels = as_labels(names, len(self._source.low))

    @classmethod
    def from_vertices(cls, points: Any, names: Any = None) -> Self:
        """The convex hull of the rows of `points`."""
        polytope = cls.__new__(cls)
        polytope._source = as_vertices(points)
        polytope.labels = as_labels(names, polytope._source[0].shape[1])
        return polytope

    def definition(self) -> tuple[Any, ...]:
        source = self._source
        if not isinstance(source, System):
            return "hull", *spelled(*source)
        pairs = zip(source.floats, source.given, strict=True)
        return "constraints", *(part for pair in pairs for part in spelled(*pair))

    def member(self, row: np.ndarray) -> list[float]:
        return row.tolist()

    @property
    def dimension(self) -> int:
        """Of the affine hull: 0 for a single point, and -1 for the empty set."""
        body = self._prepared(Job()).body
        return -1 if body is None else body.dimension

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        """Triangulate the polytope if that takes about `work` units. Preparing it is not counted: every method must."""
        shape = self._prepared(job, sampling)
        body = shape.body
        if body is None:
            return Reduction(-math.inf, 0, None, _unchanged)
        if body.dimension == 0:
            return Reduction(0.0, 1, None, lambda n, rows, random: body.points(np.zeros((n, 0))))
        pieces = shape.triangulation(work, job)
        if pieces is None:
            return Reduction(0.0, 1, self, _unchanged)
        value = None if sampling or body.dimension < len(self.labels) else shape.fraction(pieces, work, job)
        ln = body.ln_unit + pieces.ln_volume
        if value is not None:
            ln = math.log(value.numerator) - math.log(value.denominator)
        return Reduction(ln, value, None, lambda n, rows, random: body.points(pieces.draw(n, random)))

    def prepare(self, job: Job) -> "HitAndRun":
        return self._prepared(job).walk(job)

    def walk(self) -> "HitAndRun":
        return self.prepare(Job())

    def chains(self, method: str, job: Job) -> "HitAndRun":
        return self._prepared(job, sampling=True).walk(job)

    def _prepared(self, job: Job, sampling: bool = False) -> "Shape":
        from countwalk.problems.polytope.shapes import Hull, Intersection  # imports SciPy and HiGHS

        if self._shape is None:
            job.phase("preparing")
            if isinstance(self._source, System):
                with refusing_overflow(*self._source.floats):
                    self._shape = Intersection(self._source, self.labels, job)
            else:
                with refusing_overflow(self._source[0]):
                    self._shape = Hull(self._source[0], self._source[1], self.labels, job)
        if sampling and self._shape.body is None:
            raise InputError("the polytope is empty, so it cannot be sampled; its constraints contradict each other")
        return self._shape

    def __repr__(self) -> str:
        source = self._source
        variables = _counted(len(self.labels), "variable")
        if not isinstance(source, System):
            return f"<Polytope: the hull of {_counted(len(source[0]), 'point')} in {variables}>"
        counts = len(source.b), len(source.b_eq), np.isfinite([source.low, source.high]).sum()
        return f"<Polytope of {variables}: {', '.join(map(_counted, counts, ('inequality', 'equality', 'bound')))}>"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else noun.replace('y', 'ie') + 's'}"


def _unchanged(n: int, rows: Any, random: np.random.Generator) -> np.ndarray:
    return rows
