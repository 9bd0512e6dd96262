"""The kernels of the hard-core walk, a vector of lanes at a time, written once for both problems.

A problem supplies two steps. `vacate(links, state, site)` returns the lanes in which nothing else blocks the site,
and `occupy(links, state, site, bits)` must follow it, to say in which of those lanes the site is now held.
`fetch(links, state, site)` only starts loading the rows that `vacate` will read.

A fugacity f is held as the *level* 2^64 f / (1 + f), rounded to an integer: the threshold of the heat-bath coin.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import uint64

from countwalk.problems.hard_core import tally
from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.streams import coins, open_stream
from countwalk.runtime.teams import barrier, own_places, site_at, stage_count
from countwalk.runtime.vectors import load

CACHED_SITES = 2**16  # a larger state is read from main memory...
LOOK_AHEAD = 12  # ...so its rows are asked for this many visits early


@helper
def _ln_gain(old: int, new: int) -> float:
    """ln((1 + new fugacity) / (1 + old fugacity)), from the levels."""
    return math.log1p((new - old) / (~new + 1.0))


@helper
def _around(stage: int, stride: int, count: int) -> int:
    """(stage + stride) % count, for unsigned numbers below `count`."""
    return min(stage + stride, stage + stride - uint64(count))


def sweep_kernel(
    vacate: Callable[..., Any], occupy: Callable[..., None], fetch: Callable[..., None]
) -> Callable[..., None]:
    def sweep(
        tables: Any,
        stages: Any,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        scans: np.ndarray,
        ledger: Any,
        seeds: np.ndarray,
    ) -> None:
        """One heat-bath sweep between each two levels, with its log weights. A site's own level never passes its cap.

        Sweep i starts at stage `scans[i, 0]` and goes round in strides of `scans[i, 1]`.

        Just before a site is resampled its fugacity goes from f to g. With the site summed out, that multiplies the
        weight by (1 + g) / (1 + f) in the lanes where it is free, and by 1 elsewhere.
        """
        (links, caps), stream, count, steps = tables, open_stream(seeds), stage_count(stages), len(levels) - 1
        for turn in range(steps):
            step = steps - 1 - turn if backward else turn
            old, new = levels[step], levels[step + 1]
            free_sites, visits = tally.new_tally(), 0
            stage, stride = scans[turn, 0], scans[turn, 1]
            ahead = (stage + uint64(LOOK_AHEAD) * stride) % uint64(max(1, count))
            for _ in range(count):
                if count > CACHED_SITES:
                    fetch(links, state, ahead)
                    ahead = _around(ahead, stride, count)
                for place in own_places(stages, stage):
                    site = site_at(stages, stage, place)
                    cap = caps[site]
                    heads, stream = coins(stream, min(old if backward else new, cap))
                    free = vacate(links, state, site)
                    occupy(links, state, site, free & heads)
                    if old < cap < new:  # the one step in which this site's factor is its own
                        tally.add_where(free, _ln_gain(old, cap), ledger)
                    free_sites = tally.add(free_sites, free & (uint64(0) - uint64(cap >= new)), visits, ledger)
                    visits += 1
                barrier()
                stage = _around(stage, stride, count)
            tally.cash(free_sites, visits, _ln_gain(old, new), ledger)

    return kernel(sweep)


def fill_kernel(vacate: Callable[..., Any], occupy: Callable[..., None]) -> Callable[..., None]:
    def fill(links: Any, state: np.ndarray, order: np.ndarray, offers: np.ndarray) -> None:
        """Add each site of `order` where it is free and offered. The vectors of `offers` are used in rotation."""
        for visit in range(len(order)):
            site = uint64(order[visit])
            wanted = load(state, site) | load(offers, visit % len(offers))
            occupy(links, state, site, vacate(links, state, site) & wanted)

    return kernel(fill)
