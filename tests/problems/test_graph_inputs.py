"""What graphs and fugacities are made from."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import countwalk as cw


@pytest.mark.parametrize("edges", [[(0, 1), (1, 2)], [[0, 1], [0, 2]], np.array([[3, 1], [1, 2]]), [(0, 1), (1, 1)]])
def test_two_edges_are_not_taken_for_a_matrix(edges):
    with pytest.raises(cw.InputError, match="two edges or an adjacency matrix"):
        cw.IndependentSets(edges)


@pytest.mark.filterwarnings("ignore::countwalk.InputNote")
@pytest.mark.parametrize("matrix", [[(0, 1), (1, 0)], [[0, 5], [5, 0]], [[0, 1], [0, 0]], [[0, 1], [1, 2.0]]])
def test_a_matrix_of_two_rows_is_still_one(matrix):
    assert cw.count(cw.IndependentSets(matrix)).value == 3


def test_a_huge_fugacity_is_named_briefly():
    with pytest.raises(cw.InputError, match=r"not 1.00000e\+9999$"):
        cw.IndependentSets(nx.path_graph(2), 10**9999)


def test_edge_labels_are_a_sequence_that_is_not_made_to_be_counted():
    graph = nx.grid_2d_graph(2, 3)
    labels = cw.Matchings(graph).labels
    assert (len(labels), labels[1:3]) == (7, list(graph.edges)[1:3])
    assert "_pairs" not in vars(labels)
    assert labels == list(graph.edges) == list(labels)
    assert labels.index(labels[-1]) == 6


def test_repeated_entries_of_a_sparse_matrix_are_summed_in_a_copy():
    matrix = sparse.coo_array(([1, -1, 1, 1, -1, 1], ([0, 0, 1, 1, 1, 2], [1, 1, 2, 0, 0, 1])), (3, 3))
    assert cw.Matchings(matrix).labels == [(1, 2)]
    assert matrix.nnz == 6


@pytest.mark.parametrize("bad", [np.nan, -0.5, np.inf, 1e-200])
def test_an_array_of_floats_is_checked_like_a_list(bad):
    path = nx.path_graph(2)
    assert cw.count(cw.IndependentSets(path, np.array([2.0, 3.0]))).value == 6
    assert cw.count(cw.IndependentSets(path, np.array([0.5, 0]))).value == pytest.approx(1.5)
    with pytest.raises(cw.InputError, match="a fugacity must be 0 or lie between"):
        cw.IndependentSets(path, np.array([0.5, bad]))


def test_a_masked_fugacity_is_refused():
    with pytest.raises(cw.InputError, match="must be a number"):
        cw.IndependentSets(nx.path_graph(2), np.ma.array([0.5, -7.0], mask=[0, 1]))
