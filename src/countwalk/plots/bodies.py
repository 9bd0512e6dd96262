"""Random points of a body."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from countwalk.errors import InputError
from countwalk.plots.canvas import BLUE, MAX_VECTOR_MARKS, PLAIN, axes, expect, name, some_of, titled, to_scale
from countwalk.plots.shares import described
from countwalk.results.points import Points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_POINTS = 20_000  # more would only fill the picture in
MAX_STRETCH = 3  # axes whose ranges differ by less than this factor share a scale, so that a ball looks round
BINS = 30


def points(samples: Points, ax: "Axes | None" = None, *, coordinates: Sequence[Hashable] | None = None) -> "Figure":
    """The points in two coordinates, given by their labels, or a histogram of one.

    In more than two dimensions the default is the coordinate that varies most, and the one that it explains least.
    """
    expect(samples, Points, "samples of a polytope or a convex body")
    source, labels = described(samples), list(samples.problem.labels)
    rows = samples.held[some_of(len(samples.held), MAX_POINTS)]
    columns = _widest(rows) if coordinates is None else _named(labels, coordinates)
    ax, shown = axes(ax), rows[:, columns]
    names = [f"x[{labels[column]}]" if isinstance(labels[column], int) else name(labels[column]) for column in columns]
    ax.set_xlabel(names[0], **PLAIN)
    if len(columns) == 1:
        ax.stairs(*np.histogram(shown, BINS), fill=True, color=BLUE)
        ax.set_ylabel("points")
    else:
        area = np.clip(8_000 / len(shown), 1.5, 16)
        ax.scatter(shown[:, 0], shown[:, 1], area, BLUE, alpha=0.55, lw=0, rasterized=len(shown) > MAX_VECTOR_MARKS)
        ax.set_ylabel(names[1], **PLAIN)
        ranges = np.ptp(shown, axis=0)
        if ranges.max() < MAX_STRETCH * ranges.min():
            to_scale(ax, shown, margin=0.04)
    notes = [f"{source}, effective size {samples.ess:,.0f}" + f"; {len(rows):,} shown" * (len(rows) < len(samples))]
    if len(columns) < len(labels):
        notes.append(f"{len(columns)} of {len(labels):,} coordinates; a projection need not look uniform")
    return titled(ax, "Points in the body", *notes)


def _widest(rows: np.ndarray) -> list[int]:
    """The two widest coordinates could be tied by an equation, so the second is the widest given the first."""
    if rows.shape[1] <= 2:
        return list(range(rows.shape[1]))
    centred = rows - rows.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    spread = np.einsum("ij,ij->j", centred, centred)
    first = int(spread.argmax())
    left = spread - (centred[:, first] @ centred) ** 2 / (spread[first] or 1.0)
    left[first] = -np.inf
    return sorted([first, int(left.argmax())])


def _named(labels: list[Hashable], coordinates: Sequence[Hashable]) -> list[int]:
    if not isinstance(coordinates, list | tuple) or len(coordinates) not in (1, 2):
        raise InputError(f"coordinates must be a list of one or two labels, not {coordinates!r}")
    for label in coordinates:
        if label not in labels:
            raise InputError(f"no coordinate is labelled {label!r}; the first is {labels[0]!r}")
    return [labels.index(label) for label in coordinates]
