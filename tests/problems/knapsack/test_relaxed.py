"""The anneal for weights of both signs. An interval or a test of fit here fails by chance with probability 1e-3."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import countwalk as cw
from countwalk.runtime.job import Job

ALARM = 1e-3
SMALL = cw.Knapsack([[3, -2, 4, 1, 2], [-1, 3, 2, -2, 3]], [3, 2])


def mixed(constraints, items):
    weights = np.random.default_rng(1).integers(-500, 1001, (constraints, items))
    return cw.Knapsack(weights, weights.sum(axis=1) // 8)


@pytest.mark.parametrize("backward", [False, True])
def test_sweeps_keep_a_level_and_weigh_the_rise_to_it(backward):
    walk, random, sets = SMALL.walk(), np.random.default_rng(0), np.array([*itertools.product((0, 1), repeat=5)])
    excesses = sets @ walk._weights - walk._capacities

    def energies(u):
        return excesses @ ((1 - u) * walk._theta) + excesses.clip(0) @ (u * walk._theta + u / (1 - u) / walk._units)

    def fits(u):
        due = np.exp(-energies(u))
        return stats.chisquare(seen, seen.sum() * due / due.sum()).pvalue > ALARM

    law, seen, rises = np.exp(-energies(0.4)), np.zeros(32), energies(0.1) - energies(0.4)
    for _ in range(200):
        before = random.choice(32, walk.lanes, p=law / law.sum())
        state, log_weights = walk._state(sets[before].T), np.zeros(walk.lanes)
        walk.sweep(state, np.array([0.1, 0.4]), backward, log_weights, random)
        after = (2 ** np.arange(5)[::-1] @ state[:5]).astype(int)
        assert log_weights == pytest.approx(rises[after if backward else before])
        assert (excesses[after] == state[5:].T).all()
        seen += np.bincount(after, minlength=32)
    assert fits(0.4) and not fits(0.3)
    assert walk.ln_start == pytest.approx(np.logaddexp.reduce(-energies(0)))


@pytest.mark.parametrize("problem", [SMALL, mixed(3, 18)], ids=["small", "random"])
def test_the_anneal_covers_the_exact_count(problem):
    result = cw.count(problem, method="anneal", delta=ALARM, rng=0)
    assert result.guarantee == "empirical" and result.ln_low < cw.count(problem).ln < result.ln_high


@pytest.mark.parametrize("seed", range(4))
def test_a_solution_that_no_flip_reaches_gets_its_share(seed):
    weights = [[-8, -3, -3, 2, 3, 7, 9, -1], [0, 5, 1, -1, 7, -6, -6, 5], [3, 0, -5, -5, -1, 0, 2, -2]]
    rows = cw.sample(cw.Knapsack(weights, [5, 2, -5]), 6000, method="anneal", rng=seed).rows
    seen = np.unique(rows, axis=0, return_counts=True)[1]
    assert len(seen) == 21 and stats.chisquare(seen).pvalue > ALARM


def test_auto_answers_many_tight_constraints(monkeypatch):
    monkeypatch.setattr("countwalk.methods.bounded.AFFORDABLE_WORK", 10**8)
    problem = mixed(10, 150)
    assert cw.count(problem, eps=0.2, rng=0).guarantee == "empirical"
    rows = cw.sample(problem, 50, rng=0).rows
    assert (rows @ np.array(problem.weights).T <= problem.capacities).all()


def test_an_equation_is_left_to_the_tilt():
    row = np.arange(1, 40) ** 2
    assert cw.Knapsack([row, -row], [5000, -5000]).trials(Job()).rival_work == math.inf
    assert mixed(2, 40).trials(Job()).rival_work < math.inf


def test_what_the_walk_cannot_take_is_refused():
    with pytest.raises(cw.TargetNotReached, match="fewer digits"):
        cw.count(cw.Knapsack([[0.1, -1e9, 3e9], [1, 2, -1]], [2.5e9, 2]), method="anneal")
    row = 3 ** np.arange(2, 8) + 1
    with pytest.raises(cw.TargetNotReached, match="may be 0"):
        cw.count(cw.Knapsack([[*row, *row], [*-row, *-row]], [2300, -2300]), method="anneal")
