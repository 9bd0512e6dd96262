"""A non-negative square matrix, from whatever the user has, as a list of its positive entries."""

import math
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.problems.programme.circuit import EXACT_FLOATS
from countwalk.problems.programme.weights import Weights

MAX_SIZE = 10_000_000
MAX_ENTRIES = 25_000_000  # that are not zero, as in a full matrix of 5,000 rows; each takes some 150 bytes
MAX_DENOMINATOR_BITS = 4096  # fractions with a longer common denominator are rounded


@dataclass(frozen=True, eq=False)
class Entries:
    """A square matrix as a file or an object lists it: each place once, and zeros where nothing is listed."""

    row_labels: Sequence[Hashable]
    column_labels: Sequence[Hashable]
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray  # of a real type, or Python numbers


def as_entries(source: Any) -> Entries:
    """The entries of an array, nested lists, a SciPy sparse matrix or a pandas frame, row by row."""
    if isinstance(source, Entries):
        _check_shape((len(source.row_labels), len(source.column_labels)), len(source.values))
        order = (source.rows.astype(np.int64) * len(source.row_labels) + source.columns).argsort(kind="stable")
        return replace(source, rows=source.rows[order], columns=source.columns[order], values=source.values[order])
    # An object of these libraries cannot exist before they are imported, and importing them is slow.
    sparse, pandas = sys.modules.get("scipy.sparse"), sys.modules.get("pandas")
    if sparse and sparse.issparse(source):
        _check_shape(source.shape, source.nnz)
        # Repeats are added up, in a type that is wide enough for their sum.
        wide = source.dtype if source.dtype == np.uint64 else np.promote_types(source.dtype, np.int64)
        matrix = sparse.coo_array(source, dtype=wide, copy=True)
        matrix.sum_duplicates()
        return Entries(range(matrix.shape[0]), range(matrix.shape[0]), matrix.row, matrix.col, matrix.data)
    if pandas and isinstance(source, pandas.DataFrame):
        common = None if source.dtypes.nunique() == 1 else object  # mixed columns would all become floats
        return dense_entries(source.to_numpy(common), source.index.tolist(), source.columns.tolist())
    masked = sys.modules.get("numpy.ma")
    if masked and masked.isMaskedArray(source) and source.mask.any():  # `asarray` would uncover what lies beneath
        raise InputError("the matrix has masked entries; pass matrix.filled(0) if they stand for 0")
    try:
        matrix = np.asarray(source)
    except ValueError as error:
        raise InputError("the rows of the matrix differ in length") from error
    if matrix.ndim == 0 or hasattr(source, "edges"):
        raise InputError(
            f"a permanent needs a matrix, not {type(source).__name__}; for a file use cw.read, and for a graph "
            "cw.PerfectMatchings"
        )
    if matrix.dtype.kind == "f" and not isinstance(source, np.ndarray) and matrix.max(initial=0) >= EXACT_FLOATS:
        matrix = np.array(source, object)  # NumPy has rounded any long integers
    return dense_entries(matrix.reshape(0, 0) if matrix.shape == (0,) else matrix)


def dense_entries(matrix: np.ndarray, row_labels: Sequence = (), column_labels: Sequence = ()) -> Entries:
    _check_type(matrix.dtype)
    listed = np.ones(matrix.shape, bool) if matrix.dtype == object else matrix != 0  # objects are checked one by one
    _check_shape(matrix.shape, int(np.count_nonzero(listed)))
    positions, (rows, columns) = range(len(matrix)), np.nonzero(listed)
    return Entries(row_labels or positions, column_labels or positions, rows, columns, matrix[listed])


def positive_weights(entries: Entries) -> tuple[np.ndarray, Weights, int]:
    """Which entries are positive, and those as weights over a common denominator. Others must be zero."""
    values = entries.values
    _check_type(values.dtype)
    if values.dtype == object:
        values = np.array([_number(value, entries, place) for place, value in enumerate(values)], object)
    elif not (good := np.isfinite(values) & (values >= 0)).all():
        raise _refusal(entries, int(good.argmin()))
    positive = values > 0
    return positive, *_weights(values[positive])


def plain_weights(weights: Weights) -> Any:
    """The weights as plain data. Logarithms differ between machines, so they stand only for what floats cut off."""
    if weights.exact is None:
        return weights.values, weights.ln[
            (weights.values < sys.float_info.min) | (weights.values == sys.float_info.max)
        ]
    fits = weights.exact.max(initial=0) <= np.iinfo(np.int64).max
    return weights.exact.astype(np.int64) if fits else weights.exact.tolist()


def unit_weights(size: int) -> Weights:
    return Weights(np.ones(size), np.ones(size, np.int64), np.zeros(size))


def _weights(values: np.ndarray) -> tuple[Weights, int]:
    if values.dtype == object:
        return _python_weights(values.tolist())
    wide = values.astype(np.promote_types(values.dtype, float))
    whole = values.dtype.kind != "f" or bool(((wide < EXACT_FLOATS) & (wide == np.floor(wide))).all())
    exact = values.astype(object if values.dtype == np.uint64 else np.int64) if whole else None
    return Weights(np.minimum(wide, sys.float_info.max).astype(float), exact, np.log(wide).astype(float)), 1


def _python_weights(numbers: list[Any]) -> tuple[Weights, int]:
    denominator = 0 if float in map(type, numbers) else _common_denominator(numbers)
    if denominator:
        numbers = [number.numerator * (denominator // number.denominator) for number in numbers]
    ln = [math.log(top) - math.log(bottom) for top, bottom in map(_ratio, numbers)]
    values = np.array([min(number, sys.float_info.max) for number in numbers], float)
    return Weights(values, np.array(numbers, object) if denominator else None, np.array(ln)), denominator or 1


def _ratio(number: Any) -> tuple[Any, int]:
    return (number, 1) if isinstance(number, float) else (number.numerator, number.denominator)


def _common_denominator(numbers: list[Any]) -> int:
    """The least, or 0 if it is too long."""
    common = 1
    for denominator in {number.denominator for number in numbers}:
        common = math.lcm(common, denominator)
        if common.bit_length() > MAX_DENOMINATOR_BITS:
            return 0
    return common


def _number(value: Any, entries: Entries, place: int) -> int | Fraction | float:
    """The value as an `int` or a `Fraction` where it is exact, else as a float."""
    number: Any = value.item() if isinstance(value, np.generic) else value
    if isinstance(number, Decimal) and number.is_finite():
        number = Fraction(number)
    if not isinstance(number, Real) or number < 0 or not number < math.inf:
        raise _refusal(entries, place)
    if isinstance(number, Rational):
        return number if isinstance(number, int | Fraction) else Fraction(number)
    if isinstance(number, np.longdouble):  # a float would round it, perhaps to 0 or to a whole number
        return Fraction(*number.as_integer_ratio())
    return int(float(number)) if float(number) < EXACT_FLOATS and float(number).is_integer() else float(number)


def _refusal(entries: Entries, place: int) -> InputError:
    row, column = entries.row_labels[entries.rows[place]], entries.column_labels[entries.columns[place]]
    value = entries.values[place : place + 1].tolist()[0]
    return InputError(
        f"entry ({row}, {column}) of the matrix is {value!r}; entries must be finite, real and at least 0"
    )


def _check_shape(shape: tuple[int, ...], listed: int) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"a permanent needs a square matrix, not one of shape {shape}")
    if shape[0] > MAX_SIZE or listed > MAX_ENTRIES:
        raise InputError(f"the matrix is past the limit of {MAX_SIZE:,} rows and {MAX_ENTRIES:,} entries other than 0")


def _check_type(dtype: np.dtype) -> None:
    if dtype.kind == "c":
        raise InputError("the matrix is complex; entries must be real and at least 0, or their terms could cancel")
    if dtype.kind not in "biufO":
        raise InputError(f"the matrix must hold real numbers, not {dtype}")
