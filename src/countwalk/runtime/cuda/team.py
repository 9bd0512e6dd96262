"""A team of CUDA threads. It can be made and pickled where there is no GPU, and opens the card where it first runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from countwalk.runtime import cuda
from countwalk.runtime.compiler import kernel
from countwalk.runtime.lanes import WORD_BYTES, WORDS
from countwalk.runtime.stages import Stages
from countwalk.runtime.teams import Team, member, members
from countwalk.runtime.vectors import load, store

FULL_THREADS = 2**16  # 16 warps on each of an H100's multiprocessors
# A kernel with a barrier is refused unless all its threads can run at once. The team shrinks to fit a card, but the
# width is chosen before the card is known, so one member's threads must fit the smallest.
MAX_WAITING_COPIES = cuda.FEWEST_PROCESSORS * cuda.RESIDENT_BLOCKS * cuda.BLOCK_THREADS // WORDS
LEAST_VISITS = 4  # by a member in a sweep; with fewer, settling its weights would cost more than its moves
MAX_SCRATCH_BYTES = 2**28

# The model of cost. It comes from counts of instructions and the card's published latencies, and is not measured.
SLOWDOWN = 150  # of a thread's visit to a site, over the CPU's: it waits for several loads in a row
SETTLING_VISITS = 2  # what it costs a member to add a sweep's factors to its weights
BARRIER_WORK = 2500
LAUNCH_WORK, SEEDING_WORK, LANE_WORK = 500_000, 12, 10  # the host's, for a launch, for each thread, for each lane


@cache
def _card() -> Any:
    cuda.require()
    return import_module("countwalk.runtime.cuda.card")


def card_threads() -> int:
    """The most threads that a team has on this process's card."""
    card = _card()
    return min(FULL_THREADS, _power_of_two(card.resident_threads() * card.HELD_WORDS))


class _Kept:
    """Tables that go to the card on first use, and stay there. A pickle holds only the host's copy."""

    def __init__(self, tables: Any) -> None:
        self.tables = tables

    def __reduce__(self) -> tuple[Any, ...]:
        return _Kept, (self.tables,)

    @cached_property
    def uploaded(self) -> Any:
        return _card().upload(self.tables)


@kernel
def _pick(source: np.ndarray, rows: np.ndarray, length: int, target: np.ndarray) -> None:
    for row in range(member(), len(rows), members()):
        for part in range(length):
            store(target, row * length + part, load(source, rows[row] * length + part))


@kernel
def _sum(source: np.ndarray, length: int, target: np.ndarray) -> None:
    """In a fixed order, unlike atomic additions, so that a seed fixes the rounding too."""
    for part in range(member(), length, members()):
        total = load(source, part)
        for row in range(1, len(source)):
            total += load(source, row * length + part)
        store(target, part, total)


class CudaTeam(Team):
    """Has as many members as its stages can use, within `threads` threads in all. `copies` is a power of two.

    `check` is called before every launch, and raises if the card is not to be trusted.
    """

    on_gpu = True

    def __init__(
        self,
        copies: int = 1,
        check: Callable[[], None] | None = None,
        threads: int = FULL_THREADS,
        stages: Stages | None = None,
    ) -> None:
        self.copies, self._check, self._threads, self.stages = copies, check, threads, _Kept(stages)
        self._sizes = np.ones(1, int) if stages is None else np.diff(stages.marks)
        self.stage_count = len(self._sizes)
        useful = min(2 * self._sizes.max(initial=0) - 1, self._sizes.sum() // LEAST_VISITS)
        self._wanted = _power_of_two(min(useful, threads // self.words))

    @property
    def size(self) -> int:  # type: ignore[override]
        return min(self._wanted, _power_of_two(card_threads() // self.words))

    def resized(self, copies: int) -> Team:
        """A like team of another width, yet to be staged."""
        return type(self)(copies, self._check, self._threads)

    def staged(self, sites: int, stages: Callable[[], Stages], scratch: int = 0) -> Team:
        roomy = MAX_SCRATCH_BYTES // (WORD_BYTES * max(1, scratch))
        return type(self)(self.copies, self._check, min(self._threads, roomy), stages())

    def work(self, work: float, shares: np.ndarray | None = None) -> float:
        """A stage lasts as long as its slowest member, and one member alone visits a hub."""
        if self._wanted == 1:
            return SLOWDOWN * work
        visits = np.ceil(self._sizes / self._wanted).sum() + SETTLING_VISITS
        if shares is not None and shares.any():
            marks, order = self.stages.tables
            visits += np.maximum(np.maximum.reduceat(shares[order], marks[:-1]) / shares.mean() - 1, 0).sum()
        return float(SLOWDOWN * work * visits / self._sizes.sum() + BARRIER_WORK * self.stage_count)

    def handling(self, lanes: int) -> float:
        """The host's work around one launch."""
        return LAUNCH_WORK + SEEDING_WORK * self._wanted * self.words + LANE_WORK * lanes

    def keep(self, tables: Any) -> Any:
        return _Kept(tables)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Any:
        return _card().zeros(shape, dtype)

    scratch = zeros

    @contextmanager
    def holding(self, array: Any) -> Iterator[Any]:
        held = _card().upload(array)
        yield held
        if held is not array:
            array[...] = self.fetch(held)

    def fetch(self, array: Any) -> np.ndarray:
        return array if isinstance(array, np.ndarray) else _card().download(array)

    def pick(self, array: Any, rows: np.ndarray) -> Any:
        last = array.shape[array.ndim - 1]
        picked = self.zeros((*rows.shape, last), array.dtype)
        self.run(_pick, array, rows.ravel(), last * array.dtype.itemsize // (WORD_BYTES * self.words), picked)
        return picked

    def total(self, array: Any) -> np.ndarray:
        if len(array) == 1:
            return self.fetch(array)[0]
        total = self.zeros(tuple(array.shape)[1:], array.dtype)
        self.run(_sum, array, total.nbytes // (WORD_BYTES * self.words), total)
        return self.fetch(total)

    def run(self, kernel: Any, *arguments: Any) -> None:
        if self._check is not None:
            self._check()
        arguments = tuple(argument.uploaded if isinstance(argument, _Kept) else argument for argument in arguments)
        _card().launch(kernel, self.words, self.size, arguments)


def _power_of_two(most: int) -> int:
    """The greatest up to `most`, or else 1."""
    return 1 << max(1, int(most)).bit_length() - 1
