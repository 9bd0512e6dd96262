"""Where samples go as they are drawn."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from countwalk.errors import InputError
from countwalk.results.samples import Samples

MAX_CELLS = 10**10  # that are held in memory
REMEDY = "stream them to a file with output= (-o on the command line), or draw fewer"


class Sink(Protocol):
    count: int  # of the samples taken in so far

    def add(self, piece: Samples) -> None:
        """Take in all of a few samples, or none of them."""

    def withdraw(self) -> None:
        """Forget the samples so far. Raises `TargetNotReached` if they cannot be taken back."""

    def finish(self, record: Samples) -> Samples:
        """Put the samples, or what is known of them, in a record that has the other fields."""


class Memory:
    """Holds up to n rows."""

    def __init__(self, n: int, sites: int) -> None:
        self._n, self._size = n, f"{n:,} samples of {sites:,} entries"
        if n * max(1, sites) > MAX_CELLS:
            raise InputError(f"{self._size} are past the limit of {MAX_CELLS:,} entries in memory; {REMEDY}")
        self.count, self._rows = 0, np.empty((0, sites), np.uint8)

    def add(self, piece: Samples) -> None:
        if self.count == 0:
            try:
                self._rows = np.empty((self._n, piece.rows.shape[1]), piece.rows.dtype)
            except MemoryError:
                raise InputError(f"{self._size} do not fit in memory; {REMEDY}") from None
        self._rows[self.count : self.count + len(piece)] = piece.rows
        self.count += len(piece)

    def withdraw(self) -> None:
        self.count = 0

    def finish(self, record: Samples) -> Samples:
        return replace(record, held=self._rows[: self.count])
