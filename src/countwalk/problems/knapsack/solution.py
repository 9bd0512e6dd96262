"""Exact counts and samples: a table over the capacities where they are small, else a diagram of the room left."""

import math
from functools import cached_property

import numpy as np

from countwalk.problems.diagram import LAYER_WORK, Diagram
from countwalk.problems.knapsack.packing import Packing
from countwalk.runtime.job import Job

# The table holds counts as limbs of 32 bits in words of 64, so that 31 items can double them between two carries.
LIMB_BITS, CARRY_PERIOD = 32, 31
MAX_TABLE_WORDS, MAX_TABLE_AXES = 2**25, 16
WORD_WORK, ITEM_WORK = 1.5, 4000
NODE_WORK, ROOM_WORK, BIG_ROOM_WORK = 80, 60, 500  # of a node, and of each constraint's room in 64 bits or beyond
BIT_WORK = 1 / 30  # of adding long integers
MAX_LAYER_ROOMS = 2**22  # sorting more than this at once would hold up a deadline


def table_count(packing: Packing, work: float, job: Job) -> int | None:
    """Cell r holds the number of subsets of the items so far that weigh at most r. None if that is too much work."""
    capacities, size = packing.capacities.tolist(), len(packing.items)
    if not packing.monotone or len(capacities) > MAX_TABLE_AXES or max(capacities, default=math.inf) > MAX_TABLE_WORDS:
        return None
    words = math.prod(capacity + 1 for capacity in capacities) * (1 + _count_bits(packing) // LIMB_BITS)
    if words > MAX_TABLE_WORDS or size * (ITEM_WORK + WORD_WORK * words) > work:
        return None
    table = np.ones((1, *(capacity + 1 for capacity in capacities)), np.uint64)
    # Heavy items come first, which keeps the counts short for longest.
    for done, item in enumerate(packing.weights[:, np.argsort(-packing.bulk)].T.tolist(), 1):
        heavier = (slice(weight, None) for weight in item)
        lighter = (slice(capacity + 1 - weight) for weight, capacity in zip(item, capacities, strict=True))
        table[:, *heavier] += table[:, *lighter].copy()
        if done % CARRY_PERIOD == 0:
            table = _carried(table)
        job.tick(WORD_WORK * words)
    return sum(limb << (LIMB_BITS * place) for place, limb in enumerate(table[:, *capacities].tolist()))


def _count_bits(packing: Packing) -> int:
    """About the length of the count: at most that of (e n / k)^k, where no more than k of the n items fit."""
    size = len(packing.items)
    most = 1 + int((np.sort(packing.weights[0]).cumsum() <= packing.capacities[0]).sum())
    return min(size, math.ceil(most * math.log2(math.e * size / most)))


def _carried(table: np.ndarray) -> np.ndarray:
    carry = np.zeros_like(table[0])
    for limbs in table:
        limbs += carry
        carry = limbs >> np.uint64(LIMB_BITS)
        limbs &= np.uint64(2**LIMB_BITS - 1)
    return np.concatenate([table, carry[None]]) if carry.any() else table


class Rooms:
    """Decides the items from the bulkiest down. A node is the room left in each constraint, up to what can be used.

    With one constraint the last items are not decided in turn: the sums of their subsets are sorted, and a leaf counts
    those within its room. This meeting in the middle doubles the number of items within reach.
    """

    def __init__(self, packing: Packing, work: float, job: Job) -> None:
        self._packing, self._diagram, self._job = packing, Diagram(work, job), job
        self.built = False
        if LAYER_WORK * np.count_nonzero(packing.bulk) > work:
            return
        weighty = np.flatnonzero((packing.weights != 0).any(axis=0))
        self._order = weighty[np.argsort(-packing.bulk[weighty], kind="stable")]
        self._leaves = np.ones(1, np.int64)
        self._tail = np.zeros(1, np.int64)  # the subsets of the last items as bit masks, lightest first
        self.built = self._build()

    def _build(self) -> bool:
        weights = self._packing.weights[:, self._order]
        small = np.abs(weights).sum(axis=1).max(initial=0) < 2**62
        weights = weights.astype(np.int64 if small else object)
        rooms, single = self._packing.capacities.astype(weights.dtype)[:, None], len(weights) == 1
        gains, losses = np.maximum(weights, 0), np.minimum(weights, 0)
        most, least = gains.sum(axis=1, keepdims=True), losses.sum(axis=1, keepdims=True)
        node_work = NODE_WORK + BIT_WORK * len(self._order) + len(weights) * (ROOM_WORK if small else BIG_ROOM_WORK)
        for depth in range(len(self._order)):
            nodes, left = rooms.shape[1], len(self._order) - depth
            layers = max(1, left - nodes.bit_length() * (1 if single else 2))
            if rooms.size > MAX_LAYER_ROOMS or not self._diagram.affords(nodes, node_work, layers):
                return False
            if single and left <= nodes.bit_length():
                self._meet(rooms[0], weights[0, depth:])
                return True
            most, least = most - gains[:, depth, None], least - losses[:, depth, None]
            rooms, children = _merged(np.minimum(np.hstack([rooms, rooms - weights[:, depth, None]]), most), least)
            self._diagram.layers.append(children.reshape(2, nodes))
        self._leaves = np.ones(rooms.shape[1], np.int64)
        return True

    def _meet(self, rooms: np.ndarray, weights: np.ndarray) -> None:
        """Each item doubles the sorted sums, and a stable sort merges the two runs in linear time."""
        sums = np.zeros(1, weights.dtype)
        for place, weight in enumerate(weights):
            sums = np.concatenate([sums, sums + weight])
            self._job.tick()
            order = sums.argsort(kind="stable")
            sums, self._tail = sums[order], np.concatenate([self._tail, self._tail | 1 << place])[order]
        self._leaves = np.empty(len(rooms), np.int64)
        for first, stop in self._job.slices(len(rooms), BIG_ROOM_WORK):
            self._leaves[first:stop] = sums.searchsorted(rooms[first:stop], "right")

    def count(self) -> int:
        return self._diagram.count(self._leaves) << (len(self._packing.items) - len(self._order))

    @cached_property
    def _chances(self) -> list[np.ndarray]:
        return self._diagram.weigh(np.log(self._leaves))[1]

    def sample(self, n: int, random: np.random.Generator) -> np.ndarray:
        head, leaves = self._diagram.descend(self._chances, n, random)
        tail = self._tail[random.integers(self._leaves[leaves])]
        rows = random.integers(2, size=(n, len(self._packing.items)), dtype=np.uint8)  # for the items without weight
        decided = head.shape[1]
        rows[:, self._order[:decided]] = head
        rows[:, self._order[decided:]] = tail[:, None] >> np.arange(len(self._order) - decided) & 1
        return self._packing.restored(rows)


def _merged(rooms: np.ndarray, least: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns that are at least `least`, and the place among them of each column, or -1."""
    alive = np.flatnonzero((rooms >= least).all(axis=0))
    alive = alive[np.lexsort(rooms[:, alive])]
    ranked, fresh = rooms[:, alive], np.ones(len(alive), bool)
    fresh[1:] = (ranked[:, 1:] != ranked[:, :-1]).any(axis=0)
    places = np.full(rooms.shape[1], -1, np.int32)
    places[alive] = fresh.cumsum() - 1
    return ranked[:, fresh], places
