"""A partial order, held as its Hasse diagram."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from countwalk.errors import InputError
from countwalk.problems.graph import Network
from countwalk.problems.linear_extensions.inputs import label_order

REACH_BITS = 4096  # targets whose reachability is tracked at a time, so memory is 512 bytes an element and not n^2
SHOWN_CYCLE = 20  # elements of a cycle that a message prints


@dataclass(frozen=True, eq=False)
class Poset:
    """Elements 0 to n - 1, numbered in a topological order. `above[u]` lists the elements that cover u."""

    above: list[list[int]]

    def __len__(self) -> int:
        return len(self.above)

    @cached_property
    def below(self) -> list[list[int]]:
        """The elements that each one covers, in rising order."""
        below: list[list[int]] = [[] for _ in self.above]
        for u, successors in enumerate(self.above):
            for v in successors:
                below[v].append(u)
        return below

    @cached_property
    def covers(self) -> np.ndarray:
        """The pairs (u, v) in which v covers u, by rising u."""
        start, successors = packed(self.above)
        return np.column_stack([np.repeat(np.arange(len(self)), np.diff(start)), successors])

    @property
    def height(self) -> int:
        """The number of elements in a longest chain."""
        chains: list[int] = []
        for predecessors in self.below:
            chains.append(1 + max(map(chains.__getitem__, predecessors), default=0))
        return max(chains, default=0)

    def induced(self, elements: Sequence[int]) -> "Poset":
        """The order among rising `elements`, which must include whatever lies between two of them."""
        number = {element: position for position, element in enumerate(elements)}
        return Poset([[number[v] for v in self.above[u] if v in number] for u in elements])

    def dual(self) -> "Poset":
        """The reversed order, in which element v has the number n - 1 - v."""
        last = len(self) - 1
        return Poset([[last - u for u in predecessors] for predecessors in reversed(self.below)])


def packed(lists: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """`(start, items)`, both uint32: list v is `items[start[v]:start[v + 1]]`."""
    return np.cumsum([0, *map(len, lists)]).astype(np.uint32), np.fromiter(chain.from_iterable(lists), np.uint32)


def as_poset(network: Network) -> tuple[Poset, np.ndarray]:
    """The order that the arcs generate, and for each of its elements the index of the label.

    Elements are numbered by the longest chain below them and then by label. Redundant arcs change neither.
    """
    n, pairs = len(network.labels), np.asarray(network.pairs, np.int64).reshape(-1, 2)
    if pairs.size and not 0 <= pairs.min() <= pairs.max() < n:
        raise InputError(f"a pair names an element outside the {n:,} that have labels")
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    successors = _successors(n, pairs)
    depths, unplaced = _depths(successors)
    if unplaced.any():
        raise InputError(_describe([network.labels[v] for v in _cycle(pairs[unplaced[pairs].all(axis=1)])]))
    by_label = np.array(label_order(network.labels), np.int64)
    indices = by_label[np.argsort(depths[by_label], kind="stable")]
    return Poset(_transitive_reduction(n, np.argsort(indices)[pairs], depths[indices])), indices.astype(np.int32)


def _successors(n: int, pairs: np.ndarray) -> list[list[int]]:
    """The distinct heads of each element's arcs, in rising order."""
    keys = np.sort(pairs[:, 0] * n + pairs[:, 1])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    heads = np.arange(n).astype(object)[keys % max(n, 1)].tolist()  # shared integer objects take a fifth of the memory
    return [heads[first:stop] for first, stop in pairwise(np.searchsorted(keys, np.arange(n + 1) * n).tolist())]


def _depths(successors: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """By Kahn's algorithm, the longest path to each element, and a mask of those on or after a cycle."""
    waiting = np.bincount(packed(successors)[1], minlength=len(successors)).tolist()
    depths, queue = [0] * len(successors), [v for v, count in enumerate(waiting) if not count]
    for u in queue:  # the queue is in order of depth, so the last predecessor to leave it is a deepest one
        for v in successors[u]:
            waiting[v] -= 1
            if not waiting[v]:
                depths[v] = depths[u] + 1
                queue.append(v)
    return np.array(depths, np.int64), np.array(waiting, bool)


def _cycle(pairs: np.ndarray) -> list[int]:
    """A cycle, from its first-named element, among arcs each of whose tails is also a head."""
    predecessor = dict(zip(pairs[::-1, 1].tolist(), pairs[::-1, 0].tolist(), strict=True))
    element = min(predecessor)
    visited: dict[int, int] = {}
    while element not in visited:
        visited[element] = len(visited)
        element = predecessor[element]
    cycle = list(visited)[visited[element] :][::-1]
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def _describe(cycle: Sequence[object]) -> str:
    names = [str(label) for label in cycle[:SHOWN_CYCLE]]
    if len(cycle) > SHOWN_CYCLE:
        names.append(f"({len(cycle) - SHOWN_CYCLE:,} more)")
    return f"{' -> '.join([*names, names[0]])} is a cycle, so no order respects every pair; remove one of its arcs"


def _transitive_reduction(n: int, pairs: np.ndarray, depths: np.ndarray) -> list[list[int]]:
    """The covers among arcs that all point to higher numbers."""
    above = _successors(n, pairs)
    tails, heads = pairs.T
    # A redundant arc skips a level, and has a rival at both ends. No arc of a forest or a graded order does both.
    suspect = (depths[heads] > depths[tails] + 1) & (np.bincount(tails)[tails] > 1) & (np.bincount(heads)[heads] > 1)
    lowest_tail = np.full(n // REACH_BITS + 1, n)
    np.minimum.at(lowest_tail, heads[suspect] // REACH_BITS, tails[suspect])
    for block, lowest in enumerate(lowest_tail.tolist()):
        first, stop = block * REACH_BITS, min((block + 1) * REACH_BITS, n)
        _drop_redundant(above, reversed(range(lowest, stop)), first, stop)
    return above


def _drop_redundant(above: list[list[int]], falling: Iterable[int], first: int, stop: int) -> None:
    """Drop each arc from one of `falling` to an element of `range(first, stop)` that a longer path reaches too."""
    reach = [0] * len(above)  # bit v - first is set if the element is v or precedes it
    for u in falling:
        reached, kept = 0, []
        for v in above[u]:  # in rising order, so any other path to v has been seen
            if not (first <= v < stop and reached >> v - first & 1):
                reached |= reach[v]
                kept.append(v)
        above[u], reach[u] = kept, reached | 1 << u - first if u >= first else reached
