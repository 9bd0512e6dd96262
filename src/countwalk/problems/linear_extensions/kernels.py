"""Heat-bath moves on the order-preserving maps from a poset to the integers 0 to `TOP`, 64 walks at a time.

A row holds one element's coordinate in every lane. `tables` is `((below_start, below, above_start, above), box)`.
The stages are antichains in a topological order.
"""

import math
from typing import Any

import numpy as np
from numba import float32, uint32, uint64

from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.streams import fair_bits, open_stream
from countwalk.runtime.teams import barrier, lane_at, member, members, own_lanes, own_places, site_at, stage_count
from countwalk.runtime.vectors import any_set, high_product, join, load, spread, store, to_float32, view

ROW_VECTORS = 4  # enough to hide the cost of the loops over neighbours, and few enough to stay in registers
LANES = 16 * ROW_VECTORS
TOP = 2**32 - 2  # so that the number of points in any interval fits 32 bits
WHOLE_RANGE = 2**32 - 1  # as a cell's mask

# One factor is below 2^32, so a float32 product that is banked past 2^64 cannot overflow, nor a float64 past 2^664.
MAX_EXCESS = 2.0**64
MAX_BANKED = 2.0**664
LN_MAX_BANKED = math.log(MAX_BANKED)


@helper
def _row(array: np.ndarray, number: int) -> Any:
    first = uint64(number) * uint64(ROW_VECTORS)
    low = join(load(array, first), load(array, first + uint64(1)))
    return join(low, join(load(array, first + uint64(2)), load(array, first + uint64(3))))


@helper
def _filled(scalar: Any) -> Any:
    half = join(spread(scalar), spread(scalar))
    return join(half, half)


@helper
def _fractions(stream: Any) -> Any:
    """A row of uniform 32-bit integers, each standing for itself divided by 2^32."""
    a, stream = fair_bits(stream)
    b, stream = fair_bits(stream)
    c, stream = fair_bits(stream)
    d, stream = fair_bits(stream)
    return join(join(view(a, uint32), view(b, uint32)), join(view(c, uint32), view(d, uint32))), stream


@helper
def _point(low: Any, high: Any, fractions: Any) -> Any:
    """floor((1 - u) low + u (high + 1)), with no rounding: it lies in the interval and rises with both ends."""
    return low + high_product(fractions, high - low + 1)


@kernel
def scatter(tables: Any, state: np.ndarray, seeds: np.ndarray) -> None:
    """Draw each element from its window of the box."""
    box, stream = tables[1], open_stream(seeds)
    for v in range(member(), len(state), members()):
        fractions, stream = _fractions(stream)
        store(state, v * ROW_VECTORS, _point(_filled(uint32(box[v, 0])), _filled(uint32(box[v, 1])), fractions))


@helper
def _bank(excess: Any, ledger: Any) -> None:
    """Move a product from single precision to double, and a large one in part to the log weight.

    It calls nothing, since a call would drive the vectors of the loop around it out of their registers.
    """
    (excesses, banked, log_weights), own = ledger, member()
    store(excesses, own * ROW_VECTORS, excess)
    for place in own_lanes(LANES):
        lane = lane_at(place)
        product = banked[own, lane] * (1.0 + excesses[own, lane])
        banked[own, lane] = product * (1 / MAX_BANKED if product > MAX_BANKED else 1.0)
        log_weights[own, lane] += LN_MAX_BANKED if product > MAX_BANKED else 0.0


@kernel
def anneal(
    tables: Any, stages: Any, passes: np.ndarray, backward: bool, state: np.ndarray, ledger: Any, seeds: np.ndarray
) -> None:
    """Run the passes of `WindowPath.passes`, or undo them last to first, and sum their forward log weights.

    An element's factor is the number of points open to it in its wider window over that in its narrower one.
    The product is held as its excess over 1, which a float32 keeps to full precision however gentle the anneal.
    """
    ((below_start, below, above_start, above), box), (_, banked, log_weights) = tables, ledger
    stream, count = open_stream(seeds), stage_count(stages)
    for place in own_lanes(LANES):
        banked[member(), lane_at(place)] = 1.0
    for step in range(len(passes)):
        number = len(passes) - 1 - step if backward else step
        down, further_down = passes[number, 0], passes[number, 1]
        up, further_up = passes[number, 2], passes[number, 3]
        falling, excess = (passes[number, 4] != 0) != backward, _filled(float32(0))
        for turn in range(count):
            stage = count - 1 - turn if falling else turn
            for share in own_places(stages, stage):
                v = site_at(stages, stage, share)
                low = _filled(uint32(max(box[v, 0] - further_down, 0)))
                high = _filled(uint32(min(box[v, 1] + further_up, TOP)))
                for link in range(below_start[v], below_start[v + uint64(1)]):
                    low = max(low, _row(state, below[link]))
                for link in range(above_start[v], above_start[v + uint64(1)]):
                    high = min(high, _row(state, above[link]))
                inner_low, inner_high = max(low, max(box[v, 0] - down, 0)), min(high, min(box[v, 1] + up, TOP))
                inner = inner_high - inner_low
                gain = to_float32(high - low - inner) / to_float32(inner + 1)
                excess += gain + gain * excess
                if backward:
                    low, high = inner_low, inner_high
                fractions, stream = _fractions(stream)
                store(state, v * uint64(ROW_VECTORS), _point(low, high, fractions))
                if any_set(excess > MAX_EXCESS):
                    _bank(excess, ledger)
                    excess = _filled(float32(0))
            barrier()
        _bank(excess, ledger)
    for place in own_lanes(LANES):
        log_weights[member(), lane_at(place)] += math.log(banked[member(), lane_at(place)])


@kernel
def couple(tables: Any, stages: Any, sweeps: int, cell: int, bounds: np.ndarray, seeds: np.ndarray) -> None:
    """Heat-bath sweeps of two states with the same random numbers. Rows 2v and 2v + 1 are element v's.

    Only the bits of the mask `cell` are resampled: the move is the heat bath given the other bits.
    """
    (below_start, below, above_start, above), stream = tables[0], open_stream(seeds)
    for _ in range(sweeps):
        for stage in range(stage_count(stages)):
            for share in own_places(stages, stage):
                v = site_at(stages, stage, share)
                row = uint64(2) * v
                bottom, top = _row(bounds, row), _row(bounds, row + uint64(1))
                bottom_low, bottom_high = bottom & ~cell, min(bottom | cell, TOP)
                top_low, top_high = top & ~cell, min(top | cell, TOP)
                for link in range(below_start[v], below_start[v + uint64(1)]):
                    other = uint64(2) * below[link]
                    bottom_low = max(bottom_low, _row(bounds, other))
                    top_low = max(top_low, _row(bounds, other + uint64(1)))
                for link in range(above_start[v], above_start[v + uint64(1)]):
                    other = uint64(2) * above[link]
                    bottom_high = min(bottom_high, _row(bounds, other))
                    top_high = min(top_high, _row(bounds, other + uint64(1)))
                fractions, stream = _fractions(stream)
                store(bounds, row * uint64(ROW_VECTORS), _point(bottom_low, bottom_high, fractions))
                store(bounds, (row + uint64(1)) * uint64(ROW_VECTORS), _point(top_low, top_high, fractions))
            barrier()


@kernel
def apart(bounds: np.ndarray, gaps: np.ndarray) -> None:
    """Sum the distances between the bounds. However it rounds, a sum of whole numbers is zero only if all are."""
    total = _filled(float32(0))
    for v in range(member(), len(bounds), members()):
        total += to_float32(_row(bounds, 2 * v + 1) - _row(bounds, 2 * v))
    store(gaps, member() * ROW_VECTORS, total)
