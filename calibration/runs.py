"""Asks a family's question with each seed, and measures how far the truth lies from each interval."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

from calibration.families import FAMILIES
from calibration.family import Answer, Family

ROUNDING = 1e-11  # relative; it is added to each half-width, since a truth and an exact answer are both rounded


class Run(NamedTuple):
    seed: int
    answer: Answer
    offset: float  # from the truth to the middle of the interval, in half-widths; beyond 1 in size it is a miss


def offset(answer: Answer, truth: float) -> float:
    low, high = answer.low, answer.high
    if not math.isfinite(high - low):  # a count of zero, or the open bounds of a refusal
        return 0.0 if low <= truth <= high else math.inf
    return ((low + high) / 2 - truth) / ((high - low) / 2 + ROUNDING * (1 + abs(high)))


def run(family: Family, seeds: Iterable[int]) -> list[Run]:
    runs, fixed = [], family.instance(np.random.default_rng(0))
    for seed in seeds:
        problem, truth = family.instance(np.random.default_rng(seed)) if family.is_redrawn else fixed
        answer = family.question(problem, seed)
        runs.append(Run(seed, answer, offset(answer, truth)))
    return runs


def run_all(names: Sequence[str], seeds: int, processes: int | None) -> Iterator[list[Run]]:
    """The runs of each family in turn. A family stays in one process, so its instance is made and compiled once."""
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        yield from pool.map(_run_named, names, [seeds] * len(names))


def _run_named(name: str, seeds: int) -> list[Run]:
    return run(FAMILIES[name], range(seeds))
