"""The chance that a plant loses cooling, and which parts are down when it does."""

import numpy as np
from matplotlib.figure import Figure

import countwalk as cw

CUT_SETS = [[1, 2], [3, 4, 5], [1, 6]]
PARTS = {"pump 1": 1e-3, "pump 2": 1e-3, "grid": 1e-2, "generator 1": 2e-2, "generator 2": 2e-2, "valve": 5e-4}


def loss(grid: float) -> cw.DNF:
    return cw.DNF(CUT_SETS, 6, weights=list((PARTS | {"grid": grid}).values()))


def figure() -> Figure:
    picture = Figure((9, 3.4), layout="constrained")
    left, right = picture.subplots(1, 2)
    chances = np.geomspace(1e-5, 0.5, 40)
    left.loglog(chances, [cw.count(loss(chance)).value for chance in chances.tolist()])
    left.axvline(PARTS["grid"], color="grey", linestyle=":")
    left.set(xlabel="chance that the grid is down", ylabel="chance of losing cooling", title="What a better grid buys")
    right.barh(list(PARTS), cw.sample(loss(PARTS["grid"]), 10_000, rng=0).marginals().mean)
    right.invert_yaxis()
    right.set(xlabel="share of the losses in which it is down", title="10,000 exact samples of a loss")
    return picture
