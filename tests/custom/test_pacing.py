"""A slow function is called only a few more times after the deadline. Calls are counted, so any machine passes."""

import time

import numpy as np
import pytest

import countwalk as cw
from countwalk.custom import pacing
from countwalk.runtime.job import Job, Stopped

SLEEP, MAX_TIME, MOST_CALLS = 0.01, 0.1, 30


class Slow:
    def __init__(self):
        self.calls, self.armed = 0, False

    def __call__(self, function):
        def slowed(*arguments):
            self.calls += self.armed
            time.sleep(SLEEP * self.armed)
            return function(*arguments)

        return slowed


def flips(state):
    return [state ^ 1 << bit for bit in range(60)]


def draw(random):
    return int(random.integers(2**60))


PROBLEMS = {
    "metropolis": lambda slow: cw.Metropolis(0, flips, log_weight=slow(int.bit_count)),
    "weighted": lambda slow: cw.WeightedSet(2**60, draw, flips, log_weight=slow(int.bit_count)),
    "listed": lambda slow: cw.WeightedSet(99, slow(lambda random: draw(random) % 99), flips),
    "drawn": lambda slow: cw.NestedSets(2**60, 1, lambda n, _: n % 2, draw=slow(lambda _, random: draw(random))),
    "tested": lambda slow: cw.NestedSets(2**60, 1, slow(lambda n, _: n % 2), draw=lambda _, random: draw(random)),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_deadline_stops_slow_functions(name):
    problem = PROBLEMS[name](slow := Slow())
    slow.armed = True
    assert not cw.count(problem, max_time=MAX_TIME, workers=1, rng=0).reached
    assert slow.calls < MOST_CALLS


def test_a_stop_acts_within_a_sweep():
    slow, job, random = Slow(), Job(), np.random.default_rng(0)
    walk = cw.WeightedSet(2**60, draw, lambda state: [state ^ 1], log_weight=slow(lambda state: 0.0)).prepare(job)
    state, slow.armed = walk.start(random), True
    job.stop()
    with pytest.raises(Stopped):
        walk.sweep(state, np.ones(2), False, np.zeros(walk.lanes), random)
    assert slow.calls < MOST_CALLS


def test_the_pace_changes_no_result(monkeypatch):
    def sweep():
        random, log_weights = np.random.default_rng(0), np.zeros(walk.lanes)
        walk.sweep(state := walk.start(random), np.linspace(0, 1, 4), False, log_weights, random)
        return state.tolist(), log_weights.tolist()

    walk = cw.WeightedSet(9, lambda r: draw(r) % 9, lambda n: [(n + 1) % 9, (n - 1) % 9], lambda n: n + 0.1).walk()
    usual = sweep()
    monkeypatch.setattr(pacing, "POLL_SECONDS", -1)  # one step at a time
    assert sweep() == usual
