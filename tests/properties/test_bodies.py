"""Volumes under affine maps, products and idle constraints, and the points that every sampler returns."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems.convex_body import known_bodies
from problems.polytope import solids
from properties.agreement import agrees, counted, examples, randoms
from properties.small_cases import pick
from scipy.spatial import ConvexHull

import countwalk as cw

POINTS = 50
SLACK = 1e-9  # by which a point may break a constraint whose terms are of about size 1
dimensions = st.integers(1, 4)
either_method = pytest.mark.parametrize("method", ["exact", "anneal"])


def solid(d, random):
    """(A, b, ln volume), by a closed form."""
    return pick([solids.cube(d), solids.simplex(d), solids.cross(d), solids.cube_slice(d, d // 2)], random)


def body(d, random):
    return pick([known_bodies.cube(d), known_bodies.lp_ball(d, 1), known_bodies.lp_ball(d, 3)], random)


def embedded(A, b, extra, random):
    """A rigid copy in more dimensions, as its inequalities and its equalities."""
    d = A.shape[1]
    axes, origin = np.linalg.qr(random.standard_normal((d + extra, d + extra)))[0], random.standard_normal(d + extra)
    return A @ axes[:d], b + A @ axes[:d] @ origin, axes[d:], axes[d:] @ origin


@pytest.mark.parametrize("method", ["auto", "anneal", "naive", "product"])
@examples(6)
@given(d=st.integers(1, 3), random=randoms)
def test_every_method_finds_the_volume_of_a_polytope(method, d, random):
    A, b, ln = solid(d, random)
    assert agrees(counted(cw.Polytope(A, b), method, random), ln)


@either_method
@examples(20)
@given(d=dimensions, condition=st.sampled_from([1, 10, 1e4]), random=randoms)
def test_an_affine_map_scales_the_volume_by_its_determinant(method, d, condition, random):
    A, b, ln = solids.skewed(solid(d, random), random, condition)
    assert agrees(counted(cw.Polytope(A, b), method, random), ln)


@either_method
@examples(20)
@given(d=dimensions, random=randoms)
def test_order_units_and_redundant_rows_keep_the_volume(method, d, random):
    """A positive combination of rows is redundant, whether it is slack or touches the body."""
    A, b, ln = solid(d, random)
    mix = np.r_[np.eye(len(b)), random.integers(3, size=(6, len(b))) * (random.random((6, len(b))) < 0.4)]
    loose = np.r_[np.zeros(len(b)), random.choice([0, 0, 1, 1e6], 6)]
    rows, units = random.permutation(len(mix)), 10.0 ** random.integers(-6, 7, len(mix))
    A, b = (units[:, None] * mix @ A)[rows][:, random.permutation(d)], (units * (mix @ b + loose))[rows]
    assert agrees(counted(cw.Polytope(A, b), method, random), ln)


@either_method
@examples(15)
@given(first=st.integers(1, 3), second=st.integers(1, 2), random=randoms)
def test_the_volume_of_a_product_is_the_product_of_the_volumes(method, first, second, random):
    A, b, ln = solids.product(solid(first, random), solid(second, random))
    assert agrees(counted(cw.Polytope(A, b), method, random), ln)


@either_method
@examples(20)
@given(d=dimensions, extra=st.integers(1, 3), hidden=st.booleans(), random=randoms)
def test_a_rigid_copy_in_more_dimensions_keeps_its_volume(method, d, extra, hidden, random):
    *rows, ln = solid(d, random)
    A, b, A_eq, b_eq = embedded(*rows, extra, random)
    flat = (
        cw.Polytope(np.r_[A, A_eq, -A_eq], np.r_[b, b_eq, -b_eq]) if hidden else cw.Polytope(A, b, A_eq=A_eq, b_eq=b_eq)
    )
    result = counted(flat, method, random)
    assert agrees(result, ln) and result.dimension == d


@either_method
@examples(15)
@given(d=st.integers(2, 4), random=randoms)
def test_vertices_and_facets_give_one_volume(method, d, random):
    points = random.standard_normal((random.integers(d + 1, 4 * d), d))
    hull = ConvexHull(points)
    inner = random.dirichlet(np.ones(len(points)), 3) @ points
    by_vertices = cw.Polytope.from_vertices(random.permutation(np.r_[points, points[:2], inner]))
    for polytope in (by_vertices, cw.Polytope(hull.equations[:, :-1], -hull.equations[:, -1])):
        assert agrees(counted(polytope, method, random), math.log(hull.volume))


@pytest.mark.parametrize("method", ["auto", "exact", "anneal", "naive", "product"])
@pytest.mark.parametrize(("cut", "volume", "dimension"), [(2, 0, -1), (1, 1, 0)], ids=["empty", "point"])
def test_a_degenerate_polytope_is_exact_or_refused(method, cut, volume, dimension):
    A, b, _ = solids.simplex(3)
    try:
        result = cw.volume(cw.Polytope(A, b - [0, 0, 0, cut]), method=method, rng=0)
    except cw.TargetNotReached as refusal:
        assert method not in ("auto", "exact") and "use the method auto" in str(refusal)
    else:
        assert (result.value, result.dimension) == (volume, dimension)


@pytest.mark.parametrize("method", ["exact", "anneal", "hit-and-run", "naive", "textbook"])
@examples(8)
@given(d=st.integers(1, 3), extra=st.integers(0, 2), random=randoms)
def test_every_point_lies_in_its_polytope(method, d, extra, random):
    A, b, A_eq, b_eq = embedded(*solids.skewed(solid(d, random), random, 3)[:2], extra, random)
    points = np.asarray(cw.sample(cw.Polytope(A, b, A_eq=A_eq, b_eq=b_eq), POINTS, method=method, rng=random))
    assert len(np.unique(points, axis=0)) == POINTS
    assert (points @ A.T <= b + SLACK).all() and (abs(points @ A_eq.T - b_eq) <= SLACK).all()


@pytest.mark.parametrize("method", ["bounded", "anneal", "naive", "product"])
@examples(6)
@given(d=st.integers(2, 3), condition=st.sampled_from([1, 3]), random=randoms)
def test_a_linear_map_scales_the_volume_of_a_convex_body(method, d, condition, random):
    known = body(d, random).mapped(condition, random)
    assert agrees(counted(known.body(), method, random), known.ln)


@pytest.mark.parametrize("method", ["bounded", "anneal", "hit-and-run", "ball", "naive", "textbook"])
@examples(4)
@given(d=st.integers(1, 3), random=randoms)
def test_every_point_lies_in_its_convex_body(method, d, random):
    known = body(d, random).mapped(2, random)
    points = np.asarray(cw.sample(known.body(), POINTS, method=method, rng=random))
    assert len(np.unique(points, axis=0)) == POINTS and known.rows_test(points).all()
