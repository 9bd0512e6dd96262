"""Lists with an edge or a lone vertex on each row."""

import re
from dataclasses import replace

import numpy as np

from countwalk.formats.graphs.common import Options, allow_undirected, check_count, check_size
from countwalk.formats.graphs.edge_doubts import check_extra_fields, check_lone_vertices, check_plan, check_spellings
from countwalk.formats.graphs.edge_header import Header, find_header
from countwalk.formats.labels import number_names
from countwalk.formats.source import Source
from countwalk.formats.table import Table
from countwalk.problems.graph import Network

_ARROWS = {
    "->": True,
    "=>": True,
    "→": True,
    "<": True,
    "--": False,
    "-": False,
    "\N{EN DASH}": False,
}  # and whether each makes an arc
_WEIGHT_NAME = re.compile(r"weight|value|cost|length|distance|capacity|strength|score|count$|^w$")

# What the collections of SNAP and KONECT say in the comments at the top of a file.
_LEADING_COMMENTS = re.compile(r"(?:\s*+[#%].*)*")
_SIZES = re.compile(r"# *Nodes: *(\d{1,18})\s+Edges: *(\d{1,18})\b")
_KIND = re.compile(r"# *(directed|undirected) graph|% *(asym|sym|bip) \w+ *$", re.IGNORECASE | re.MULTILINE)


def read_edge_list(table: Table, options: Options, *, certain: bool) -> Network:
    """Read one edge from each row. Unless the format is `certain`, rows that could mean something else are refused."""
    arrow = find_arrow(table)
    header = Header(ends=(0, 2)) if arrow else find_header(table, options.header)
    body = table[header.rows :]
    if len(body) == 0 and header.vertices is None:
        raise table.error(-1, "there are no edges below the header; check that the file is not cut short")
    ends = body.columns(*header.ends)
    body.refuse(~ends.filled[0::2], "{} lacks the first end of its edge; fill it in")
    paired = ends.filled[1::2]
    cut_short = ~paired & (body.filled_widths() > 1 + min(header.ends)) & (not header.backward)
    body.refuse(cut_short, "{} lacks the second end of its edge; fill it in")
    labels, indices = number_names(ends[ends.filled])
    rows = np.full((len(body), 2), -1)
    rows[ends.filled.reshape(-1, 2)] = indices
    if not certain:
        check_lone_vertices(body, header, labels, rows)
        check_spellings(body, labels, rows)
        check_plan(body, header, rows)
        check_extra_fields(body[paired], header, labels)
    directed = says_directed(body, header, arrow, options)
    pairs = rows[paired, ::-1] if header.backward else rows[paired]
    network = Network(labels, pairs, directed, _is_weighted(body[paired], header))
    network = _with_vertices(network, header.vertices or _commented_vertices(table.source, network))
    return as_order(network) if options.directed else network


def as_order(network: Network) -> Network:
    """In a list of arcs, `a a` only declares an element."""
    return replace(network, pairs=network.pairs[network.pairs[:, 0] != network.pairs[:, 1]], directed=True)


def find_arrow(table: Table) -> str | None:
    """The arrow, if every edge is written like "a -> b"."""
    edges = table[table.widths > 1]
    arrow = edges[:1].columns(1).text(0) if len(edges) and edges.widths.min() > 2 else None
    return arrow if arrow in _ARROWS and set(edges.columns(1)) == {arrow} else None


def _is_weighted(edges: Table, header: Header) -> bool:
    if header.names:
        named = [place for place, name in enumerate(header.names) if _WEIGHT_NAME.search(name)]
        columns = [column for column in named if column not in header.ends]
    else:
        columns = [header.ends[1] + 1] if edges.widths.max(initial=0) > header.ends[1] + 1 else []
    for column in columns:
        fields = edges.columns(column)
        attributes = fields.start_with(b"{")
        values = fields[fields.filled & ~attributes].try_reals()
        if (np.isfinite(values) & (values != 1)).any() or any("'weight'" in text for text in fields[attributes]):
            return True
    return False


def _comments(source: Source) -> str:
    match = _LEADING_COMMENTS.match(source.text)
    return match[0] if match else ""


def says_directed(body: Table, header: Header, arrow: str | None, options: Options) -> bool:
    """Whether the arrows, Gephi's column "Type" or a comment call the pairs arcs."""
    source, kinds, line = body.source, set(), None
    if arrow:
        kinds, line = {"directed" if _ARROWS[arrow] else "undirected"}, body.lines[0]
    elif "type" in header.names:
        kinds, line = {kind.lower() for kind in body.columns(header.names.index("type"))}, body.lines[0]
    elif comment := _KIND.search(_comments(source)):
        kinds, line = {(comment[1] or comment[2]).lower()}, source.line_at(comment.start())
        if kinds == {"bip"}:
            raise source.error(line, "the two sides number their vertices apart; relabel one side and remove this line")
    if kinds & {"undirected", "sym"}:
        allow_undirected(source, line, options, "give a list of arcs")
    return bool(kinds & {"directed", "asym"})


def _commented_vertices(source: Source, network: Network) -> range | None:
    """The vertices of a comment "# Nodes: n Edges: m", if some of them are on no edge."""
    sizes = _SIZES.search(_comments(source))
    if sizes is None:
        return None
    line, vertices, edges = source.line_at(sizes.start()), int(sizes[1]), int(sizes[2])
    check_size(source, line, vertices, edges)
    if len(network.pairs) < edges:  # there may be more, when each is listed from both ends
        check_count(source, line, edges, len(network.pairs), "edges")
    if vertices <= len(network.labels):
        return None
    base = int(0 not in network.labels)
    numbered = range(base, base + vertices)
    if not all(isinstance(label, int) and label in numbered for label in network.labels):
        raise source.error(
            line,
            f"{vertices:,} vertices are declared here, but the edges name {len(network.labels):,}; "
            "put each isolated vertex on a line of its own, or remove this comment",
        )
    return numbered


def _with_vertices(network: Network, vertices: range | None) -> Network:
    """The network on a declared range of vertices, which holds all its labels."""
    if vertices is None:
        return network
    places = np.array(network.labels).astype(np.int64) - vertices.start
    return replace(network, labels=vertices, pairs=places[network.pairs])
