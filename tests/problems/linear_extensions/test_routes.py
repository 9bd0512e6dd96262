"""`cw.count` and `cw.sample` on linear extensions, by each route."""

import doctest
import math
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from problems.linear_extensions.posets import (
    FALSE_ALARM,
    KITE,
    N,
    antichain,
    boolean,
    chain,
    random_dag,
    respects,
    shared_poset,
    substituted,
    uniformity,
    young,
    zigzag,
)

import countwalk as cw
from countwalk.problems.linear_extensions import problem as problem_module


@pytest.mark.parametrize(("method", "guarantee"), [("sandwich", "proven"), ("anneal", "empirical")])
@pytest.mark.parametrize(
    "known",
    [
        young(*[10] * 10),
        young(14, 9, 9, 4, 2, 1, 1),
        young(20, 20),
        zigzag(31),
        zigzag(600),
        boolean(4),
        boolean(6),
        (chain(20), 1),
        (antichain(5), 120),
    ],
    ids=lambda known: str(known[0]),
)
def test_known_counts_by_walking(known, method, guarantee):
    dag, count = known
    result = cw.count(cw.LinearExtensions(dag), eps=0.1, delta=FALSE_ALARM, method=method, rng=0)
    assert result.guarantee == guarantee and result.reached
    assert result.ln_low <= math.log(count) <= result.ln_high <= result.ln_low + 2 * math.log(1.1)


def test_a_tight_interval_holds():
    dag, count = zigzag(40)
    result = cw.count(cw.LinearExtensions(dag), eps=0.005, delta=FALSE_ALARM, method="sandwich", rng=0)
    assert result.ln_low <= math.log(count) <= result.ln_high


def test_solved_and_walked_parts_are_put_together():
    (first, first_count), (second, second_count) = boolean(6), young(*[11] * 11)
    dag = substituted(chain(2), [nx.disjoint_union(first, KITE), second])
    kite_count = len(list(nx.all_topological_sorts(KITE)))
    count = first_count * kite_count * math.comb(64 + 6, 6) * second_count
    result = cw.count(cw.LinearExtensions(dag), eps=0.1, delta=FALSE_ALARM, proven=True, rng=0)
    assert result.guarantee == "proven" and result.ln_low <= math.log(count) <= result.ln_high
    drawn = cw.sample(cw.LinearExtensions(dag), 70, proven=True, rng=0)
    assert drawn.guarantee == "exact" and all(respects(dag, order) for order in drawn)


@pytest.mark.parametrize(("name", "ln"), [("andes_128", 369.5), ("bipartite_128", 415.9), ("munin_256", 969.8)])
def test_agreement_with_linext(name, ln):
    """Its figures are within ln(1.1) of the truth, and were rounded to one decimal."""
    problem = cw.read("linear-extensions", shared_poset(f"benchmark/{name}.txt"))
    result, room = cw.count(problem, eps=0.1, delta=FALSE_ALARM, proven=True, rng=0), math.log(1.1) + 0.05
    assert result.guarantee == "proven" and result.ln_low - room <= ln <= result.ln_high + room


@pytest.mark.parametrize("method", ["auto", "sandwich", "anneal"])
def test_redundant_arcs_do_not_change_a_seeded_answer(method):
    dag = random_dag(90, 5, 0)
    dag.remove_nodes_from(list(nx.isolates(dag)))
    closure = list(nx.transitive_closure(dag).edges)[::-1]
    sources = list(nx.transitive_reduction(dag).edges), closure * 2, nx.DiGraph(closure)
    problems = [cw.LinearExtensions(source) for source in sources]
    assert len({cw.count(problem, eps=0.2, method=method, rng=1).ln for problem in problems}) == 1
    assert len({str(list(cw.sample(problem, 3, method=method, rng=1))) for problem in problems}) == 1


@pytest.mark.parametrize("method", ["exact", "sandwich", "anneal"])
def test_samples_are_uniform(method):
    assert uniformity(KITE, cw.sample(cw.LinearExtensions(KITE), 20_000, method=method, rng=0)) > FALSE_ALARM


@pytest.mark.parametrize("method", ["exact", "sandwich", "anneal"])
@pytest.mark.parametrize("pairs", [[], [("a", "a")]])
def test_the_smallest_orders(pairs, method):
    problem = cw.LinearExtensions(pairs)
    assert cw.count(problem, method=method, rng=0).ln == pytest.approx(0, abs=1e-9)
    assert list(cw.sample(problem, 2, method=method, rng=0)) == [list(problem.labels)] * 2


@pytest.fixture(scope="module")
def orders():
    return cw.sample(cw.LinearExtensions(N), 5000, rng=0)


def test_rank_distributions(orders):
    every = list(nx.all_topological_sorts(N))
    truth = np.mean([[[order[rank] == label for rank in range(4)] for label in N] for order in every], axis=0)
    marginals = orders.marginals(delta=FALSE_ALARM / truth.size)
    assert list(marginals.labels) == list(N)
    assert (marginals.low <= truth).all() and (truth <= marginals.high).all()
    assert (marginals.high - marginals.low).max() < 0.07


def test_precedence(orders):
    chance = orders.precedes("a", "b", delta=FALSE_ALARM)
    assert chance.low <= 2 / 5 <= chance.high < chance.low + 0.06
    assert float(chance) == pytest.approx(1 - orders.precedes("b", "a").mean)
    assert chance.error == pytest.approx(math.sqrt(0.24 / 5000), rel=0.05)
    assert orders.precedes("a", "c").mean == 1 and orders.precedes("a", "a").mean == 0
    for label in "e", ["a"]:
        with pytest.raises(cw.InputError, match="no element is labelled"):
            orders.precedes("a", label)


def test_rows_hold_indices_and_the_table_holds_labels(orders):
    columns, cells = orders.table()
    assert list(columns) == [0, 1, 2, 3]
    assert list(cells) == np.array(list(N))[np.asarray(orders)].tolist()


def test_a_table_of_ranks_has_a_limit(orders, monkeypatch):
    monkeypatch.setattr("countwalk.results.tallies.MAX_TABLE", 9)
    with pytest.raises(cw.InputError, match="limited to 9 entries"):
        orders.marginals()


def test_the_examples_run():
    page = Path(__file__).parents[3] / "docs" / "linear-extensions.md"
    for outcome in doctest.testfile(str(page), module_relative=False), doctest.testmod(problem_module):
        assert outcome.attempted and not outcome.failed
