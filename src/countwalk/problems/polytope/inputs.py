"""The user's constraints or vertices, checked and put in one form."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.problems.polytope.matrices import SMALL_CELLS, Entries, Matrix, as_dense

MAX_CELLS = 2 * 10**8  # of a dense matrix, of which preparation holds a few copies
EXTREME = 1e75  # the square of a ratio of two numbers within this factor of 1 is still a float
WHOLE_FLOATS = 2**53  # a larger float is whole because it was rounded


@dataclass(frozen=True, eq=False)
class System:
    """A x <= b, A_eq x = b_eq and low <= x <= high, in floats."""

    A: Matrix
    b: np.ndarray
    A_eq: Matrix
    b_eq: np.ndarray
    low: np.ndarray
    high: np.ndarray
    given: tuple[Any, ...]  # the same six, with integers and fractions unrounded

    @property
    def floats(self) -> tuple[Any, ...]:
        return self.A, self.b, self.A_eq, self.b_eq, self.low, self.high


def as_system(A: Any, b: Any, A_eq: Any, b_eq: Any, bounds: Any, names: Any) -> System:
    blocks = [_block("A", A, "b", b), _block("A_eq", A_eq, "b_eq", b_eq)]
    widths = [block[0].shape[1] for block in blocks if block is not None]
    if len(set(widths)) > 1:
        raise InputError(f"A has {widths[0]} columns and A_eq has {widths[1]}; both need one for each variable")
    limits = _bounds(bounds, widths[0] if widths else len(names) if hasattr(names, "__len__") else None)
    n = len(limits)
    m, equalities = (0 if block is None else len(block[1]) for block in blocks)
    check_size("the inequalities and bounds", m + 2 * n, n - equalities)
    empty = np.zeros((0, n)), np.zeros(0)
    given = *(blocks[0] or empty), *(blocks[1] or empty), limits[:, 0], limits[:, 1]
    titles = "A", "b", "A_eq", "b_eq", "the lower bounds", "the upper bounds"
    A, b, A_eq, b_eq, low, high = (
        _floats(title, array, finite=title in ("A", "A_eq", "b_eq")) for title, array in zip(titles, given, strict=True)
    )
    return System(A, b, A_eq, b_eq, low, high, given)


def as_vertices(points: Any) -> tuple[np.ndarray, np.ndarray]:
    """The points as floats, and as they were given."""
    given = _array("the points", points)
    if given.ndim != 2 or given.shape[1] == 0:
        raise InputError(f"the points must be a matrix with a row for each point, not of shape {given.shape}")
    check_size("the points", *given.shape)
    given = as_dense(given)
    return _floats("the points", given), given


@contextmanager
def refusing_overflow(*arrays: Matrix) -> Iterator[None]:
    """For work on this input. Only extreme numbers are watched, since some BLAS raise the flags for no reason."""
    sizes = np.abs(np.concatenate([each.ravel() if isinstance(each, np.ndarray) else each.data for each in arrays]))
    if not (((sizes > 0) & (sizes < 1 / EXTREME)) | ((sizes > EXTREME) & (sizes < np.inf))).any():
        yield
        return
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except FloatingPointError:
        raise InputError(
            "the polytope has numbers so large or small that they overflow double precision; rescale them, "
            "and write a missing bound as None or infinite"
        ) from None


def spelled(floats: Matrix, given: Matrix) -> tuple[Any, ...]:
    """One form for every spelling of an array: its shape, its entries as floats, and those that no float equals."""
    shape, rounded = floats.shape, []
    if len(shape) == 1:
        floats, given = floats[None], given[None]
    row, column, values = Entries.of(floats)
    if given.dtype.kind != "f":
        exact = zip(Entries.of(given).data.tolist(), values.tolist(), strict=True)
        rounded = [(place, Fraction(each)) for place, (each, value) in enumerate(exact) if each != value]
    return shape, row.astype(np.int64), column.astype(np.int64), values, rounded


def vertex_offsets(points: np.ndarray, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points less the first, and for each coordinate the size to which its rounding errors are in proportion."""
    sizes = np.abs(points).max(axis=0)
    if given.dtype.kind in "iu" and sizes.max() >= WHOLE_FLOATS:
        given = given.astype(object)
    if given.dtype != object or not all(issubclass(kind, Rational) for kind in set(map(type, given.flat))):
        return points - points[0], sizes
    offsets = _floats("the difference of two points", given - given[0])
    return offsets, np.abs(offsets).max(axis=0)


def as_labels(names: Any, n: int) -> Sequence[Hashable]:
    if names is None:
        return range(n)
    try:
        labels = [name.item() if isinstance(name, np.generic) else name for name in names]
        distinct = len(set(labels))
    except TypeError:
        raise InputError("names must be a list of names, one for each variable") from None
    if isinstance(names, str) or len(labels) != n:
        raise InputError(f"names must be a list of {n:,} names, one for each variable")
    if distinct < n:
        twice = next(name for place, name in enumerate(labels) if labels.index(name) < place)
        raise InputError(f"the name {twice!r} is given to two variables")
    return labels


def _block(title: str, matrix: Any, side_title: str, side: Any) -> tuple[Matrix, np.ndarray] | None:
    if matrix is None and side is None:
        return None
    if matrix is None or side is None:
        advice = "; for the hull of points use Polytope.from_vertices" if side_title == "b" and side is None else ""
        raise InputError(f"{title} and {side_title} must be given together{advice}")
    matrix, side = _array(title, matrix), _array(side_title, side)
    check_size(side_title, 1, math.prod(side.shape))
    side = np.atleast_1d(as_dense(side).squeeze())
    if matrix.shape == side.shape == (0,):
        return None
    if matrix.ndim != 2:
        raise InputError(f"{title} must be a matrix with a row for each constraint, not of shape {matrix.shape}")
    if side.shape != matrix.shape[:1]:
        raise InputError(
            f"{title} has {matrix.shape[0]:,} rows, so {side_title} needs as many entries, not {side.shape}"
        )
    return matrix, side


def _bounds(bounds: Any, n: int | None) -> np.ndarray:
    """As in `scipy.optimize.linprog`: a pair for all variables or a pair for each, with None for no bound."""
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    pairs = _plain(np.array(() if bounds is None else bounds, object))
    if pairs.size == 0:
        pairs = np.array((None, None))
    if n is None and pairs.ndim == 2:
        n = len(pairs)
    if not n:
        raise InputError("a polytope needs a variable: give A and b, A_eq and b_eq, or a pair of bounds for each")
    if pairs.shape not in ((2,), (1, 2), (2, 1), (n, 2)):
        raise InputError(f"bounds must be one pair (low, high), or a pair for each of the {n:,} variables")
    pairs = pairs.reshape(-1, 2)
    return np.broadcast_to(np.where(np.equal(pairs, np.array(None)), [-math.inf, math.inf], pairs), (n, 2))


def _plain(array: np.ndarray) -> np.ndarray:
    """With Python's numbers for NumPy's among its objects, as those wrap round in arithmetic meant to be exact."""
    if array.dtype == object:
        np.frompyfunc(lambda each: each.item() if isinstance(each, np.generic) else each, 1, 1)(array, out=array)
    return array


def _array(title: str, values: Any) -> Matrix:
    """A copy, which stays sparse if it is large."""
    if hasattr(values, "toarray"):
        from scipy.sparse import csr_array

        check_size(title, max(values.shape), 1)
        if values.ndim != 2 or math.prod(values.shape) <= SMALL_CELLS:
            return values.toarray()
        matrix = csr_array(values, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix
    try:
        return _plain(np.array(values))
    except ValueError:
        raise InputError(f"the rows of {title} differ in length") from None


def _floats(title: str, given: Matrix, finite: bool = True) -> Matrix:
    kinds = set(map(type, given.flat)) if given.dtype == object else set()
    if given.dtype.kind not in "biufO" or not all(issubclass(kind, Real) for kind in kinds):
        raise InputError(f"{title} must hold real numbers: floats, integers or fractions")
    try:
        floats = given.astype(float, copy=False)
    except OverflowError:
        raise InputError(f"{title} has an entry too large for a float; divide its row by a constant") from None
    if any(issubclass(kind, Rational) for kind in kinds) and any(given[floats == 0]):
        raise InputError(f"{title} has an entry too small for a float; multiply its row by a constant")
    values = floats if isinstance(floats, np.ndarray) else floats.data
    bad = ~np.isfinite(values) if finite else np.isnan(values)
    if bad.any():
        place = (np.argwhere(bad) if values is floats else np.column_stack(Entries.of(floats)[:2])[bad])[0].tolist()
        raise InputError(f"{title} has {floats[tuple(place)]} at {place}, where a number is needed")
    return floats


def check_size(title: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(f"{title}: {rows:,} rows of {columns:,} variables are past the limit of {MAX_CELLS:,} entries")
