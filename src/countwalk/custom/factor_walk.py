"""The heat-bath walk of a factor model. Row s of a state holds site s of every lane.

At time t a factor's positive entries are raised to the power t, and its zeros are (1 - t)^2. A zero z is met at a rate
in proportion to z, so the variance that it adds to a log weight goes as z'^2 / z, which this choice makes even.
"""

import copy
import math
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numba import uint64

from countwalk.custom.pacing import paced
from countwalk.errors import TargetNotReached
from countwalk.methods.walks import SEGMENTS
from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.job import Job
from countwalk.runtime.noise import uniform

VALUE_WORK, LOOKUP_WORK, SWEEP_WORK = 3, 0.5, 30_000  # of a value's noise, of reading a table, and Python's share
BLOCK_NOISE = 2**15  # numbers drawn at a time, to stay in the cache
BLOCK_FACTORS = 2**15  # weighed between two looks at the deadline
TIE_BREAK = 1e-6  # the scale of noise at which a site takes its best value
CLIMBS, MAX_REPAIRS = 4, 512  # greedy sweeps, and then sweeps that try to mend broken constraints
COOLED_LANES = 64  # of the heavy states: enough for the checks to see them, and few enough to die
NEVER = 1000  # a handicap in ln that no noise makes up for


@helper
def _locate(scopes: Any, factor: int, skipped: int, state: np.ndarray, places: np.ndarray) -> Any:
    """Each lane's place in the factor's table, with the site `skipped` at its first value. Returns its stride."""
    start, sites, strides, offsets = scopes
    places[:] = offsets[factor]
    own = uint64(0)
    for arc in range(start[factor], start[factor + uint64(1)]):
        site, stride = sites[arc], strides[arc]
        if site == skipped:
            own = stride
        else:
            for lane in range(uint64(len(places))):
                places[lane] += stride * state[site, lane]
    return own


@kernel
def _weigh(
    scopes: Any, first: int, stop: int, table: np.ndarray, state: np.ndarray, places: np.ndarray, totals: np.ndarray
) -> None:
    for factor in range(uint64(first), uint64(stop)):
        _locate(scopes, factor, uint64(len(state)), state, places)
        for lane in range(uint64(len(places))):
            totals[lane] += table[places[lane]]


@kernel
def _resample(
    scopes: Any,
    homes: Any,
    table: np.ndarray,
    unset: np.ndarray,
    order: np.ndarray,
    scores: np.ndarray,
    state: np.ndarray,
    places: np.ndarray,
) -> None:
    """Give each site its value of highest log weight plus noise, which for Gumbel noise is a heat-bath move.

    `scores` comes filled with noise. A factor counts from when the last of its `unset` sites has its turn.
    """
    start, factors = homes
    lanes = uint64(len(places))
    for turn in range(len(order)):
        site, score = order[turn], scores[turn]
        for arc in range(start[site], start[site + uint64(1)]):
            factor = factors[arc]
            if unset[factor] > 1:
                unset[factor] -= 1
                continue
            stride = _locate(scopes, factor, site, state, places)
            for value in range(uint64(len(score))):
                for lane in range(lanes):
                    score[value, lane] += table[places[lane] + value * stride]
        state[site] = 0
        for value in range(uint64(1), uint64(len(score))):
            for lane in range(lanes):
                state[site, lane] = value if score[value, lane] > score[0, lane] else state[site, lane]
                score[0, lane] = max(score[0, lane], score[value, lane])


def _gumbel(shape: tuple[int, ...], scale: float, random: np.random.Generator) -> np.ndarray:
    """-scale ln(-ln u), in place, where the logarithm is vectorised. `Generator.gumbel` takes several times as long."""
    noise = uniform(shape, random)
    noise += 2.0**-53  # off zero
    np.log(np.negative(np.log(noise, out=noise), out=noise), out=noise)
    noise *= -scale
    return noise


class FactorWalk:
    """Implements `methods.walks.Walk`."""

    lanes = 256
    pilot_sweeps = 2 * SEGMENTS

    def __init__(
        self, sites: int, values: int, scopes: list[list[int]], offsets: list[int], tables: np.ndarray, job: Job
    ) -> None:
        self._sites, self._values, self._zero, self._job = sites, values, tables == -math.inf, job
        self._logs, self._arities = (
            np.where(self._zero, 0, tables),
            np.array([len(scope) for scope in scopes], np.int64),
        )
        members = np.array([site for scope in scopes for site in scope], np.uint64)
        strides = [values**power for scope in scopes for power in reversed(range(len(scope)))]
        self._scopes = tuple(
            np.array(part, np.uint64) for part in (np.r_[0, self._arities.cumsum()], members, strides, offsets)
        )
        degrees = np.bincount(members.astype(int), minlength=sites)
        factors = np.arange(len(scopes), dtype=np.uint64).repeat(self._arities)[np.argsort(members, kind="stable")]
        self._homes = np.r_[0, degrees.cumsum()].astype(np.uint64), factors
        self._all_set = np.zeros(len(scopes), np.int64)
        self._forbidden = -NEVER - 2 * degrees.max() * np.abs(self._logs).max(initial=0)
        self.ln_start, self.can_die = sites * math.log(values), bool(self._zero.any())
        tops = {first: tables[first:stop].max() for first, stop in pairwise([*sorted(set(offsets)), len(tables)])}
        self._ln_most = self.ln_start + math.fsum(tops[offset] for offset in offsets)
        self.sweep_work = SWEEP_WORK + self.lanes * (values + 1) * (VALUE_WORK * sites + LOOKUP_WORK * len(members))
        self._ln_least = self._ln_found(job)

    def within(self, job: Job) -> Self:
        """A copy that heeds this job's deadline within a sweep, which on a large model takes seconds."""
        watched = copy.copy(self)
        watched._job = job
        return watched

    def levels(self, times: np.ndarray) -> np.ndarray:
        return times

    def start(self, random: np.random.Generator) -> np.ndarray:
        return random.integers(self._values, size=(self._sites, self.lanes), dtype=np.uint8)

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        """Forward: weigh the rise of the level, then resample each site there. Backward: the same, in reverse."""
        way = -1 if backward else 1
        order = np.arange(self._sites, dtype=np.uint64)[::way].copy()
        for old, new in list(pairwise(levels.tolist()))[::way]:
            if backward:
                self._scan(state, new, order, 1, random)
            if new > old:
                fall = 2 * math.log((1 - new) / (1 - old)) if new < 1 else -math.inf
                log_weights += self._total(state, np.where(self._zero, fall, (new - old) * self._logs))
            if not backward:
                self._scan(state, new, order, 1, random)

    def _scan(
        self, state: np.ndarray, level: float, order: np.ndarray, noise: float, random: Any, unset: Any = None
    ) -> None:
        table = np.where(self._zero, 2 * math.log1p(-level) if level < 1 else self._forbidden, level * self._logs)
        lanes, unset = state.shape[1], self._all_set if unset is None else unset
        places, block = np.empty(lanes, np.uint64), max(1, BLOCK_NOISE // (self._values * lanes))
        for first in range(0, len(order), block):
            sites = order[first : first + block]
            scores = _gumbel((len(sites), self._values, lanes), noise, random)
            _resample(self._scopes, self._homes, table, unset, sites, scores, state, places)
            self._job.tick()

    def _total(self, state: np.ndarray, table: np.ndarray) -> np.ndarray:
        totals, places = np.zeros(state.shape[1]), np.empty(state.shape[1], np.uint64)
        for first in range(0, len(self._arities), BLOCK_FACTORS):
            _weigh(self._scopes, first, min(first + BLOCK_FACTORS, len(self._arities)), table, state, places, totals)
            self._job.tick()
        return totals

    def _log_weights(self, state: np.ndarray) -> np.ndarray:
        return self._total(state, np.where(self._zero, -math.inf, self._logs))

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Constant states, and states built greedily site by site, each then moved uphill.

        A lane grown outward from a random site finds a crystal, and in a dense model its first sites pick the phase.
        Half the lanes are built by chance, since the least field would send all greedy ones to the same phase.
        """
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import breadth_first_order

        (start, members, _, _), (homes, factors), sites = self._scopes, self._homes, self._sites
        links = (
            np.r_[factors + np.uint64(sites), members].astype(np.int32),
            np.r_[homes, homes[-1] + start[1:]].astype(np.int32),
        )
        graph = csr_array((np.ones(len(links[0])), *links), shape=(len(links[1]) - 1,) * 2)  # of sites and factors
        state, built = self.start(random), np.zeros((sites, 1), np.uint8)
        constants = random.permutation(self._values)[: self.lanes // 4]
        state[:, : len(constants)] = constants
        for lane in range(len(constants), self.lanes):
            order = random.permutation(sites)
            if lane % 2:
                reached = breadth_first_order(graph, order[0], return_predecessors=False)
                order = np.r_[reached[reached < sites], order[~np.isin(order, reached)]]
            self._scan(built, 1, order.astype(np.uint64), 1 if lane & 2 else TIE_BREAK, random, self._arities.copy())
            state[:, lane] = built[:, 0]
        for sweeps in range(CLIMBS + MAX_REPAIRS):
            self._scan(
                state, 1, random.permutation(sites).astype(np.uint64), TIE_BREAK if sweeps < CLIMBS else 1, random
            )
            if sweeps + 1 == CLIMBS and self.can_die:
                state[:, -COOLED_LANES:] = self._cooled(random)
            alive = np.flatnonzero(self._log_weights(state) > -math.inf)
            if sweeps + 1 >= CLIMBS and len(alive) >= self.lanes // 2:
                break
        if not len(alive):
            raise TargetNotReached("a search found no state of positive weight, so the count may be 0")
        return self.take(state, random.permutation(np.resize(alive, self.lanes)))

    def _cooled(self, random: np.random.Generator) -> np.ndarray:
        """The ends of short anneals, which stay in a disordered phase that climbing would leave.

        Where anneals can die, the checks of samples begin from the heavy states alone, so these must be among them.
        """
        state, order = self.start(random)[:, :COOLED_LANES].copy(), np.arange(self._sites, dtype=np.uint64)
        for level in np.linspace(0, 1, SEGMENTS + 1)[1:].tolist():
            self._scan(state, level, order, 1, random)
        return state

    def _ln_found(self, job: Job) -> float:
        state = self.heavy_states(np.random.default_rng(0), job)
        distinct = {lane.tobytes(): number for number, lane in enumerate(paced(state.T, job))}
        return float(np.logaddexp.reduce(self._log_weights(state)[list(distinct.values())]))

    def ln_bounds(self) -> tuple[float, float]:
        """The states that a search finds all count, and no factor is above the top of its table."""
        return self._ln_least, self._ln_most

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values have no order, so each is a corner of a simplex with edges of length 1."""
        differ = first != second
        return differ.sum(axis=0, dtype=float), differ.sum(axis=1, dtype=float)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return state.take(chosen, axis=1)

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        return state[:, :count].T.copy()
