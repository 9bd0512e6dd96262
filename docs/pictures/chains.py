"""The two chains of chains.md: defaults over time, and the cut that slows a Metropolis walk."""

import networkx as nx
from matplotlib.figure import Figure

import countwalk as cw
from countwalk.chains import metropolis


def figure() -> Figure:
    picture = Figure(figsize=(8, 3.3), layout="constrained")
    defaults, masses = picture.subplots(1, 2)
    ratings = cw.Chain(
        [[0.92, 0.07, 0.01, 0], [0.04, 0.87, 0.07, 0.02], [0, 0.10, 0.75, 0.15], [0, 0, 0, 1]],
        ["A", "B", "C", "default"],
    )
    for rating, colour in zip("ABC", ("C0", "C1", "C2"), strict=True):
        defaulted, half = 1 - ratings.distances(range(51), rating), ratings.mixing_time(0.5, rating)
        defaults.plot(defaulted, color=colour, label=f"{rating}: half after {half} years")
        defaults.plot(half, defaulted[half], "o", color=colour)
    defaults.set(xlabel="years", ylabel="share in default")
    defaults.legend(frameon=False)
    walk = metropolis(nx.path_graph(7), [8, 4, 2, 1, 2, 4, 8], lazy=True)
    cut = walk.conductance()
    masses.bar(walk.states, walk.stationary(), color=["C3" if state in cut.states else "0.7" for state in walk.states])
    masses.set(xlabel=f"state (red: the cut of conductance {cut.high:.3f})", ylabel="stationary mass")
    return picture
