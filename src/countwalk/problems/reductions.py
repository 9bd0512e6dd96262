"""The outcomes of the exact method that are the same for every problem."""

import math
from typing import Any, NoReturn

import numpy as np

from countwalk.errors import InputError
from countwalk.methods.exact import Reduction


def unsolved(problem: Any) -> Reduction:
    return Reduction(0.0, 1, problem, lambda n, rows, random: np.asarray(rows))


def empty(reason: str) -> Reduction:
    def refuse(n: int, rows: np.ndarray | None, random: np.random.Generator) -> NoReturn:
        raise InputError(f"{reason}, so there is nothing to sample")

    return Reduction(-math.inf, 0, None, refuse)


def count_alone(count: int) -> Reduction:
    """A positive count, found when no samples were asked for."""

    def refuse(n: int, rows: np.ndarray | None, random: np.random.Generator) -> NoReturn:
        raise RuntimeError("this reduction was made without sampling, and kept no tables")

    return Reduction(math.log(count), count, None, refuse)
