"""The correlation matrices of convex-bodies.md."""

import numpy as np
from matplotlib.figure import Figure

import countwalk as cw


def is_correlation(entries: np.ndarray) -> np.ndarray:
    matrices = np.tile(np.eye(4), (len(entries), 1, 1))
    matrices[:, *np.tril_indices(4, -1)] = entries
    return np.linalg.eigvalsh(matrices)[:, 0] >= 0


def figure() -> Figure:
    body = cw.ConvexBody(is_correlation, np.zeros(6), inner_radius=0.5, outer_radius=6**0.5, vectorized=True)
    points = np.asarray(cw.sample(body, 10_000, method="hit-and-run", rng=0))
    picture = Figure(figsize=(8, 3.3), layout="constrained")
    cloud, one = picture.subplots(1, 2)
    dots = cloud.scatter(*points[:2500, :2].T, s=4, c=points[:2500, 2], cmap="coolwarm", vmin=-1, vmax=1)
    cloud.set(xlabel="corr(1, 2)", ylabel="corr(1, 3)", aspect="equal")
    picture.colorbar(dots, label="corr(2, 3)")
    r = np.linspace(-1, 1)
    one.hist(points[:, 0], 25, (-1, 1), density=True, color="0.7", label="samples")
    one.plot(r, 0.75 * (1 - r**2), label="3 (1 - r²) / 4")
    one.set(xlabel="corr(1, 2)", ylabel="density", ylim=(0, 1))
    one.legend(frameon=False, ncols=2)
    return picture
