"""A frame in which the body is round, found by letting a cloud of walkers spread from the inner ball.

In each round the cloud walks, and the frame is then stretched until the cloud has unit variance in every direction.
A thin body is filled in a number of rounds that is logarithmic in its aspect ratio. The frame only sets the speed of
the walks: their targets are the same in any frame.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from countwalk.errors import TargetNotReached
from countwalk.problems.convex_body.balls import Ball, check_convex, check_enclosed, unit_ball
from countwalk.problems.convex_body.membership import Membership
from countwalk.problems.convex_body.walkers import Frame, Walkers, move_work
from countwalk.runtime.job import Job

CLOUD_PER_DIMENSION = 2  # walkers, and at least a batch of lanes: fewer than d would span no volume
SNAPSHOTS = 8  # of the cloud in one round
OPEN_WINDOW = 10.0  # in standard deviations of a cloud that is still growing
WINDOW_JUMPS = 8.0  # a window is this many mean jumps, which are a third of a chord each
SETTLED_VARIANCE = 2.0  # a cloud has stopped growing when no variance changes by this factor, beyond its noise
SETTLED_MEMORY = 0.35  # and it is known to have when its coordinates keep less correlation than this through a round
NOISE_MARGIN = 1.3  # on the width of the band in which sampling noise puts the eigenvalues
MAX_ROUNDS = 200  # an aspect ratio of 1e15 takes about 30
MAX_LAG_PER_DIMENSION = 8  # sweeps between snapshots; a rotated cube, which is slow, needs about d / 8


@dataclass(frozen=True, eq=False)
class Rounded:
    frame: Frame
    cloud: np.ndarray  # the coordinates of independent walkers, roughly uniform in the body
    memory: float  # the sweeps over which a coordinate's correlation falls by a factor e


def round_body(contains: Membership, inner: Ball, outer: Ball, job: Job) -> Rounded:
    d, lanes, random, lag = len(inner.center), contains.lanes, job.random(), 1
    batches = math.ceil(CLOUD_PER_DIMENSION * d / lanes)
    frame = Frame(inner.center, inner.radius / math.sqrt(d + 2) * np.eye(d), np.full(d, OPEN_WINDOW))
    cloud = math.sqrt(d + 2) * unit_ball(batches * lanes, d, random)
    job.phase("rounding")
    for _ in range(MAX_ROUNDS):
        history, jumps = _walk(contains, frame, np.split(cloud, batches), lag, job)
        job.tick()
        members = frame.points(history[-1])
        check_enclosed(members, outer)
        check_convex(contains, members, random)
        memory = _correlation(history[0], history[-1])
        mean, stretch, change = _whitening(history[1:])
        job.tick()
        cloud = np.linalg.solve(stretch.T, (history[-1] - mean).T).T
        growing = change > SETTLED_VARIANCE
        windows = np.full(d, OPEN_WINDOW) if growing else WINDOW_JUMPS * jumps / np.linalg.norm(stretch, axis=1)
        frame = Frame(frame.points(mean), stretch @ frame.axes, windows)
        if not growing and memory < SETTLED_MEMORY:
            return Rounded(frame, cloud, lag / -math.log(np.clip(_correlation(history[:-1], history[1:]), 0.1, 0.99)))
        if not growing and (lag := 2 * lag) > MAX_LAG_PER_DIMENSION * d:
            break
    raise TargetNotReached(
        "the walks do not spread through the body; it may be too thin for double precision where it lies, "
        "so move it to the origin and scale its coordinates"
    )


def _walk(
    contains: Membership, frame: Frame, batches: list[np.ndarray], lag: int, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """The cloud before and after each `lag` sweeps, and the mean jump along each axis."""
    work = SNAPSHOTS * lag * _sweep_work(contains, frame) * (len(batches) > 1)
    histories, jumps = zip(*job.share("cloud", partial(_snapshots, contains, frame, lag), batches, work), strict=True)
    return np.concatenate(histories, axis=1), np.mean(jumps, axis=0)


def _snapshots(
    contains: Membership, frame: Frame, lag: int, start: np.ndarray, job: Job, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    walkers, history = Walkers(contains.within(job), frame, start), [start]
    for _ in range(SNAPSHOTS):
        for first, stop in job.slices(lag, _sweep_work(contains, frame)):
            walkers.sweep(stop - first, random)
        history.append(walkers.y.copy())
    return np.array(history), walkers.travel / (SNAPSHOTS * lag * len(start))


def _sweep_work(contains: Membership, frame: Frame) -> float:
    return contains.lanes * len(frame.origin) * move_work(contains, len(frame.origin))


def _correlation(before: np.ndarray, after: np.ndarray) -> float:
    """Between the walkers' coordinates at two times, averaged over the axes."""
    before, after = (each - each.mean(axis=-2, keepdims=True) for each in (before, after))
    return float((before * after).sum() / math.sqrt((before * before).sum() * (after * after).sum()))


def _whitening(history: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The cloud's mean, a matrix S with covariance S'S, and the largest factor by which that changes a variance.

    Eigenvalues of the correlations that noise explains (Marchenko and Pastur) are taken to be 1. Else noise would turn
    the axes, and a body that lies along its axes, as a box does, is walked up to d times faster than one that does not.
    """
    points = history.reshape(-1, history.shape[-1])
    mean, scales = points.mean(axis=0), points.std(axis=0)
    standard = (points - mean) / scales
    values, vectors = np.linalg.eigh(standard.T @ standard / len(points))
    kept = _correlation(history[:-1], history[1:]) ** 2  # by a product of two coordinates, from a snapshot to the next
    effective = max(history.shape[1], len(points) * (1 - kept) / (1 + kept))
    noise = min(0.9, NOISE_MARGIN * math.sqrt(len(mean) / effective))
    explained = ((1 - noise) ** 2 < values) & (values < (1 + noise) ** 2)
    values = np.where(explained, 1, values)
    stretch = (vectors * np.sqrt(values)) @ vectors.T * scales
    change = max(values.max() / (1 + noise) ** 2, scales.max() ** 2, scales.min() ** -2)
    return mean, stretch, float(change)
