"""CNF and DNF formulas."""

import itertools
import math

import numpy as np

import countwalk as cw
from calibration import oracles
from calibration.family import Count, Family, Known
from calibration.oracles import ln


def literals(n: int, groups: int, width: int, random: np.random.Generator) -> list[list[int]]:
    """Random clauses or terms over n variables."""
    variables = random.permuted(np.tile(np.arange(1, n + 1), (groups, 1)), axis=1)[:, :width]
    return (variables * random.choice([-1, 1], variables.shape)).tolist()


def models(clauses: list[list[int]], n: int) -> np.ndarray:
    return ~oracles.holding([[-literal for literal in clause] for clause in clauses], n)


def ln_chance(holds: np.ndarray, chances: np.ndarray) -> float:
    """Of the assignments that hold, when each variable is true with its own chance. Only positive terms are added."""
    for chance in chances:
        holds = holds.reshape(-1, 2) @ [1 - chance, chance]
    return math.log(holds[0])


def cnf(n: int, size: int, shown: int, random: np.random.Generator) -> Known:
    """A random 3-CNF formula, projected on its first variables."""
    clauses = literals(n, size, 3, random)
    count = models(clauses, n).reshape(-1, 2**shown).any(axis=0).sum()
    return Known(cw.CNF(clauses, n, projection=range(1, shown + 1)), ln(int(count)))


def weighted_cnf(n: int, size: int, random: np.random.Generator) -> Known:
    clauses, chances = literals(n, size, 3, random), 10 ** random.uniform(-3, 0, n)
    return Known(cw.CNF(clauses, n, weights=chances.tolist()), ln_chance(models(clauses, n), chances))


def dnf(terms: list[list[int]], chances: np.ndarray) -> Known:
    truth = ln_chance(oracles.holding(terms, len(chances)), chances)
    return Known(cw.DNF(terms, len(chances), weights=chances.tolist()), truth)


def rare_event(random: np.random.Generator) -> Known:
    """A fault tree in which each cut set has one part that fails with a chance below 1e-28, and three likely ones."""
    chances = np.r_[10 ** random.uniform(-30, -28, 4), np.full(12, 0.9)]
    return dnf(
        [[1 + k % 4, *(4 + abs(v) for v in term)] for k, term in enumerate(literals(12, 30, 3, random))], chances
    )


def threshold(n: int, least: int, chance: float) -> Known:
    """At least so many variables are true. The few assignments with many true ones satisfy most of the terms."""
    return dnf([list(term) for term in itertools.combinations(range(1, n + 1), least)], np.full(n, chance))


FAMILIES = (
    Family("cnf-exact", lambda r: cnf(16, 40, 10, r), Count("exact"), "exact"),
    Family("cnf-ganak", lambda r: weighted_cnf(16, 30, r), Count("ganak"), "proven"),
    Family("cnf-approxmc", lambda r: cnf(22, 40, 16, r), Count("approxmc", 0.8, 0.2), "proven"),
    Family("cnf-naive", lambda r: cnf(16, 24, 16, r), Count("naive", 0.1, 0.3), "proven"),
    Family("dnf-exact", lambda r: dnf(literals(14, 20, 4, r), r.random(14)), Count("exact"), "exact"),
    Family("dnf-random", lambda r: dnf(literals(20, 100, 6, r), np.full(20, 0.5)), Count("bounded", 0.01), "proven"),
    Family("dnf-rare-event", rare_event, Count("bounded", 0.02), "proven", True),
    Family("dnf-overlapping", lambda r: threshold(16, 3, 0.2), Count("bounded", 0.02, 0.3), "proven", True),
)
