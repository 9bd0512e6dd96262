"""The kinds of problem that users define by their own functions."""

import itertools
import math
import operator

import networkx as nx
import numba
import numpy as np

import countwalk as cw
from calibration.family import Count, Family, Known
from calibration.oracles import ln

SIDE = 16  # of the torus that bears a landscape


def colourings(n: int, colours: int) -> Known:
    """Of a wheel with n spokes: the hub takes a colour, and the rim is a cycle in the others."""
    wheel = nx.wheel_graph(n + 1)
    model = cw.FactorModel(wheel, range(colours), [(edge, operator.ne) for edge in wheel.edges])
    return Known(model, ln(colours * ((colours - 2) ** n + (-1) ** n * (colours - 2))))


def spin_glass(n: int, random: np.random.Generator) -> Known:
    """A ring of spins with random bonds J has the partition function 2^n (prod cosh J + prod sinh J)."""
    bonds = random.normal(0, 1, n)
    factors = [((k, (k + 1) % n), lambda s, t, bond=bond: bond * s * t) for k, bond in enumerate(bonds)]
    truth = n * math.log(2) + math.log(np.cosh(bonds).prod() + np.sinh(bonds).prod())
    return Known(cw.FactorModel(range(n), [-1, 1], factors, log=True), truth)


def three_spin(n: int, strength: float) -> Known:
    """Each triple of ones gains a factor. The phase of nearly all ones appears abruptly, behind a barrier."""

    def gain(a: int, b: int, c: int) -> float:
        return strength * a * b * c / math.comb(n, 3)

    model = cw.FactorModel(range(n), [0, 1], [(s, gain) for s in itertools.combinations(range(n), 3)], log=True)
    total = sum(math.comb(n, k) * math.exp(strength * math.comb(k, 3) / math.comb(n, 3)) for k in range(n + 1))
    return Known(model, math.log(total))


@numba.njit
def torus_moves(cell: int) -> tuple[int, int, int, int]:
    return (cell + 1) % SIDE**2, (cell - 1) % SIDE**2, (cell + SIDE) % SIDE**2, (cell - SIDE) % SIDE**2


def landscape(heights: np.ndarray) -> Known:
    """Each cell of a torus weighs the exponential of its height."""
    log_weight = numba.njit(lambda cell: heights[cell])
    problem = cw.WeightedSet(SIDE**2, lambda random: int(random.integers(SIDE**2)), torus_moves, log_weight=log_weight)
    return Known(problem, np.logaddexp.reduce(heights))


def spike(random: np.random.Generator) -> Known:
    """One cell holds about a third of the weight, and no slope leads to it."""
    heights = random.normal(0, 0.5, SIDE**2)
    heights[0] = math.log(SIDE**2 / 2)
    return landscape(heights)


def birthdays(days: int, people: int) -> Known:
    def distinct(dates: tuple[int, ...], level: int) -> bool:
        return len(set(dates[: level + 1])) == level + 1

    def draw(level: int, random: np.random.Generator) -> tuple[int, ...]:
        return *random.permutation(days)[: level + 1].tolist(), *random.integers(days, size=people - level - 1).tolist()

    return Known(cw.NestedSets(days**people, people - 1, distinct, draw=draw), ln(math.perm(days, people)))


def geometric(random: np.random.Generator) -> Known:
    length, ratio = int(random.integers(2, 200)), random.uniform(0.1, 0.9)
    problem = cw.Metropolis(0, lambda k: [k - 1, k + 1], lambda k: ratio**k * (0 <= k < length))
    return Known(problem, math.log((1 - ratio**length) / (1 - ratio)))


ANNEAL, ROUGH = Count("anneal"), Count("anneal", 0.2)
FAMILIES = (
    Family("factors-colourings", lambda r: colourings(7, 4), ANNEAL, "empirical"),
    Family("factors-spin-glass", lambda r: spin_glass(12, r), ANNEAL, "empirical"),
    Family("factors-hidden-phase", lambda r: three_spin(10, 7), ANNEAL, "empirical", True),
    Family("weighted-rugged", lambda r: landscape(r.normal(0, 1.5, SIDE**2)), ROUGH, "empirical"),
    Family("weighted-spike", spike, ROUGH, "empirical", True),
    Family("nested-birthdays", lambda r: birthdays(8, 4), Count("product", 0.2), "proven"),
    Family("metropolis-exact", geometric, Count("exact"), "exact"),
)
