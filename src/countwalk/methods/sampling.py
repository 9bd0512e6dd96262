"""Samples, from exact samples of the parts that were solved and walks on the rest."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.exact import Reduction
from countwalk.methods.method import Block, Method
from countwalk.methods.request import Request
from countwalk.methods.routes import Route
from countwalk.methods.rows import Packed, pack, piece_rows, unpack, watched
from countwalk.methods.walking import Walking
from countwalk.results.samples import Samples
from countwalk.runtime.job import SECOND, Job

MAX_CELLS = 10**10  # samples are held in memory
CELL_WORK = 25
WORTH_A_WALK = SECOND / 2  # less is over before the kernels would have loaded


class Sampling(Route[Samples]):
    sampling = True

    def __init__(self, problem: Any, n: int, request: Request, job: Job) -> None:
        super().__init__(problem, request, job)
        sites = len(problem.labels)
        if n * max(1, sites) > MAX_CELLS:
            raise InputError(
                f"{n:,} samples of {sites:,} entries are past the limit of {MAX_CELLS:,} entries; draw fewer"
            )
        self._n, self._drawn, self._rows = n, 0, np.empty((0, sites), np.uint8)
        self._last = Block(self._rows, "none")

    def follow(self, method: Method) -> None:
        self._take(method.blocks(self._n))

    def _take(self, blocks: Iterator[Block]) -> None:
        for block in blocks:
            self._keep(_completed(self.reductions, len(block.rows), block.rows, self.job.random()))
            self._last = block

    def solved(self) -> None:
        """Draw from the exact method's tables, unless there is much to draw and perfect samples come faster."""
        self._drawn, sites = 0, self._rows.shape[1]
        work = self._n * sites * CELL_WORK
        if self.request.method == "auto" and work > WORTH_A_WALK and Walking.applies(self.problem, sampling=True):
            walking = Walking(self.problem, self.request, self.job)
            if (blocks := walking.quick_blocks(self._n, work / 2)) is not None:
                self.rest, self.reductions, self.method = self.problem, [], walking
                return self._take(blocks)
        self._last = Block(self._rows, "exact")
        size, batch = piece_rows(sites), partial(_from_tables, self.reductions, sites)
        counts = (min(size, self._n - first) for first in range(0, self._n, size))
        self.job.phase("sampling", work)
        for packed in self.job.share("exact samples", batch, counts, sites * CELL_WORK * size * (self._n > size)):
            for rows in unpack(packed):
                self._keep(rows)

    def _keep(self, rows: np.ndarray) -> None:
        if self._drawn == 0:
            self._rows = rows if len(rows) == self._n else np.empty((self._n, rows.shape[1]), rows.dtype)
        if rows is not self._rows:
            self._rows[self._drawn : self._drawn + len(rows)] = rows
        self._drawn += len(rows)

    def answer(self) -> Samples:
        rows, job, last, reached = self._rows[: self._drawn], self.job, self._last, self._drawn == self._n
        fields = last.guarantee, self.method_name, job.seed, job.seconds, reached, last.checks
        return getattr(self.problem, "samples_type", Samples)(self.problem, rows, *fields, **last.details)


def _from_tables(reductions: list[Reduction], sites: int, n: int, job: Job, random: np.random.Generator) -> Packed:
    rows = watched(job, n * sites, _completed, reductions, n, None, random)
    job.tick(rows.size * CELL_WORK)
    return pack(rows)


def _completed(reductions: list[Reduction], n: int, rows: Any, random: np.random.Generator) -> np.ndarray:
    for reduction in reversed(reductions):
        rows = reduction.complete(n, rows, random)
    return rows
