"""The Ising model as a factor model: samples below, near and above the critical coupling of about 0.44."""

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import countwalk as cw

ROWS, COLUMNS = 12, 64


def ising(coupling: float) -> cw.FactorModel:
    def bond(s: int, t: int) -> float:
        return coupling * s * t

    strip = nx.grid_2d_graph(ROWS, COLUMNS)
    return cw.FactorModel(strip, [-1, 1], [(edge, bond) for edge in strip.edges], log=True)


def figure() -> Figure:
    picture = Figure((7, 4.9), layout="constrained")
    for ax, coupling in zip(picture.subplots(3), (0.2, 0.44, 0.6), strict=True):
        spins = cw.sample(ising(coupling), method="exact", rng=0)
        ax.imshow(np.asarray(spins).reshape(ROWS, COLUMNS), cmap="Blues", vmin=-0.1, vmax=1.3)
        ax.set(title=f"coupling {coupling}", xticks=[], yticks=[])
    return picture
