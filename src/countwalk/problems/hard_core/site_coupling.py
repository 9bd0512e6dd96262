"""The cheapest coupling for independent sets: heat-bath sweeps, with the same coins for every chain.

The bounds are a set that every chain holds and a set that holds every chain. On a bipartite graph this is the monotone
coupling, so they meet whenever the walk mixes. On other graphs they meet when the walk on the double cover does.
"""

from typing import Any

import numpy as np
from numba import uint64

from countwalk.problems.hard_core import tally
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import Job
from countwalk.runtime.streams import coins, open_stream
from countwalk.runtime.teams import Team, barrier, own_places, site_at, stage_count
from countwalk.runtime.vectors import load, store

SURE, POSSIBLE = 0, 1


@kernel
def _sweeps(tables: Any, stages: Any, bounds: np.ndarray, sweeps: int, seeds: np.ndarray) -> None:
    """On heads a vertex is surely held if no neighbour can be, and may be held unless a neighbour surely is."""
    ((start, neighbours), caps), stream = tables, open_stream(seeds)
    for _ in range(sweeps):
        for stage in range(stage_count(stages)):
            for place in own_places(stages, stage):
                vertex = site_at(stages, stage, place)
                sure, stream = coins(stream, caps[vertex])
                possible = sure
                for arc in range(start[vertex], start[vertex + uint64(1)]):
                    row = 2 * neighbours[arc]
                    sure &= ~load(bounds, row + POSSIBLE)
                    possible &= ~load(bounds, row + SURE)
                store(bounds, uint64(2) * vertex, sure)
                store(bounds, uint64(2) * vertex + uint64(POSSIBLE), possible)
            barrier()


class SiteCoupling:
    """Implements `methods.walks.Coupling`, with the tables and the team of the walk."""

    def __init__(self, tables: Any, team: Team, sites: int, sweep_work: float) -> None:
        self._tables, self._team, self._sites, self.coupled_work = tables, team, sites, 1.3 * sweep_work

    def enclose(self) -> np.ndarray:
        return self._team.filled(np.tile([False, True], (self._sites, 1)), ~np.uint64(0), self._team.words)

    def couple(self, bounds: np.ndarray, sweeps: int, random: np.random.Generator, job: Job) -> None:
        team = self._team
        for first, stop in job.slices(sweeps, self.coupled_work):
            team.run(_sweeps, self._tables, team.stages, bounds, stop - first, team.seeds(random))

    def gaps(self, bounds: np.ndarray) -> np.ndarray:
        return tally.count_by_lane(bounds, self._team)

    def meeting(self, bounds: np.ndarray) -> np.ndarray:
        return self._team.pick(bounds, 2 * np.arange(self._sites) + SURE)
