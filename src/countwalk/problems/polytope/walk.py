"""Hit-and-run along the axes of a framed body: chains for samples, and Gaussian cooling for the volume."""

import math
from typing import Self

import numpy as np
from scipy.special import ndtri

from countwalk.methods.walks import SEGMENTS
from countwalk.problems.polytope import kernels
from countwalk.problems.polytope.algebra import PRODUCT_WORK
from countwalk.problems.polytope.body import Body
from countwalk.problems.polytope.frames import NEGLIGIBLE, sweep_work
from countwalk.problems.polytope.kernels import LANES
from countwalk.runtime import lanes
from countwalk.runtime.job import Job
from countwalk.runtime.stages import by_rank
from countwalk.runtime.teams import CPU, Team, Teamed

OUTSIDE = 1e-10  # at most this share of the first Gaussian lies outside the body
FLAT = 0.03  # the precision, for coordinates of variance 1, below which cooling is linear in time and not geometric
LAST_WIDTH = 1e24  # a Gaussian so wide is uniform on any rounded body, far beyond the precision of a double
RIM = 0.99  # of the way to the boundary
SAFE_MARGIN = 1e-3  # a slack hundreds of times its drift; a point with a smaller one is checked in double precision


class HitAndRun(Teamed):
    """Implements `Walk`, `Portable` and `Chains` of the methods. A state is (coordinate, lane)."""

    can_die = waits = False

    def __init__(self, body: Body, ln_bounds: tuple[float, float]) -> None:
        self._body, self._ln_bounds, self._poles = body, ln_bounds, body.poles
        self._table = _table(self._poles)
        self._rounding = float(np.abs(self._poles).sum(axis=1).max()) * 2.0**-24  # of a slack, per unit of |z|
        self.cpu_work = sweep_work(self._poles)
        self.pilot_sweeps = SEGMENTS + body.dimension // 2
        nearest = 1 / np.linalg.norm(self._poles, axis=1).max()
        self._deviation = float(nearest / -ndtri(OUTSIDE / len(body.b)))
        self.ln_start = body.ln_unit + body.dimension / 2 * math.log(2 * math.pi * self._deviation**2)
        self.footprint = 2 * sum(self._poles.shape) * lanes.VECTOR_BYTES  # a state and its slacks
        self._join(CPU)

    def _join(self, team: Team) -> None:
        """Any two moves may share a slack, so a whole sweep is one site, and the team has one member."""
        self.team = team.staged(1, lambda: by_rank(np.zeros(1, int)))
        self._tables, self.lanes = team.keep(self._table), team.copies * LANES
        self.sweep_work = self.step_work = self.team.work(self.cpu_work)

    @classmethod
    def specimen(cls) -> Self:
        facets = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 1], [-1, -1, -1], [1, -2, 0], [0, 1, 2]], float)
        return cls(Body(facets, np.ones(6), np.zeros(3), np.eye(3), 0.0, np.arange(6)), (-math.inf, math.inf))

    def levels(self, times: np.ndarray) -> np.ndarray:
        """The widths w of the densities exp(-|z|^2 / w)."""
        precisions = FLAT * np.expm1(math.log1p(1 / (2 * self._deviation**2 * FLAT)) * (1 - times))
        return 1 / np.maximum(precisions, 1 / LAST_WIDTH)

    def start(self, random: np.random.Generator, job: Job | None = None) -> np.ndarray:
        state = self._rows(self._body.dimension)
        self.team.run(kernels.scatter, state, self._deviation, self.team.seeds(random))
        return state

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        team, slacks, chance = self.team, self._rows(len(self._poles)), self._chance(len(levels) - 1, random)
        row = (self.lanes,)
        ledger = team.scratch((2, self.lanes), np.float32), team.scratch(row, float), team.scratch(row, float)
        with team.holding(state) as held:
            team.run(kernels.cool, self._tables, held, slacks, levels, backward, ledger, chance)
        log_weights += team.fetch(ledger[2])

    def draw(self, state: np.ndarray, count: int, thinning: int, random: np.random.Generator, job: Job) -> np.ndarray:
        team, slacks = self.team, self._rows(len(self._poles))
        records = team.scratch((count, self.lanes, len(state)), np.float32), self._rows(count)
        with team.holding(state) as held:
            for first, stop in job.slices(count, thinning * self.step_work):
                for begun, ended in job.slices(thinning, self.step_work):  # several only if the draws come one by one
                    chance = self._chance((stop - first) * (ended - begun), random)
                    team.run(kernels.roam, self._tables, held, slacks, first, stop, records, chance)
        draws, margins = map(team.fetch, records)
        points, close = draws.reshape(-1, len(state)), np.flatnonzero(margins < SAFE_MARGIN)
        for first, stop in job.slices(len(close), PRODUCT_WORK * self._poles.size):
            points[close[first:stop]] = self._inside(points[close[first:stop]])
        return draws

    def points(self, draws: np.ndarray) -> np.ndarray:
        return self._body.points(draws)

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Points pushed out to the rim and left to settle there. A convex body hides no phase, only far corners."""
        state = self.team.fetch(self.start(random))
        self.draw(state, 1, self.pilot_sweeps, random, job)
        state *= RIM / (self._poles @ state).max(axis=0)
        self.draw(state, 1, self.pilot_sweeps, random, job)
        return state

    def ln_bounds(self) -> tuple[float, float]:
        return self._ln_bounds

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, second = self.team.fetch(first), self.team.fetch(second)
        squares = np.square((np.tanh(first, dtype=float) - np.tanh(second, dtype=float)) / 2)
        return squares.sum(axis=0), squares.sum(axis=1)

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return lanes.copy(self.team.fetch(state)[:, chosen])

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        return self.points(self._inside(self.team.fetch(state)[:, :count].T))

    def _inside(self, z: np.ndarray) -> np.ndarray:
        """The same points, but any that single precision left a hair outside is drawn in, with room to round it."""
        reach = (z @ self._poles.T).max(axis=1, keepdims=True)
        return z / np.maximum(reach + self._rounding * np.abs(z).max(axis=1, keepdims=True), 1)

    def _chance(self, sweeps: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The order of the sites in each sweep, which the lanes share, and the lanes' streams."""
        orders = np.zeros((sweeps, self._body.dimension), np.uint32)
        kernels.shuffle(orders, random.bit_generator.random_raw(1)[0])
        return orders, self.team.seeds(random)

    def _rows(self, count: int) -> np.ndarray:
        return self.team.zeros((count, self.lanes), np.float32)


def _table(poles: np.ndarray) -> tuple[np.ndarray, ...]:
    sites, sides, rows = np.nonzero(np.stack([poles.T > NEGLIGIBLE, poles.T < -NEGLIGIBLE], axis=1))
    starts = np.searchsorted(2 * sites + sides, np.arange(2 * poles.shape[1] + 1))
    values = poles[rows, sites]
    return starts.astype(np.uint64), rows.astype(np.uint32), *np.array([values, 1 / np.abs(values)], np.float32)
