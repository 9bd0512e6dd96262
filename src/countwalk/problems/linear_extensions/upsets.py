"""The exact programme: take away a down-set one minimal element at a time, and count the orders of the up-set left.

    e(U) = sum of e(U - v) over the minimal v of U          if U is connected,
    e(U) = |U|! times the product of e(C) / |C|!            over its components C otherwise.

Splitting into components, after Kangas and others (2016), spares most up-sets of a sparse order. An up-set is held
as a bit mask together with its minimal elements.
"""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass

from countwalk.problems.linear_extensions.poset import Poset
from countwalk.problems.programme.budget import TooCostly
from countwalk.runtime.job import SLICE_WORK, Job

Upset = tuple[int, tuple[int, ...]]

MAX_BYTES = 2**30  # for all the tables of one reduction
ENTRY_BYTES = 170  # for a table entry, besides the digits of its key and its count
ENTRY_WORK, MINIMAL_WORK = 1_000, 250  # to visit an up-set, and for each of its minimal elements; fitted to timings
DOUBLING_BITS = 1_500  # masks of this length double those prices


@dataclass
class Budget:
    """The work and the memory that are left."""

    work: float
    job: Job
    bytes: float = MAX_BYTES
    _unreported: float = 0

    def spend(self, work: float) -> None:
        self.work -= work
        if self.work < 0:
            raise TooCostly
        self._unreported += work
        if self._unreported > SLICE_WORK:
            self.job.tick(self._unreported)
            self._unreported = 0


def visit_work(n: int, minimals: float) -> float:
    """The cost of one up-set with so many minimal elements, in a poset of n elements."""
    return (ENTRY_WORK + MINIMAL_WORK * minimals) * (1 + n / DOUBLING_BITS)


class Upsets:
    """The moves between the up-sets of a poset."""

    def __init__(self, poset: Poset) -> None:
        self.size, self._above = len(poset), poset.above
        self.cones = _closures(poset.above, reversed(range(self.size)))  # each element with all that follow it
        self.ideals = _closures(poset.below, range(self.size))  # and with all that precede it
        self._earlier = [ideal ^ 1 << v for v, ideal in enumerate(self.ideals)]
        self.whole: Upset = (1 << self.size) - 1, tuple(v for v in range(self.size) if not poset.below[v])

    def with_minimals(self, members: int, candidates: Iterable[int]) -> Upset:
        """The up-set of a mask, all of whose minimal elements are among `candidates`."""
        earlier = self._earlier
        return members, tuple([v for v in candidates if not earlier[v] & members and members >> v & 1])

    def without(self, upset: Upset, place: int) -> Upset:
        """The up-set without its minimal element at that place in the tuple."""
        members, minimals = upset
        members ^= 1 << minimals[place]
        others = minimals[:place] + minimals[place + 1 :]
        for v in self._above[minimals[place]]:
            if not self._earlier[v] & members:
                others += (v,)
        return members, others

    def components(self, upset: Upset) -> list[Upset]:
        """Two minimal elements are in one component if a sequence of overlapping cones joins theirs."""
        cones, found, left = self.cones, [], list(upset[1])
        while left:
            inside = [left.pop()]
            members, before = cones[inside[0]], 0
            while left and members != before:
                before, apart = members, []
                for v in reversed(left):  # passes alternate in direction, so a path is crossed in one or two
                    if cones[v] & members:
                        members |= cones[v]
                        inside.append(v)
                    else:
                        apart.append(v)
                left = apart
            found.append((members, tuple(inside)))
        return found


def _closures(neighbours: list[list[int]], order: Iterable[int]) -> list[int]:
    """For each element, the mask of all that it reaches. `order` has an element's neighbours before it."""
    masks = [0] * len(neighbours)
    for u in order:
        mask = 1 << u
        for v in neighbours[u]:
            mask |= masks[v]
        masks[u] = mask
    return masks


class Programme:
    """The number of linear extensions of each up-set that the recursion meets. Raises `TooCostly`."""

    def __init__(self, upsets: Upsets, budget: Budget) -> None:
        self.upsets = upsets
        # Keys are bytes: integers hash modulo 2^61 - 1, where long runs of ones collide all the time.
        self._key_bytes = upsets.size // 8 + 1
        self._counts: dict[bytes, int] = {}
        self.bytes = 0
        stack, count = [self._visit(upsets.whole, budget)], None
        while stack:
            try:
                stack.append(self._visit(stack[-1].send(count), budget))  # type: ignore[arg-type]
                count = None
            except StopIteration as finished:
                stack.pop()
                count = finished.value
        self.count = self.count_of(upsets.whole[0])

    def key(self, members: int) -> bytes:
        return members.to_bytes(self._key_bytes)

    def count_of(self, members: int) -> int:
        return self._counts[self.key(members)]

    def _visit(self, upset: Upset, budget: Budget) -> Generator[Upset, int, int]:
        """One step of the recursion, which yields in place of calling itself so that its depth has no limit."""
        upsets, known, key_bytes = self.upsets, self._counts.get, self._key_bytes
        members, minimals = upset
        budget.spend(visit_work(upsets.size, len(minimals)))
        components = upsets.components(upset)
        if len(components) == 1:
            count = 0
            for place, v in enumerate(minimals):
                count += known((members ^ 1 << v).to_bytes(key_bytes)) or (yield upsets.without(upset, place))
        else:
            count, placed = 1, 0
            for component in components:
                size = component[0].bit_count()
                placed += size
                count *= math.comb(placed, size) * (known(component[0].to_bytes(key_bytes)) or (yield component))
        self._counts[members.to_bytes(key_bytes)] = count
        self.bytes += ENTRY_BYTES + key_bytes + count.bit_length() // 7
        if self.bytes > budget.bytes:
            raise TooCostly
        return count
