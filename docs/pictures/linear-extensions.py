"""A build pipeline, and where each step falls in a random valid order."""

import networkx as nx
from matplotlib.figure import Figure

import countwalk as cw
from countwalk import plots

PLACES = {
    "checkout": (0, 2.2),
    "install": (0, 0.8),
    "generate": (1, 3),
    "lint": (1.6, 0),
    "docs": (2.2, 3),
    "compile": (1.8, 1.6),
    "package": (3.2, 2.3),
    "test": (3, 1.1),
    "release": (4.2, 0.6),
}


def figure() -> Figure:
    steps = nx.read_edgelist("examples/build.txt", create_using=nx.DiGraph)
    picture = Figure((10, 3.8), layout="constrained")
    left, right = picture.subplots(1, 2)
    nx.draw_networkx(steps, PLACES, ax=left, node_color="#dbe7f3", node_size=1600, font_size=9, edge_color="grey")
    left.set_title("What must come before what", loc="left")
    left.margins(0.1)
    left.set_axis_off()
    plots.ranks(cw.sample(cw.LinearExtensions(steps), 10_000, rng=0), right)
    return picture
