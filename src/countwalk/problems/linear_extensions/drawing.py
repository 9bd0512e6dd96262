"""Uniform linear extensions from the tables of the exact programme, all samples in step.

Give the elements independent exponential times, conditioned to respect the order: sorted by time they are a uniform
extension. In a connected up-set U the first time comes after an exponential wait of rate |U|, and belongs to the
minimal element v with probability e(U - v) / e(U). The wait has no memory, so the components of U - v then go on
independently from that time.
"""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from countwalk.problems.linear_extensions.upsets import Programme, Upset, visit_work
from countwalk.problems.programme.arrays import ranges
from countwalk.problems.programme.circuit import CERTAIN, pick_terms
from countwalk.runtime.job import Job


def draw_extensions(programme: Programme, samples: int, random: np.random.Generator, job: Job) -> np.ndarray:
    """One extension a row. A *strand* is a sample with one of its up-sets, `at`, and the time that it has reached."""
    times = np.empty((samples, programme.upsets.size))
    sample, at, time = np.arange(samples), np.zeros(samples, np.int64), np.zeros(samples)
    remainders = [programme.upsets.whole]
    while True:
        upsets, numbers, pieces = _components(programme, remainders, job)
        if not upsets:
            return times.argsort(axis=1, kind="stable")  # any ties fall in topological order
        sample, time = sample.repeat(pieces[at]), time.repeat(pieces[at])
        at = numbers[ranges((pieces.cumsum() - pieces)[at], pieces[at])]
        time += random.standard_exponential(len(at)) / np.array([members.bit_count() for members, _ in upsets])[at]

        moves = [(upset, place) for upset in upsets for place in range(len(upset[1]))]
        bounds = np.array([0, *(len(minimals) for _, minimals in upsets)]).cumsum()
        move = pick_terms(bounds[at], bounds[1:][at], _running_shares(programme, upsets, job), random)
        times[sample, np.array([minimals[place] for (_, minimals), place in moves])[move]] = time

        made = np.bincount(move) > 0
        remainders, at = _distinct(programme, (programme.upsets.without(*moves[each]) for each in made.nonzero()[0]))
        at = at[(made.cumsum() - 1)[move]]


def _components(programme: Programme, remainders: list[Upset], job: Job) -> tuple[list[Upset], np.ndarray, np.ndarray]:
    """The distinct components, the number among those of each remainder's in turn, and how many each remainder has."""
    found: list[list[Upset]] = []
    for first, stop in job.slices(len(remainders), visit_work(programme.upsets.size, len(remainders[0][1]))):
        found += map(programme.upsets.components, remainders[first:stop])
    return *_distinct(programme, chain.from_iterable(found)), np.array([len(components) for components in found])


def _distinct(programme: Programme, upsets: Iterable[Upset]) -> tuple[list[Upset], np.ndarray]:
    """The distinct up-sets, and the number of each among them."""
    firsts: dict[bytes, tuple[int, Upset]] = {}
    numbers = [firsts.setdefault(programme.key(upset[0]), (len(firsts), upset))[0] for upset in upsets]
    return [upset for _, upset in firsts.values()], np.array(numbers, np.int64)


def _running_shares(programme: Programme, upsets: list[Upset], job: Job) -> np.ndarray:
    """Running sums of the probabilities of all the moves, as `pick_terms` takes them."""
    shares, count_of = [0.0], programme.count_of
    for first, stop in job.slices(len(upsets), visit_work(programme.upsets.size, len(upsets[0][1]))):
        for members, minimals in upsets[first:stop]:
            total = count_of(members)
            shares += [count_of(members ^ 1 << v) / total for v in minimals]
    return (np.array(shares) * CERTAIN).astype(np.int64).cumsum()
