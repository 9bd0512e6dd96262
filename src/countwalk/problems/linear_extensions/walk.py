"""The walk on a poset's order polytope, whose volume is the number of linear extensions over n!.

Row v of a state holds element v's coordinates. docs/linear-extensions.md proves that it meets its contract.
"""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.walks import SEGMENTS
from countwalk.problems.linear_extensions import kernels
from countwalk.problems.linear_extensions.box import Chains
from countwalk.problems.linear_extensions.coupling import MonotoneCoupling
from countwalk.problems.linear_extensions.inputs import as_arcs
from countwalk.problems.linear_extensions.kernels import LANES, TOP
from countwalk.problems.linear_extensions.poset import Poset, as_poset, packed
from countwalk.problems.linear_extensions.windows import WindowPath
from countwalk.runtime import lanes
from countwalk.runtime.job import Job
from countwalk.runtime.stages import Stages, by_rank
from countwalk.runtime.teams import CPU, Team, Teamed

MAX_WALKED = 32_768  # elements; `ln_excess` is then 1/8, and a smaller eps is refused
ELEMENT_WORK, COVER_WORK, PASS_WORK = 11, 2, 50  # of a sweep, fitted to timings
# Log weights have a variance of 1 or less after depth * (0.1 n + 1.5 depth) sweeps. The second term is a few
# relaxation times of a long chain: a shorter pilot sees too little of the variance.
PILOT_PER_ELEMENT, PILOT_PER_LEVEL = 0.1, 1.5
ROUNDING = 1e-12  # relative room for the rounding of sums of logarithms


class WindowWalk(Teamed):
    """Implements `Walk`, `Coupled`, `OnGrid` and `Portable` of `methods.walks`."""

    can_die, waits = False, True
    precision = 2.0**-23  # factors are multiplied in single precision

    def __init__(self, poset: Poset, indices: np.ndarray) -> None:
        n = len(poset)
        if n > MAX_WALKED:
            raise TargetNotReached(
                f"the walk's 32-bit coordinates resolve {MAX_WALKED:,} elements, not {n:,}; "
                "beyond that only the exact method applies"
            )
        self._poset, self._indices = poset, indices
        self._diagram = *packed(poset.below), *packed(poset.above)
        self._path = WindowPath(poset)
        self.ln_start = math.lgamma(n + 1) + float(np.log(self._path.widths).sum())
        # The grid has more points than the polytope has volume: the walk's ln Z is ln(count) plus at most this.
        self.ln_excess = n * (n - 1) / (2 * (TOP + 1))
        self.cpu_work = float(ELEMENT_WORK * n + COVER_WORK * len(poset.covers) + PASS_WORK)
        depth = self._path.depth
        self.pilot_sweeps = SEGMENTS + math.ceil(depth * (PILOT_PER_ELEMENT * n + PILOT_PER_LEVEL * depth))
        self.footprint = 3 * n * kernels.ROW_VECTORS * lanes.VECTOR_BYTES  # two bounds and a state
        self._join(CPU)

    def _join(self, team: Team) -> None:
        self.team = team.staged(len(self._poset), self._antichains)
        self._tables, self.lanes = self.team.keep((self._diagram, self._path.box)), team.copies * LANES
        links = np.diff(self._diagram[0]) + np.diff(self._diagram[2])
        self.sweep_work = self.team.work(self.cpu_work, ELEMENT_WORK + COVER_WORK / 2 * links)

    def _antichains(self) -> Stages:
        """The elements by the longest chain below them."""
        return by_rank(Chains(self._poset).longest(np.ones(len(self._poset)))[0].astype(int))

    @classmethod
    def specimen(cls) -> Self:
        return cls(*as_poset(as_arcs([(0, 2), (1, 2), (1, 3), (2, 4), (3, 4), (3, 5)])))

    def levels(self, times: np.ndarray) -> np.ndarray:
        return self._path.levels(times)

    def start(self, random: np.random.Generator) -> np.ndarray:
        state = self.team.zeros((len(self._poset), self.lanes), np.uint32)
        self.team.run(kernels.scatter, self._tables, state, self.team.seeds(random))
        return state

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        team, passes, shape = self.team, self._path.passes(levels), (self.team.size, self.lanes)
        ledger = team.scratch(shape, np.float32), team.scratch(shape, float), team.scratch(shape, float)
        with team.holding(state) as held:
            team.run(kernels.anneal, self._tables, team.stages, passes, backward, held, ledger, team.seeds(random))
        log_weights += team.total(ledger[2])

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Orders that schedule tasks of random lengths, then settled at the target. A convex body hides no phase."""
        n, chains = len(self._poset), Chains(self._poset)
        state = np.zeros((n, LANES), np.uint32)
        for lane in range(LANES):
            job.tick()
            before, after = chains.longest(random.exponential(size=n))
            state[np.argsort(before - after, kind="stable"), lane] = np.sort(random.integers(TOP, size=n))
        state = lanes.copy(np.tile(state, self.team.copies))
        for first, stop in job.slices(self.pilot_sweeps, self.sweep_work):
            self.sweep(state, np.full(stop - first + 1, self._path.last_level), False, np.zeros(self.lanes), random)
        return state

    def ln_bounds(self) -> tuple[float, float]:
        """The box lies inside the polytope, and the polytope inside that of any forest of its covers."""
        ln_orders = math.lgamma(len(self._poset) + 1)
        high = ln_orders - max(_ln_hooks(self._poset), _ln_hooks(self._poset.dual()))
        return max(self.ln_start - ROUNDING * ln_orders, 0.0), high + ROUNDING * ln_orders

    def couplings(self) -> Iterator[MonotoneCoupling]:
        yield MonotoneCoupling(self._tables, self.team, self._path.widths, self.sweep_work)

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = np.square(np.subtract(self.team.fetch(first), self.team.fetch(second), dtype=float) / TOP)
        return squares.sum(axis=0), squares.sum(axis=1)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return lanes.copy(self.team.fetch(state)[:, chosen])

    def untied(self, state: np.ndarray) -> np.ndarray:
        return np.count_nonzero(np.diff(np.sort(self.team.fetch(state).T)) == 0, axis=1) == 0

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        """The elements by coordinate. The sort is stable, so ties fall in topological order."""
        return self._indices[np.argsort(self.team.fetch(state)[:, :count].T, axis=1, kind="stable")]


def _ln_hooks(poset: Poset) -> float:
    """Hang each element on the last that it covers. That forest has n! / (product of subtree sizes) extensions."""
    sizes = [1] * len(poset)
    for v in reversed(range(len(poset))):
        if poset.below[v]:
            sizes[poset.below[v][-1]] += sizes[v]
    return math.fsum(map(math.log, sizes))
