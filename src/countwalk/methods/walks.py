"""What the walking methods ask of a problem.

A walk moves a batch of independent chains, its lanes, in step. A *state* is an array that only the walk can read,
with the lanes along its last axis, so that rolling that axis gives each lane another lane's point. A walk holds
nothing that changes: threads share it. Work is in the units of `runtime.job`.
"""

from collections.abc import Iterator
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from countwalk.runtime.job import Job

SEGMENTS = 16  # an anneal is measured, and its sweeps are shared out, at this many equal steps of time


class Walk(Protocol):
    """A path of distributions, from a known one at time 0 to the target at time 1, and heat-bath moves along it."""

    lanes: int
    sweep_work: float  # of one sweep of one state
    ln_start: float  # ln Z at time 0
    can_die: bool  # whether a forward weight can be zero
    pilot_sweeps: int  # a short anneal whose weights already say something

    def levels(self, times: np.ndarray) -> np.ndarray:
        """The path's parameter at each of the rising times. Any may be rounded but those at a segment's end."""

    def start(self, random: np.random.Generator) -> np.ndarray:
        """Exact samples of the distribution at time 0."""

    def sweep(
        self,
        state: np.ndarray,
        levels: np.ndarray,
        backward: bool,
        log_weights: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        """Move `state` with one sweep between each two consecutive levels, and add to each lane's log weight.

        Forward, the state goes from `levels[0]` to `levels[-1]`. Backward it goes the other way, by the time reversal
        of the same moves. Both add the *forward* log weight of the path taken. So from exact samples, forward weights
        have mean Z(last) / Z(first), and backward the inverse weights have mean s Z(first) / Z(last), where s is the
        chance that a forward weight is not zero. Between equal levels a sweep keeps that level's distribution.
        A walk that can die must make the same moves in both directions, since s belongs to those moves.
        """

    def heavy_states(self, random: np.random.Generator, job: Job) -> np.ndarray:
        """Diverse points of the target's support, found by search and not by the anneal, which could miss a phase."""

    def ln_bounds(self) -> tuple[float, float]:
        """Cheap bounds on ln Z that always hold."""

    def distances(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The squared differences of two states' coordinates, which lie in [0, 1], summed by lane and by site."""

    def take(self, state: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """A new state whose lane i holds the point of lane `chosen[i]`."""

    def rows(self, state: np.ndarray, count: int) -> np.ndarray:
        """The members of the set that the first `count` lanes stand for, as rows of `np.asarray(samples)`."""


@runtime_checkable
class Sized(Protocol):
    """A walk whose path means something to the user: its parameter is a fugacity, and its points have a size."""

    def fugacities(self, levels: np.ndarray) -> np.ndarray: ...

    def sizes(self, state: np.ndarray) -> np.ndarray: ...


@runtime_checkable
class OnGrid(Protocol):
    """A walk whose real coordinates are held on a grid, where ties give some members more points than others."""

    ln_excess: float  # the walk's ln Z is ln(count) plus something from 0 to this
    precision: float  # the relative rounding error allowed for in a log weight

    def untied(self, state: np.ndarray) -> np.ndarray:
        """The lanes without a tie. Every member has the same number of such points."""


@runtime_checkable
class Coupling(Protocol):
    """Moves that keep the target and are applied to every point at once, by way of bounds that enclose them all."""

    coupled_work: float  # of one sweep of the bounds

    def enclose(self) -> np.ndarray:
        """Bounds that enclose every point, in every lane."""

    def couple(self, bounds: np.ndarray, sweeps: int, random: np.random.Generator, job: Job) -> None:
        """Apply one random map to each lane, made of about `sweeps` sweeps, which keeps the target distribution.

        The map depends on `sweeps` and `random` alone, never on `bounds`. Whatever point the bounds enclosed, they
        then enclose its image, and bounds that had met stay met.
        """

    def gaps(self, bounds: np.ndarray) -> np.ndarray:
        """For each lane, how far apart its bounds are, summed over sites: zero if and only if they have met."""

    def meeting(self, bounds: np.ndarray) -> np.ndarray:
        """The walk's state that met bounds enclose."""


@runtime_checkable
class Coupled(Protocol):
    def couplings(self) -> Iterator[Coupling]:
        """The walk's couplings, cheapest first. The first whose bounds meet is used."""


@runtime_checkable
class Portable(Protocol):
    """A walk whose kernels any team of `runtime.teams` can run. A state that it makes may then live on a GPU.

    It takes such states and NumPy arrays alike, and `team.fetch` turns the first kind into the second.
    """

    team: Any
    footprint: int  # the bytes that a batch needs at the CPU's width
    waits: bool  # whether its kernels have barriers

    def placed(self, team: Any) -> Self:
        """The same path, with `team.copies` times the CPU's lanes. A sweep may visit the sites in another order."""

    @classmethod
    def specimen(cls) -> Self:
        """A tiny walk that uses every kernel, on which to test a device."""


@runtime_checkable
class Walkable(Protocol):
    def walk(self) -> Walk:
        """Raises `TargetNotReached` if the problem is outside the range that its walk can represent."""


@runtime_checkable
class Prepared(Protocol):
    """A problem whose walk takes long to build."""

    def prepare(self, job: Job) -> Walk:
        """The walk, built where the job can stop it."""
