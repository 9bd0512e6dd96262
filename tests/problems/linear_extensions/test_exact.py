import math
import time
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems.linear_extensions.posets import (
    FALSE_ALARM,
    KITE,
    N,
    antichain,
    boolean,
    brute_count,
    chain,
    dags,
    quick,
    random_dag,
    respects,
    shared_poset,
    substituted,
    uniformity,
    young,
    zigzag,
)

from countwalk.formats.graphs import read_network
from countwalk.problems.graph import Network
from countwalk.problems.linear_extensions import LinearExtensions, solution
from countwalk.problems.linear_extensions.factorials import factorial_ratio
from countwalk.problems.linear_extensions.forecast import forecast
from countwalk.problems.linear_extensions.inputs import as_arcs
from countwalk.problems.linear_extensions.poset import as_poset
from countwalk.problems.linear_extensions.upsets import Budget, Programme, Upsets
from countwalk.problems.programme.budget import TooCostly
from countwalk.runtime.job import Job, Stopped

AUTO_WORK = 3e8
nested = st.builds(substituted, dags(most=4), st.lists(dags(most=4).filter(len), min_size=4, max_size=4))


class CountingJob(Job):
    work = 0

    def tick(self, work=0):
        self.work += work


def reduce(source, work=AUTO_WORK, sampling=False):
    return LinearExtensions(source).reduce(work, Job(), sampling)


def draw(dag, samples, work=AUTO_WORK):
    """Samples as lists of labels. What `work` leaves unsolved is solved separately."""
    problem, random = LinearExtensions(dag), np.random.default_rng(0)
    reduction = problem.reduce(work, Job(), True)
    rows = reduction.rest and reduction.rest.reduce(AUTO_WORK, Job(), True).complete(samples, None, random)
    return [problem.member(row) for row in reduction.complete(samples, rows, random)]


def upsets_of(dag):
    return Upsets(as_poset(as_arcs(dag))[0])


@pytest.mark.parametrize(
    "known",
    [young(3, 2), young(7, 5, 5, 2, 1), young(*[7] * 7), young(80, 80), zigzag(7), zigzag(60), boolean(4), boolean(5)],
)
def test_known_counts(known):
    dag, count = known
    reduction = reduce(dag)
    assert (reduction.value, type(reduction.value), reduction.rest) == (count, int, None)
    assert reduction.ln == pytest.approx(math.log(count), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("switch.gv", 866973279760579241371045265354144220106889625600),
        ("alarm.csv", 486108013122062502760512000),
        ("call_graph.txt", 549255168),
    ],
)
def test_real_files_are_solved_by_default(name, count):
    reduction = reduce(read_network(shared_poset(name), directed=True))
    assert (reduction.value, reduction.rest) == (count, None)


@quick
@given(dags(most=14) | nested)
def test_counts_and_samples_against_brute_force(dag):
    assert reduce(dag).value == brute_count(dag)
    assert all(respects(dag, order) for order in draw(dag, 3))


@quick
@given(dags(most=11) | nested, st.sampled_from([0, 2e4, 1e5]))
def test_the_factor_and_the_rest_make_up_the_whole(dag, work):
    reduction = reduce(dag, work)
    rest = 1 if reduction.rest is None else reduction.rest.reduce(AUTO_WORK, Job(), False).value
    assert reduction.value * rest == brute_count(dag)
    assert reduction.ln == pytest.approx(math.log(reduction.value), abs=1e-12)
    assert all(respects(dag, order) for order in draw(dag, 3, work))


@quick
@given(
    st.recursive(
        st.just(chain(1)),
        lambda part: st.builds(substituted, st.sampled_from([chain(2), antichain(2)]), st.tuples(part, part)),
        max_leaves=14,
    )
)
def test_a_series_parallel_order_needs_no_work(dag):
    reduction = reduce(dag, work=0)
    assert (reduction.value, reduction.rest) == (brute_count(dag), None)


def test_tangled_parts_are_found_inside_series_and_parallel_ones():
    dag = substituted(chain(3), [N, nx.disjoint_union_all([KITE, N, chain(3)]), antichain(2)])
    assert len(reduce(dag, work=0).rest.labels) == 4 + 6 + 4


@pytest.mark.parametrize("work", [0, AUTO_WORK])
@pytest.mark.parametrize(
    "dag",
    [
        KITE,
        zigzag(6)[0],
        nx.disjoint_union(N, chain(2)),
        substituted(N, [antichain(2), chain(1), chain(2), antichain(2)]),
        substituted(chain(3), [N, antichain(2), N]),
        nx.DiGraph([(0, 1), (0, 2), (2, 3), (2, 4)]),
    ],
)
def test_samples_are_uniform(dag, work):
    assert uniformity(dag, draw(dag, 6000, work)) > FALSE_ALARM


@pytest.mark.parametrize("costs", [(1, 2), (2, 1)])
def test_samples_are_uniform_from_either_end(monkeypatch, costs):
    forecasts = iter(costs)
    monkeypatch.setattr(solution, "UNFORECAST_SIZE", 0)
    monkeypatch.setattr(solution, "forecast", lambda *_: next(forecasts))
    dag = young(4, 2, 1)[0].subgraph(young(4, 2, 1)[0].nodes - [(0, 0)])
    assert uniformity(dag, draw(dag, 4000)) > FALSE_ALARM


def test_choosing_each_next_element_evenly_is_not_uniform():
    random = np.random.default_rng(0)

    def greedy():
        order = []
        while free := [v for v in KITE if v not in order and set(KITE.pred[v]) <= set(order)]:
            order.append(free[random.integers(len(free))])
        return order

    assert uniformity(KITE, [greedy() for _ in range(2000)]) < FALSE_ALARM


def test_a_long_chain_with_redundant_arcs():
    n = 100_000
    pairs = np.vstack([np.column_stack([np.arange(n - step), np.arange(step, n)]) for step in (1, 3)])
    reduction = reduce(Network(range(n), pairs), work=0, sampling=True)
    assert reduction.value == 1
    assert np.array_equal(reduction.complete(1, None, np.random.default_rng(0)), [np.arange(n)])


def test_a_large_forest_as_deep_as_it_can_be():
    """A path with a leaf on each element. Its hooks are 2, 4, ..., n, and ones."""
    n = 100_000
    children = np.arange(1, n)
    reduction = reduce(Network(range(n), np.column_stack([(children - 1) // 2 * 2, children])), work=0)
    prime = 2**61 - 1
    residue = 1
    for odd in range(1, n, 2):
        residue = residue * odd % prime
    assert (reduction.rest, reduction.value % prime) == (None, residue)


@pytest.mark.parametrize(
    "dag", [random_dag(64, 5, 0), random_dag(256, 3, 0), young(*[12] * 12)[0], boolean(6)[0]], ids=str
)
def test_a_hopeless_part_is_given_up_at_once(dag):
    job = CountingJob()
    assert LinearExtensions(dag).reduce(AUTO_WORK, job, False).rest is not None
    assert job.work < AUTO_WORK / 10


@pytest.mark.parametrize("dag", [young(*[7] * 7)[0], young(60, 60)[0], random_dag(30, 5, 1), boolean(5)[0]], ids=str)
def test_forecasts_are_of_the_right_order(dag):
    upsets, budget = upsets_of(dag), Budget(AUTO_WORK, Job())
    Programme(upsets, budget)
    assert 0.1 < forecast(upsets, Budget(AUTO_WORK, Job())) / (AUTO_WORK - budget.work) < 4


@pytest.mark.parametrize(("work", "memory"), [(1e6, 1e9), (1e9, 1e5)])
def test_the_programme_stops_at_either_limit(work, memory):
    with pytest.raises(TooCostly):
        Programme(upsets_of(boolean(5)[0]), Budget(work, Job(), memory))


def test_a_deadline_stops_the_programme():
    problem, began = LinearExtensions(young(*[11] * 11)[0]), time.process_time()
    with pytest.raises(Stopped):
        problem.reduce(1e11, Job(max_time=0.1), False)
    assert time.process_time() - began < 1


@quick
@given(st.dictionaries(st.integers(0, 60), st.integers(-3, 3)))
def test_factorial_ratio(powers):
    assert factorial_ratio(powers) == math.prod(Fraction(math.factorial(k)) ** power for k, power in powers.items())


def test_a_long_run_that_fits_is_not_refused():
    """The 12 x 12 diagram has 2.7 million up-sets, which take about 8e9 units of work."""
    assert 2e9 < forecast(upsets_of(young(*[12] * 12)[0]), Budget(1e11, Job())) < 2e10
