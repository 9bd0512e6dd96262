"""Hard squares on a grid: one configuration, and the equation of state."""

import networkx as nx
from matplotlib.figure import Figure

import countwalk as cw
from countwalk import plots


def figure() -> Figure:
    gas = cw.IndependentSets(nx.grid_2d_graph(40, 40), fugacity=2)
    picture = Figure((9, 4.2), layout="constrained")
    left, right = picture.subplots(1, 2)
    plots.sample(cw.sample(gas, rng=0), left)
    plots.mean_size(cw.count(gas, rng=0), right)
    return picture
