"""The units of variables that their rows, and not their bounds, show to be small.

Were such a variable left in a unit far above its size, the other terms of its rows would pass for rounding.
"""

import numpy as np

from countwalk.problems.polytope.matrices import Entries, maxima
from countwalk.runtime.job import Job

STEP = 1e3  # a smaller change of a size may be just the gain around a cycle of rows, and is not made
SMALL, SMALL_IF_BOUNDED = 1e-6, 1e-10  # of a unit: above this a size leaves it as it is, which does no harm
LARGEST = 1e100  # of a guess, so that its products are finite
SPREADING_ROUNDS, SHRINKING_ROUNDS = 50, 8  # a size or a limit passes through one row in each
RUNAWAY_ROUNDS = 3  # if all sizes still grow after these, they feed each other and would go on to the largest


def fitted_units(
    entries: Entries, sides: np.ndarray, equality: np.ndarray, box: np.ndarray, units: np.ndarray, job: Job
) -> np.ndarray:
    """`units`, with those lowered that are far above the size of their variable. The rows have several variables."""
    sides = np.abs(sides)
    sizes = _spread(entries, sides, box, job)
    sizes[(sizes == 0) & box.any(axis=0)] = np.inf  # nothing tells
    for _ in range(SHRINKING_ROUNDS):
        job.tick()
        room, limits = _room(entries, sides, sizes), np.abs(box)
        for side, stops in enumerate((entries.data < 0, entries.data > 0)):
            stops |= equality[entries.row]
            np.minimum.at(limits[side], entries.col[stops], room[stops])
        shrinking = limits.max(axis=0) < sizes / STEP
        if not shrinking.any():
            break
        sizes[shrinking] = limits.max(axis=0)[shrinking]
    job.tick()
    # A variable that must be zero has no size, and gets a unit in which it outweighs no row.
    room, modest = _room(entries, sides, sizes), units.copy()
    np.minimum.at(modest, entries.col[room > 0], room[room > 0])
    sizes = np.where(sizes > 0, sizes, modest)
    small = np.where(np.isinf(box).any(axis=0), SMALL, SMALL_IF_BOUNDED)
    return np.where(sizes < small * units, sizes, units)


def _spread(entries: Entries, sides: np.ndarray, box: np.ndarray, job: Job) -> np.ndarray:
    """A generous guess at each size: a variable that lacks a bound may have to balance any of its rows."""
    sizes, loose = np.abs(box).max(axis=0, where=np.isfinite(box), initial=0), np.isinf(box).any(axis=0)
    for done in range(loose.sum()):
        job.tick()
        needed = maxima(entries.col, np.minimum(_room(entries, sides, sizes), LARGEST), len(sizes))
        growing = loose & (needed / STEP > sizes)
        if not growing.any():
            break
        if done == SPREADING_ROUNDS or (done >= RUNAWAY_ROUNDS and growing[loose].all()):
            return np.where(loose, LARGEST, sizes)
        sizes[growing] = needed[growing]
    return sizes


@np.errstate(over="ignore")
def _room(entries: Entries, sides: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each entry, the size at which its variable matches the largest of the other terms and the side."""
    rows, magnitudes = entries.row, np.abs(entries.data)
    terms, first, second = magnitudes * sizes[entries.col], sides.copy(), sides.copy()
    np.maximum.at(first, rows, terms)
    leads = terms == first[rows]
    leads &= np.bincount(rows[leads], minlength=len(sides))[rows] == 1
    np.maximum.at(second, rows[~leads], terms[~leads])
    return np.where(leads, second[rows], first[rows]) / magnitudes
