"""The graph of a chain's states, with the cut that it is slowest to cross."""

from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context
from typing import TYPE_CHECKING, Any

import numpy as np

import countwalk as cw
from countwalk.errors import InputError
from countwalk.plots.canvas import BLUE, ORANGE, RED, SKY, axes, expect, legend_below, titled
from countwalk.plots.drawing import MAX_NAMED_VERTICES, Drawing
from countwalk.plots.layouts import given_places, lattice_places, layout
from countwalk.results.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from countwalk.chains import Chain

MAX_STATES = 5_000
MAX_TRANSITIONS = 1_000_000
MAX_LINES = 12_000  # those of least flow are left out beyond this; a grid at the limit of states has fewer
MAX_CUT_LINES = 500
MAX_ARROWS = 150
THIN_ARROW, THICK_ARROW = 0.4, 1.8  # points
CUT_LENGTH = 2.0  # of a transition across the cut, so that the layout sets the two sides apart
LEAST_AREA = 0.15  # of the likeliest state's


def bottleneck(chain: "Chain", ax: "Axes | None" = None, *, pos: Mapping[Any, Any] | None = None) -> "Figure":
    """The states and transitions, with the set of least conductance that was found. `pos` maps each state to its place.

    A reducible chain is drawn with its closed classes marked instead, since it can never leave those.
    """
    from scipy.sparse import coo_array

    expect(chain, cw.Chain, "a cw.Chain")
    if len(chain) > MAX_STATES or (steps := coo_array(chain.matrix)).nnz > MAX_TRANSITIONS:
        raise InputError(
            f"a state graph is drawn for up to {MAX_STATES:,} states and {MAX_TRANSITIONS:,} transitions; "
            f"this chain has {len(chain):,} and {(chain.matrix != 0).sum():,}"
        )
    has_cut = chain.is_irreducible and len(chain) > 1
    mass = chain.stationary() if has_cut else np.ones(len(chain))
    members, heading, notes = _cut(chain, mass) if has_cut else _closed(chain)
    marked = np.array([state in members for state in chain.states])

    moves = (steps.row != steps.col) & (steps.data > 0)
    arcs, flows = np.column_stack([steps.row, steps.col])[moves], (mass[steps.row] * steps.data)[moves]
    pairs = coo_array((flows, (arcs.min(axis=1), arcs.max(axis=1))), shape=steps.shape).tocsr().tocoo()
    edges = np.column_stack([pairs.row, pairs.col])
    places = lattice_places(chain.states, edges) if pos is None else given_places(chain.states, pos)
    if places is None:
        places = layout(len(chain), edges, np.where(_across(marked, edges) & has_cut, CUT_LENGTH, 1.0))
    if len(edges) > MAX_LINES:
        kept = _heaviest(pairs.data, _across(marked, edges))
        notes.append(f"{len(kept):,} of the {len(edges):,} links are drawn, by flow")
        edges = edges[kept]

    ax = axes(ax)
    drawing = Drawing(ax, places)
    if 0 < len(arcs) <= MAX_ARROWS and not (has_cut and chain.is_reversible):
        chances, crossing = steps.data[moves], _across(marked, arcs) & has_cut
        widths = THIN_ARROW + (THICK_ARROW - THIN_ARROW) * chances / chances.max()
        drawing.arrows(arcs[~crossing], "0.55", widths[~crossing])
        drawing.arrows(arcs[crossing], RED, widths[crossing], zorder=2.5)
        notes += ["likelier steps are thicker"] * bool(np.ptp(widths) > 0.1)
    else:
        crossing = _across(marked, edges) & has_cut
        drawing.edges(edges[~crossing], "0.6")
        drawing.edges(edges[crossing], RED, width=1.8, zorder=2.5)
    # Named states stay large enough to hold their names.
    area = np.maximum(mass / mass.max(), LEAST_AREA) if len(chain) > MAX_NAMED_VERTICES else np.ones(len(chain))
    drawing.vertices(~marked, SKY, area[~marked], rim=BLUE)
    drawing.vertices(marked, ORANGE, area[marked], rim=RED)
    drawing.names(chain.states)
    _key(ax, has_cut)
    return titled(ax, heading, *notes, *["likelier states are larger"] * bool(np.ptp(area) > 0.1))


def _cut(chain: "Chain", mass: np.ndarray) -> tuple[set[Any], str, list[str]]:
    cut = chain.conductance()
    members = set(cut.states)
    weight = sum(share for state, share in zip(chain.states, mass.tolist(), strict=True) if state in members)
    size = f"the set has {len(members):,} of {len(chain):,} states, and probability {weight:.3g}"
    if cut.exact:
        return members, "Bottleneck", [f"conductance {cut.high:.4g}, exact", size]
    low = float(Context(4, ROUND_FLOOR).create_decimal(cut.low))
    return members, "Narrowest cut found", [f"its ratio is {cut.high:.4g}; the conductance is at least {low:.4g}", size]


def _closed(chain: "Chain") -> tuple[set[Any], str, list[str]]:
    members = {state for closed in chain.closed_classes for state in closed}
    classes = counted(len(chain.closed_classes), "closed class", "closed classes")
    return (
        members,
        "State graph",
        [f"{classes} and {counted(len(chain) - len(members), 'transient state')}; no cut is drawn"],
    )


def _across(marked: np.ndarray, links: np.ndarray) -> np.ndarray:
    return marked[links[:, 0]] != marked[links[:, 1]]


def _heaviest(flows: np.ndarray, crossing: np.ndarray) -> np.ndarray:
    """Links across the cut have places of their own: they are often the lightest, and the sides would look unlinked.

    Ties are broken at random, or the first states would keep all their links and the last none.
    """
    shuffled = np.random.default_rng(0).permutation(len(flows))
    order = shuffled[np.argsort(-flows[shuffled], kind="stable")]
    return np.r_[order[~crossing[order]][:MAX_LINES], order[crossing[order]][:MAX_CUT_LINES]]


def _key(ax: "Axes", has_cut: bool) -> None:
    inside, outside = ("the set", "the rest") if has_cut else ("in a closed class", "transient")
    ax.plot([], [], "o", color=ORANGE, mec=RED, label=inside)
    ax.plot([], [], "o", color=SKY, mec=BLUE, label=outside)
    if has_cut:
        ax.plot([], [], color=RED, label="across the cut")
    legend_below(ax, 3, depth=0)
