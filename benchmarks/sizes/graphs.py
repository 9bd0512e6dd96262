"""Independent sets, matchings and linear extensions."""

import networkx as nx

import countwalk as cw
from benchmarks.posets import random_poset
from benchmarks.sizes import OPTIONS, Case, Tiny


def counting(kind, **options):
    return lambda source: cw.count(kind(source), **OPTIONS, **options)


PETERSEN = nx.petersen_graph()

CASES = [
    Case(
        "linear extensions, proven",
        lambda n: random_poset(n, 3),
        counting(cw.LinearExtensions, eps=0.1),
        256,
        2560,
        100,
    ),
]
TINY = [Tiny("independent sets, Petersen graph", lambda: cw.IndependentSets(PETERSEN))]
