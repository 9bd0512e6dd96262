"""Rows of samples on their way from a batch to the caller: small in transit, and a bounded piece at a time."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from countwalk.runtime.job import Job

Outcome = TypeVar("Outcome")
Packed = tuple[np.ndarray, int, int]  # the rows or a flat array of their bits, and their shape

PIECE_CELLS = 2**22  # a few milliseconds of array work
MIN_PIECE = 64  # rows, over which a draw from the exact method's tables spreads its fixed cost
MAX_PIECE = 2**16  # short rows cost more than their entries say, and a deadline loses the piece that it cuts
WATCHED_CELLS = 2**20  # array work on fewer entries is over too soon to hold up a deadline


def piece_rows(sites: int) -> int:
    return min(MAX_PIECE, max(MIN_PIECE, PIECE_CELLS // max(1, sites)))


def pack(rows: np.ndarray) -> Packed:
    """Rows of 0 and 1 take one bit for each entry."""
    binary = rows.dtype == np.uint8 and rows.max(initial=0) <= 1
    return np.packbits(rows) if binary else rows, len(rows), rows.shape[1]


def unpack(packed: Packed) -> Iterator[np.ndarray]:
    """The rows, in pieces that are not empty."""
    cells, count, sites = packed
    step = piece_rows(sites) // 8 * 8  # so that each piece begins on a byte
    for first in range(0, count, step):
        size = min(step, count - first)
        if cells.ndim == 1:
            yield np.unpackbits(cells[first * sites // 8 :], count=size * sites).reshape(size, sites)
        else:
            yield cells[first : first + size]


def watched(job: Job, cells: int, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Do array work on so many entries where the job can stop waiting for it."""
    return job.caller(cells > WATCHED_CELLS)(function, *arguments)
