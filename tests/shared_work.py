"""A small case of each method that shares its batches out, and batches that a worker can import."""

import os
import time
from functools import cache

import networkx as nx
import numpy as np

import countwalk as cw

FINISHED = set()


@cache
def problem(name):
    random = np.random.default_rng(0)
    return {
        "sets": lambda: cw.IndependentSets(nx.random_regular_graph(3, 200, seed=0)),
        "order": lambda: cw.LinearExtensions(np.triu(random.random((60, 60)) < 0.05, 1)),
        "polytope": lambda: cw.Polytope(random.normal(size=(40, 10)), np.ones(40)),
        "knapsack": lambda: cw.Knapsack(random.integers(1, 10**9, 100), 10**10),
        "permanent": lambda: cw.Permanent(random.random((20, 20))),
        "path": lambda: cw.IndependentSets(nx.path_graph(8)),
    }[name]()


CASES = [
    ("sets", "sandwich"),
    ("sets", "anneal"),
    ("order", "sandwich"),
    ("polytope", "auto"),
    ("knapsack", "bounded"),
    ("permanent", "importance"),
    ("path", "naive"),
    ("path", "exact"),
]


def outcome(name, method, **options):
    """A count and some samples. Each gets its own checkpoint, if there is a folder for them."""
    folder = options.pop("folder", None)
    first, second = ({"checkpoint": folder and folder / file} | options for file in ("count", "samples"))
    samples = cw.sample(problem(name), 600, method=method, rng=1, **second)
    return cw.count(problem(name), method=method, rng=1, eps=0.2, **first), samples.guarantee, samples.rows.tobytes()


def total(array, item, job, random):
    return float(array.sum()) + item


def nap(seconds, item, job, random):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        job.tick()
        time.sleep(0.01)
    return os.getpid()


def scratch(first, second, item, job, random):
    first += 1
    return float(second.sum())


def laggard(item, job, random):
    """For workers in this process. Item 5 waits for item 50."""
    while item == 5 and 50 not in FINISHED:
        nap(0.01, item, job, random)
    FINISHED.add(item)
    return item


def die(item, job, random):
    os._exit(1)
