"""The capacity of the hard-square code, from exact counts of small grids."""

import math

import networkx as nx
from matplotlib.figure import Figure

import countwalk as cw

SIDES = range(2, 14)


def bits(rows: int, columns: int) -> float:
    return cw.count(cw.IndependentSets(nx.grid_2d_graph(rows, columns)), method="exact").ln / math.log(2)


def figure() -> Figure:
    picture = Figure((6.4, 3.6), layout="constrained")
    ax = picture.subplots()
    ax.plot(SIDES, [bits(n, n) / n**2 for n in SIDES], "o-", label="all the bits of an n x n page, over its cells")
    added = [bits(n + 1, n + 1) - 2 * bits(n, n + 1) + bits(n, n) for n in SIDES]
    ax.plot(SIDES, added, "s-", label=f"with edges and corners cancelled: {added[-1]:.7f}")
    ax.set(xlabel="n", ylabel="bits per cell", title="The capacity of a page with no two adjacent marks")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False)
    return picture
