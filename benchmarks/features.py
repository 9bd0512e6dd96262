"""Every way in and every method, for graphs and orders that no constant was fitted to. CPU time on one thread."""

import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np

import countwalk as cw
from benchmarks import families
from benchmarks.million import command
from benchmarks.sizes import OPTIONS
from benchmarks.timing import seconds

SETS, MATCHINGS, ORDERS = cw.IndependentSets, cw.Matchings, cw.LinearExtensions
KINDS = {SETS: "independent-sets", MATCHINGS: "matchings", ORDERS: "linear-extensions"}
TINY = 12


def cpu(work, *arguments, **options):
    began = time.process_time()
    work(*arguments, **options)
    return seconds(time.process_time() - began)


def source(kind, matrix):
    return matrix if kind is ORDERS else families.undirected(matrix)


def networkx(kind, matrix):
    return nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph if kind is ORDERS else nx.Graph)


def making(kind, matrix):
    yield "make, from NetworkX", cpu(kind, networkx(kind, matrix))
    yield "make, from SciPy", cpu(kind, source(kind, matrix))


def making_dense(kind, matrix):
    yield "make, from a dense matrix", cpu(kind, source(kind, matrix).toarray())


def solving(kind, matrix):
    problem = kind(source(kind, matrix))
    yield "count", cpu(cw.count, problem, **OPTIONS)
    yield "100 samples", cpu(cw.sample, problem, 100, **OPTIONS)


def walking(kind, matrix):
    problem = kind(source(kind, matrix))
    for method in ("sandwich", "anneal"):
        yield f"count by {method}", cpu(cw.count, problem, method=method, **OPTIONS)
        yield f"100 samples by {method}", cpu(cw.sample, problem, 100, method=method, **OPTIONS)


def commanding(kind, matrix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.txt")
        np.savetxt(path, np.column_stack(matrix.nonzero()), "v%d")
        yield "command, count", command("count", KINDS[kind], path)[1][1]
        yield (
            "command, 100 samples",
            command("sample", KINDS[kind], path, "-n", 100, "-o", Path(folder, "out.csv"))[1][1],
        )


def dense(n):
    return families.random(n, n // 2)


def strip(n):
    return families.band(n, 9)


# The features, and the name, family and size of the input that each kind of problem takes for them.
PLAN = (
    (making, "random", families.random, (100_000, 100_000, 30_000)),
    (making_dense, "dense", dense, (2000, 2000, 2000)),
    (solving, "band", strip, (8000, 4000, 4000)),
    (walking, "random", families.random, (2000, 600, 600)),
    (commanding, "random", families.random, (2000, 600, 600)),
)


def features(options):
    """The features of graphs and orders, on inputs that no constant was fitted to. CPU time."""
    yield "Problem", "Feature", f"{TINY} vertices", "Large input", "Time"
    for place, (kind, name) in enumerate(KINDS.items()):
        for timings, family, make, sizes in PLAN:
            list(timings(kind, make(TINY)))  # loads the kernels
            tiny, large = (timings(kind, make(size)) for size in (TINY, sizes[place]))
            for (feature, tiny_time), (_, large_time) in zip(list(tiny), large, strict=True):
                yield name, feature, tiny_time, f"{family}, {sizes[place]:,}", large_time


SUITES = {"features": features}
