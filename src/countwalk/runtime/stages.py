"""Cuts the moves of a sweep into stages, within which they may be made at once."""

from typing import NamedTuple

import numpy as np

from countwalk.runtime.compiler import kernel

ROUND_COLOURS = 64  # a row notes the colours that have written it in one word

Lists = tuple[np.ndarray, np.ndarray]  # `(start, items)`: list i is `items[start[i]:start[i + 1]]`


class Stages(NamedTuple):
    """Stage s holds the sites `order[marks[s]:marks[s + 1]]`."""

    marks: np.ndarray
    order: np.ndarray


def by_rank(ranks: np.ndarray) -> Stages:
    """A stage for each rank that occurs, lowest first."""
    sizes = np.bincount(ranks)
    return Stages(np.r_[0, np.cumsum(sizes[sizes > 0])], np.argsort(ranks, kind="stable").astype(np.uint32))


def coloured(reads: Lists, writes: Lists, rows: int) -> Stages:
    """Greedy colour classes, such that no site reads a row that another of its class writes.

    That relation must be symmetric, and must hold between any two sites that write the same row.
    """
    reads, writes = ((start.astype(np.int64), items.astype(np.uint32)) for start, items in (reads, writes))
    colours, first = np.full(len(reads[0]) - 1, -1), 0
    while len(waiting := np.flatnonzero(colours < 0)):
        _colour(reads, writes, waiting, first, np.zeros(rows, np.uint64), colours)
        first += ROUND_COLOURS
    return by_rank(colours)


@kernel
def _colour(
    reads: Lists, writes: Lists, sites: np.ndarray, first: int, written: np.ndarray, colours: np.ndarray
) -> None:
    """Give each site the lowest colour of this round that it can take, if there is one."""
    for site in sites:
        taken = np.uint64(0)
        for entry in range(reads[0][site], reads[0][site + 1]):
            taken |= written[reads[1][entry]]
        for colour in range(ROUND_COLOURS if ~taken else 0):  # at a hub nearly every site waits for a later round
            bit = np.uint64(1) << np.uint64(colour)
            if not taken & bit:
                colours[site] = first + colour
                for entry in range(writes[0][site], writes[0][site + 1]):
                    written[writes[1][entry]] |= bit
                break
