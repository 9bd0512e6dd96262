"""The heat-bath walk of a hard-core model, along the path of rising fugacity. Row s of a state is site s."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.walks import SEGMENTS
from countwalk.problems.hard_core import tally
from countwalk.runtime import lanes
from countwalk.runtime.job import Job
from countwalk.runtime.stages import Stages
from countwalk.runtime.teams import CPU, Team, Teamed

# A level stands for fugacity f with an error of (1 + f) 2^-64 in ln(1 + f), which up to here is below 1e-10 a site.
MAX_WALKED_FUGACITY = 1e9
SITE_WORK, LINK_WORK = 16, 0.5  # the cost of a site's coin and tally, and of reading one more row
GREEDY_PASSES = 6  # a site is offered with chance 1/32, 1/16, ..., 1, which mimics a random order in every lane
DENSE_CONFLICTS = 8  # a mean number of conflicts above this is dense
BLOCK_ROWS = 4096  # rows unpacked at a time, to stay in the cache
SEARCHED_SITES = 2**16  # with more, a search hardly raises the lower bound of the promising order


class HardCoreWalk(Teamed):
    """Implements `Walk` and `Portable` of `methods.walks`. Sites share one rising fugacity; each stops at its own."""

    ln_start = 0.0  # only the empty set has any weight at fugacity 0
    can_die, waits = False, True
    pilot_sweeps = 2 * SEGMENTS

    _sweep: Callable[..., None]
    _fill: Callable[..., None]

    def __init__(
        self, links: Any, fugacity: np.ndarray, conflicts: np.ndarray, state_rows: int, reads: np.ndarray
    ) -> None:
        """`links` is the graph for the kernels. Each site blocks `conflicts` others, and reads `reads` rows."""
        self._top = float(fugacity.max(initial=0))
        if self._top > MAX_WALKED_FUGACITY:
            raise TargetNotReached(
                f"a fugacity above {MAX_WALKED_FUGACITY:g} is beyond the walks; only the exact method can take it"
            )
        self.fugacity, self.conflicts, self.sites, self._state_rows = fugacity, conflicts, len(fugacity), state_rows
        self.caps = _as_levels(fugacity)
        self.links, self._reads = links, reads
        self.cpu_work = SITE_WORK * (self.sites + 20) + LINK_WORK * int(reads.sum())
        self.footprint = 4 * state_rows * lanes.VECTOR_BYTES  # bounds, their doubts, and a state
        self._join(CPU)

    def _join(self, team: Team) -> None:
        self.team = team.staged(self.sites, lambda: self._stages)
        self.tables, self.lanes = self.team.keep((self.links, self.caps)), team.copies * lanes.BIT_LANES
        self.sweep_work, count = (
            self.team.work(self.cpu_work, SITE_WORK + LINK_WORK * self._reads),
            self.team.stage_count,
        )
        self._strides: np.ndarray | None = None
        if self.sites and self.conflicts.mean() > DENSE_CONFLICTS:
            self._strides = np.flatnonzero(np.gcd(np.arange(count), count) == 1)

    @cached_property
    def _stages(self) -> Stages:
        return self.colour_classes()

    @abstractmethod
    def colour_classes(self) -> Stages:
        """Sets of sites of which none blocks another."""

    @abstractmethod
    def greedy_orders(self) -> Iterator[np.ndarray]:
        """Orders of the sites, besides `promising_order`, in which a greedy pass may find a heavy phase."""

    @abstractmethod
    def cliques(self) -> np.ndarray:
        """A group number for each site, such that sites of one group exclude one another."""

    def levels(self, times: np.ndarray) -> np.ndarray:
        """Even steps in ln(f + knee): linear while sites hardly meet, then geometric."""
        knee = 1 / (1 + self.conflicts.max(initial=0))
        exact = _as_levels(np.where(times < 1, knee * np.expm1(times * math.log1p(self._top / knee)), self._top))
        exact = np.minimum(np.maximum.accumulate(exact), self.caps.max(initial=0))
        # A level with fewer binary digits has a cheaper coin. Round down by less than the step that led to it.
        steps = np.diff(exact, prepend=exact[:1]) >> np.uint64(1)
        spare = np.where(times * SEGMENTS % 1 == 0, 0, np.frexp(steps.astype(float))[1]).astype(np.uint64)
        return np.maximum.accumulate(exact >> spare << spare)

    def fugacities(self, levels: np.ndarray) -> np.ndarray:
        return np.where(levels == self.caps.max(initial=0), self._top, levels / (~levels + 1.0))

    def start(self, random: np.random.Generator | None = None) -> np.ndarray:
        return self.team.zeros((self._state_rows, self.team.words), np.uint64)

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        team, scans, ledger = self.team, self._scans(levels, backward, random), tally.new_ledger(self.team)
        with team.holding(state) as held:
            team.run(self._sweep, self.tables, team.stages, held, levels, backward, scans, ledger, team.seeds(random))
        log_weights += tally.by_lane(team, ledger)

    def _scans(self, levels: np.ndarray, backward: bool, random: np.random.Generator) -> np.ndarray:
        """The first stage and the stride of each sweep. The lanes share them, and are independent given them.

        An anneal is smoothest in a fixed order. But then the place that a site gives up goes to the next site of its
        clique, a drift that mixes large cliques slowly and hides memory from the checks of samples. So at a fixed level
        sweeps take a random direction, or in a dense graph a random stride. A scan and its reverse are equally likely.
        """
        sweeps, last = len(levels) - 1, max(0, self.team.stage_count - 1)
        directions = np.array([[0, 1], [last, last]], np.uint64)
        if levels[0] != levels[-1]:
            return directions[np.full(sweeps, int(backward))]
        if self._strides is None:
            return directions[random.integers(2, size=sweeps)]
        firsts, strides = random.integers(last + 1, size=sweeps), random.choice(self._strides, sweeps)
        return np.column_stack([firsts, strides]).astype(np.uint64)

    def promising_order(self) -> np.ndarray:
        """Sites by what they add for each site that they block, best first."""
        return np.argsort(-np.log1p(self.fugacity) / (1 + self.conflicts), kind="stable")

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        state = self._greedy_sets(random, job)
        return state if self.team.copies == 1 else np.tile(state, self.team.copies)

    def _greedy_sets(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Maximal sets. Most lanes grow from a first site of their own, which in a dense graph picks the phase."""
        state, own_lane = self._empty_sets(), lanes.pack(np.eye(lanes.BIT_LANES, dtype=np.uint8))
        orders = [self.promising_order()]
        for order in self.greedy_orders():
            orders.append(order)
            job.tick()
        seeded = np.arange(len(orders), lanes.BIT_LANES)
        if self.sites:
            firsts = orders[0][np.linspace(0, self.sites - 1, len(seeded)).round().astype(int)]
            self._add(state, firsts, own_lane[seeded], job)
        for lane, order in enumerate(orders):
            self._add(state, order, np.bitwise_or.reduce(own_lane[lane :: 4 * len(orders)], keepdims=True), job)
        for halvings in reversed(range(GREEDY_PASSES)):
            words = random.bit_generator.random_raw((halvings, min(self.sites, BLOCK_ROWS), lanes.WORDS))
            self._add(state, random.permutation(self.sites), np.bitwise_and.reduce(words), job)
        return state

    def _empty_sets(self) -> np.ndarray:
        return lanes.zeros((self._state_rows, lanes.WORDS), np.uint64)

    def _add(self, state: np.ndarray, order: np.ndarray, offers: np.ndarray, job: Job) -> None:
        order = order[self.caps[order] > 0].astype(np.uint32)
        for first, stop in job.slices(len(order), self.cpu_work / (self.sites + 1)):
            self._fill(self.links, state, order[first:stop], offers)

    def ln_bounds(self) -> tuple[float, float]:
        """Every subset of a greedy set counts, and no set holds two sites of a clique."""
        if self.sites > SEARCHED_SITES:
            state, tried = self._empty_sets(), [0]
            self._add(state, self.promising_order(), np.ones((1, lanes.WORDS), np.uint64), Job())
        else:  # the set from the promising order, and the largest
            state = self._greedy_sets(np.random.default_rng(0), Job())
            tried = [0, int(tally.count_by_lane(state[: self.sites]).argmax())]
        gains = np.log1p(self.fugacity)
        low = max(gains[state[: self.sites, lane // 64] >> np.uint64(lane % 64) & 1 == 1].sum() for lane in tried)
        return float(low), float(np.log1p(np.bincount(self.cliques(), self.fugacity)).sum())

    def walked_fugacity(self) -> np.ndarray:
        """A fugacity too small for any coin is 0."""
        return self.fugacity * (self.caps > 0)

    def sizes(self, state: np.ndarray) -> np.ndarray:
        return tally.count_by_lane(state, self.team, self.sites)

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        differ = self.team.fetch(first)[: self.sites] ^ self.team.fetch(second)[: self.sites]
        return tally.count_by_lane(differ, self.team), np.bitwise_count(differ) @ np.ones(self.team.words, np.float32)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        state, taken = self.team.fetch(state), lanes.zeros(state.shape, np.uint64)
        for first in range(0, len(state), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            taken[block] = lanes.pack(lanes.unpack(state[block]).take(chosen, axis=1))
        return taken

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        """Transposing bytes and then splitting them moves an eighth of what the other order would."""
        length = -(-count // 8)
        rows, octets = np.empty((length, 8, self.sites), np.uint8), self.team.fetch(state).view(np.uint8)
        for first in range(0, self.sites, BLOCK_ROWS):
            block = slice(first, min(first + BLOCK_ROWS, self.sites))
            by_lane = np.ascontiguousarray(octets[block, :length].T)
            for bit in range(8):
                np.minimum(by_lane & 1 << bit, 1, out=rows[:, bit, block])
        return rows.reshape(8 * length, self.sites)[:count]


def _as_levels(fugacity: np.ndarray) -> np.ndarray:
    """2^64 f / (1 + f). The smaller of the two chances is the one that a float holds to full precision."""
    smaller = np.ldexp(np.minimum(fugacity, 1) / (1 + fugacity), 64).astype(np.uint64)
    return np.where(fugacity <= 1, smaller, -smaller)
