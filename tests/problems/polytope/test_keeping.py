"""Polytopes as checkpoints, executors and deadlines meet them."""

import itertools
from fractions import Fraction

import cloudpickle
import numpy as np
import pytest
from problems.polytope.solids import cube, network, simplex, skewed
from scipy import sparse

import countwalk as cw
from countwalk.problems.polytope import algebra, frames, shapes
from countwalk.runtime.job import Job, Stopped
from countwalk.runtime.plain import digest

P = cw.Polytope


def test_names_and_spelling_do_not_define_a_polytope():
    A = sparse.eye_array(400, dtype=int, format="csr")
    same = [
        P(A, np.ones(400), bounds=(0, None)),
        P(A.toarray() * 1.0, [1] * 400, bounds=[(-0.0, np.inf)] * 400, names=map(str, range(400))),
        P(sparse.coo_matrix(A * 1.0), [Fraction(1)] * 400, np.zeros((0, 400)), [], (Fraction(0), None)),
    ]
    assert len({digest(each.definition()) for each in same}) == 1
    assert all(each._shape is None for each in same)


def test_different_polytopes_have_different_definitions():
    different = [
        *(P([[1, 1]], [side]) for side in (1 / 3, Fraction(1, 3), 2**60, 2**60 + 1)),
        *(P(A, [1]) for A in ([[1, 0]], [[0, 1]], [[1, 0, 0]], [[2**60, 1]], [[2**60 + 1, 1]])),
        P(A_eq=[[1, 0]], b_eq=[1]),
        *(P(bounds=[pair]) for pair in ((1, None), (None, 1))),
        *(P.from_vertices(points) for points in ([[1, 0]], [[1], [0]], [[1, 0], [0, 0]])),
    ]
    assert len({digest(each.definition()) for each in different}) == len(different)


def test_a_prepared_polytope_travels():
    polytope = P(*simplex(12)[:2])
    here = cw.volume(polytope, rng=0)
    assert cw.volume(cloudpickle.loads(cloudpickle.dumps(polytope)), rng=0).ln == here.ln


@pytest.mark.parametrize("prepared", [False, True])
def test_a_checkpoint_keeps_the_axes_that_its_weights_belong_to(prepared, tmp_path, monkeypatch):
    A, b, _ = skewed(simplex(12), condition=10)
    first = cw.volume(P(A, b), rng=0, checkpoint=tmp_path / "run")
    # Another machine's rounding may choose other axes.
    monkeypatch.setattr(shapes, "framed", lambda body, job: frames.framed(body, job).mapped(2 * np.eye(12), 12, job))
    elsewhere = P(A, b)
    if prepared:
        assert abs(cw.volume(elsewhere, rng=0).ln - first.ln) > 1
    else:
        monkeypatch.setattr(shapes, "_centred_body", None)
    assert cw.volume(elsewhere, rng=0, checkpoint=tmp_path / "run").ln == first.ln


class Countdown(Job):
    def __init__(self, ticks):
        super().__init__()
        self.left = ticks

    def tick(self, work=0):
        self.left -= 1
        if self.left < 0:
            raise Stopped


@pytest.mark.parametrize(
    "make",
    [lambda: P(**network(12)), lambda: P.from_vertices(list(itertools.product([0, 1], repeat=4)))],
    ids=["constraints", "vertices"],
)
def test_a_stop_anywhere_leaves_the_preparation_fit_to_resume(make):
    whole, polytope = make().walk().ln_start, make()
    for ticks in itertools.count():
        try:
            walk = polytope.prepare(Countdown(ticks))
            break
        except Stopped:
            pass
    assert ticks > 5 and walk.ln_start == whole


def test_exact_arithmetic_can_be_stopped():
    shape = P(*cube(5)[:2])._prepared(Job())
    pieces = shape.triangulation(1e9, Job())
    assert shape.fraction(pieces, 1e9, Job()) == 1
    with pytest.raises(Stopped):
        shape.fraction(pieces, 1e9, Countdown(32))


def test_algebra_in_blocks_ticks_and_agrees_with_numpy(monkeypatch):
    for name, value in {"BLOCK_WORK": 1, "LEAST_BLOCK": 7, "SMALL_TRIANGLE": 4}.items():
        monkeypatch.setattr(algebra, name, value)
    random, job = np.random.default_rng(0), Job()
    A, weights = random.standard_normal((50, 19)), random.random(50)
    root = np.linalg.qr(A * weights[:, None], mode="r")
    for found in (algebra.triangle(A, weights, job), algebra.gram_root(A, weights, job)):
        assert np.abs(found) == pytest.approx(np.abs(root))
    assert algebra.gram_root(A, 0 * weights, job) is None
    assert algebra.inverse_triangle(root, job) == pytest.approx(np.linalg.inv(root))
    assert algebra.solve_triangle(root, A.T, job) == pytest.approx(np.linalg.solve(root, A.T))
    for multiply in (algebra.product, algebra.times_triangle):
        assert multiply(A, root, job) == pytest.approx(A @ root)
        with pytest.raises(Stopped):
            multiply(A, root, Countdown(7))
    with pytest.raises(Stopped):
        algebra.factored(Countdown(0), np.linalg.svd, A)


def test_large_matrices_do_without_pivots_unless_they_are_ill_conditioned(monkeypatch):
    monkeypatch.setattr(algebra, "PIVOTING_WORK", 0)
    monkeypatch.setattr(algebra, "CANDIDATES", 8)
    rows = np.random.default_rng(0).standard_normal((30, 30))
    order = algebra.spanning_order(np.vstack([rows, -rows, rows / 2]), Job())
    assert sorted(order) == [*range(90)] and sorted(order[:30] % 30) == [*range(30)] and order[:30].max() < 60
    for scales in (np.ones(30), np.geomspace(1, 1e-7, 30), np.geomspace(1, 1e-30, 30)):
        ln = np.linalg.slogdet(rows)[1] + np.log(scales).sum()
        assert algebra.ln_gram_root(rows * scales[:, None], Job()) == pytest.approx(ln, abs=1e-8)
