"""Polytopes with known volumes, as (A, b, ln volume)."""

import itertools
import math

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag


def cube(d):
    return np.vstack([np.eye(d), -np.eye(d)]), np.r_[np.ones(d), np.zeros(d)], 0.0


def simplex(d):
    return np.vstack([-np.eye(d), np.ones(d)]), np.r_[np.zeros(d), 1], -math.lgamma(d + 1)


def cross(d):
    signs = np.array(list(itertools.product([-1.0, 1.0], repeat=d)))
    return signs, np.ones(len(signs)), d * math.log(2) - math.lgamma(d + 1)


def product(first, second):
    return block_diag(first[0], second[0]), np.r_[first[1], second[1]], first[2] + second[2]


def cube_slice(d, k):
    """The unit cube between the sums k and k + 1. Its volume is an Eulerian number over d!."""
    A, b, _ = cube(d)
    eulerian = sum((-1) ** j * math.comb(d + 1, j) * (k + 1 - j) ** d for j in range(k + 1))
    return np.vstack([A, np.ones(d), -np.ones(d)]), np.r_[b, k + 1, -k], math.log(eulerian / math.factorial(d))


def margins(n):
    """The row and column sums of an n by n matrix."""
    return np.vstack([np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))])


def birkhoff_four():
    """In the coordinates of the top-left block. Beck and Pixton's Euclidean volume is 176/2835."""
    return (
        np.vstack([-np.eye(9), margins(3), -np.ones(9)]),
        np.r_[np.zeros(9), np.ones(6), -2],
        math.log(176 / 2835 / 64),
    )


def skewed(solid, seed=0, condition=1e6):
    """The image under a random affine map with that condition number."""
    (A, b, ln), random = solid, np.random.default_rng(seed)
    d = A.shape[1]
    left, right = np.linalg.qr(random.standard_normal((2, d, d)))[0]
    stretches = np.geomspace(1, condition, d)
    return A @ (left * stretches) @ right, b + A @ random.standard_normal(d), ln - np.log(stretches).sum()


def network(nodes, seed=0):
    """Flows round a random network with yields, as sparse arguments of `Polytope`. One balance repeats the others."""
    random, arcs = np.random.default_rng(seed), 2 * nodes
    tails = np.r_[:nodes, random.integers(nodes, size=nodes)]
    heads = (tails + np.r_[np.ones(nodes, int), random.integers(1, nodes, nodes)]) % nodes
    gains = random.uniform(0.1, 10, nodes)[np.r_[tails, heads]] * np.tile(random.uniform(0.5, 2, arcs), 2)
    balances = sparse.csr_array((gains * np.repeat([-1, 1], arcs), (np.r_[tails, heads], np.r_[:arcs, :arcs])))
    return {"A_eq": balances, "b_eq": balances @ random.random(arcs), "bounds": (0, 1)}
