"""Polytopes, convex bodies and chains. The size of each is the number of entries in its input, but for a convex body,
whose size is the number of entries in its frame."""

from functools import partial
from importlib.util import find_spec

import networkx as nx
import numba
import numpy as np
from scipy import sparse

import countwalk as cw
from benchmarks.chains import lazy_walk
from benchmarks.polytopes import cube, fluxes, rotated, tangent
from benchmarks.sizes import OPTIONS, Case, Tiny


def moved(A, b, _):
    """Away from the origin, so that a first point has to be found."""
    return {"A": A, "b": b + A @ np.random.default_rng(2).standard_normal(A.shape[1])}


def community(copies):
    """So many E. coli cores, which share the glucose that all of them could take up at half their rate."""
    model = fluxes("textbook")
    m, uptake = len(model["b_eq"]), model["bounds"][:, 0] == -10
    return {
        "A": sparse.csr_array(-1.0 * np.tile(uptake, (1, copies))),
        "b": [5 * copies],
        "A_eq": sparse.block_diag([sparse.csr_array(model["A_eq"])] * copies, format="csr"),
        "b_eq": np.zeros(m * copies),
        "bounds": np.tile(model["bounds"], (copies, 1)),
    }


def volume(system):
    return cw.volume(cw.Polytope(**system), eps=0.1, method="anneal", **OPTIONS)


def points(system):
    return cw.sample(cw.Polytope(**system), 2000, **OPTIONS)


@numba.njit
def in_ball(x):
    return (x * x).sum() <= 1


def ball(d):
    return cw.ConvexBody(in_ball, np.zeros(d), 0.5, 2)


def expander(n):
    return lazy_walk(nx.random_regular_graph(3, n, seed=0))


def queue(n):
    stay = np.r_[0.8, np.full(n - 2, 0.59), 0.79]
    return sparse.diags_array([np.full(n - 1, 0.21), stay, np.full(n - 1, 0.2)], offsets=[-1, 0, 1], format="csr")


def dense_chain(n):
    weights = np.random.default_rng(0).random((n, n))
    return weights / weights.sum(axis=1, keepdims=True)


CASES = [
    Case("volume of a rotated cube, by dimension", lambda d: moved(*rotated(*cube(d))), volume, 500, 1581, 10**1.5, 20),
    Case(
        "points of a polytope of dimension 50, by facets",
        lambda m: moved(*tangent(50, m)),
        points,
        2000,
        20000,
        10,
        200,
    ),
    Case(
        "volume of a hull in 4 dimensions, by points",
        lambda n: np.random.default_rng(0).standard_normal((n, 4)),
        lambda cloud: cw.volume(cw.Polytope.from_vertices(cloud), **OPTIONS),
        100_000,
        1_000_000,
        10,
    ),
    Case(
        "volume of a ball by a compiled test, by dimension",
        int,
        lambda d: cw.volume(ball(d), eps=0.1, method="anneal", **OPTIONS),
        30,
        95,
        10**1.75,
        5,
    ),
    Case("gap of an expander, by states", expander, lambda P: cw.Chain(P).spectral_gap(), 10**5, 10**6, 10 ** (4 / 3)),
    Case("gap of a queue, by states", queue, lambda P: cw.Chain(P).spectral_gap(), 10**5, 10**6, 10),
    Case("dense stationary law, by states", dense_chain, lambda P: cw.Chain(P).stationary(), 1265, 4000, 10**1.5),
    Case(
        "mixing time from one start, by states", expander, lambda P: cw.Chain(P).mixing_time(start=0), 4000, 40000, 13
    ),
]
if find_spec("cobra"):
    CASES.append(Case("fluxes of a community of E. coli, by members", community, points, 4, 40, 1000, 1))

RANDOM = np.random.default_rng(0)
POLYTOPES = {
    "triangle": partial(cw.Polytope, [[1, 1]], [1], bounds=(0, None)),
    "3-cube": partial(cw.Polytope, bounds=[(0, 1)] * 3),
    "random polytope, 3 dimensions": partial(cw.Polytope, **moved(*tangent(3, 10)), bounds=(-6, 6)),
    "random polytope, 5 dimensions": partial(cw.Polytope, **moved(*tangent(5, 15)), bounds=(-6, 6)),
    "hull of 20 points, 5 dimensions": partial(cw.Polytope.from_vertices, RANDOM.standard_normal((20, 5))),
}
TINY = [
    *(Tiny(name, make) for name, make in POLYTOPES.items()),
    Tiny(
        "disc, by a vectorised test",
        lambda: cw.ConvexBody(lambda x: np.hypot(*x.T) <= 1, [0, 0], 0.5, 1, vectorized=True),
    ),
    Tiny(
        "5-state chain: mixing time and bounds; a walk",
        partial(cw.Chain, dense_chain(5)),
        cw.Chain.mixing_bounds,
        lambda chain: chain.simulate(10, 0, rng=0),
    ),
]
