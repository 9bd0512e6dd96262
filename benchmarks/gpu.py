"""A GPU beside one core. Each suite yields the rows of a table."""

from functools import partial

import networkx as nx
import numpy as np

import countwalk as cw
from benchmarks.posets import random_poset
from benchmarks.timing import ratio, seconds, timed_count
from countwalk.runtime import cuda


def simplex(dimension):
    return cw.Polytope(np.ones((1, dimension)), [1], bounds=(0, None))


def random_body(dimension):
    return cw.Polytope(np.random.default_rng(0).standard_normal((4 * dimension, dimension)), np.ones(4 * dimension))


# Each eps asks for 100 to 200 seconds of one core. The last figure is the target on an H100.
JOBS = {
    "independent sets, 100x100 grid": (cw.IndependentSets, lambda: nx.grid_2d_graph(100, 100), "sandwich", 0.01, 100),
    "matchings, 50x50 grid": (cw.Matchings, lambda: nx.grid_2d_graph(50, 50), "anneal", 0.003, 100),
    "linear extensions, 1,024 elements": (cw.LinearExtensions, lambda: random_poset(1024, 3), "sandwich", 0.003, 100),
    "volume, simplex 50": (simplex, lambda: 50, "anneal", 0.0006, 50),
    "volume, random 50, 200 facets": (random_body, lambda: 50, "anneal", 0.0013, 50),
}


def against_one_core(options):
    """Whole counts, warm, on the GPU and on one core. With a GPU this takes about a quarter of an hour."""
    yield "Count", "eps", "One core", "GPU", "Ratio", "Target", "Intervals overlap"
    if (reason := cuda.obstacle()) is not None:
        yield f"skipped: {reason}", *[""] * 6
        return
    for name, (kind, source, method, eps, target) in JOBS.items():
        count = partial(timed_count, kind, source(), runs=1, method=method, eps=eps)
        (gpu_time, gpu), (cpu_time, cpu) = count(device="cuda", workers=None), count(device="cpu", workers=1)
        overlap = "yes" if max(gpu.ln_low, cpu.ln_low) <= min(gpu.ln_high, cpu.ln_high) else "no"
        yield name, f"{eps:g}", seconds(cpu_time), seconds(gpu_time), ratio(cpu_time / gpu_time), ratio(target), overlap


SUITES = {"gpu": against_one_core}
