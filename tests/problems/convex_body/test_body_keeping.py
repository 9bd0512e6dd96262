"""Convex bodies in other processes, and slow tests under a deadline."""

import threading
import time

import cloudpickle
import numba
import numpy as np
import pytest

import countwalk as cw
from countwalk.problems.convex_body import membership
from countwalk.runtime.job import Job, Stopped


def travelled(anything):
    return cloudpickle.loads(cloudpickle.dumps(anything))


@pytest.mark.parametrize("method", ["anneal", "hit-and-run", "ball", "bounded"])
def test_a_body_and_its_walks_travel(method):
    body = cw.ConvexBody(lambda x: abs(x).max(axis=1) <= 1, np.zeros(3), 1, 2, vectorized=True)

    def moved(walk, job):
        random = np.random.default_rng(0)
        if method == "bounded":
            return walk.draw(random).weights
        if method == "anneal":
            walk.sweep(state := walk.start(random), walk.levels(np.r_[0, 1]), False, np.zeros(walk.lanes), random)
            return state
        return walk.draw(walk.start(random, job), 2, 2, random, job)

    def walk_of(body, job):
        return {"anneal": body.prepare, "bounded": body.trials}.get(method, lambda job: body.chains(method, job))(job)

    with Job(workers=2) as job:
        walk = walk_of(body, job)
        here = moved(walk, job)
    assert np.array_equal(moved(travelled(walk), Job()), here)  # the closed job has not come along
    assert np.array_equal(moved(walk_of(travelled(body), Job()), Job()), here)


def test_copies_of_a_test_share_its_lock():
    test = membership.Membership(np.all, 2, False)
    assert travelled(test)._lock is test._lock is not membership.Membership(np.any, 2, False)._lock


def test_a_slow_test_is_stopped_between_points():
    job, calls = Job(), []

    def contains(x):
        time.sleep(1.5 * membership.TICK_SECONDS)
        calls.append(x)
        if len(calls) == 3:
            job.close()
        return True

    with pytest.raises(Stopped):
        membership.Membership(contains, 2, False).within(job)(np.zeros((128, 2)))
    assert len(calls) == 3


def test_a_slow_call_is_not_waited_for():
    job, release, ended = Job(), threading.Event(), []

    def contains(x):
        job.close()
        ended.append(release.wait(60))
        return np.ones(len(x), bool)

    test = membership.Membership(contains, 2, True).within(job)
    test._seconds = 1.0
    with pytest.raises(Stopped):
        test(np.zeros((8, 2)))
    assert not ended
    release.set()


def test_the_pace_of_a_compiled_test_changes_no_sample(monkeypatch):
    body = cw.ConvexBody(numba.njit(lambda x: x[0] ** 2 + x[1] ** 2 <= 1), [0, 0], 0.5, 2)
    quick = np.asarray(cw.sample(body, 10, method="hit-and-run", rng=0))
    monkeypatch.setattr(membership, "TICK_SECONDS", 0)
    assert np.array_equal(cw.sample(body, 10, method="hit-and-run", rng=0), quick)
