"""The monotone coupling of the heat bath at the target: the least and the greatest state enclose all others."""

import math
from typing import Any

import numpy as np

from countwalk.problems.linear_extensions import kernels
from countwalk.problems.linear_extensions.kernels import LANES, TOP, WHOLE_RANGE
from countwalk.runtime.job import Job
from countwalk.runtime.teams import Team

CLOSING_SHARE, MIN_CLOSING, MAX_CLOSING = 0.25, 16, 32  # bounds that share their cells meet within so many sweeps


class MonotoneCoupling:
    """Implements `methods.walks.Coupling`. `bounds[v, 0]` and `bounds[v, 1]` are element v's two bounds."""

    def __init__(self, tables: Any, team: Team, widths: np.ndarray, sweep_work: float) -> None:
        """`tables` and `team` are the walk's. `widths` are those of the windows at level 0, as shares of the range."""
        self._tables, self._team, self._size, self._lanes = tables, team, len(widths), team.copies * LANES
        # The mask of a cell no wider than the narrowest window, which seldom holds comparable elements.
        self._cell = 2 ** int(math.log2(widths.min(initial=1) * (TOP + 1))) - 1
        self.coupled_work = sweep_work  # a second state costs about what a weight does

    def enclose(self) -> np.ndarray:
        return self._team.filled(np.tile([False, True], (self._size, 1)), np.uint32(TOP), self._lanes)

    def couple(self, bounds: np.ndarray, sweeps: int, random: np.random.Generator, job: Job) -> None:
        """Plain sweeps draw the bounds together. The closing ones keep each coordinate in its cell of the range.

        Once every element has both bounds in one cell, the cells hardly interact, so the bounds meet in a few sweeps.
        Plain sweeps alone would have to shrink the gap to a single point of the grid, which takes twice as long.
        """
        team, closing = self._team, min(max(int(CLOSING_SHARE * sweeps), MIN_CLOSING), MAX_CLOSING)
        for count, cell in ((sweeps, WHOLE_RANGE), (closing, self._cell)):
            for first, stop in job.slices(count, self.coupled_work):
                team.run(kernels.couple, self._tables, team.stages, stop - first, cell, bounds, team.seeds(random))

    def gaps(self, bounds: np.ndarray) -> np.ndarray:
        gaps = self._team.scratch((self._team.size, self._lanes), np.float32)
        self._team.run(kernels.apart, bounds, gaps)
        return self._team.total(gaps).astype(float) / TOP

    def meeting(self, bounds: np.ndarray) -> np.ndarray:
        return self._team.pick(bounds, 2 * np.arange(self._size))
