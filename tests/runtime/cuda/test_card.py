"""On a real GPU, where there is one."""

import math

import networkx as nx
import numpy as np
import pytest
from enumeration import FALSE_ALARM, covers, p_value, small_problems

import countwalk as cw
from countwalk.runtime import cuda

CASES = {
    "independent sets": lambda: cw.IndependentSets(nx.grid_2d_graph(10, 40)),
    "matchings": lambda: cw.Matchings(nx.grid_2d_graph(8, 40)),
    "orders": lambda: cw.LinearExtensions(nx.gn_graph(400, seed=0)),
}


@pytest.fixture(autouse=True)
def card():
    if (reason := cuda.obstacle()) is not None:
        pytest.skip(reason)


@pytest.mark.parametrize("method", ["sandwich", "anneal"])
@pytest.mark.parametrize("make", CASES.values(), ids=CASES)
def test_counts_cover_and_repeat(make, method):
    options = {"method": method, "eps": 0.01, "delta": FALSE_ALARM, "device": "cuda", "rng": 0}
    result = cw.count(make(), **options)
    assert covers(result, cw.count(make(), method="exact").ln)
    assert result.ln == cw.count(make(), workers=1, **options).ln


def test_a_volume_covers():
    simplex = cw.Polytope(np.ones((1, 20)), [1], bounds=(0, None))
    assert covers(
        cw.volume(simplex, method="anneal", eps=0.01, delta=FALSE_ALARM, device="cuda", rng=0), -math.lgamma(21)
    )


@pytest.mark.parametrize("problem", small_problems().values(), ids=small_problems())
def test_perfect_samples_match_enumeration(problem):
    assert p_value(problem, cw.sample(problem, 100_000, method="sandwich", device="cuda", rng=0)) > FALSE_ALARM
