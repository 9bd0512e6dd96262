import math

import networkx as nx
import numpy as np
import pytest
from chains.chain_examples import QUICK, birth_and_death, cycle, hypercube, small_matrices, with_masses
from hypothesis import given
from pytest import approx
from scipy import sparse

from countwalk import InputNote, TargetNotReached
from countwalk.chains import Chain, elimination, graph_walk, metropolis, spectrum


def plain_gaps(matrix):
    others = np.sort(np.linalg.eigvals(matrix))[:-1]
    return 1 - others.real.max(), 1 - np.abs(others).max()


def gaps(chain):
    return chain.spectral_gap(), chain.spectral_gap(absolute=True)


@QUICK
@given(small_matrices())
def test_any_small_chain(matrix):
    assert gaps(Chain(matrix)) == approx(plain_gaps(matrix), abs=2e-3)  # repeated eigenvalues lose digits
    assert (Chain(matrix).eigenvalues() ** 3).sum() == approx(np.trace(matrix @ matrix @ matrix))


@QUICK
@given(small_matrices(reversible=True))
def test_small_reversible_chain(matrix):
    assert gaps(Chain(matrix)) == approx(plain_gaps(matrix), abs=1e-12)
    assert Chain(matrix).eigenvalues().dtype == float


def test_long_cycle():
    assert Chain(cycle(30_000)).spectral_gap() == approx(math.sin(math.pi / 30_000) ** 2, rel=1e-11, abs=0)


@pytest.mark.parametrize("size", [7, 20_001])
def test_odd_cycle_is_nearly_periodic(size):
    expected = [2 * math.sin(math.pi / size / k) ** 2 for k in (1, 2)]
    assert gaps(Chain(cycle(size, 0.5, 0.5))) == approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("size", [9, 5000])
def test_biased_cycle_goes_by_real_part(size):
    angle = 2 * math.pi / size
    real, imaginary = 1.2 * math.sin(angle / 2) ** 2, 0.4 * math.sin(angle)
    absolute = -math.expm1(math.log1p(real**2 + imaginary**2 - 2 * real) / 2)
    assert gaps(Chain(cycle(size, 0.5, 0.1))) == approx((real, absolute), rel=1e-7, abs=0)


def test_lanczos_alone_on_a_long_run(monkeypatch):
    monkeypatch.setattr(spectrum, "_INVERSE_STEPS", 0)
    assert Chain(cycle(3000)).spectral_gap() == approx(math.sin(math.pi / 3000) ** 2, rel=1e-7)


def test_hypercube():
    assert gaps(Chain(hypercube(12))) == approx((1 / 12, 1 / 12), rel=1e-11)


@pytest.mark.parametrize(
    "graph",
    [nx.random_regular_graph(3, 600, seed=0), nx.barabasi_albert_graph(600, 2, seed=0), nx.complete_graph(450)],
)
def test_lanczos_agrees_with_all_eigenvalues(graph):
    chain = graph_walk(graph)
    values = chain.eigenvalues()
    assert gaps(chain) == approx((1 - values[1], 1 - np.abs(values[1:]).max()), rel=1e-9)


@pytest.mark.parametrize("kind", ["positive", "negative", "rotating", "fast"])
def test_arnoldi_agrees_with_all_eigenvalues(monkeypatch, kind):
    monkeypatch.setattr(spectrum, "DIRECT_GENERAL_STATES", 100)
    monkeypatch.setattr(spectrum, "MAX_GENERAL_STATES", 100)
    random = np.random.default_rng(0)
    if kind == "fast":
        matrix = random.dirichlet(np.ones(200), 200)
    else:
        turn = {"positive": [[1]], "negative": cycle(2, 0.99, 0), "rotating": cycle(3, 0.99, 0)}[kind]
        matrix = sparse.kron(turn, with_masses(random.uniform(1, 2, 150))).toarray()
    assert gaps(Chain(matrix)) == approx(plain_gaps(matrix), rel=1e-7)


def test_gamblers_ruin_with_drift():
    up = np.r_[0, np.full(299, 0.04)]
    assert Chain(birth_and_death(301, up, 0.4)).spectral_gap() == approx(0.187, abs=1e-4)


@pytest.mark.parametrize("leak", [1e-13, 1e-40])
def test_tiny_gap_of_irreversible_and_transient_blocks(leak):
    turn = cycle(3, 0.5, 0.1).toarray()
    for back in (leak, 0):
        chain = Chain(np.kron([[1 - leak, leak], [back, 1 - back]], turn))
        assert gaps(chain) == approx((leak + back, leak + back), rel=1e-8, abs=0)


def test_cold_double_well_with_steep_walls():
    energies = [2000, 1500, 1000, 500, 0, 60, 0, 500, 1000, 1500]
    chain = metropolis(nx.path_graph(10), -np.array(energies), log=True)
    assert chain.spectral_gap() == approx(math.exp(-60) / 2, rel=1e-9, abs=0)


@pytest.mark.parametrize("direct", [100, 1000])
def test_gap_that_rounding_decides_is_refused(monkeypatch, direct):
    """The shift register on 9 bits forgets in 9 steps, so every other eigenvalue is 0, in blocks of size up to 9."""
    monkeypatch.setattr(spectrum, "DIRECT_GENERAL_STATES", direct)
    rows = np.repeat(np.arange(512), 2)
    chain = Chain(sparse.csr_array((np.tile([0.3, 0.7], 512), (rows, np.arange(1024) % 512))))
    assert chain.mixing_time(1e-9) == 9
    with pytest.raises(TargetNotReached, match="rounding hides"):
        chain.spectral_gap()


def batch_queue(size):
    """One customer arrives with probability 0.1, and up to four are served with probability 0.8."""
    matrix, lengths = np.eye(size) * (1 - 0.1 - 0.8), np.arange(size)
    matrix[lengths, np.minimum(lengths + 1, size - 1)] += 0.1
    matrix[lengths, np.maximum(lengths - 4, 0)] += 0.8
    return matrix


def test_queue_with_drift():
    """Scaled by 2^length, the matrix has its least row sum, 0.35, and lambda_2 is well conditioned."""
    matrix, scales = batch_queue(300), 2.0 ** np.arange(300)
    expected = plain_gaps(matrix * scales / scales[:, None])
    assert expected[0] == approx(0.65, abs=1e-4)
    assert gaps(Chain(matrix)) == approx(expected, rel=1e-7)


def test_two_runs_that_are_both_far_off_give_no_gap(monkeypatch):
    """With the drift left in, the two runs can agree to three digits on 0.277 for the gap of 0.65."""
    monkeypatch.setattr(spectrum, "evened", lambda matrix: matrix.toarray())
    for size in (280, 300, 320):
        with pytest.raises(TargetNotReached, match="rounding hides"):
            Chain(batch_queue(size)).spectral_gap()


def test_eigenvalues_that_rounding_decides_come_with_a_note():
    """A run of successes, cut off at 59, forgets its start in 59 steps. So every other eigenvalue is 0."""
    matrix = 0.9 * np.eye(60, k=1)
    matrix[:, 0], matrix[-1, -1] = 0.1, 0.9
    with pytest.warns(InputNote, match="may be far off"):
        Chain(matrix).eigenvalues()


def test_one_eigenvalue_just_above_many_equal_ones():
    """Two halves with a slight pull to stay. Cheeger's bound is tight, so any excess in the gap breaks the bracket."""
    halves, pull = np.repeat([1, -1], 250), 1e-6
    chain = Chain(np.eye(500) / 2 + (1 + pull * np.outer(halves, halves)) / 1000)
    assert chain.spectral_gap() == approx((1 - pull) / 2, rel=1e-7)
    assert chain.conductance().low <= (1 - pull) / 4


def test_unresolved_gap_of_a_large_chain_is_refused(monkeypatch):
    matrix = sparse.block_diag([hypercube(9)] * 2, format="lil")
    matrix[0, 512] = matrix[512, 0] = 1e-20
    assert Chain(matrix).spectral_gap() == approx(2e-20 / 512, rel=1e-9, abs=0)
    monkeypatch.setattr(elimination, "MAX_DENSE_STATES", 100)
    monkeypatch.setattr(elimination, "MAX_FILL", 0)
    with pytest.raises(TargetNotReached, match="rounding hides"):
        Chain(matrix).spectral_gap()


def test_caps(monkeypatch):
    with pytest.raises(TargetNotReached, match="up to 8,000 states"):
        Chain(cycle(10_000)).eigenvalues()
    monkeypatch.setattr(spectrum, "KRYLOV_WORK", 10**5)
    monkeypatch.setattr(spectrum, "_INVERSE_STEPS", 1)
    with pytest.raises(TargetNotReached, match="did not converge"):
        Chain(hypercube(9)).spectral_gap()
    with pytest.raises(TargetNotReached, match="did not converge"):
        Chain(cycle(5000, 0.4, 0.1)[::-1]).spectral_gap()


@pytest.mark.parametrize(("size", "up", "down"), [(50_000, 0.2, 0.21), (500, 0.3, 0.7), (500, 0.25, 0.25)])
def test_a_long_queue_in_any_order_of_states(size, up, down):
    order = np.random.default_rng(0).permutation(size)
    chain = Chain(sparse.csr_array(birth_and_death(size, up, down))[order][:, order])
    swing = 2 * math.sqrt(up * down) * math.cos(math.pi / size)
    gap = up + down - swing
    assert gaps(chain) == approx((gap, min(gap, 2 - up - down - swing)), rel=1e-7)


def test_a_refused_gap_is_not_sought_again(monkeypatch):
    calls = []

    def refuse(routes):
        calls.append(routes)
        raise TargetNotReached("no gap")

    monkeypatch.setattr(spectrum, "_first_sharp", refuse)
    chain = Chain(cycle(9))
    for absolute in (False, True, False):
        with pytest.raises(TargetNotReached, match="no gap"):
            chain.spectral_gap(absolute=absolute)
    assert len(calls) == 1
