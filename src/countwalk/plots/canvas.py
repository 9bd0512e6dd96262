"""What all the plots share: new figures, colours, and users' labels as plain text."""

import textwrap
from collections.abc import Hashable, Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.errors import InputError
from countwalk.results.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, RED, GREEN, PURPLE, SKY, ORANGE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00"
INK, GREY = "#222222", "#8C8C8C"

PANEL_INCHES, PAD_INCHES = (5.6, 4.4), 0.1
SHAPE = 1.45  # the width over the height of what a panel leaves for a drawing
MAX_LABEL = 28  # characters
MAX_NAMED = 40  # more names than this along an axis would overlap
MAX_VECTOR_MARKS = 5_000  # more are kept as pixels, or an SVG or PDF would take long to open
NOTE_WIDTH = 64  # characters that fit across a panel
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for any text that holds a user's label


def check_installed() -> None:
    if find_spec("matplotlib") is None:
        raise InputError("a plot needs Matplotlib; run: pip install matplotlib")


def new_figure(columns: int = 1) -> "Figure":
    check_installed()
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    from countwalk.plots.figure import Picture

    size = PANEL_INCHES[0] * columns, PANEL_INCHES[1]
    return Picture(size, layout=ConstrainedLayoutEngine(w_pad=PAD_INCHES, h_pad=PAD_INCHES))


def axes(ax: "Axes | None") -> "Axes":
    if ax is None:
        ax = new_figure().add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def to_scale(ax: "Axes", places: np.ndarray, margin: float) -> float:
    """Show all the places to one scale, with a margin as a share of the view, whose height is returned."""
    low, high = places.min(axis=0), places.max(axis=0)
    height = float(((high - low) / (SHAPE, 1)).max() or 1.0) / (1 - 2 * margin)
    (x, y), half = (low + high) / 2, height / 2
    ax.set(xlim=(x - SHAPE * half, x + SHAPE * half), ylim=(y - half, y + half))
    ax.set_aspect("equal", anchor="N")
    return height


def titled(ax: "Axes", heading: str, *notes: str) -> "Figure":
    """Finish a plot with a heading, and notes in small print below it. Returns the figure that holds it."""
    lines = [line for note in notes for line in textwrap.wrap(note, NOTE_WIDTH)]
    ax.set_title(heading, loc="left", fontsize=11, fontweight="bold", pad=8 + 11 * len(lines), **PLAIN)
    offset: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    ax.annotate("\n".join(lines), (0, 1), (0, 5), va="bottom", fontsize=8.5, color="0.3", **offset, **PLAIN)
    return ax.figure.figure


def card(ax: "Axes", text: str, size: float = 10) -> None:
    """Words in place of a plot."""
    ax.set_axis_off()
    lines = textwrap.fill(text, int(NOTE_WIDTH * 8 / size))
    ax.text(0.5, 0.5, lines, ha="center", va="center", fontsize=size, color=INK, transform=ax.transAxes, **PLAIN)


def legend_below(ax: "Axes", columns: int, depth: float = 32) -> None:
    """A legend that hides no data, `depth` points below the axes."""
    from matplotlib.transforms import offset_copy

    below = offset_copy(ax.transAxes, ax.figure.figure, y=-depth, units="points")
    ax.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=columns, frameon=False, fontsize=8.5
    )


def name(label: Hashable) -> str:
    """A label on one line, with control characters spelled out. A long one keeps both its ends."""
    text = printable(_spelled(label))
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL // 2]}…{text[1 - MAX_LABEL // 2 :]}"


def _spelled(label: Any) -> str:
    if isinstance(label, frozenset):
        return "{" + ", ".join(sorted(map(_spelled, label))) + "}"
    return "(" + ", ".join(map(_spelled, label)) + ")" if isinstance(label, tuple) else str(label)


def name_rows(ax: "Axes", labels: Iterable[Hashable]) -> None:
    """Put the labels at heights 0, 1, 2 and so on."""
    names = [name(label) for label in labels]
    ax.set_yticks(range(len(names)), names, fontsize=name_size(names), **PLAIN)


def name_size(names: list[str]) -> float:
    """In points, so that the names fit along an axis."""
    return min(9, 220 / len(names))


def some_of(count: int, most: int) -> np.ndarray:
    """At most so many indices, in order. They are random, since a stride could keep step with a lattice."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def expect(given: Any, kind: Any, wanted: str) -> None:
    if not isinstance(given, kind):
        raise InputError(f"this plot takes {wanted}, not {type(given).__name__}")
