"""Samples by walks: perfect ones or checked ones, on the right device."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.methods.devices import cpu_in_reserve, is_on_gpu, limit_batches, place, runs_work
from countwalk.methods.forgetting import walked_samples
from countwalk.methods.method import Block
from countwalk.methods.perfect import PerfectSampler, find_sampler
from countwalk.methods.rows import Packed, pack, unpack, watched
from countwalk.methods.walking import Walking
from countwalk.methods.walks import OnGrid, Walk
from countwalk.runtime.job import Job

CHECK_BATCHES = 8  # the checks of empirical samples cost about as much as this many batches


class WalkedSamples(Walking):
    samples = True

    def blocks(self, n: int) -> Iterator[Block]:
        return self._completed(n, self._blocks(n))

    def _completed(self, n: int, blocks: Iterator[Block]) -> Iterator[Block]:
        """If a card fails the CPU draws the rest. Its label stands for all, so after empirical ones it is empirical."""
        empirical = False
        with cpu_in_reserve(self.job):
            for block in blocks:
                n, empirical = n - len(block.rows), block.guarantee == "empirical"
                yield block
            return
        self.name = Walking.name
        yield from self._walked_blocks(self._walk, n) if empirical else self._blocks(n)

    def _blocks(self, n: int) -> Iterator[Block]:
        walk = self._sampling_walk(n, 2 * self._walk.pilot_sweeps)
        batches = -(-n // walk.lanes)
        work = (batches + CHECK_BATCHES) * 2 * walk.pilot_sweeps * walk.sweep_work
        sampler = self._sampler(walk, work, batches + 1)
        yield from self._walked_blocks(walk, n) if sampler is None else self._perfect_blocks(walk, sampler, n)

    def _walked_blocks(self, walk: Walk, n: int) -> Iterator[Block]:
        limit_batches(walk, self.job)
        walked = walked_samples(walk, n, self.request.tv, self.job)
        return (Block(rows, "empirical", checks) for rows, checks in walked)

    def quick_blocks(self, n: int, work: float) -> Iterator[Block] | None:
        """Perfect samples, if all n cost at most about `work`."""
        try:
            walk = self._sampling_walk(n, 2 * self._walk.pilot_sweeps)
            sampler = find_sampler(walk, work / (n / walk.lanes + 2), self.job)
        except TargetNotReached:  # there is no walk
            return None
        self.name = "sandwich"
        return None if sampler is None else self._completed(n, self._perfect_blocks(walk, sampler, n))

    def _sampling_walk(self, n: int, sweeps: float) -> Walk:
        return place(self._walk, self.job, partial(runs_work, n, sweeps), sampling=True)

    def _perfect_blocks(self, walk: Walk, sampler: PerfectSampler, n: int) -> Iterator[Block]:
        # Samples that turn out dear may repay a GPU after all. The order of its sweeps needs a pilot of its own.
        if not is_on_gpu(walk) and is_on_gpu(wide := self._sampling_walk(n, sampler.work / walk.sweep_work)):
            found = find_sampler(wide, n / walk.lanes * sampler.work / -(-n // wide.lanes), self.job)
            walk, sampler = (walk, sampler) if found is None else (wide, found)
        job, firsts = self.job, range(0, n, walk.lanes)
        limit_batches(walk, job)
        job.phase("sampling", len(firsts) * sampler.work)
        for packed in job.share("perfect samples", partial(_perfect_rows, walk, sampler, n), firsts, sampler.work):
            yield from (Block(rows, "exact") for rows in unpack(packed))


def _perfect_rows(
    walk: Walk, sampler: PerfectSampler, n: int, first: int, job: Job, random: np.random.Generator
) -> Packed:
    parts: list[np.ndarray] = []
    while (missing := min(walk.lanes, n - first) - sum(map(len, parts))) > 0:
        state = sampler.draw(job, random)
        rows = watched(job, state.size, walk.rows, state, missing)
        parts.append(rows[walk.untied(state)[:missing]] if isinstance(walk, OnGrid) else rows)
    return pack(parts[0] if len(parts) == 1 else np.concatenate(parts))
