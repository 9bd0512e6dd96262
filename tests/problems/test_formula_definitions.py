"""Knapsacks, formulas, permanents and users' problems: what a checkpoint knows them by, and what goes to a worker."""

import threading
from fractions import Fraction
from itertools import combinations

import cloudpickle
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import countwalk as cw
from countwalk.methods.populations import run
from countwalk.problems.permanent.inputs import Entries
from countwalk.runtime.job import Job


def spelled(data):
    if isinstance(data, np.ndarray):
        assert data.dtype != object
        return data.dtype.str, data.shape, data.tolist()
    if isinstance(data, tuple | list):
        return [spelled(part) for part in data]
    assert data is None or type(data) in (bool, int, float, str, Fraction)
    return data


def model(sites="abc", scope="ab", factor=lambda s, t: 1 + s * t, log=False):
    return cw.FactorModel(sites, [0, 1], [(scope, factor)], log=log)


BACKWARDS = Entries("xy", "uv", np.array([1, 1, 0, 0]), np.array([1, 0, 1, 0]), np.array([Fraction(4), 3, 2, 1]))
# Each row lists the same problem in several ways.
PROBLEMS = [
    [cw.Knapsack([1, 2], 2), cw.Knapsack({"a": 1.0, "b": Fraction(2)}, [2])],
    [cw.Knapsack([2, 1], 2)],
    [cw.Knapsack([1, 2], Fraction(1, 3))],
    [cw.Knapsack([1, 2**70], 2)],
    [cw.DNF([[1, -2], [3]]), cw.DNF([(-2, 1, 1), (3,)], 3, {1: 1, -1: 1})],
    [cw.DNF([[1], [-2, 3]])],
    [cw.DNF([[1, -2], [3]], 4)],
    [cw.DNF([[1, -2], [3]], 3, {1: 0.25})],
    [cw.DNF([[1, -2], [3]], 3, {1: Fraction(1, 3)})],
    [cw.CNF([[1, -2], [3]]), cw.CNF([[1, -2], [3]], projection=[3, 2, 1])],
    [cw.CNF([[1, -2], [3]], projection=[1])],
    [cw.Permanent([[1, 2], [3, 4]]), cw.Permanent(sparse.csc_array([[1.0, 2], [3, 4]])), cw.Permanent(BACKWARDS)],
    [cw.Permanent([[1, 3], [2, 4]])],
    [cw.Permanent([[Fraction(k, 5) for k in row] for row in ((1, 2), (3, 4))])],
    [cw.Permanent([[0.5, 10**400], [3, 4]])],
    [cw.Permanent([[0.5, 10**401], [3, 4]])],
    [cw.PerfectMatchings(nx.path_graph(4)), cw.PerfectMatchings(nx.path_graph("abcd"))],
    [cw.PerfectMatchings(nx.cycle_graph(4))],
    [model(), model("xyz", "xy", lambda s, t: 2 if s and t else 1)],
    [model(scope="ac")],
    [model(log=True)],
    [model(factor=lambda s, t: 1 + s)],
]


def test_definitions_are_equal_just_for_equal_problems():
    definitions = [[spelled(problem.definition()) for problem in row] for row in PROBLEMS]
    assert all(other == row[0] for row in definitions for other in row)
    assert all(first[0] != second[0] for first, second in combinations(definitions, 2))


def travelled(thing):
    sent = cloudpickle.dumps(thing)
    assert b"numba" not in sent
    return cloudpickle.loads(sent)


def seeded():
    return np.random.default_rng(0)


LOCKED = nx.relabel_nodes(nx.petersen_graph(), {0: threading.Lock()})  # a label that cannot be pickled
TRIABLE = [
    cw.Knapsack(range(30), 99),
    cw.DNF([[1, 2], [-1, 3]]),
    cw.Permanent(np.eye(5) + 1),
    cw.PerfectMatchings(LOCKED),
]


@pytest.mark.parametrize("problem", TRIABLE, ids=lambda problem: type(problem).__name__)
def test_trials_travel(problem):
    trials = problem.trials(Job())
    here, there = trials.draw(seeded()), travelled(trials).draw(seeded())
    hits = np.flatnonzero(here.weights)
    assert (here.weights == there.weights).all() and (here.rows(hits) == there.rows(hits)).all()


def test_a_construction_travels():
    construction = cw.PerfectMatchings(LOCKED).construction(Job())
    runs = [run(each, [0, each.steps], (4, 8), Job(), seeded()) for each in (construction, travelled(construction))]
    assert (runs[0].log_weights == runs[1].log_weights).all()


RING = cw.WeightedSet(9, lambda random: int(random.integers(9)), lambda n: [(n + 1) % 9, (n - 1) % 9], lambda n: n + 1)


@pytest.mark.parametrize("problem", [TRIABLE[0], model(), RING], ids=lambda problem: type(problem).__name__)
def test_walks_travel(problem):
    def log_weights(walk):
        totals = np.zeros(walk.lanes)
        walk.sweep(walk.start(seeded()), walk.levels(np.linspace(0, 1, 5)), False, totals, seeded())
        return totals

    walk = problem.walk()
    assert (log_weights(walk) == log_weights(travelled(walk))).all()
