"""Who runs a kernel. It is written for a *team* whose members share out the sites of each sweep.

A sweep goes through *stages*. The moves of one stage neither read nor write each other's rows, so making them at once
is the same as making them in turn. On the CPU a team has one member and each site is a stage, and the helpers below
compile to nothing. `runtime.cuda` compiles the same kernels with other helpers in their place.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from countwalk.runtime import lanes
from countwalk.runtime.compiler import helper
from countwalk.runtime.stages import Stages


@helper
def member() -> int:
    return 0


@helper
def members() -> int:
    return 1


@helper
def barrier() -> None:
    """Wait until every member has come here, and see all that they stored."""


@helper
def stage_count(stages: Any) -> int:
    return stages


@helper
def own_places(stages: Any, stage: int) -> range:
    """This member's share of a stage, for `site_at`."""
    return range(1)


@helper
def site_at(stages: Any, stage: int, place: int) -> Any:
    return np.uint64(stage)


@helper
def own_lanes(row_lanes: int) -> range:
    """The 32-bit lanes in hand, for `lane_at`, of a row that has so many on the CPU."""
    return range(np.uint64(row_lanes))


@helper
def lane_at(place: int) -> int:
    return place


class Team:
    """One thread of the CPU, and its arrays. An array that members do not share has a first axis for them."""

    on_gpu = False
    size = 1
    copies = 1  # of the CPU's lanes, side by side along the last axis of every array

    def __init__(self, sites: int = 0) -> None:
        self.stages: Any = sites  # as kernels take them
        self.stage_count = sites

    @property
    def words(self) -> int:
        """The 64-bit words that stand for one vector."""
        return self.copies * lanes.WORDS

    def staged(self, sites: int, stages: Callable[[], Stages], scratch: int = 0) -> "Team":
        """A like team for sweeps of so many sites, in which each member needs `scratch` vectors of its own."""
        return type(self)(sites)

    def work(self, work: float, shares: np.ndarray | None = None) -> float:
        """Of a sweep of all the copies, when one costs the CPU so much, divided among the sites evenly or by shares."""
        return work

    def keep(self, tables: Any) -> Any:
        """Arrays, or a tuple of them, that kernels only read, as an argument for many runs."""
        return tables

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        return lanes.zeros(shape, dtype)

    def scratch(self, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        """Zeros that are seldom touched, so not worth the microseconds of aligning them."""
        return np.zeros(shape, dtype)

    def holding(self, array: np.ndarray) -> AbstractContextManager[np.ndarray]:
        """An array as kernels may change it."""
        return nullcontext(array)

    def fetch(self, array: np.ndarray) -> np.ndarray:
        """An array as NumPy may read it."""
        return array

    def pick(self, array: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A new array of chosen rows, which are numbered through all axes but the last."""
        picked = lanes.zeros((*rows.shape, array.shape[-1]), array.dtype)
        return array.reshape(-1, array.shape[-1]).take(rows, axis=0, out=picked, mode="clip")

    def filled(self, rows: np.ndarray, value: np.generic, length: int) -> np.ndarray:
        """A new array with a row of this length for each truth value: all `value` where that holds, else zeros."""
        return self.pick(np.array([[0], [value]], value.dtype).repeat(length, axis=1), rows.astype(np.intp))

    def total(self, array: np.ndarray) -> np.ndarray:
        """The sum over the members' axis, which is the first."""
        return array[0]

    def seeds(self, random: np.random.Generator) -> np.ndarray:
        """A generator for each word of each member, for `streams.open_stream`."""
        return lanes.stream_seeds(random, self.size * self.copies)

    def run(self, kernel: Any, *arguments: Any) -> None:
        kernel(*arguments)


CPU = Team()


class Teamed(ABC):
    """A walk that can hand its kernels to another team."""

    @abstractmethod
    def _join(self, team: Team) -> None:
        """Set all that depends on the team."""

    def placed(self, team: Team) -> Self:
        walk = copy.copy(self)
        walk._join(team)
        return walk
