"""Large graphs and orders: what the exact method is allowed, and that a deadline does not wait for it."""

import gc
import re
import threading
from fractions import Fraction

import networkx as nx
import pytest

import countwalk as cw
from countwalk.problems.linear_extensions import solution
from countwalk.problems.programme import budget, components
from countwalk.runtime.job import Job, Stopped

LITTLE_WORK = 1e6


def tableau(rows, columns):
    return cw.LinearExtensions(list(nx.grid_2d_graph(rows, columns).edges))


@pytest.mark.parametrize(
    ("make", "module", "step"),
    [
        (lambda: cw.IndependentSets(nx.path_graph(20_000)), components, "_least_connected"),
        (lambda: cw.Matchings(nx.path_graph(20_000)), components, "_least_connected"),
        (lambda: tableau(1, 10_000), solution, "decompose"),
    ],
    ids=["independent sets", "matchings", "linear extensions"],
)
def test_a_deadline_does_not_wait_for_a_pass_over_a_large_input(make, module, step, monkeypatch):
    begun, released, ended = (threading.Event() for _ in range(3))

    class Deadline(Job):
        def tick(self, work=0):
            if begun.is_set():
                raise Stopped

    def endless(*_):
        begun.set()
        released.wait(30)
        ended.set()
        raise Stopped

    monkeypatch.setattr(module, step, endless)
    with pytest.raises(Stopped):
        make().reduce(LITTLE_WORK, Deadline(), False)
    assert not ended.is_set()
    released.set()


@pytest.mark.parametrize(
    "make", [lambda: cw.IndependentSets(nx.grid_2d_graph(7, 900)), lambda: tableau(3, 40)], ids=["strip", "tableau"]
)
def test_the_exact_method_gets_more_where_the_walk_is_slow(make, monkeypatch):
    problem, work = make(), LITTLE_WORK
    monkeypatch.setattr(budget, "WALK_SHARE", 1)
    assert problem.reduce(work, Job(), False).rest is None
    monkeypatch.setattr(budget, "WALK_SHARE", 0)
    assert problem.reduce(work, Job(), False).rest is not None


def test_spared_work_leaves_most_of_max_time_to_the_walk():
    assert budget.spared_work(1e18, Job(max_time=4)) == 1e9 < budget.spared_work(1e18, Job()) < 1e11


def test_samples_need_no_long_integers():
    problem = cw.IndependentSets(nx.path_graph(5_000), Fraction(10**90 + 1, 10**90))
    assert problem.reduce(1e7, Job(), True).value is None
    assert cw.sample(problem, 2, rng=0).method == "exact"


def test_the_collector_is_left_as_it_was():
    cw.count(tableau(2, 2))
    assert gc.isenabled()


@pytest.mark.filterwarnings("error::countwalk.InputNote")
def test_a_long_wait_is_announced_with_an_eps_that_avoids_it(monkeypatch):
    monkeypatch.setattr("countwalk.methods.walked_counts.LONG_WAIT", 1e9)
    monkeypatch.setattr("countwalk.methods.walked_counts.SHORT_WAIT", 1e8)
    problem = cw.IndependentSets(nx.grid_2d_graph(100, 100))
    with pytest.raises(cw.InputNote, match="max_time") as note:
        cw.count(problem, rng=0)
    eps = float(re.search(r"eps (\S+) gives ln", str(note.value))[1])
    assert cw.count(problem, eps=eps, rng=0).reached
