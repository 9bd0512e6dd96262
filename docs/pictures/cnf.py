"""The valid builds of a product with five options."""

import numpy as np
from matplotlib.figure import Figure

import countwalk as cw

OPTIONS = ["TLS", "HTTP/2", "OpenSSL", "mbed TLS", "debug"]
RULES = [[-2, 1], [-1, 3, 4], [-3, -4]]


def figure() -> Figure:
    picture = Figure((9, 3.2), layout="constrained")
    left, right = picture.subplots(1, 2, width_ratios=(3, 2), sharey=True)
    builds = np.unique(cw.sample(cw.CNF(RULES, 5), 1000, rng=0), axis=0)
    left.pcolormesh(np.arange(1, len(builds) + 1), range(5), builds.T, cmap="Blues", vmax=1.4, edgecolor="white")
    left.set(xticks=range(1, len(builds) + 1), xlabel="build", title="The builds in 1,000 samples")
    left.set_yticks(range(5), OPTIONS)
    left.invert_yaxis()
    right.barh(range(5), [cw.count(cw.CNF([*RULES, [option]], 5)).value for option in range(1, 6)])
    right.set(xlabel="builds that have it", title="Exact counts")
    return picture
