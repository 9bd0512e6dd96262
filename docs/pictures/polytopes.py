"""The portfolios of polytopes.md, with and without the fund's rules."""

import numpy as np
from matplotlib.figure import Figure

import countwalk as cw


def figure() -> Figure:
    invested = {"A_eq": [[1] * 20], "b_eq": [1]}
    polytopes = {
        "every portfolio": cw.Polytope(bounds=(0, None), **invested),
        "within the rules": cw.Polytope([[1] * 5 + [0] * 15], [0.2], bounds=(0, 0.15), **invested),
    }
    picture = Figure(figsize=(8, 3.3), layout="constrained")
    cloud, shares = picture.subplots(1, 2)
    for (name, polytope), colour in zip(polytopes.items(), ("0.7", "C0"), strict=True):
        percents = 100 * np.asarray(cw.sample(polytope, 20_000, rng=0))
        cloud.plot(percents[:1500, :5].sum(axis=1), percents[:1500].max(axis=1), ".", ms=2, color=colour)
        shares.hist(percents[:, 0], np.arange(21), density=True, color=colour, alpha=0.7, label=name)
    cloud.set(xlabel="the first five assets (%)", ylabel="the largest holding (%)")
    shares.set(xlabel="asset 0 (%)", ylabel="density", xticks=range(0, 21, 5))
    shares.legend(frameon=False)
    return picture
