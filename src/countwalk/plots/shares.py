"""Marginals with their error bars, and the distributions of ranks."""

from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.errors import InputError
from countwalk.plots.canvas import (
    BLUE,
    MAX_NAMED,
    NOTE_WIDTH,
    PLAIN,
    SKY,
    axes,
    expect,
    legend_below,
    name,
    name_rows,
    name_size,
    some_of,
    titled,
)
from countwalk.problems.linear_extensions.samples import Orders, ranks_in
from countwalk.results.points import Points
from countwalk.results.samples import Marginals, Samples
from countwalk.results.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_BARS = 2_500  # already several to a column of pixels
MAX_RANK_SAMPLES = 10_000  # enough to place a quantile within a pixel or two


def described(samples: Samples) -> str:
    """How many samples there are and how far they can be trusted. Refuses if there are none."""
    if len(samples) == 0:
        raise InputError("there are no samples to draw")
    trust = "no guarantee" if samples.guarantee == "none" else samples.guarantee
    return f"{counted(len(samples), 'sample')} ({trust})"


def marginals(samples: Samples | Marginals, ax: "Axes | None" = None, *, delta: float = 0.05) -> "Figure":
    """Each label's probability or mean, with an interval that holds with probability 1 - delta, taken on its own.

    Where each label has a whole distribution, as a row of a permanent has, the picture is a table of them.
    """
    expect(samples, Samples | Marginals, "the result of cw.sample, or its marginals()")
    if isinstance(samples, Orders):
        return ranks(samples, ax)
    source = [described(samples)] if isinstance(samples, Samples) else []
    found = samples.marginals(delta) if isinstance(samples, Samples) else samples
    count = len(found.labels)
    if count == 0:
        raise InputError("the problem is empty, so there are no marginals to draw")
    ax = axes(ax)
    if found.mean.ndim == 2:
        accuracy = _table(ax, found, np.arange(count), "column", 0)
        if isinstance(samples, Samples):
            _name_columns(ax, samples.problem)
        return titled(ax, "Marginals", ", ".join([*source, accuracy]))

    shown = some_of(count, MAX_BARS)
    mean, low, high = found.mean[shown], found.low[shown], found.high[shown]
    are_shares = not isinstance(samples, Points) and bool(source)
    quantity = "probability" if are_shares else "mean"
    if count <= MAX_NAMED:
        ax.hlines(shown, low, high, color=SKY, lw=2.5)
        ax.plot(mean, shown, "o", color=BLUE, ms=3.5, clip_on=False)
        name_rows(ax, found.labels)
        ax.set(xlabel=quantity, ylim=(count - 0.4, -0.6))
    else:
        ax.vlines(shown, low, high, color=SKY, lw=min(2, max(0.4, 150 / len(shown))))
        ax.plot(shown, mean, "o", color=BLUE, ms=min(3, max(1.2, 300 / len(shown))), clip_on=False)
        ax.set(xlabel="index of the label", ylabel=quantity)
    if are_shares:
        (ax.set_xlim if count <= MAX_NAMED else ax.set_ylim)(0, min(1, 1.08 * high.max()))
    ax.grid(alpha=0.2)
    notes = [", ".join([*source, f"each bar a {100 * (1 - found.delta):.10g}% interval"])]
    if len(shown) < count:
        notes.append(f"a random {len(shown):,} of the {count:,} labels")
    return titled(ax, "Marginals", *notes)


def ranks(orders: Orders, ax: "Axes | None" = None) -> "Figure":
    """Where each element falls in a random linear extension, earliest first. Ranks start at 1 here.

    A small order gets the whole table of probabilities, and a large one each element's quantiles.
    """
    expect(orders, Orders, "samples of linear extensions")
    source, count = described(orders), orders.held.shape[1]
    if count == 0:
        raise InputError("the order is empty, so there are no ranks to draw")
    ax = axes(ax)
    if count <= MAX_NAMED:
        found = orders.marginals()
        accuracy = _table(ax, found, np.argsort(found.mean @ np.arange(count), kind="stable"), "rank", 1)
        return titled(ax, "Distribution of ranks", f"{source}, {accuracy}")

    shown = some_of(count, MAX_BARS)
    places = ranks_in(orders.held[:MAX_RANK_SAMPLES])[:, shown] + 1.0
    quantiles = np.quantile(places, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
    quantiles, rows = quantiles[:, np.argsort(quantiles[2])], np.arange(len(shown))
    for tail, alpha, label in ((0, 0.3, "90% of samples"), (1, 0.9, "50% of samples")):
        ax.fill_betweenx(
            rows, quantiles[tail], quantiles[4 - tail], step="mid", color=SKY, alpha=alpha, lw=0, label=label
        )
    ax.plot(quantiles[2], rows, color=BLUE, label="median")
    ax.set(xlabel="rank", ylabel="elements, by median rank", xlim=(1, count), ylim=(len(shown) - 1, 0))
    legend_below(ax, 3)
    subset = [f"a random {len(shown):,} of the {count:,} elements"] if len(shown) < count else []
    used = f"; the first {len(places):,} used" * (len(places) < len(orders))
    return titled(ax, "Distribution of ranks", source + used, *subset)


def _name_columns(ax: "Axes", problem: Any) -> None:
    """A matrix names its columns, and a factor model its values."""
    for attribute, noun in (("column_labels", "column"), ("values", "value")):
        if 0 < len(labels := getattr(problem, attribute, ())) <= MAX_NAMED:
            names = [name(label) for label in labels]
            upright = len(names) * (1 + max(map(len, names))) <= NOTE_WIDTH / 2
            ax.set_xticks(range(len(names)), names, rotation=0 if upright else 90, fontsize=name_size(names), **PLAIN)
            ax.set_xlabel(noun)


def _table(ax: "Axes", found: Marginals, order: np.ndarray, across: str, first: int) -> str:
    """Draw a row of probabilities for each label, and say how accurate they are."""
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import MaxNLocator

    rows, columns = found.mean.shape
    extent = (first - 0.5, first + columns - 0.5, rows - 0.5, -0.5)
    # On a linear scale one certain cell would wash out all the spread ones.
    image = ax.imshow(found.mean[order], "Blues", PowerNorm(0.5, vmin=0), aspect="auto", extent=extent)
    ax.figure.colorbar(image, ax=ax, label="probability")
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    ax.set_xlabel(across)
    if rows <= MAX_NAMED:
        name_rows(ax, (found.labels[row] for row in order.tolist()))
    else:
        ax.set_ylabel("index of the label")
    return f"standard error at most {found.error.max():.2g}"
