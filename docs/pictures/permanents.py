"""A uniform domino tiling of an Aztec diamond, and the entropy of dominoes on square boards."""

import math

import networkx as nx
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import countwalk as cw

ORDER = 24
CATALAN = 0.915965594177219  # over pi, it is the entropy for each square of an infinite board


def figure() -> Figure:
    picture = Figure((9, 4.2), layout="constrained")
    left, right = picture.subplots(1, 2)
    board = nx.grid_2d_graph(range(-ORDER, ORDER), range(-ORDER, ORDER))
    diamond = board.subgraph((x, y) for x, y in board if abs(x + 0.5) + abs(y + 0.5) <= ORDER)
    dominoes = sorted(map(sorted, cw.sample(cw.PerfectMatchings(diamond), method="exact", rng=0)[0]))
    colours = [f"C{2 * (x == other) + (x + y) % 2}" for (x, y), (other, _) in dominoes]
    left.add_collection(LineCollection(dominoes, colors=colours, linewidths=4.2, capstyle="projecting"))
    left.set(xlim=(-ORDER - 1, ORDER), ylim=(-ORDER - 1, ORDER), aspect=1, title="One exact sample")
    left.set_axis_off()
    sides = [2, 4, 6, 8, 12, 16, 24, 32, 48]
    entropy = [cw.count(cw.PerfectMatchings(nx.grid_2d_graph(side, side))).ln / side**2 for side in sides]
    right.plot(sides, entropy, "o-", label="exact counts")
    right.axhline(CATALAN / math.pi, color="grey", linestyle=":", label="infinite board")
    right.set(xlabel="side of a square board", ylabel="ln(tilings) for each square", title="The entropy of dominoes")
    right.legend(loc="lower right")
    return picture
