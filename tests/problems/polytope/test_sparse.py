"""Large sparse constraints, against the dense method."""

import tracemalloc

import numpy as np
import pytest
from problems.polytope.solids import network
from scipy import sparse

import countwalk as cw
from countwalk.problems.polytope import equalities, inputs
from countwalk.problems.polytope.lines import Lines
from countwalk.runtime.job import Job


@pytest.mark.parametrize("seed", range(3))
def test_elimination_finds_the_solutions_that_reflections_do(seed):
    system = network(300, seed)
    matrix, sides = system["A_eq"] / 20, system["b_eq"] / 20
    free, table, solve = equalities._by_elimination(matrix, sides, Job())
    assert len(free) == len(equalities._by_reflections(matrix, sides, Job())[0].free) == 301
    assert np.array_equal(table[free], np.eye(302)[1:])
    assert matrix @ table == pytest.approx(np.outer(sides, np.eye(302)[0]), abs=1e-11)
    assert solve(sides[:, None]) == pytest.approx(table[:, :1], abs=1e-11)


def test_elimination_leaves_an_unclear_rank_to_reflections():
    matrix = (network(300)["A_eq"] / 20).tolil()
    matrix[0, 0] *= 1 + 1e-10
    assert equalities._by_elimination(matrix.tocsr(), np.zeros(300), Job()) is None
    assert len(equalities.affine_hull(matrix.tocsr(), np.zeros(300), np.zeros(600), Job())[1]) == 300


def test_elimination_gives_up_when_entries_grow(monkeypatch):
    monkeypatch.setattr(equalities, "MAX_GROWTH", 0.1)
    assert equalities._by_elimination(network(300)["A_eq"] / 20, np.zeros(300), Job()) is None


def test_sparse_least_squares_bears_dependent_rows():
    matrix = network(100)["A_eq"] / 20
    targets = matrix @ np.random.default_rng(0).standard_normal((200, 3))
    shortest = np.linalg.lstsq(matrix.toarray(), targets, rcond=1e-10)[0]
    assert equalities.least_squares(matrix, targets, Job()) == pytest.approx(shortest, abs=1e-6)


def test_a_long_pathway_takes_memory_for_its_dimension_alone():
    """Three shares, each passed along 4,000 steps. The dense constraints would take 3 GB."""
    steps = 4000
    passing = sparse.eye_array(3 * steps - 3, 3 * steps) - sparse.eye_array(3 * steps - 3, 3 * steps, k=3)
    total = sparse.csr_array(([1, 1, 1], ([0, 0, 0], [0, 1, 2])), (1, 3 * steps))
    cw.volume(cw.Polytope(bounds=[(0, 1)] * 2))
    tracemalloc.start()
    result = cw.volume(cw.Polytope(total, [1], passing, np.zeros(3 * steps - 3), (0, None)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.dimension, result.ln) == (3, pytest.approx(np.log(steps**1.5 / 6))) and peak < 50e6


def test_samples_of_a_sparse_network_balance():
    system = network(200)
    points = np.asarray(cw.sample(cw.Polytope(**system), 64, rng=0))
    assert np.abs(system["A_eq"] @ points.T - system["b_eq"][:, None]).max() < 1e-11
    assert 0 <= points.min() < points.max() <= 1


def test_a_dimension_that_only_shows_later_is_refused_too(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_CELLS", 500)
    polytope = cw.Polytope(A_eq=np.ones((19, 20)), b_eq=np.ones(19), bounds=(0, 1))
    with pytest.raises(cw.InputError, match="past the limit"):
        cw.volume(polytope)


def test_a_sparse_nan_is_named():
    with pytest.raises(cw.InputError, match=r"nan at \[7, 9\]"):
        cw.Polytope(sparse.csr_array(([1, np.nan], ([2, 7], [0, 9])), (400, 400)), np.ones(400))


def test_lines_give_back_their_rows():
    random = np.random.default_rng(0)
    rows = random.standard_normal((40, 50))[np.arange(400) % 40] * random.integers(-2, 3, (400, 1))
    directions, groups, factors = Lines.of(rows)
    assert len(directions) == 40 and factors[:, None] * directions[groups] == pytest.approx(rows)


@pytest.mark.parametrize("cells", [10**6, 0], ids=["dense", "sparse"])
def test_variables_that_ill_conditioned_rows_fix_stay_fixed_and_a_trace_moves(cells, monkeypatch):
    """The first two variables are fixed, by rows that are mixed with others. The third is a billionth of the fourth."""
    matrix = np.zeros((103, 204))
    matrix[:3, :4] = [[1, 1, 0, 0], [1, 1 + 1e-5, 0, 0], [0, 0, 1, -1e-9]]
    matrix[3:, 4:] = network(100)["A_eq"].toarray() / 20
    matrix[:2] += np.array([[0.3, 0.7, -0.9], [0.6, -0.1, 0.4]]) @ matrix[3:6]
    monkeypatch.setattr("countwalk.problems.polytope.matrices.SMALL_CELLS", cells)
    basis = equalities.affine_hull(matrix, np.zeros(103), np.zeros(204), Job())[2]
    assert not basis[:2].any() and np.abs(basis[2]).max() == pytest.approx(1e-9)
