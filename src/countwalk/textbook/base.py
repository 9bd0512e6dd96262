"""What users do with any textbook walk: step it, follow it, and run many."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from countwalk.methods.opening import Seed, open_job
from countwalk.methods.request import check_integer
from countwalk.runtime.job import Job


class TextbookWalk(ABC):
    """Implements `methods.textbook.Stepper`. A *point* is in the user's terms, and a *state* is a row of an array."""

    lanes = 512  # the test of memory is calibrated for this many walks
    sweep: int
    step_work: float
    _start: np.ndarray

    @abstractmethod
    def advance(self, states: np.ndarray, steps: int, job: Job, random: np.random.Generator) -> None: ...

    @abstractmethod
    def rows(self, states: np.ndarray) -> np.ndarray:
        """The states as rows of `np.asarray(samples)`."""

    @abstractmethod
    def _point(self, state: np.ndarray) -> Any: ...

    @abstractmethod
    def _state(self, point: Any) -> np.ndarray:
        """Raises `InputError` if the walk cannot stand there."""

    def members(self, states: np.ndarray) -> np.ndarray:
        return self.rows(states)

    def starts(self, count: int) -> np.ndarray:
        return np.tile(self._start, (count, 1))

    @property
    def start(self) -> Any:
        """Where a walk begins unless it is told otherwise."""
        return self._point(self._start)

    def step(self, point: Any, rng: Seed = None) -> Any:
        """The point after one step. To repeat it, pass a Generator: a seed would give the same choice each time."""
        _, after = self.path(1, point, rng=rng)
        return after

    def path(self, steps: int, start: Any = None, *, rng: Seed = None) -> Iterator[Any]:
        """The points of one walk at the times 0 to `steps`."""
        check_integer("the number of steps", steps, 0, np.inf)
        states, job, random = self._first(start)[None].copy(), Job(), np.random.default_rng(rng)

        def points() -> Iterator[Any]:
            yield self._point(states[0])
            for _ in range(steps):
                self.advance(states, 1, job, random)
                yield self._point(states[0])

        return points()

    def run(
        self, steps: int, walks: int = 1, start: Any = None, *, rng: Seed = None, workers: int | None = None
    ) -> np.ndarray:
        """Where independent walks stand after so many steps, as rows like those of samples, with no guarantee."""
        check_integer("the number of steps", steps, 0, np.inf)
        check_integer("the number of walks", walks, 1, np.inf)
        first, lanes = self._first(start), min(self.lanes, walks)
        with open_job(rng, workers, None, False) as job:

            def batch(done: int, random: np.random.Generator) -> np.ndarray:
                states = np.tile(first, (min(lanes, walks - done), 1))
                self.advance(states, steps, job, random)
                return self.rows(states)

            return np.concatenate(list(job.map(batch, range(0, walks, lanes), lanes * steps * self.step_work)))

    def _first(self, start: Any) -> np.ndarray:
        return self._start if start is None else self._state(start)
