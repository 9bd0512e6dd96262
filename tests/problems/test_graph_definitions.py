"""Graphs and orders as checkpoints and executors meet them."""

import pickle
from fractions import Fraction
from itertools import combinations

import cloudpickle
import networkx as nx
import numpy as np
import pytest

import countwalk as cw

PATH = nx.path_graph(4)
ZIGZAG = [(0, 1), (2, 1), (2, 3)]


def spelled(problem):
    return [(part.dtype.str, part.tolist()) if isinstance(part, np.ndarray) else part for part in problem.definition()]


@pytest.mark.parametrize("kind", [cw.IndependentSets, cw.Matchings])
def test_labels_and_spelling_do_not_define_a_graph(kind):
    renamed = nx.relabel_nodes(PATH, dict(enumerate("wxyz")))
    problems = kind(PATH, 2), kind(renamed, 2.0), kind(nx.to_numpy_array(PATH), Fraction(2))
    assert all(spelled(problem) == spelled(problems[0]) for problem in problems)


def test_redundant_arcs_and_labels_do_not_define_an_order():
    pairs = [("b", "c"), ("a", "b"), ("a", "c")]
    assert spelled(cw.LinearExtensions(pairs)) == spelled(cw.LinearExtensions([(0, 1), (1, 2), (2, 2)]))


def test_different_problems_have_different_definitions():
    problems = [
        *(cw.IndependentSets(PATH, f) for f in (1, 0.5, Fraction(1, 2), Fraction(1, 3), 1 / 3, 2**60, 2**60 + 1)),
        cw.IndependentSets(nx.Graph([(0, 1), (0, 2), (2, 3)])),
        cw.IndependentSets(nx.disjoint_union(PATH, nx.empty_graph(1))),
        cw.Matchings(PATH),
        cw.Matchings(PATH, [1, 1, 2]),
        cw.Matchings(nx.star_graph(3)),
        cw.LinearExtensions(ZIGZAG),
        cw.LinearExtensions([(v, u) for u, v in ZIGZAG]),
        cw.LinearExtensions([*ZIGZAG, (4, 4)]),
    ]
    assert all(spelled(first) != spelled(second) for first, second in combinations(problems, 2))


@pytest.mark.parametrize("kind", [cw.IndependentSets, cw.Matchings, cw.LinearExtensions])
def test_problems_walks_and_couplings_travel_without_their_kernels(kind):
    problem = kind(nx.DiGraph(ZIGZAG) if kind is cw.LinearExtensions else nx.petersen_graph())
    walk = problem.walk()
    sent = cloudpickle.dumps((problem, walk, list(walk.couplings())))
    assert b"numba" not in sent
    copy = pickle.loads(sent)[0]
    assert cw.count(copy, method="sandwich", rng=0).ln == cw.count(problem, method="sandwich", rng=0).ln
