import math

import networkx as nx
import numpy as np
import pytest

import countwalk as cw
from countwalk.problems.permanent import elimination, planar
from countwalk.runtime.job import Job, Stopped


def ln_dominoes(side):
    """Kasteleyn's product."""
    terms = 4 * np.cos(np.pi * np.arange(1, side // 2 + 1) / (side + 1)) ** 2
    return math.fsum(np.log(terms[:, None] + terms).ravel())


def test_a_board_past_the_exact_method_gets_a_determinant(monkeypatch):
    monkeypatch.setattr(planar, "MAX_BAND_BYTES", 0)
    result = cw.count(cw.PerfectMatchings(nx.grid_2d_graph(40, 40)), rng=0)
    assert (result.method, result.guarantee) == ("determinant", "empirical") and result.eps < 1e-7
    assert result.ln_low < ln_dominoes(40) < result.ln_high


def test_components_multiply():
    graph = nx.disjoint_union_all([nx.path_graph(2), nx.dodecahedral_graph(), nx.grid_2d_graph(4, 4)])
    assert cw.count(cw.PerfectMatchings(graph), method="determinant").value == pytest.approx(36 * 36)


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.complete_graph(6), nx.path_graph(3)], ids=range(3))
def test_other_graphs_are_refused(graph):
    with pytest.raises(cw.TargetNotReached, match="needs a planar graph"):
        cw.count(cw.PerfectMatchings(graph), method="determinant")


def test_eliminations_that_differ_and_a_call_for_proof_are_refused(monkeypatch):
    board = cw.PerfectMatchings(nx.grid_2d_graph(6, 6))
    with pytest.raises(cw.TargetNotReached, match="not proven"):
        cw.count(board, method="determinant", proven=True)
    monkeypatch.setattr(elimination, "AGREEMENT", 0)
    with pytest.raises(cw.TargetNotReached, match="floats can resolve"):
        cw.count(board, method="determinant")


def test_an_eps_that_floats_cannot_meet_is_refused():
    squares = cw.PerfectMatchings(nx.disjoint_union_all([nx.cycle_graph(4)] * 20))
    with pytest.raises(cw.TargetNotReached, match="only to an eps of 2e-07"):
        cw.count(squares, method="determinant", eps=1e-7)


def test_a_long_test_of_planarity_runs_where_it_can_be_stopped(monkeypatch):
    def stopped_child(function, arguments, job):
        job.stop()
        return in_child(function, arguments, job)

    monkeypatch.setattr(planar, "MAX_EDGES_HERE", 0)
    board, in_child = cw.PerfectMatchings(nx.grid_2d_graph(8, 8)), planar.in_child
    assert board.in_floats(Job())[0] == pytest.approx(math.log(12_988_816))
    monkeypatch.setattr(planar, "in_child", stopped_child)
    with pytest.raises(Stopped):
        board.in_floats(Job())
