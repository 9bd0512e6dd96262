"""An independent set or a matching, drawn on its graph."""

from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.errors import InputError
from countwalk.plots.canvas import BLUE, GREY, ORANGE, RED, axes, expect, titled
from countwalk.plots.drawing import MAX_NAMED_VERTICES, Drawing
from countwalk.plots.layouts import given_places, lattice_places, layout
from countwalk.plots.shares import described
from countwalk.problems.graph import Graph
from countwalk.problems.hard_core import IndependentSets
from countwalk.results.samples import Samples
from countwalk.results.text import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A vertex of a 200 x 200 grid is already only two pixels wide.
MAX_VERTICES, MAX_EDGES = 40_000, 160_000


def graph_of(samples: Samples) -> Graph | None:
    """The graph, if the samples are sets of its vertices or of its edges."""
    problem = samples.problem
    graph = getattr(problem, "graph", None)
    if isinstance(graph, Graph) and (isinstance(problem, IndependentSets) or problem.labels == graph.edge_labels()):
        return graph
    return None


def sample(
    samples: Samples, ax: "Axes | None" = None, *, index: int = 0, pos: Mapping[Any, Any] | None = None
) -> "Figure":
    """One independent set, matching or perfect matching on its graph. `pos` maps each vertex to its place."""
    expect(samples, Samples, "the result of cw.sample")
    source, graph = described(samples), graph_of(samples)
    if graph is None:
        raise InputError("only independent sets, matchings and perfect matchings are drawn on a graph; use marginals")
    if not isinstance(index, Integral) or not -len(samples) <= index < len(samples):
        raise InputError(f"index must be a whole number below {len(samples):,}, the number of samples, not {index!r}")
    if not 0 < len(graph) <= MAX_VERTICES or len(graph.edges) > MAX_EDGES:
        raise InputError(
            f"a graph is drawn if it has 1 to {MAX_VERTICES:,} vertices and at most {MAX_EDGES:,} edges; "
            f"this has {len(graph):,} and {len(graph.edges):,}"
        )
    places = lattice_places(graph.labels, graph.edges) if pos is None else given_places(graph.labels, pos)
    ax, chosen = axes(ax), (samples.rows[index] if index else samples.held[0]).astype(bool)
    drawing = Drawing(ax, layout(len(graph), graph.edges) if places is None else places)
    named = len(graph) <= MAX_NAMED_VERTICES
    if isinstance(samples.problem, IndependentSets):
        heading = f"An independent set of {counted(chosen.sum(), 'vertex', 'vertices')}"
        drawing.edges(graph.edges, "0.7")
        drawing.vertices(~chosen, "white", area=1 if named else 0.5, rim=GREY)
        drawing.vertices(chosen, ORANGE if named else RED, area=1 if named else 1.3, rim=RED)
    else:
        covered = np.isin(np.arange(len(graph)), graph.edges[chosen])
        heading = f"A {'perfect ' * bool(covered.all())}matching of {counted(chosen.sum(), 'edge')}"
        area = 1 if named else 0.25  # unnamed vertices leave the room to the edges
        drawing.edges(graph.edges[~chosen], "0.7")
        drawing.edges(graph.edges[chosen], RED, width=4, capstyle="round")
        drawing.vertices(~covered, "white", area=area, rim=BLUE)
        drawing.vertices(covered, ORANGE, area=area, rim=RED)
    drawing.names(graph.labels)
    size = f"{counted(len(graph), 'vertex', 'vertices')} and {counted(len(graph.edges), 'edge')}"
    return titled(ax, heading, f"{'one of ' * (len(samples) > 1)}{source}, on {size}")
