"""Samples, from exact samples of the parts that were solved and walks on the rest."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.exact import Reduction
from countwalk.methods.method import Block, Method
from countwalk.methods.request import Request
from countwalk.methods.routes import Route
from countwalk.methods.rows import Packed, pack, piece_rows, unpack, watched
from countwalk.methods.walked_samples import WalkedSamples
from countwalk.results.samples import Samples, steps
from countwalk.results.sinks import Memory, Sink
from countwalk.runtime.job import SECOND, Job

CELL_WORK = 25  # of an entry that is drawn from the exact method's tables
WORTH_A_WALK = SECOND / 2  # less is over before the kernels would have loaded


class Sampling(Route[Samples]):
    """Hands the samples to a sink as they come, so it holds only a few blocks itself."""

    sampling = True

    def __init__(self, problem: Any, n: int, request: Request, job: Job, sink: Sink | None = None) -> None:
        super().__init__(problem, request, job)
        self._n, self._sites = n, len(problem.labels)
        self._sink = Memory(n, self._sites) if sink is None else sink
        self._last = self._nothing = Block(np.empty((0, self._sites), np.uint8), "none")

    def follow(self, method: Method) -> None:
        self._take(method.blocks(self._n))

    def solved(self) -> None:
        """Draw from the exact method's tables, unless there is much to draw and perfect samples come faster."""
        work = self._n * self._sites * CELL_WORK
        if self.request.method == "auto" and work > WORTH_A_WALK and WalkedSamples.applies(self.problem, sampling=True):
            walking = WalkedSamples(self.problem, self.request, self.job)
            if (blocks := walking.quick_blocks(self._n, work / 2)) is not None:
                self.rest, self.reductions, self.method = self.problem, [], walking
                return self._take(blocks)
        self._start_again()
        self._last = replace(self._nothing, guarantee="exact")
        size, batch = piece_rows(self._sites), partial(_from_tables, self.reductions, self._sites)
        counts = (min(size, self._n - first) for first in range(0, self._n, size))
        self.job.phase("sampling", work)
        for packed in self.job.share("exact samples", batch, counts, work * size / self._n * (self._n > size)):
            for rows in unpack(packed):
                self._keep(rows)

    def answer(self) -> Samples:
        """A method's samples are exact only if all are there: those that come before a cut are the quick ones."""
        reached = self._sink.count == self._n
        if not reached and self.rest is not None and self._last.guarantee == "exact":
            self._last = replace(self._last, guarantee="none")
        return self._sink.finish(self._record(self._nothing.rows, reached))

    def _take(self, blocks: Iterator[Block]) -> None:
        self._start_again()
        size = piece_rows(self._sites)  # a block of the unsolved rest may be far narrower than the whole
        try:
            for block in blocks:
                self._last = block
                for first in range(0, len(block.rows), size):
                    rows = block.rows[first : first + size]
                    whole = self.reductions, len(rows), rows, self.job.random()
                    self._keep(watched(self.job, len(rows) * self._sites, _completed, *whole))
        except TargetNotReached:  # a check that fails late casts doubt on what it let through before
            self._last = replace(self._last, guarantee="none")
            raise

    def _start_again(self) -> None:
        """Samples of a method that gave up are never mixed with those of the next."""
        if self._sink.count:
            self._sink.withdraw()
        self._last = self._nothing

    def _keep(self, rows: np.ndarray) -> None:
        for step in steps(rows):
            self.job.tick()
            self._sink.add(self._record(step, False))

    def _record(self, rows: np.ndarray, reached: bool) -> Samples:
        job, last = self.job, self._last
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
