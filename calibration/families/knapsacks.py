"""Knapsacks."""

import numpy as np

import countwalk as cw
from calibration import oracles
from calibration.family import Count, Family, Known
from calibration.oracles import ln


def single(weights: np.ndarray, share: float) -> Known:
    """One constraint, with room for a share of the total weight."""
    capacity = int(share * weights.sum())
    return Known(cw.Knapsack(weights, capacity), ln(oracles.packings_by_load(weights.tolist(), capacity)))


def several(weights: np.ndarray, share: float) -> Known:
    capacities = (share * abs(weights).sum(axis=1)).astype(int)
    return Known(cw.Knapsack(weights, capacities), ln(oracles.packings_by_halves(weights, capacities)))


def binary(items: int, capacity: int) -> Known:
    """With the powers of two as weights, each load up to the capacity is made once."""
    return Known(cw.Knapsack([2**k for k in range(items)], capacity), ln(capacity + 1))


def pareto(random: np.random.Generator) -> np.ndarray:
    """Weights with an infinite mean, so that a few items outweigh all the others."""
    return np.ceil(random.pareto(0.8, 100)).astype(int)


def wide_gap(random: np.random.Generator) -> Known:
    """Three heavy items never fit, and two leave nearly a third of the room empty."""
    return single(np.r_[np.full(40, 1000), random.integers(1, 10, 30)], 0.0735)


def two_phases(light: int, rows: int, heavy: int) -> Known:
    """The light items fit all together. Each row also has heavy items of its own, any one of which fills it."""
    weights = np.c_[np.ones((rows, light), int), light * np.eye(rows, dtype=int).repeat(heavy, axis=1)]
    return Known(cw.Knapsack(weights, [light] * rows), ln(2**light + (heavy + 1) ** rows - 1))


BOUNDED = Count("bounded")
FAMILIES = (
    Family("knapsack-exact", lambda r: several(r.integers(-9, 30, (2, 14)), 0.3), Count("exact"), "exact"),
    Family("knapsack-tight", lambda r: single(r.integers(1, 1000, 200), 0.05), BOUNDED, "proven"),
    Family("knapsack-small-delta", lambda r: single(r.integers(1, 99, 60), 0.3), Count("bounded", 0.1, 1e-9), "proven"),
    Family("knapsack-mixed-signs", lambda r: several(r.integers(-500, 1000, (3, 22)), 0.05), BOUNDED, "proven"),
    Family("knapsack-many-rows", lambda r: several(r.integers(0, 1000, (10, 22)), 0.3), Count("anneal"), "empirical"),
    Family(
        "knapsack-relaxed", lambda r: several(r.integers(-500, 1000, (3, 18)), 0.05), Count("anneal", 0.1), "empirical"
    ),
    Family("knapsack-product", lambda r: single(r.integers(1, 99, 12), 0.4), Count("product", 0.2, 0.3), "proven"),
    Family("knapsack-long-numbers", lambda r: binary(200, 3**110), Count("bounded", delta=0.3), "proven", True),
    Family("knapsack-heavy-tails", lambda r: single(pareto(r), 0.05), Count("anneal"), "empirical", True),
    Family("knapsack-hidden-phase", lambda r: two_phases(30, 5, 100), Count("anneal", 0.1), "empirical", True),
    Family("knapsack-hidden-mild", lambda r: two_phases(18, 5, 20), Count("anneal", 0.1), "empirical", True),
    Family("knapsack-wide-gap", wide_gap, Count("bounded", 1), "proven", True),
)
