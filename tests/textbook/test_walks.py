"""Each walk's exact chain, and the kernels against it. A test of fit has a false-alarm rate of 1e-4."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import countwalk as cw
from countwalk import textbook
from countwalk.runtime.noise import in_ball

ALARM = 1e-4
HOUSE = nx.house_graph()
PROBLEMS = {
    "independent sets": lambda: cw.IndependentSets(HOUSE, [1, 3, 0.5, 0, 2]),
    "matchings": lambda: cw.Matchings(HOUSE, [1, 3, 0.5, 0, 2, 1]),
    "knapsack": lambda: cw.Knapsack([[3, -4, 5, 0.1, 2], [1, 0, 2, 2**70, 3]], [4, 2**70 + 3]),
    "linear extensions": lambda: cw.LinearExtensions([("e", "c"), ("d", "c"), ("d", "b"), ("b", "a")]),
    "perfect matchings": lambda: cw.PerfectMatchings(nx.ladder_graph(3)),
}


def dense(chain):
    return sparse.csr_array(chain.matrix).toarray()


def points(walk, rows):
    if isinstance(walk.labels[0], str):
        return [tuple(walk.labels[index] for index in row) for row in rows]
    return [tuple(walk.labels[site] for site in np.flatnonzero(row)) for row in rows]


def fit(seen, chain, law):
    counts = Counter(seen)
    observed = np.array([counts[state] for state in chain.states])
    assert observed[law > 0].sum() == len(seen)
    return stats.chisquare(observed[law > 0], law[law > 0] * len(seen)).pvalue


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", PROBLEMS)
def test_walks_in_bulk_follow_the_exact_chain(name, lazy):
    walk = textbook.walk(PROBLEMS[name](), lazy=lazy)
    chain = walk.chain()
    assert chain.states[0] == walk.start
    start = chain.states[-1]
    seen = points(walk, walk.run(5, 8000, start, rng=0))
    assert fit(seen, chain, np.linalg.matrix_power(dense(chain), 5)[-1]) > ALARM
    assert fit(seen, chain, np.linalg.matrix_power(dense(chain), 9)[-1]) < ALARM


@pytest.mark.parametrize("name", PROBLEMS)
def test_single_steps_follow_the_exact_chain(name):
    walk, random = textbook.walk(PROBLEMS[name]()), np.random.default_rng(0)
    chain = walk.chain()
    assert fit([walk.step(chain.states[1], random) for _ in range(600)], chain, dense(chain)[1]) > ALARM
    path = [*map(chain.states.index, walk.path(50, rng=0))]
    assert len(path) == 51 and path[0] == 0 and dense(chain)[path[:-1], path[1:]].all()


@pytest.mark.parametrize("name", ["independent sets", "matchings", "knapsack", "linear extensions"])
def test_the_stationary_distribution_is_the_target(name):
    problem = PROBLEMS[name]()
    chain = textbook.chain(problem)
    fugacity = dict(zip(problem.labels, problem.fugacity.values, strict=True)) if hasattr(problem, "fugacity") else {}
    weights = np.array([math.prod(fugacity.get(label, 1) for label in state) for state in chain.states])
    assert weights.sum() == pytest.approx(float(cw.count(problem).value))
    assert chain.stationary() == pytest.approx(weights / weights.sum())
    assert chain.is_reversible and chain.is_lazy


def test_broders_walk_is_uniform_on_perfect_and_nearly_perfect_matchings():
    chain = textbook.chain(cw.PerfectMatchings(nx.complete_bipartite_graph(3, 3)))
    assert Counter(map(len, chain.states)) == {3: 6, 2: 18}
    assert chain.stationary() == pytest.approx(np.full(24, 1 / 24))


WEIGHTS = st.one_of(st.integers(-9, 9), st.integers(-3, 3).map(lambda k: k * 2**90 + 1), st.floats(-4, 4, width=32))


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.tuples(WEIGHTS, WEIGHTS), min_size=1, max_size=5), st.tuples(WEIGHTS, WEIGHTS))
def test_the_knapsack_chain_has_just_the_subsets_that_fit(items, capacities):
    subsets = (s for size in range(6) for s in itertools.combinations(range(len(items)), size))
    fitting = {s for s in subsets if all(sum(Fraction(items[i][k]) for i in s) <= capacities[k] for k in range(2))}
    problem = cw.Knapsack(list(zip(*items, strict=True)), capacities)
    if fitting:
        assert sorted(textbook.chain(problem).states) == sorted(fitting)
    else:
        with pytest.raises(cw.InputError, match="no subset"):
            textbook.chain(problem)


def test_covers_that_share_a_hint_are_told_apart():
    chain = textbook.chain(cw.LinearExtensions([*itertools.pairwise(range(130)), (130, 130)]))
    assert len(chain) == 131


@pytest.mark.parametrize(
    "problem", [cw.IndependentSets(nx.empty_graph(0)), cw.Matchings(nx.empty_graph(2)), cw.LinearExtensions([(1, 1)])]
)
def test_a_walk_with_no_choices_stays(problem):
    assert dense(textbook.chain(problem)).tolist() == [[1]]
    assert len(textbook.walk(problem).run(3, 2)) == len(cw.sample(problem, 2, method="textbook")) == 2


def test_threads_do_not_change_a_run():
    walk = textbook.walk(cw.Matchings(nx.petersen_graph()))
    assert np.array_equal(walk.run(200, 1500, rng=3, workers=1), walk.run(200, 1500, rng=3, workers=3))


@pytest.mark.parametrize(
    ("name", "point", "cause"),
    [
        ("independent sets", [0, 1], "cannot stand"),
        ("independent sets", [3], "cannot stand"),
        ("independent sets", [9], "not one of"),
        ("matchings", [(1, 0), (0, 2)], "cannot stand"),
        ("knapsack", [2], "cannot stand"),
        ("linear extensions", "abcde", "cannot stand"),
        ("linear extensions", "ed", "cannot stand"),
        ("perfect matchings", [(0, 1)], "cannot stand"),
    ],
)
def test_a_start_outside_the_state_space_is_refused(name, point, cause):
    with pytest.raises(cw.InputError, match=cause):
        textbook.walk(PROBLEMS[name]()).step(point)


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (cw.IndependentSets(nx.empty_graph(5000)), "past the limit"),
        (cw.IndependentSets(nx.empty_graph(900)), "smaller instance"),
        (cw.PerfectMatchings(nx.path_graph(3)), "no perfect matching"),
        (cw.Polytope(bounds=[(0, 1)]), "continuum"),
        (cw.DNF([[1]]), "no textbook walk"),
    ],
)
def test_what_has_no_exact_chain(problem, cause):
    with pytest.raises(cw.InputError, match=cause):
        textbook.chain(problem)


@pytest.mark.parametrize("d", [1, 2, 3, 8])
def test_proposals_are_uniform_in_the_ball(d):
    jumps = in_ball(d, 20_000, np.random.default_rng(0)).astype(float)
    marginal = stats.beta((d + 1) / 2, (d + 1) / 2, loc=-1, scale=2)
    for values in (jumps[0], jumps[-1], jumps.sum(axis=0) / math.sqrt(d)):
        assert stats.kstest(values, marginal.cdf).pvalue > ALARM
    assert stats.kstest(np.linalg.norm(jumps, axis=0) ** d, "uniform").pvalue > ALARM
    assert stats.kstest(np.linalg.norm(jumps, axis=0) ** (d + 1), "uniform").pvalue < ALARM


def test_the_ball_walk_fills_a_flat_polytope():
    walk = textbook.walk(cw.Polytope(A_eq=[[1, 1, 1]], b_eq=[1], bounds=(0, None)), radius=0.3)
    ends = walk.run(300, 2000, [0.98, 0.01, 0.01], rng=0)
    assert ends.sum(axis=1) == pytest.approx(1) and stats.kstest(ends[:, 0], stats.beta(1, 2).cdf).pvalue > ALARM
    assert stats.kstest(walk.run(10, 2000, [0.98, 0.01, 0.01], rng=0)[:, 0], stats.beta(1, 2).cdf).pvalue < ALARM
    strides = np.linalg.norm(np.diff(list(walk.path(300, rng=0)), axis=0), axis=1)
    assert 0.28 < strides.max() <= 0.3 * (1 + 1e-6) and (strides == 0).any()
    for point in ([0.2, 0.2, 0.2], [2, -0.5, -0.5], [1, 0]):
        with pytest.raises(cw.InputError, match="point of the body"):
            walk.step(point)
