import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems.polytope.solids import cube, product, simplex, skewed
from scipy.spatial import ConvexHull, HalfspaceIntersection

import countwalk as cw
from countwalk.problems.polytope import facets as outer
from countwalk.problems.polytope.hulls import polar
from countwalk.problems.polytope.pulling import pulled
from countwalk.runtime.job import Job


@settings(derandomize=True, database=None, max_examples=30, deadline=None)
@given(st.integers(2, 4), st.integers(0, 20), st.integers(0, 10**6))
def test_pulling_gives_the_volume_that_qhull_does(d, cuts, seed):
    A = np.vstack([cube(d)[0], np.random.default_rng(seed).standard_normal((cuts, d))])
    vertices = HalfspaceIntersection(np.c_[A, -np.ones(len(A))], np.zeros(d)).intersections
    result = cw.volume(cw.Polytope(A, np.ones(len(A))), method="exact")
    assert result.ln == pytest.approx(math.log(ConvexHull(vertices, qhull_options="QJ").volume), abs=1e-7)


@pytest.mark.parametrize("solid", [cube(7), product(simplex(4), simplex(4)), product(cube(2), simplex(7))])
def test_simple_polytopes_are_exact_in_more_dimensions(solid):
    A, b, ln = skewed(solid, condition=10)
    result = cw.volume(cw.Polytope(A, b))
    assert (result.guarantee, result.ln) == ("exact", pytest.approx(ln, abs=1e-9))


def test_pulling_keeps_to_its_work():
    facets = polar(cube(8)[0], 1e9, Job())[1]
    assert len(pulled(facets, 1e9, Job())) == 16 * math.factorial(7)
    assert pulled(facets, 1e8, Job()) is pulled(facets, 1e6, Job()) is None


@pytest.mark.parametrize(
    ("points", "facets", "volume"),
    [(itertools.product([0, 1], repeat=9), 18, 1), (itertools.permutations(range(6)), 62, 6**4.5)],
    ids=["9-cube", "permutohedron"],
)
def test_a_hull_with_few_facets_of_many_vertices_is_walked(points, facets, volume):
    polytope = cw.Polytope.from_vertices(list(points))
    result = cw.volume(polytope, method="anneal", delta=1e-4, rng=0)
    assert len(polytope._shape._framed[0].b) == facets and result.ln_low < math.log(volume) < result.ln_high


def test_a_facet_that_the_solver_gets_wrong_is_not_listed(monkeypatch):
    corners = np.array(list(itertools.product([-1, 1], repeat=3))) / math.sqrt(8)
    assert len(outer._from_outside(corners, 1e9, Job())) == 6
    maximise = outer.Program.maximise
    monkeypatch.setattr(outer.Program, "maximise", lambda *given: (best := maximise(*given))._replace(x=1.001 * best.x))
    assert outer._from_outside(corners, 1e9, Job()) is None
