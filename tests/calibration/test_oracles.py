"""The study's truths against counts that are classical, and its closed forms against its plain counts."""

import math

import networkx as nx
import numpy as np
import pytest

from calibration import oracles
from calibration.families import knapsacks, orders, pairings


def test_classical_counts():
    assert oracles.independent_sets(nx.path_graph(10), [1] * 10) == 144  # Fibonacci
    assert oracles.matchings(nx.complete_graph(6)) == 76  # involutions
    assert oracles.matchings(nx.grid_2d_graph(8, 8), perfect=True) == 12_988_816  # dominoes on a chessboard
    assert oracles.permanent(1 - np.eye(6)) == 265  # derangements
    assert oracles.linear_extensions(orders.rectangle(2, 5)) == 42  # Catalan
    assert oracles.packings_by_load([1] * 9, 4) == oracles.packings_by_halves(np.ones((1, 9)), np.array([4])) == 256
    assert oracles.holding([[1, -2], [3]], 3).tolist() == [False, True, False, False, True, True, True, True]


def test_closed_forms():
    assert orders.tableaux(3, 4).truth == pytest.approx(orders.extensions(orders.rectangle(3, 4)).truth)
    assert orders.fence(7).truth == pytest.approx(math.log(272))
    assert pairings.staircase(6).truth == pytest.approx(pairings.permanent(np.triu(np.ones((6, 6)), -1)).truth)
    assert oracles.matchings(pairings.two_phase_ring(5, 3), perfect=True) == 2**5 + 2**3
    weights = np.array([[1, 1, 1, 3, 3, 0, 0], [1, 1, 1, 0, 0, 3, 3]])
    assert knapsacks.two_phases(3, 2, 2).truth == math.log(oracles.packings_by_halves(weights, np.array([3, 3])))
