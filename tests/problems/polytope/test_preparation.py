import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems.polytope.solids import cube, margins, product, simplex, skewed
from scipy.spatial import ConvexHull

import countwalk as cw
from countwalk.problems.polytope import interior
from countwalk.problems.polytope.redundancy import without_implied, without_plain_repeats
from countwalk.problems.polytope.rounding import rounded
from countwalk.runtime.job import SECOND, Job

P = cw.Polytope
TURN = np.linalg.qr(np.random.default_rng(0).standard_normal((3, 3)))[0]
BOX, SHIFT = cube(3)[0] @ TURN, cube(3)[0] @ [0.3, -1.7, 2.9]
SIXTH, TINY = -math.log(6), math.log(1e-9)
UNITS = np.array([1e6, 1e-9, 1e-9, 1e-9])
UNIT_BOUNDS = UNITS[:, None] * [[1, 1], [-1, 5], [0, 0], [0, 2]]
TRACES = [(0, 1), (0, 1e-9), (0, 1e-9)]
AWKWARD = {
    "scaled rows": (P([[1e17] * 3, [-1e-17, 0, 0]], [1e17, 0], bounds=[(None, 9), (0, 9), (0, 9)]), 3, SIXTH),
    "scaled columns": (P([[1e9, 1, 1e-6]], [1], bounds=(0, None)), 3, SIXTH + math.log(1e-3)),
    "thin and turned": (P(BOX, np.add([1e-9, 1, 1, 0, 0, 0], SHIFT)), 3, TINY),
    "thin and far": (P(bounds=[(1000, 1000 + 2**-30), (0, 1)]), 2, -30 * math.log(2)),
    "neighbouring floats": (P(bounds=[(1e6, 1e6 + 2**-33), (0, 1)]), 2, -33 * math.log(2)),
    "mixed units": (
        P(np.array([[1, -2, -1, 0], [-1, 2, 2, -1], [-2, -2, -1, -1]]) / UNITS, [0, 0, -5], bounds=UNIT_BOUNDS),
        2,
        2 * TINY - math.log(2),
    ),
    "whole numbers that meet in a point": (
        P([[1, 1, 2], [-2, -2, -1], [0, 1, 0]], [3, 0, -2], bounds=[(-1, 1), (-2, 0), (0, None)]),
        0,
        0,
    ),
    "a point that the dual simplex method misses": (
        P(
            [[-1, 0, -2], [0, 2, -1]],
            [0.75, 5.000000000000001e-10],
            [[-2, -1, 0], [2, -1, 2]],
            [-0.5, 0.500000002],
            TRACES,
        ),
        0,
        0,
    ),
    "whole points past the floats": (P.from_vertices([[10**17, 0], [10**17 + 3, 4]]), 1, math.log(5)),
    "tiny": (P([[1, 1, 1]], [1e-9], bounds=(0, None)), 3, SIXTH + 3 * TINY),
    "huge": (P(bounds=[(1e30, 2e30)] * 2), 2, 2 * math.log(1e30)),
    "loose bounds": (P([[1, 1, 1]], [1], bounds=(0, 1e30)), 3, SIXTH),
    "wedge": (P(np.array([[0, -1], [-1e-9, 1], [1, 0]]) @ [[0.6, 0.8], [-0.8, 0.6]], [0, 0, 1]), 2, math.log(5e-10)),
    "stray coefficient": (P([[1, math.cos(math.pi / 2)]], [0.5], bounds=(0, 1)), 2, math.log(0.5)),
    "thin beside large": (
        P([[0, 1, 1], [1, 1, 1]], [1e-9, 3e6], bounds=[(1e6, 1e6 + 2), (0, None), (0, None)]),
        3,
        2 * TINY,
    ),
    "fixed variable": (P([[1] * 4], [3], bounds=[(2, 2)] + [(0, None)] * 3), 3, SIXTH),
    "flat and turned": (P(BOX, np.add([0, 2, 1, 0, 0, 0], SHIFT)), 2, math.log(2)),
    "equality": (P(A_eq=[[1e17] * 3], b_eq=[1e17], bounds=(0, None)), 2, math.log(3**0.5 / 2)),
    "dependent equalities": (P(A_eq=margins(3), b_eq=[1] * 6, bounds=(0, None)), 4, math.log(9 / 8)),
    "hidden equalities": (P(margins(3) * np.c_[[1, 1, 1, -1, -1, -1]], [1] * 3 + [-1] * 3, bounds=(0, 5)), 4, 0.117783),
    "segment": (P(A_eq=[[4, -3]], b_eq=[0], bounds=[(0, 3), (None, None)]), 1, math.log(5)),
    "point": (P([[1, 1]], [0], bounds=(0, None)), 0, 0),
    "flat points": (P.from_vertices(np.eye(3)), 2, math.log(3**0.5 / 2)),
    "thin points": (P.from_vertices(np.vstack([np.zeros(3), np.diag([1e-9, 1, 1])]) @ TURN), 3, SIXTH + TINY),
    "one point twice": (P.from_vertices([[1, 2], [1, 2]]), 0, 0),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_bodies_have_the_right_dimension_and_volume(name):
    polytope, dimension, ln = AWKWARD[name]
    result = cw.volume(polytope)
    assert (result.guarantee, result.dimension, result.ln) == ("exact", dimension, pytest.approx(ln, abs=1e-5))


@pytest.mark.parametrize(
    "polytope",
    [
        P([[1, 1], [-1, -1]], [0, -1]),
        P(bounds=[(0, 1), (2, 1)]),
        P(bounds=[(0, 1), (1e6 + 1e-9, 1e6)]),
        P([[0, 0]], [-1]),
        P(A_eq=[[1, 1], [2, 2]], b_eq=[1, 3], bounds=(0, 1)),
        P(BOX, np.add([-1e-9, 1, 1, 0, 0, 0], SHIFT)),
        P.from_vertices(np.zeros((0, 2))),
    ],
)
def test_an_empty_body_has_no_volume_and_no_samples(polytope):
    result = cw.volume(polytope)
    assert (result.value, result.guarantee, result.dimension) == (0, "exact", -1)
    for method in ("auto", "hit-and-run"):
        with pytest.raises(cw.InputError, match="empty"):
            cw.sample(polytope, method=method)


@pytest.mark.parametrize("solid", [cube(6), skewed(cube(6)), skewed(product(simplex(20), cube(1)), condition=1)])
@pytest.mark.parametrize("missing", [[-1], [-1, 5], [-1, -2]])
def test_an_unbounded_body_is_refused_with_a_way_out(solid, missing):
    A, b = (np.delete(each, missing, axis=0) for each in solid[:2])
    with pytest.raises(cw.InputError, match=r"unbounded.*direction") as refusal:
        cw.volume(P(A, b))
    direction = refusal.value.direction
    assert np.abs(direction).max() == 1 and (A @ direction <= 1e-9 * np.abs(A).max()).all()
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_a_way_out_keeps_its_entries_in_small_units():
    with pytest.raises(cw.InputError, match="unbounded") as refusal:
        cw.volume(P(A_eq=[[1e-6, -1e9]], b_eq=[0], bounds=(0, None)))
    assert refusal.value.direction == pytest.approx([1, 1e-15], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("polytope", "symptom"),
    [
        (P([[10**15, 10**15], [-(10**15), -(10**15)]], [10**15 + 1, -(10**15)], bounds=(0, 1)), "exact coefficients"),
        (P(bounds=[(10**17, 10**17 + 1000)] + [(0, 1)] * 12), "near the rounding"),
        (P(A_eq=[[1, 1]], b_eq=[1000.1], bounds=[(1000, 1000 + 5e-10), (0, 1)]), "near the rounding"),
        (P(BOX, [3e-13, 1, 1, 0, 0, 0]), "near the rounding"),
        (P.from_vertices([[0, 0], [10**15, 10**15], [2 * 10**15, 2 * 10**15 + 1]]), "near the rounding"),
    ],
)
def test_a_body_too_thin_to_resolve_is_refused_and_not_flattened(polytope, symptom):
    with pytest.raises(cw.InputError, match=f"ill-conditioned.*{symptom}"):
        cw.volume(polytope)


@settings(derandomize=True, database=None, max_examples=40, deadline=None)
@given(st.lists(st.tuples(*[st.integers(-3, 3)] * 3), min_size=1, max_size=9))
def test_points_and_facets_give_the_volume_that_qhull_does(extra):
    points = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), *extra])
    hull = ConvexHull(points)
    assert cw.volume(P.from_vertices(points)).value == Fraction(round(6 * hull.volume), 6)
    assert cw.volume(P(hull.equations[:, :3], -hull.equations[:, 3])).ln == pytest.approx(
        math.log(hull.volume), abs=1e-8
    )


def test_a_hull_with_too_many_facets_is_refused():
    with pytest.raises(cw.TargetNotReached, match="too many facets"):
        cw.volume(P.from_vertices(np.random.default_rng(0).standard_normal((200, 60))), method="anneal")


def test_redundant_rows_are_dropped():
    A, b, _ = cube(4)
    signs = np.array(list(itertools.product([0, 1], repeat=4)))
    A, b, _ = skewed((np.vstack([A, 3 * A, signs, signs]), np.r_[b, 3 * b, signs.sum(1), signs.sum(1) + 1e6], 0))
    body = without_plain_repeats(P(A, b)._prepared(Job()).body)
    assert (len(body.b), len(without_implied(body, SECOND, Job()).b)) == (8 + 11, 8)


def test_rounding_makes_the_covariance_nearly_the_identity_despite_far_rows():
    A, b, _ = product(cube(2), simplex(3))
    far = np.random.default_rng(0).random((200, 5))
    polytope = P(*skewed((np.vstack([A, far]), np.r_[b, 2 * far.sum(axis=1)], 0))[:2])
    body = rounded(polytope._prepared(Job()).body, Job())
    z = np.linalg.solve(body.basis, (np.asarray(cw.sample(polytope, 5000, rng=0)) - body.origin).T)
    assert np.abs(z.mean(axis=1)).max() < 0.2 and np.abs(np.linalg.eigvalsh(np.cov(z)) - 1).max() < 0.4


def test_a_deadline_stops_the_preparation_and_a_later_call_keeps_it():
    polytope = P(*simplex(30)[:2])
    for method in ("auto", "anneal"):
        result = cw.volume(polytope, method=method, max_time=1e-9)
        assert (result.reached, result.guarantee, polytope._shape) == (False, "none", None)
    assert polytope.walk() is polytope.walk()


@pytest.mark.parametrize("low", [0, None])
@pytest.mark.parametrize("seed", range(8))
def test_a_loop_through_equalities_is_not_closed_by_rounding(seed, low):
    random = np.random.default_rng(seed)
    A_eq = random.standard_normal((4, 9))
    A_eq[:, 2] = -0.3 * A_eq[:, 0] - 0.7 * A_eq[:, 1]
    with pytest.raises(cw.InputError, match="unbounded") as refusal:
        cw.volume(P(A_eq=A_eq, b_eq=A_eq.sum(axis=1), bounds=[(low, None)] * 3 + [(0, 2)] * 6))
    assert np.abs(refusal.value.direction) == pytest.approx([0.3, 0.7, 1] + [0] * 6, abs=1e-9)


@pytest.mark.parametrize("n", [4, 6])
def test_hidden_equalities_are_found_under_a_skew(n):
    sums = margins(n) * np.repeat([[1], [-1]], n, axis=0)
    solid = np.vstack([-np.eye(n * n), sums]), np.r_[np.zeros(n * n), np.repeat([1, -1], n)], 0
    assert {P(*skewed(solid, seed)[:2]).dimension for seed in range(40)} == {(n - 1) ** 2}


def test_a_trace_variable_is_resolved_unless_rounding_could_have_closed_the_body():
    balances = {"A_eq": [[1, -1e-7, 0], [0, 1, 1]], "b_eq": [0, 1000]}
    for bounds in ([(-1, 1e-10), (0, 1), (0, 2000)], [(0, 1e-10), (0, 1), (0, None)]):
        assert cw.volume(P(bounds=bounds, **balances)).ln == pytest.approx(math.log(1e-3 * 2**0.5), abs=1e-6)
    with pytest.raises(cw.InputError, match="near the rounding"):
        cw.volume(P(bounds=[(-1, 1e-10), (0, 1), (0, None)], **balances))


def test_a_narrow_cone_at_the_first_vertex_is_entered():
    segment = P(A_eq=[[1, -1e-7, 0], [0, 1, 1]], b_eq=[0, 1], bounds=(0, None))
    assert cw.volume(segment).ln == pytest.approx(math.log(2) / 2, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-13, 1e-15, 1e-20, 1e-40])
@pytest.mark.parametrize(
    ("A", "b", "bounds", "dimension", "volume"),
    [
        ([[2, -1], [1, -2]], [-3, -3], [(-3, None), (0, 4)], 2, 9.25),
        ([[1, 1], [-1, 1]], [1, 1], [(None, None), (0, 1)], 2, 1),
        ([[1, 1], [-1, 1]], [1, 1], [(-1e50, 1e50), (0, 1)], 2, 1),
        ([[1, 1, 0], [-1, 0, 1]], [1, 1], [(0, 0), (0, 2), (0, 2)], 2, None),
    ],
    ids=["one bound", "no bound", "loose bounds", "fixed at zero"],
)
def test_a_small_variable_takes_its_unit_from_its_rows(A, b, bounds, dimension, volume, unit):
    first = tuple(None if limit is None else limit * unit for limit in bounds[0])
    result = cw.volume(P(np.divide(A, [unit] + [1] * (len(bounds) - 1)), b, bounds=[first, *bounds[1:]]))
    ln = 0 if volume is None else math.log(volume * unit)
    assert (result.guarantee, result.dimension, result.ln) == ("exact", dimension, pytest.approx(ln, abs=1e-9))


def test_narrow_bounds_stay_apart_in_a_row_with_a_large_variable():
    result = cw.volume(P([[1, 1]], [1000], bounds=[(1, 1), (-1e-15, 1e-15)]))
    assert (result.dimension, result.ln) == (1, pytest.approx(math.log(2e-15)))


@pytest.mark.parametrize(
    ("A", "b"),
    [
        ([[1, 1, -1], [-1, -1, -1], [1, -1, -1], [-1, 1, -1]], [1, 1, 1, 1]),
        ([[1, 1, -2], [-1, -1, 0], [1, -1, 0], [-1, 1, 0]], [-1, 0, 1, 1]),
    ],
)
def test_small_variables_that_hide_each_others_size_are_refused(A, b):
    with pytest.raises(cw.InputError, match="rescale"):
        cw.volume(P(np.multiply(A, [1e15, 1e15, 1]), b, bounds=[(-1, 1), (-1, 1), (0, 1)]))


def test_a_way_out_that_only_faint_terms_close_is_not_reported():
    A = np.divide([[1, 1], [2, 1], [-2, -2], [-1, 0], [1e-15, 1]], [1e-15, 1])
    with pytest.raises(cw.InputError, match="rescale"):
        cw.volume(P(A, [-1, -3, 3, 2, 1000]))


@pytest.mark.parametrize("condition", [1, 1e3, 1e6])
@pytest.mark.parametrize(("width", "dimension"), [(1, 110), (0, 109), (-1e-3, -1)])
def test_a_large_dense_body_needs_a_linear_program_only_if_it_has_no_interior(condition, width, dimension, monkeypatch):
    A, b, _ = cube(110)
    b[0] = width
    if width > 0:
        monkeypatch.setattr(interior, "Program", None)
    assert P(*skewed((A, b, 0), condition=condition)[:2]).dimension == dimension


def test_a_large_dense_body_with_equalities():
    A, b, _ = skewed(cube(110), condition=10)
    assert P(A, b, A[:5], b[:5] - 0.3).dimension == 105
