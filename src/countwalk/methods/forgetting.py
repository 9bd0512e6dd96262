"""The empirical route to samples: run each walk for several times as long as it takes to forget its start."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from countwalk.methods.anneal import Anneal
from countwalk.methods.devices import on_host, scout
from countwalk.methods.rejection import WEIGHT_DELTA, WEIGHT_GAP, Rejection
from countwalk.methods.rows import Packed, pack, unpack, watched
from countwalk.methods.runs import Schedule, advance, dwell
from countwalk.methods.tuning import Tuner
from countwalk.methods.walks import SEGMENTS, Walk
from countwalk.results.checks import Check
from countwalk.runtime.job import SECOND, Job
from countwalk.stats.diagnostics import Memory

MOVES = 16  # the lags over which memory is summed; a trapped lane scores up to sqrt(MOVES)
Z_LIMIT, LANE_LIMIT = 3.5, 3.6  # each exceeded by chance in under one test of a hundred, which only doubles the lag
FIRST_LAG, MAX_LAG = 2, 4096
ALWAYS_LAG, MAX_TEST_WORK = 256, 5 * SECOND  # lags past the first are tried only while the test costs the second
BURN_IN_LAGS = 3  # a correlation just too small to be seen at one lag is cubed


def walked_samples(walk: Walk, n: int, tv: float, job: Job) -> Iterator[tuple[np.ndarray, tuple[Check, ...]]]:
    """Yield blocks of rows, n in all, with the checks that they rest on."""
    narrow = scout(walk)
    work = 2 * MOVES * FIRST_LAG * narrow.sweep_work
    frozen = getattr(walk, "can_freeze", False)  # such a walk's traps may be too rare for the test to meet
    (found,) = [None] if frozen else job.share("forgetting", partial(_lag_and_scores, narrow), [None], work)
    if found is None:
        yield from _reweighted_samples(walk, n, tv, job)
        return
    lag, checks = int(found[0]), _judged(*found[1:])
    firsts, work = range(0, n, walk.lanes), (max(lag, SEGMENTS) + BURN_IN_LAGS * lag) * walk.sweep_work
    job.phase("sampling", len(firsts) * work)
    counts = (min(walk.lanes, n - first) for first in firsts)
    for packed in job.share("walked samples", partial(_walked, walk, lag), counts, work):
        for rows in unpack(packed):
            yield rows, checks


def _lag_and_scores(walk: Walk, _: None, job: Job, random: np.random.Generator) -> tuple[float, ...] | None:
    found = forgetting_lag(walk, job)
    return None if found is None else (found[0], *(check.statistic for check in found[1]))


def _walked(walk: Walk, lag: int, count: int, job: Job, random: np.random.Generator) -> Packed:
    state = _fresh_state(walk, lag, job, random)
    dwell(walk, state, BURN_IN_LAGS * lag, job, random)
    return pack(watched(job, state.size, walk.rows, state, count))


def forgetting_lag(walk: Walk, job: Job) -> tuple[int, tuple[Check, ...]] | None:
    """The sweeps after which no memory can be seen, between annealed walks and walks from heavy states."""
    job.phase("checking")
    lag, random = FIRST_LAG, job.random()
    pair = [walk.heavy_states(random, job), on_host(walk, _fresh_state(walk, walk.pilot_sweeps, job, random))]
    while lag <= ALWAYS_LAG or (lag <= MAX_LAG and 2 * MOVES * lag * walk.sweep_work <= MAX_TEST_WORK):
        checks = _memory_checks(walk, pair, lag, job)
        if all(check.passed for check in checks):
            return lag, checks
        lag *= 2
    return None


def _memory_checks(walk: Walk, pair: list[np.ndarray], lag: int, job: Job) -> tuple[Check, ...]:
    """Move both states of `pair` by `lag` sweeps, again and again, until a check fails or enough have passed."""
    apart = walk.distances(*pair)[1]
    memory = Memory(walk.lanes, len(apart))
    for _ in range(MOVES):
        a, b = (state.copy() for state in pair)
        list(job.map(lambda state, random: dwell(walk, state, lag, job, random), pair, lag * walk.sweep_work))
        x, y = pair
        terms = (watched(job, x.size, walk.distances, *states) for states in ((a, y), (b, x), (a, x), (b, y)))
        by_lane, by_site = ((ay + bx - ax - by) / 2 for ay, bx, ax, by in zip(*terms, strict=True))
        before, apart = apart, walk.distances(x, y)[1]
        memory.add(by_lane, by_site, before, apart)
        checks = _judged(memory.overall(), memory.worst_site(), memory.worst_lane())
        if not all(check.passed for check in checks):
            break
    return checks


def _judged(overall: float, worst_site: float, worst_lane: float) -> tuple[Check, ...]:
    return (
        Check("memory", overall, Z_LIMIT, "the walks remember their starts"),
        Check("memory of a site", worst_site, Z_LIMIT, "one site remembers its start"),
        Check("memory of a walk", worst_lane, LANE_LIMIT, "one walk is trapped"),
    )


def _fresh_state(walk: Walk, sweeps: int, job: Job, random: np.random.Generator) -> np.ndarray:
    """Points of the target's support, to start from. An anneal that can die may end outside it."""
    if walk.can_die:
        return walk.heavy_states(random, job)
    return _annealed(walk, Schedule.build(walk, np.full(SEGMENTS, 1 / SEGMENTS), sweeps), job, random)[0]


def _annealed(walk: Walk, schedule: Schedule, job: Job, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    state, log_weights = walk.start(random), np.zeros(walk.lanes)
    advance(walk, state, schedule.levels, log_weights, job, random)
    return state, log_weights


def _reweighted_samples(walk: Walk, n: int, tv: float, job: Job) -> Iterator[tuple[np.ndarray, tuple[Check, ...]]]:
    """For a walk that stays in its phase: keep the end of an anneal with a chance in proportion to its weight.

    The anneal must pass the checks of a count.
    """
    anneal = Anneal(Tuner(walk, job), WEIGHT_DELTA)
    *_, estimate = anneal.narrow(WEIGHT_GAP)
    attempt = anneal.passed
    assert attempt is not None and estimate is not None
    schedule, work = attempt.short, attempt.short.sweeps * walk.sweep_work
    rejection = Rejection.of(attempt.weights[0], attempt.heaviest.ln, tv)
    batch = partial(_kept_ends, walk, schedule, rejection)
    for rows in rejection.rows(n, "reweighted samples", batch, walk.lanes, work, job):
        yield rows, estimate.checks


def _kept_ends(
    walk: Walk, schedule: Schedule, rejection: Rejection, _: int, job: Job, random: np.random.Generator
) -> np.ndarray:
    state, log_weights = _annealed(walk, schedule, job, random)
    return watched(job, state.size, walk.rows, state, walk.lanes)[rejection.keeps(log_weights, random)]
