"""`count` and `sample` with `device="cuda"` in Numba's CUDA simulator, which needs a process of its own."""

import json
import math
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from enumeration import FALSE_ALARM, p_value
from scipy import stats

import countwalk as cw

pytest.importorskip("numba_cuda")

PROGRAM = """
import json, sys
import networkx as nx, numpy as np
import countwalk as cw
from countwalk.methods import devices, self_check
from countwalk.runtime.cuda import card, team

sys.setswitchinterval(1e-4)  # the simulator spins while it waits for its threads
team.LEAST_VISITS = 1  # so that even these problems get a team
launches, run = [], card._run
card._run = lambda kernel, *rest: launches.append([kernel.__name__, rest[1][1]]) or run(kernel, *rest)


def answer(call, problem, *arguments, **options):
    launches.clear()
    result = call(problem, *arguments, device="cuda", rng=0, workers=1, **options)
    value = np.asarray(result).tolist() if call is cw.sample else [result.ln_low, result.ln_high]
    return value, result.guarantee, list(launches)


sets, matchings = cw.IndependentSets(nx.path_graph(3)), cw.Matchings(nx.path_graph(3))
orders, triangle = cw.LinearExtensions([(0, 2), (1, 2)]), cw.Polytope([[1, 1]], [1], bounds=(0, None))
self_check.verify(type(orders.walk()))
devices.verify = lambda kind: None  # the others are slow here, and test_generated_code.py has them
answers = {
    "count sets": answer(cw.count, sets, method="sandwich", eps=1),
    "count matchings": answer(cw.count, matchings, method="anneal", eps=3),
    "count orders": answer(cw.count, orders, method="sandwich", eps=1),
    "volume": answer(cw.count, triangle, method="anneal", eps=3),
    "sets": answer(cw.sample, sets, 1000, method="sandwich"),
    "matchings": answer(cw.sample, matchings, 500, method="sandwich"),
    "orders": answer(cw.sample, orders, 100, method="sandwich"),
    "points": answer(cw.sample, triangle, 64, method="hit-and-run"),
}
print(json.dumps(answers))
"""


@pytest.fixture(scope="module")
def answers():
    variables = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    command = [sys.executable, "-W", "error", "-c", PROGRAM]
    run = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize(
    ("name", "count", "guarantee", "kernel"),
    [
        ("count sets", 5, "proven", "sweep"),
        ("count matchings", 3, "empirical", "sweep"),
        ("count orders", 2, "proven", "anneal"),
        ("volume", 0.5, "empirical", "cool"),
    ],
)
def test_counts_cover(answers, name, count, guarantee, kernel):
    (low, high), given, launches = answers[name]
    assert low <= math.log(count) <= high and given == guarantee
    assert sum(ran == kernel for ran, _ in launches) >= 16


@pytest.mark.parametrize(("name", "kind"), [("sets", cw.IndependentSets), ("matchings", cw.Matchings)])
def test_perfect_samples_match_enumeration(answers, name, kind):
    rows, guarantee, launches = answers[name]
    graph = nx.path_graph(3)
    assert p_value(kind(graph), rows) > FALSE_ALARM > p_value(kind(graph, 3), rows)
    assert guarantee == "exact" and launches[-1][0] == "_pick"


def test_orders_and_points_are_uniform(answers):
    (orders, _, coupled), (points, _, roamed) = answers["orders"], answers["points"]
    assert orders.count([0, 1, 2]) + orders.count([1, 0, 2]) == 100
    assert stats.binomtest(orders.count([0, 1, 2]), 100).pvalue > FALSE_ALARM
    assert stats.kstest(np.sum(points, axis=1) ** 2, "uniform").pvalue > FALSE_ALARM
    assert ["couple", 2] in coupled and roamed[-1][0] == "roam"
