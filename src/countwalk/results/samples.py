"""Random members of a set, and the probabilities that they estimate."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from countwalk.errors import InputError
from countwalk.results.checks import Check, Guarantee
from countwalk.results.tallies import Sums, Tally
from countwalk.stats.shares import share_interval

STEP_CELLS = 2**18  # entries that are tallied or written at a time: they stay in the cache, and take milliseconds


def steps(rows: np.ndarray) -> Iterator[np.ndarray]:
    length = max(1, STEP_CELLS // max(1, rows.shape[1]))
    return (rows[first : first + length] for first in range(0, len(rows), length))


def check_delta(delta: float) -> None:
    if not 0 < delta < 1:
        raise InputError(f"delta must lie strictly between 0 and 1, not {delta}")


class Labelled(Protocol):
    """A problem that can put a row of samples into the user's terms."""

    @property
    def labels(self) -> Sequence[Hashable]:
        """The user's name for each vertex, edge or element."""

    def member(self, row: np.ndarray) -> Any: ...


@dataclass(frozen=True, eq=False, repr=False)
class Marginals:
    """Estimated probabilities, one (or one row) for each label. `np.asarray` gives `mean`.

    Each interval from `low` to `high` holds with probability at least 1 - delta, taken on its own.
    """

    labels: Sequence[Hashable]  # the problem's, in the order of the arrays
    mean: np.ndarray  # the share of the samples, or the mean of a coordinate
    error: np.ndarray  # the standard error, which stays above zero for an event that was never or always seen
    low: np.ndarray  # the lower end of each interval
    high: np.ndarray  # the upper end
    delta: float  # the chance that any given interval misses

    @classmethod
    def from_hits(cls, labels: Sequence[Hashable], hits: np.ndarray, trials: int, delta: float) -> "Marginals":
        check_delta(delta)
        if trials == 0:
            raise InputError("there are no samples to estimate from")
        smoothed = (hits + 1) / (trials + 2)
        error = np.sqrt(smoothed * (1 - smoothed) / trials)
        return cls(labels, hits / trials, error, *share_interval(hits, trials, delta), delta)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.mean, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Marginals of {len(self.labels):,} labels, standard error at most {self.error.max(initial=0):.2g}>"


@dataclass(frozen=True, eq=False)
class Streamed:
    """What is known of samples that were written out and not kept."""

    count: int
    tally: Tally | None  # None if there were none
    path: Path | None


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Independent random members of a set. Iterate for the user's own labels; `np.asarray` gives one row each.

    Samples that went to an `output` keep their number, guarantee and marginals, and `path` says where they are.
    """

    problem: Labelled
    held: np.ndarray  # all the rows; or, of samples that went to an output, the first few, for pictures
    guarantee: Guarantee  # how far all the samples can be trusted: exact, proven, empirical or none
    method: str  # the one that drew them
    seed: int  # as `rng`, it gives the same samples again
    seconds: float  # of drawing and writing
    reached: bool  # false if the work stopped before all the samples were drawn
    checks: tuple[Check, ...]  # that an empirical guarantee rests on
    streamed: Streamed | None = field(default=None, kw_only=True)  # None if all the rows are held

    @property
    def rows(self) -> np.ndarray:
        if self.streamed is not None and len(self):
            raise InputError(f"the samples went to {self.path or 'the output'} and were not kept; read them from there")
        return self.held

    @property
    def path(self) -> Path | None:
        """The file that holds the samples, if there is one."""
        return None if self.streamed is None else self.streamed.path

    @property
    def ess(self) -> float:
        """The effective sample size. Every sample comes from a walk of its own, so it is their number."""
        return float(len(self))

    def marginals(self, delta: float = 0.05) -> Marginals:
        """The probability that a member holds each vertex, edge or item, or makes each variable true."""
        return Marginals.from_hits(self.problem.labels, self.tally().hits, len(self), delta)

    def new_tally(self) -> Tally:
        """An empty tally of the kind that `marginals` reads."""
        return Sums(self.held.shape[1])

    def tally(self) -> Any:
        if self.streamed is not None and self.streamed.tally is not None:
            return self.streamed.tally
        tally = self.new_tally()
        for rows in steps(self.held):
            tally.add(rows)
        return tally

    def listed(self) -> Iterator[list[Any]]:
        """Each member as a list of labels. A set's come in the problem's order, so that output is repeatable."""
        labels = self.problem.labels
        for row, member in zip(self.rows, self, strict=True):
            yield [labels[site] for site in np.flatnonzero(row).tolist()] if isinstance(member, set) else member

    def table(self) -> tuple[Sequence[Hashable], Iterable[Sequence[Any]]]:
        """Column names, and a row of cells for each sample."""
        return self.problem.labels, (row.tolist() for row in self.rows)

    def __len__(self) -> int:
        return len(self.held) if self.streamed is None else self.streamed.count

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self.problem.member(row) for row in self.rows[index]]
        return self.problem.member(self.rows[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self.problem.member, self.rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.rows, dtype, copy=copy)

    def __repr__(self) -> str:
        counted = f"{len(self):,} samples" + ("" if self.path is None else f" in {self.path}")
        return f"<{counted}: {self.guarantee}, by {self.method}, seed {self.seed}, ess {self.ess:,.0f}>"
