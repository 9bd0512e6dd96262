"""Real points from many Markov chains at once, thinned until successive points are nearly independent.

A pilot doubles the thinning until the chains forget within a few draws; it is also the burn-in, and is thrown away.
Points are then drawn in rounds, and each round must pass the checks before any of it is handed over.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.devices import is_on_gpu, on_host, place
from countwalk.methods.method import Block, Declined, Method
from countwalk.methods.rows import watched
from countwalk.results.checks import Check
from countwalk.runtime import lanes
from countwalk.runtime.job import SECOND, Job
from countwalk.stats.autocorrelation import mixing

MIN_CHAINS, MIN_BATCHES = 64, 2  # enough chains to compare, and a batch for a second thread
MAX_CHAINS, DRAWS_PER_CHAIN = 2048, 512  # more chains are used only while burn-in stays a small part of each chain
MIN_DRAWS = 32  # of a pilot or a round; with fewer, the least of many estimates of the ESS is mostly noise
PILOT_TIME = 3.0  # the autocorrelation time, in draws, at which the pilot has lasted ten of them
THINNING_TIMES = 1.4  # autocorrelation times of the slowest coordinate between draws; the ESS is then about 0.9 n
TIME_LIMIT, RHAT_LIMIT = 4.0, 1.15  # for chains thinned as planned, many standard errors away even in the least round
ROUND_CELLS, ROUND_WORK = 2**22, 10 * SECOND
GPU_DRAWS_PER_CHAIN, GPU_ROUND_CELLS = 64, 2**24  # a card is quick only with many chains
ROUND_SHARE = 1 / 16  # of max_time, since a deadline loses the round that it cuts
MAX_THINNING, MAX_PILOT_WORK = 2**16, 2000 * SECOND


class Chains(Protocol):
    """A batch of independent chains whose stationary distribution is the target. It never changes: threads share it."""

    lanes: int
    step_work: float  # of one step of all the lanes; a step may be a whole sweep

    def start(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """A new state: an array of numbers that only the chains can read."""

    def draw(self, state: np.ndarray, count: int, thinning: int, random: np.random.Generator, job: Job) -> np.ndarray:
        """Move `state` by `count * thinning` steps, ticking the job, and record it after every `thinning`.

        The result is (count, lanes, coordinates), in coordinates of the chains' choice, best ones that round the body.
        """

    def points(self, draws: np.ndarray) -> np.ndarray:
        """Rows of recorded coordinates as rows of `np.asarray(samples)`."""


@runtime_checkable
class Chained(Protocol):
    """A problem with chains of real points. Its `samples_type` is `results.points.Points`."""

    chain_methods: tuple[str, ...]  # the names that it offers; `auto` takes the first

    def chains(self, method: str, job: Job) -> Chains: ...


class ChainSamples(Method):
    name = "hit-and-run"

    @staticmethod
    def applies(problem: Any, sampling: bool) -> bool:
        return sampling and isinstance(problem, Chained)

    def blocks(self, n: int) -> Iterator[Block]:
        offered = self.problem.chain_methods
        self.name = offered[0] if self.request.method == "auto" else self.request.method
        if self.name not in offered:
            raise Declined(f"{type(self.problem).__name__} has no {self.name} walk; try {' or '.join(offered)}")
        if self.request.proven:
            raise Declined("no proof is in reach for these chains; without asking for one you get empirical samples")
        ensemble = _Ensemble(self.problem.chains(self.name, self.job), n, len(self.problem.labels), self.job)
        thinning, drawn = ensemble.burn_in(), 0
        effective, rhats = np.zeros((2, len(self.problem.labels)))
        self.job.phase("sampling", math.ceil(n / ensemble.size) * ensemble.work(thinning))
        round_work = min(ROUND_WORK, ROUND_SHARE * self.job.pressing_budget)
        while drawn < n:
            most = min(ROUND_CELLS / ensemble.size / len(effective), round_work / ensemble.work(thinning))
            left = math.ceil((n - drawn) / ensemble.size)
            count = max(MIN_DRAWS, math.ceil(left / max(1, left // max(MIN_DRAWS, most))))
            points = ensemble.points(ensemble.draw(count, thinning))
            efficiency, rhat = watched(self.job, points.size, mixing, points)
            checks = (
                Check("R-hat", float(rhat.max()), RHAT_LIMIT, "the chains disagree"),
                Check("autocorrelation", float(1 / efficiency.min()), TIME_LIMIT, "the chains remember their past"),
            )
            if failure := next((check for check in checks if not check.passed), None):
                thinning = ensemble.doubled(thinning, failure)
                continue
            rows = points.reshape(-1, len(effective))[: n - drawn]
            # Rows from different chains are independent, so a round cut to its first draw has full efficiency.
            effective = effective + len(rows) * (efficiency if n > ensemble.size else 1)
            drawn, rhats = drawn + len(rows), np.maximum(rhats, rhat)
            details = {"chains": ensemble.size, "efficiency": effective / drawn, "rhats": rhats}
            yield Block(rows, "empirical", checks, details)


class _Ensemble:
    """The batches of chains, whose number depends on the number of samples and never on the threads."""

    def __init__(self, chains: Chains, n: int, coordinates: int, job: Job) -> None:
        least = max(MIN_BATCHES, math.ceil(MIN_CHAINS / chains.lanes))
        wanted = min(MAX_CHAINS, n // DRAWS_PER_CHAIN, ROUND_CELLS // (MIN_DRAWS * coordinates))
        batches = max(least, wanted // (MIN_BATCHES * chains.lanes) * MIN_BATCHES)
        if job.device == "cuda":  # never by `auto`: the host's checks of the points would use up what the card saves
            wanted = max(MIN_CHAINS, min(n // GPU_DRAWS_PER_CHAIN, GPU_ROUND_CELLS // (MIN_DRAWS * coordinates)))
            if is_on_gpu(wide := place(chains, job, lambda walk: max(wanted / walk.lanes, walk.lanes / wanted))):
                chains, batches = wide, math.ceil(MIN_CHAINS / wide.lanes)
        self.size = batches * chains.lanes
        self._chains, self._job, self._batch = chains, job, partial(_moved, chains)
        self._states: list[np.ndarray | None] = [None] * batches

    def work(self, thinning: int) -> float:
        """Of one draw from every chain."""
        return len(self._states) * thinning * self._chains.step_work

    def draw(self, count: int, thinning: int) -> np.ndarray:
        items, work = [(state, count, thinning) for state in self._states], count * thinning * self._chains.step_work
        states, draws = zip(*self._job.share("chain draws", self._batch, items, work), strict=True)
        self._states = list(states)
        return np.concatenate(draws, axis=1)

    def points(self, draws: np.ndarray) -> np.ndarray:
        points = watched(self._job, draws.size, self._chains.points, draws.reshape(-1, draws.shape[2]))
        return points.reshape(len(draws), self.size, -1)

    def burn_in(self) -> int:
        """Returns the thinning. Distances are judged too, as chains that spread from one start agree in mean."""
        self._job.phase("burning in")
        thinning = 1
        while True:
            draws = self.draw(MIN_DRAWS, thinning)
            time = self._slowest(draws)
            if time <= PILOT_TIME:
                distances = np.abs(draws - draws.mean(axis=(0, 1)))
                overall = distances.sum(axis=2, keepdims=True)
                time = max(time, *map(self._slowest, (distances, overall, self.points(draws))))
            check = Check("autocorrelation", time, PILOT_TIME, "the chains remember their past")
            if check.passed:
                return max(1, round(THINNING_TIMES * time * thinning))
            thinning = self.doubled(thinning, check)

    def doubled(self, thinning: int, failure: Check) -> int:
        cap = max(MAX_PILOT_WORK, self._job.budget if self._job.budget < math.inf else 0)
        if 2 * thinning > MAX_THINNING or MIN_DRAWS * self.work(2 * thinning) > cap:
            raise TargetNotReached(
                f"the walks do not mix: with {thinning:,} steps between draws, {failure.complaint} ({failure.name}: "
                f"{failure.statistic:.3g}, limit {failure.limit:.3g}); try coordinates in which the body is rounder"
            )
        return 2 * thinning

    def _slowest(self, draws: np.ndarray) -> float:
        """The longest autocorrelation time, in draws. It is endless if no chain moved."""
        if (draws[0] == draws[-1]).all():
            return math.inf
        return float(1 / watched(self._job, draws.size, mixing, draws).efficiency.min())


def _moved(
    chains: Chains, item: tuple[np.ndarray | None, int, int], job: Job, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A batch's new state, and its draws. A batch with no state yet starts here, where its device is."""
    state, count, thinning = item
    state = lanes.copy(on_host(chains, chains.start(random, job)) if state is None else state)
    return state, chains.draw(state, count, thinning, random, job)
