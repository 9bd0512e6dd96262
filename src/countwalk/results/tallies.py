"""What marginals need to know of any number of samples, gathered a piece at a time in memory that does not grow."""

from collections import Counter
from collections.abc import Hashable
from typing import Protocol

import numpy as np

from countwalk.errors import InputError

FOLDED_CELLS = 4096  # NumPy sums columns quickly only if the rows are long, so short ones are laid end to end
MAX_TABLE = 4_000**2  # entries; the four arrays of the marginals then take half a gigabyte
MAX_STATES = 10**6  # distinct ones, of about a hundred bytes each


class Tally(Protocol):
    def add(self, rows: np.ndarray) -> None:
        """Take in at least one row."""


class Sums:
    """The sum of each column."""

    def __init__(self, sites: int) -> None:
        self._hits: np.ndarray | None = np.zeros(sites, np.int64)

    def add(self, rows: np.ndarray) -> None:
        if self._hits is not None and rows.dtype.kind in "biu":
            self._hits += _column_sums(rows, np.int64)
        else:
            self._hits = None

    @property
    def hits(self) -> np.ndarray:
        if self._hits is None:
            raise InputError("these samples are not rows of 0 and 1, so their marginals need another samples_type")
        return self._hits


class Table:
    """How often each column holds each of the values 0 to `values` - 1."""

    def __init__(self, sites: int, values: int) -> None:
        self._shape, self._offsets = (sites, values), values * np.arange(sites)
        self._hits = np.zeros(sites * values, np.int64) if sites * values <= MAX_TABLE else None

    def add(self, rows: np.ndarray) -> None:
        if self._hits is not None:
            np.add.at(self._hits, (rows + self._offsets).ravel(), 1)

    @property
    def hits(self) -> np.ndarray:
        if self._hits is None:
            raise InputError(
                f"a table of probabilities is limited to {MAX_TABLE:,} entries, not {self._shape[0]:,} by "
                f"{self._shape[1]:,}; work from the samples themselves"
            )
        return self._hits.reshape(self._shape)


class Moments:
    """Each column's mean and sum of squared deviations, merged by the formula of Chan, Golub and LeVeque.

    They are taken of the offsets from the first row, so that a small body far from the origin loses no digits.
    """

    def __init__(self, sites: int) -> None:
        self._count = 0
        self._origin, self._mean, self.squares = np.zeros((3, sites))

    def add(self, rows: np.ndarray) -> None:
        if self._count == 0:
            self._origin[:] = rows[0]
        offsets = rows - self._origin
        mean = _column_sums(offsets, float) / len(rows)
        offsets -= mean
        shift, share = mean - self._mean, len(rows) / (self._count + len(rows))
        self.squares += np.einsum("ij,ij->j", offsets, offsets) + shift * shift * self._count * share
        self._mean += shift * share
        self._count += len(rows)

    @property
    def mean(self) -> np.ndarray:
        return self._origin + self._mean


class Census:
    """How often each state was drawn, where a row holds one hashable state."""

    def __init__(self) -> None:
        self._counts: Counter[Hashable] | None = Counter()

    def add(self, rows: np.ndarray) -> None:
        if self._counts is not None:
            self._counts.update(rows[:, 0].tolist())
            if len(self._counts) > MAX_STATES:
                self._counts = None

    @property
    def counts(self) -> Counter[Hashable]:
        if self._counts is None:
            raise InputError(f"marginals are limited to {MAX_STATES:,} distinct states; work from the samples")
        return self._counts


def _column_sums(rows: np.ndarray, dtype: type) -> np.ndarray:
    sites = rows.shape[1]
    fold = FOLDED_CELLS // max(1, sites)
    if fold < 2 or len(rows) < fold or sites == 0:
        return rows.sum(axis=0, dtype=dtype)
    folded, left = np.split(rows, [len(rows) - len(rows) % fold])
    sums = folded.reshape(-1, fold * sites).sum(axis=0, dtype=dtype)
    return sums.reshape(fold, sites).sum(axis=0) + left.sum(axis=0, dtype=dtype)
