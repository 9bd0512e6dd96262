"""Independent items, tilted toward light sets. docs/knapsack.md has the argument.

For multipliers theta >= 0, item i has the price t_i = theta . w_i and is packed with chance 1 / (1 + exp(t_i)). A set
x is then drawn with chance exp(-t . x) / M, where M is the product of the 1 + exp(-t_i). One that fits has
t . x <= theta . c, so its weight exp(t . x - theta . c) is at most 1, and the count is M exp(theta . c) times the mean
weight. Any theta is valid. The best makes that bound least, and centres each binding load on its capacity.
"""

import math

import numpy as np

from countwalk.methods.bounded import Draw, picked
from countwalk.problems.knapsack import kernels
from countwalk.problems.knapsack.packing import Packing
from countwalk.runtime import lanes
from countwalk.runtime.job import Job

PRICE_UNIT = 2.0**-24  # prices are whole multiples of this, so that their sums are exact
MAX_PRICE = 20  # every item keeps a chance that a 64-bit coin holds to ten digits
RARE_PRICE = 4.5  # above it an item is in about five lanes of a block, and finding those beats tossing for all
MAX_MULTIPLIER = 1e6  # of a row whose largest weight is 1; the best is infinite when no set fits with room to spare
COARSE_BITS = 62  # loads are first added up to this many bits
DRAW_ITEMS, MAX_BLOCKS = 2048, 16  # a draw has more blocks of lanes when there are few items
COIN_WORK, ADD_WORK, SKIP_WORK, LANE_WORK, DRAW_WORK = 25, 30, 3, 5, 50_000
EXACT_WORK = 30  # of one weight of a load that is added up in full


def multipliers(packing: Packing, job: Job) -> np.ndarray:
    """The theta that makes the bound least, for the scaled rows. The problem is convex and smooth."""
    weights, capacities = packing.scaled
    if (weights.sum(axis=1) <= 2 * capacities).all():
        return np.zeros(len(capacities))
    from scipy.optimize import minimize

    def ln_bound(theta: np.ndarray) -> tuple[float, np.ndarray]:
        job.tick()
        prices = theta @ weights
        chances = np.exp(-np.logaddexp(0, prices))
        return np.logaddexp(0, -prices).sum() + theta @ capacities, capacities - weights @ chances

    start, box = np.zeros(len(capacities)), [(0, MAX_MULTIPLIER)] * len(capacities)
    return minimize(ln_bound, start, jac=True, method="L-BFGS-B", bounds=box, options={"ftol": 1e-12}).x.clip(0)


class Tilted:
    """Implements `methods.bounded.Trials`."""

    def __init__(self, packing: Packing, rival_work: float, job: Job) -> None:
        (weights, capacities), theta, size = packing.scaled, multipliers(packing, job), len(packing.items)
        self._packing, self.rival_work, self.ln_floor = packing, rival_work, packing.ln_floor
        job.tick()
        ideal = theta @ weights
        units = np.floor(ideal.clip(-MAX_PRICE, MAX_PRICE) / PRICE_UNIT)
        prices = units * PRICE_UNIT
        # No set that fits costs more than the ceiling. It allows for prices that were raised, and for the floats.
        rounding = 2.0**-50 * (size + len(theta)) * float(theta @ (np.abs(weights).sum(axis=1) + np.abs(capacities)))
        self._ceiling = float(theta @ capacities + np.maximum(prices - ideal, 0).sum()) + rounding
        self.ln_bound = math.fsum(np.logaddexp(0, -prices)) + self._ceiling
        rarer = np.ldexp(1 / (1 + np.exp(np.abs(prices))), 64).astype(np.uint64)
        self._thresholds = np.where(prices < 0, -rarer, rarer)
        self._hazards = np.logaddexp(0, -prices)
        self._rare, self._common = np.flatnonzero(prices > RARE_PRICE), np.flatnonzero(prices <= RARE_PRICE)

        # With weights cut to their leading bits, a load is low by less than one unit an item.
        self._rows, shifts = np.tile(units.astype(np.int64), (1 + len(theta), 1)), np.empty(len(theta), object)
        for number, row in enumerate(packing.weights):
            shifts[number] = max(0, sum(map(abs, row)).bit_length() - COARSE_BITS)
            self._rows[1 + number] = row >> shifts[number]
            job.tick()
        self._possible = (packing.capacities >> shifts).astype(np.int64)[:, None]
        self._certain = self._possible - size * (shifts > 0)[:, None]
        self._blocks = min(MAX_BLOCKS, 1 + DRAW_ITEMS // (1 + size))
        rows, rare_heads = len(self._rows), lanes.BIT_LANES * float(self._hazards[self._rare].sum())
        block_work: float = (COIN_WORK + ADD_WORK * rows) * len(self._common) + LANE_WORK * rows * lanes.BIT_LANES
        block_work += SKIP_WORK * len(self._rare) + (COIN_WORK + rows) * rare_heads
        self._work = DRAW_WORK + self._blocks * block_work

    def draw(self, random: np.random.Generator) -> Draw:
        size, rows, trials = len(self._thresholds), len(self._rows), self._blocks * lanes.BIT_LANES
        bits = np.empty((self._blocks, size, lanes.WORDS), np.uint64)
        sums, seeds = lanes.zeros((rows, trials), np.int64), lanes.stream_seeds(random)
        entries, totals = self._rows.view(np.uint64), sums.view(np.uint64)
        kernels.toss(self._common, self._thresholds, entries, bits, bits.view(np.uint8), totals, seeds)
        kernels.sprinkle(self._rare, self._hazards, entries, bits, totals, lanes.stream_seeds(random))
        fits = (sums[1:] <= self._possible).all(axis=0)
        doubtful = np.flatnonzero(fits & (sums[1:] > self._certain).any(axis=0))
        fits[doubtful] = [self._packing.fits(row.view(bool)) for row in picked(bits, doubtful)]
        weights = np.zeros(trials)
        weights[fits] = np.exp(sums[0, fits] * PRICE_UNIT - self._ceiling)
        work = self._work + EXACT_WORK * len(doubtful) * self._packing.weights.size
        return Draw(weights, lambda which: self._packing.restored(picked(bits, which)), work)
