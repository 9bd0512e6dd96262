"""The support and each exact method, against enumeration and closed forms."""

import math
from decimal import Decimal
from fractions import Fraction
from itertools import islice

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from problems.permanent.pairings import (
    biadjacency,
    ln_dominoes,
    matchings_of,
    permanent_of,
    quick,
    random_graph,
    random_planar_graph,
    seeds,
    support_of,
)

import countwalk as cw
from countwalk.problems.permanent import elimination, glynn, planar, residues, support
from countwalk.problems.permanent.banded import Band
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.runtime.job import Job

ENTRIES = [
    [0, 1],
    [0, 0, 1, 7],
    [1, 2**53 + 1, 10**400],
    [0, Fraction(3, 10), Fraction(7, 3), 2],
    [0, 1e-300, 0.3, 1e300],
]


def unlimited():
    return Budget(math.inf, Job())


def ln(number):
    return math.log(number.numerator) - math.log(number.denominator)


@quick
@given(seeds)
def test_graphs_against_enumeration(seed):
    graph = random_graph(seed)
    result = cw.count(cw.PerfectMatchings(graph))
    assert (result.value, result.guarantee) == (matchings_of(graph), "exact")


@quick
@given(seeds)
def test_matrices_against_enumeration(seed):
    random = np.random.default_rng(seed)
    n, entries = random.integers(1, 10), ENTRIES[random.integers(len(ENTRIES))]
    matrix = np.array(entries, object)[random.integers(len(entries), size=(n, n))]
    truth, result = permanent_of(np.vectorize(Fraction)(matrix)), cw.count(cw.Permanent(matrix))
    assert result.guarantee == "exact"
    assert result.ln == (pytest.approx(ln(truth), abs=1e-9) if truth else -math.inf)
    if not any(isinstance(entry, float) for entry in entries):
        assert result.value == truth


@pytest.mark.parametrize("product", [0, math.inf])
@quick
@given(seeds)
def test_the_support_is_the_edges_of_the_perfect_matchings(product, seed):
    other = nx.bipartite.random_graph(5, 5, 0.3, seed=seed)
    other.add_edges_from((v, v + 5) for v in range(5))
    graph = nx.disjoint_union(random_graph(seed, 12), other)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(support, "SEARCH_PRODUCT", product)
        found = support_of(cw.PerfectMatchings(graph))
    usable = [edge for edge in graph.edges if matchings_of(nx.restricted_view(graph, edge, []))]
    assert ([] if found is None else found.graph.edge_labels()) == usable


def test_blossoms_on_larger_graphs_against_networkx():
    for seed in range(40):
        graph = nx.gnm_random_graph(60, 130, seed=seed)
        has_one = len(nx.max_weight_matching(graph, maxcardinality=True)) == 30
        assert (support_of(cw.PerfectMatchings(graph)) is not None) == has_one


@pytest.mark.parametrize("top", [2, 100, 2**30, 2**62])
def test_glynn_on_integers(top):
    matrix = np.random.default_rng(top).integers(top, size=(11, 11)) + np.eye(11, dtype=int)
    assert glynn.permanent(support_of(cw.Permanent(matrix)), unlimited())[1] == permanent_of(matrix)


def test_glynn_with_all_three_tables():
    matrix, derangements = 1 - np.eye(23, dtype=int), sum((-1) ** k * math.perm(23, 23 - k) for k in range(24))
    assert cw.count(cw.Permanent(matrix)).value == derangements
    rows, columns = np.exp(np.random.default_rng(0).normal(0, 60, (2, 23)))
    expected = math.log(derangements) + np.log(rows * columns).sum()
    assert cw.count(cw.Permanent(matrix * rows[:, None] * columns)).ln == pytest.approx(expected, abs=1e-9)


def test_glynn_gives_up_a_sum_that_cancels():
    matrix = np.ones((10, 10))
    assert glynn.real_permanent(matrix, Job()) == math.factorial(10)
    matrix[0] = 1e4
    with pytest.raises(TooCostly):
        glynn.real_permanent(matrix, Job())


@quick
@given(seeds)
def test_pfaffians_against_enumeration(seed):
    graph = random_planar_graph(seed)
    found = support_of(cw.PerfectMatchings(graph))
    if found is not None and nx.is_connected(nx.Graph(found.graph.edges.tolist())):
        assert planar.count(found, unlimited())[1] == matchings_of(graph)
        assert planar.count(found.rounded(), unlimited())[0] == pytest.approx(math.log(matchings_of(graph)))


def test_large_planar_graphs():
    board = cw.count(cw.PerfectMatchings(nx.grid_2d_graph(40, 50)))
    assert board.guarantee == "exact" and board.ln == pytest.approx(ln_dominoes(40, 50), abs=1e-9)
    assert math.log(board.value) == pytest.approx(board.ln)
    aztec = nx.grid_2d_graph(60, 60).subgraph(
        (i, j) for i in range(60) for j in range(60) if abs(i - 29.5) + abs(j - 29.5) <= 30
    )
    assert cw.count(cw.PerfectMatchings(aztec)).value == 2 ** (30 * 31 // 2)


def test_weighted_planar_matrices():
    pattern = biadjacency(nx.grid_2d_graph(4, 6))
    matrix = pattern * np.random.default_rng(0).integers(1, 10**12, pattern.shape)
    assert planar.count(support_of(cw.Permanent(matrix)), unlimited())[1] == permanent_of(matrix)
    large = cw.count(cw.Permanent(0.3 * biadjacency(nx.grid_2d_graph(30, 30))))
    assert large.guarantee == "exact" and large.ln == pytest.approx(ln_dominoes(30, 30) + 450 * math.log(0.3))


def test_a_determinant_that_rounding_spoils_is_given_up():
    hilbert = 1 / (np.arange(14)[:, None] + 1.3 * np.arange(14) + 1)
    with pytest.raises(TooCostly):
        elimination.ln_determinant(sp.csc_array(hilbert), Job())


@pytest.mark.parametrize(("rows", "weight"), [(1000, 8.5), (6000, 1.5)])
def test_a_matching_that_underflows_on_its_way_round_a_ring_is_not_lost(rows, weight):
    """Both matchings weigh 1, but the product along half of the second is beyond floats, in any order."""
    i, second = np.arange(rows), np.roll(np.repeat([weight, 1 / weight], rows // 2), rows // 4)
    ring = cw.Permanent(sp.coo_array((np.r_[np.ones(rows), second], (np.r_[i, i], np.r_[i, (i + 1) % rows]))))
    with pytest.raises(TooCostly):
        planar.count(support_of(ring), unlimited())
    assert cw.count(ring).value == pytest.approx(2)


def test_a_prime_that_divides_a_pivot_is_left_out():
    prime = next(residues.primes())
    band = Band(2, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]))
    assert band.determinant(np.array([prime, 5, 3, -7]), 40, Job()) == -7 * prime - 15


def test_the_primes_are_prime():
    divisors = np.arange(3, 2**24.5, 2).astype(np.int64)
    assert all((prime % divisors).all() for prime in islice(residues.primes(), 3))


@pytest.mark.parametrize(
    ("graph", "count"),
    [
        (nx.Graph(), 1),
        (nx.petersen_graph(), 6),
        (nx.hypercube_graph(5), 589185),
        (nx.grid_graph([4, 4, 4]), 5051532105),
        (nx.complete_graph(100), math.prod(range(1, 100, 2))),
        (nx.complete_bipartite_graph(60, 60), math.factorial(60)),
        (nx.complete_bipartite_graph(60, 62), 0),
        (nx.path_graph(20000), 1),
        (nx.disjoint_union_all([nx.complete_graph(4)] * 500), 3**500),
    ],
)
def test_known_counts(graph, count):
    assert cw.count(cw.PerfectMatchings(graph)).value == count


def test_blocks_are_solved_apart_and_the_entries_between_them_removed():
    random = np.random.default_rng(0)
    blocks = [random.integers(1, 9, (size, size)) for size in [1, 3, 9, 10] * 8]
    matrix = sp.block_diag([sp.coo_array(block) for block in blocks]).toarray()
    matrix += np.triu(matrix == 0)
    assert cw.count(cw.Permanent(random.permutation(matrix))).value == math.prod(map(permanent_of, blocks))


@pytest.mark.parametrize(
    ("matrix", "value"),
    [
        ([], 1),
        (np.eye(3, dtype=bool), 1),
        (np.full((2, 2), 255, np.uint8), 2 * 255**2),
        (np.full((2, 2), 2**64 - 1, np.uint64), 2 * (2**64 - 1) ** 2),
        ([[2**63 + 1, 1], [1, 1]], 2**63 + 2),
        (np.ones((25, 25)), math.factorial(25)),
        ([[Decimal("0.1"), 1], [1, Fraction(1, 3)]], Fraction(31, 30)),
        (sp.coo_array((np.int8([100, 100, 0, 1]), ([0, 0, 0, 1], [0, 0, 1, 1]))), 200),
    ],
)
def test_exact_input_stays_exact(matrix, value):
    found = cw.count(cw.Permanent(matrix)).value
    assert (found, type(found)) == (value, type(value))


def test_a_long_double_among_objects_is_not_rounded_to_zero():
    least = np.finfo(np.longdouble).tiny
    assert cw.count(cw.Permanent(np.array([[least]], object))).ln == pytest.approx(float(np.log(least)))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, -1], [1, 1]], r"entry \(0, 1\) of the matrix is -1"),
        ([[1, 1], [Fraction(-1, 2), 1]], r"entry \(1, 0\)"),
        ([[1, 1], [1, math.nan]], "is nan"),
        ([[math.inf]], "is inf"),
        ([[None]], "is None"),
        ([[Decimal("sNaN")]], "sNaN"),
        (np.ma.masked_equal([[1, 999], [3, 4]], 999), "masked"),
        ([[1j]], "complex"),
        (sp.csr_array([[1j]]), "complex"),
        ([["1"]], "real numbers"),
        ([[1, 2, 3], [4, 5, 6]], "square"),
        ([[1, 2], [3]], "differ in length"),
        ("matrix.csv", "cw.read"),
        (nx.path_graph(2), "PerfectMatchings"),
        (sp.coo_array((10**9, 10**9)), "past the limit"),
    ],
)
def test_bad_matrices_are_refused(matrix, message):
    with pytest.raises(cw.InputError, match=message):
        cw.Permanent(matrix)
