"""Polytopes, and convex bodies given by a test of membership."""

import itertools
import math
from typing import NamedTuple

import numpy as np

import countwalk as cw
from calibration.family import Count, Family, Known, Mean


class Solid(NamedTuple):
    """The points with A x <= b."""

    A: np.ndarray
    b: np.ndarray
    ln: float

    def known(self) -> Known:
        return Known(cw.Polytope(self.A, self.b), self.ln)

    def stretched(self, condition: float, random: np.random.Generator) -> "Solid":
        matrix = stretch(self.A.shape[1], condition, random)
        return Solid(self.A @ matrix, self.b, self.ln - np.linalg.slogdet(matrix)[1])


def stretch(d: int, condition: float, random: np.random.Generator) -> np.ndarray:
    """A random linear map whose singular values run from 1 to `condition`."""
    left, right = np.linalg.qr(random.standard_normal((2, d, d)))[0]
    return left * np.geomspace(1, condition, d) @ right


def simplex(d: int) -> Solid:
    return Solid(np.r_[-np.eye(d), np.ones((1, d))], np.eye(d + 1)[d], -math.lgamma(d + 1))


def cross(d: int) -> Solid:
    return Solid(np.array([*itertools.product([-1, 1], repeat=d)]), np.ones(2**d), math.log(2**d / math.factorial(d)))


def slab(d: int, low: int, high: int, parts: int) -> Solid:
    """The unit cube between the sums low / parts and high / parts, by the Irwin-Hall distribution."""
    below = [sum((-1) ** k * math.comb(d, k) * max(0, s - k * parts) ** d for k in range(d + 1)) for s in (low, high)]
    rows = np.r_[np.eye(d), np.ones((1, d))]
    b = np.r_[np.ones(d), high / parts, np.zeros(d), -low / parts]
    return Solid(np.r_[rows, -rows], b, math.log((below[1] - below[0]) / (parts**d * math.factorial(d))))


def birkhoff(n: int) -> cw.Polytope:
    """The doubly stochastic matrices."""
    cells = np.indices((n, n)).reshape(2, 1, -1)
    sums = (cells == np.arange(n)[:, None]).reshape(2 * n, -1).astype(float)
    return cw.Polytope(A_eq=sums, b_eq=np.ones(2 * n), bounds=(0, None))


def ln_ball(d: int, p: float) -> float:
    """The volume of the unit ball of the p-norm (Dirichlet)."""
    return d * math.log(2 * math.gamma(1 + 1 / p)) - math.lgamma(1 + d / p)


def ball(p: float, matrix: np.ndarray) -> Known:
    """The points that the matrix takes into the unit ball of the p-norm."""
    d, scales = len(matrix), np.linalg.svd(matrix, compute_uv=False)
    inner, outer = sorted([1, d ** (1 / 2 - 1 / p)])
    body = cw.ConvexBody(
        lambda x: (abs(x @ matrix) ** p).sum(axis=1) <= 1,
        np.zeros(d),
        inner / scales.max(),
        outer / scales.min(),
        vectorized=True,
    )
    return Known(body, ln_ball(d, p) - np.log(scales).sum())


def cone(d: int) -> cw.ConvexBody:
    """Of height and radius 1, with its inner ball at the apex, far from nearly all the volume."""

    def contains(x: np.ndarray) -> np.ndarray:
        return (np.linalg.norm(x[:, 1:], axis=1) <= x[:, 0]) & (x[:, 0] <= 1)

    return cw.ConvexBody(contains, np.eye(d)[0] / 100, 0.005, 1.5, vectorized=True)


def skinny_simplex_mean(d: int, random: np.random.Generator) -> Known:
    (A, b, _), matrix = simplex(d), stretch(d, 1e6, random)
    return Known(cw.Polytope(A @ matrix, b), np.linalg.solve(matrix, np.full(d, 1 / (d + 1)))[0])


LN_BIRKHOFF_4 = math.log(176 / 2835)  # Euclidean, within its affine hull (Beck and Pixton)
ANNEAL, ROUGH = Count("anneal"), Count("anneal", 0.1)
FAMILIES = (
    Family("polytope-exact", lambda r: cross(4).stretched(1e3, r).known(), Count("exact"), "exact"),
    Family("polytope-simplex", lambda r: simplex(12).known(), ANNEAL, "empirical"),
    Family("polytope-cross", lambda r: cross(6).known(), Count("anneal", delta=0.3), "empirical"),
    Family("polytope-birkhoff", lambda r: Known(birkhoff(4), LN_BIRKHOFF_4), ANNEAL, "empirical"),
    Family("polytope-large-eps", lambda r: simplex(30).known(), Count("anneal", 2), "empirical"),
    Family("polytope-naive", lambda r: simplex(3).known(), Count("naive", 0.1), "proven"),
    Family("polytope-skinny", lambda r: simplex(10).stretched(1e8, r).known(), ANNEAL, "empirical", True),
    Family(
        "polytope-thin-slab", lambda r: slab(10, 2 * 10**6, 2 * 10**6 + 1, 10**6).known(), ANNEAL, "empirical", True
    ),
    Family("polytope-mean", lambda r: Known(birkhoff(5), 1 / 5), Mean("hit-and-run", 1000), "empirical"),
    Family("polytope-mean-few", lambda r: Known(birkhoff(4), 1 / 4), Mean("hit-and-run", 150, 0, 0.3), "empirical"),
    Family("polytope-mean-skinny", lambda r: skinny_simplex_mean(15, r), Mean("hit-and-run", 1000), "empirical", True),
    Family("body-ball", lambda r: ball(4, np.eye(6)), Count("bounded"), "proven"),
    Family("body-octahedral", lambda r: ball(1, np.eye(4)), ROUGH, "empirical"),
    Family("body-product", lambda r: ball(1, np.eye(3)), Count("product", 0.2), "proven"),
    Family("body-needle", lambda r: ball(2, stretch(4, 1e4, r)), ROUGH, "empirical", True),
    Family("body-cone", lambda r: Known(cone(4), ln_ball(3, 2) - math.log(4)), ROUGH, "empirical", True),
    Family("body-mean", lambda r: Known(cone(3), 3 / 4), Mean("hit-and-run", 300), "empirical"),
    Family("body-mean-ball-walk", lambda r: Known(cone(3), 3 / 4), Mean("ball", 300), "empirical"),
)
