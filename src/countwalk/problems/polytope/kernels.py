"""Coordinate hit-and-run in `poles @ z <= 1`, for a row of walks in step, in single precision.

A table holds the poles by column, each column's positive entries first: `starts` has two marks for each, and an entry
has its row, its value and the size of its inverse. The slacks 1 - poles @ z are kept beside the point.
"""

import math
from typing import Any

import numpy as np
from numba import float32, uint32, uint64

from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.streams import open_stream, uniforms
from countwalk.runtime.teams import lane_at, own_lanes
from countwalk.runtime.vectors import any_set, join, load, spread, sqrt, store, to_float32, view, where

LANES = 32
REFRESH = 16  # sweeps between fresh slacks; they drift by about 1e-7 times the root of their updates
FLUSH = 16  # sites whose factors are multiplied in single precision
LARGE_PRODUCT = 1e200  # leaves room for any single-precision factor
MULTIPLIER = 6364136223846793005  # Knuth's, modulo 2^64
FAR, TINY = 1e15, 1e-30
ROOT_HALF_BITS, ONE_BITS = 0x3F3504F3, 0x3F800000


@helper
def _row(array: np.ndarray, row: Any) -> Any:
    return join(load(array, uint64(2) * uint64(row)), load(array, uint64(2) * uint64(row) + uint64(1)))


@helper
def _put(array: np.ndarray, row: Any, value: Any) -> None:
    store(array, uint64(2) * uint64(row), value)


@helper
def _every(value: float) -> Any:
    return join(spread(float32(value)), spread(float32(value)))


@helper
def _minus_log(u: Any) -> Any:
    """With u = 2^k m and m within a factor root 2 of 1, ln m = 2 atanh((m - 1) / (m + 1)), to 3e-8 in four terms."""
    bits = view(u, uint32) + (ONE_BITS - ROOT_HALF_BITS)
    m = view((bits & 0x7FFFFF) + ROOT_HALF_BITS, float32)
    t = (m - 1) / (m + 1)
    s = t * t
    return (127 - to_float32(bits >> 23)) * math.log(2) - t * (2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7))))


@helper
def _reach(table: Any, slacks: np.ndarray, mark: int) -> Any:
    """How far a move can go before one of the rows between two marks stops it."""
    starts, rows, _, inverses = table
    reach = _every(FAR)
    for entry in range(starts[mark], starts[mark + 1]):
        reach = min(reach, _row(slacks, rows[entry]) * inverses[entry])
    return max(reach, 0)


@helper
def _charge(table: Any, slacks: np.ndarray, site: int, move: Any) -> None:
    starts, rows, values, _ = table
    for entry in range(starts[2 * site], starts[2 * site + 2]):
        row = rows[entry]
        _put(slacks, row, _row(slacks, row) - move * values[entry])


@helper
def _refresh(table: Any, state: np.ndarray, slacks: np.ndarray) -> None:
    for row in range(len(slacks)):
        _put(slacks, row, _every(1))
    for site in range(len(state)):
        _charge(table, slacks, site, _row(state, site))


@helper
def _uniforms(stream: Any) -> Any:
    first, stream = uniforms(stream)
    second, stream = uniforms(stream)
    return join(first, second), stream


@kernel
def shuffle(orders: np.ndarray, key: int) -> None:
    """A new order for each sweep. In a fixed one, sites that share a slack pass it along, and long waves hardly fade.

    Every order is valid, so a congruential generator is enough.
    """
    for sweep in range(uint64(len(orders))):
        for place in range(uint64(orders.shape[1])):
            key = key * uint64(MULTIPLIER) + uint64(1)
            other = (key >> uint64(32)) * (place + uint64(1)) >> uint64(32)
            orders[sweep, place] = orders[sweep, other]
            orders[sweep, other] = place


@kernel
def scatter(state: np.ndarray, deviation: float, seeds: np.ndarray) -> None:
    """Independent Gaussian coordinates, by Marsaglia's polar method."""
    stream = open_stream(seeds)
    for site in range(len(state)):
        x, square = _every(1), _every(1)
        while any_set(square >= 1):
            u, stream = _uniforms(stream)
            v, stream = _uniforms(stream)
            u, v, waiting = 2 * u - 1, 2 * v - 1, square >= 1
            x, square = where(waiting, u, x), where(waiting, u * u + v * v, square)
        _put(state, site, x * sqrt(2 * _minus_log(square) / square) * deviation)


@kernel
def roam(table: Any, state: np.ndarray, slacks: np.ndarray, first: int, stop: int, records: Any, chance: Any) -> None:
    """Uniform sweeps, shared evenly among draws `first` to `stop`. A draw is each lane's point and least slack."""
    (orders, seeds), (draws, margins) = chance, records
    stream, sweeps = open_stream(seeds), len(orders) // (stop - first)
    for draw in range(first, stop):
        for sweep in range((draw - first) * sweeps, (draw - first + 1) * sweeps):
            if sweep % REFRESH == 0:
                _refresh(table, state, slacks)
            for site in orders[sweep]:
                up, down = _reach(table, slacks, 2 * site), _reach(table, slacks, 2 * site + 1)
                fractions, stream = _uniforms(stream)
                move = fractions * (up + down) - down
                _put(state, site, _row(state, site) + move)
                _charge(table, slacks, site, move)
        least = _every(FAR)
        for row in range(len(slacks)):
            least = min(least, _row(slacks, row))
        _put(margins, draw, least)
        for place in own_lanes(LANES):
            lane = lane_at(place)
            for column in range(uint64(len(state))):
                draws[draw, lane, column] = state[column, lane]


@kernel
def cool(
    table: Any, state: np.ndarray, slacks: np.ndarray, widths: np.ndarray, backward: bool, ledger: Any, chance: Any
) -> None:
    """One sweep between each two widths w of the density exp(-|z|^2 / w), as docs/polytopes.md describes.

    Factors are held as their excess over 1, so that thousands of small ones lose nothing to single precision.
    """
    (orders, seeds), (partial, products, log_weights) = chance, ledger
    stream, sites, sweeps, zero = open_stream(seeds), len(state), len(widths) - 1, _every(0)
    for place in own_lanes(LANES):
        products[lane_at(place)] = 1.0
    for sweep in range(sweeps):
        if sweep % REFRESH == 0:
            _refresh(table, state, slacks)
        level = sweeps - 1 - sweep if backward else sweep
        old, new = widths[level], widths[level + 1]
        growth, shrink = _every(math.sqrt(new / old) - 1), _every(old / new if backward else 1.0)
        excess, squares = zero, zero
        for step in range(sites):
            site = orders[sweep, step]
            z = _row(state, site)
            high, low = z + _reach(table, slacks, 2 * site), z - _reach(table, slacks, 2 * site + 1)
            fractions, stream = _uniforms(stream)
            depth, central = _minus_log(fractions), high * low < 0
            half = sqrt(where(central, z * z * shrink + depth * old, z * z + depth * new))
            more = where(central, half * growth, zero)
            top, bottom = min(high, half), max(low, zero - half)
            above, below = min(high - top, more), min(bottom - low, more)
            excess += (above + below) / max(top - bottom, TINY) * (excess + 1)
            if not backward:
                top, bottom = top + above, bottom - below
            fractions, stream = _uniforms(stream)
            moved = bottom + fractions * (top - bottom)
            squares += where(central, zero, moved * moved if backward else z * z)
            _put(state, site, moved)
            _charge(table, slacks, site, moved - z)
            if step % FLUSH == FLUSH - 1 or step == sites - 1:
                _put(partial, 0, excess)
                _put(partial, 1, squares)
                _settle(partial, 1 / old - 1 / new, products, log_weights)
                excess, squares = zero, zero
    for place in own_lanes(LANES):
        log_weights[lane_at(place)] += math.log(products[lane_at(place)])


@helper
def _settle(partial: np.ndarray, cooling: float, products: np.ndarray, log_weights: np.ndarray) -> None:
    large = False
    for place in own_lanes(LANES):
        lane = lane_at(place)
        products[lane] *= 1.0 + partial[0, lane]
        log_weights[lane] += cooling * partial[1, lane]
        large |= products[lane] > LARGE_PRODUCT
    if large:
        for place in own_lanes(LANES):
            log_weights[lane_at(place)] += math.log(products[lane_at(place)])
            products[lane_at(place)] = 1.0
