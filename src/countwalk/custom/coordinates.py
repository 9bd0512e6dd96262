"""Numbers that describe an arbitrary state, for the checks to look for memory in."""

import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from numbers import Real
from typing import Any

import numpy as np

from countwalk.custom.pacing import paced
from countwalk.runtime.job import Job

BUCKETS = 31  # into which the items of a set are hashed
REMEMBERED = 4096  # states, since a check asks about each several times
MASK_BITS, MAX_BITS = 8, 1024  # an integer in a tuple is taken for a set of bits from the first length on
HUGE = 1e300  # a larger integer would overflow a float


class Coordinates:
    """A state's log weight, its length and its entries, each squashed into [0, 1] about where the examples lie.

    An integer may stand for a set of bits, whose size shows only the highest few, so its bits are entries too.
    """

    def __init__(self, examples: Sequence[Hashable], log_weight: Callable[[Any], float], job: Job) -> None:
        columns = list(zip_longest(*map(_entries, examples), fillvalue=0))
        self._log_weight, self._width, self._job = log_weight, len(columns), job
        self._bits = [
            (place, bit)
            for place, length in enumerate(max(_whole(entry).bit_length() for entry in column) for column in columns)
            if self._width == 1 or length >= MASK_BITS
            for bit in range(min(length, MAX_BITS))
        ]
        self._known: dict[Hashable, list[float]] = {}
        table = self._table(examples)
        self._centre, self._scale = np.median(table, axis=0), np.where(np.ptp(table, 0) > 0, np.ptp(table, 0) / 2, 1)

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return 0.5 + np.arctan((self._table(states) - self._centre) / self._scale) / np.pi

    def _table(self, states: Iterable[Hashable]) -> np.ndarray:
        if len(self._known) > REMEMBERED:
            self._known = {}
        return np.array([self._known.get(state) or self._describe(state) for state in paced(states, self._job)])

    def _describe(self, state: Hashable) -> list[float]:
        entries = list(_entries(state))
        shown = [*entries[: self._width], *[0] * (self._width - len(entries))]
        sizes = (float(max(-HUGE, min(HUGE, entry))) for entry in shown)
        bits = (_whole(shown[place]) >> bit & 1 for place, bit in self._bits)
        row = self._known[state] = [self._log_weight(state), len(entries), *sizes, *bits]
        return row


def _whole(entry: Any) -> int:
    return int(entry) if isinstance(entry, int | np.integer) else 0


def _entries(state: Any) -> Iterator[Any]:
    if isinstance(state, int | float | Real):
        yield state
    elif isinstance(state, str):
        yield from map(ord, state)
    elif isinstance(state, tuple | bytes):
        for part in state:
            yield from _entries(part)
    elif isinstance(state, frozenset):
        yield from np.bincount([_digest(item) % BUCKETS for item in state] or [BUCKETS], minlength=BUCKETS)[:BUCKETS]
    else:
        yield _digest(state)


def _digest(item: Any) -> int:
    """Unlike `hash`, the same in every process."""
    return zlib.crc32(repr(item).encode())
