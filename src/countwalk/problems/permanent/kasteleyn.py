"""Kasteleyn's directions for the edges of a planar graph. This file may run in a child, apart from the package."""

import networkx as nx


def directions(pairs: list[list[int]]) -> list[int] | None:
    """For each edge of a connected graph, 1 if it points as listed and else -1. None if the graph is not planar."""
    edges = [(u, v) for u, v in pairs]
    is_planar, embedding = nx.check_planarity(nx.Graph(edges))
    if not is_planar:
        return None
    face: dict[tuple[int, int], int] = {}  # beside each direction of each edge
    faces = 0
    for arc in embedding.edges:
        faces += arc not in face
        while arc not in face:
            face[arc] = faces - 1
            arc = embedding.next_face_half_edge(*arc)
    # Along a spanning tree of the faces, from the leaves in, turn an edge round wherever a face's number is even.
    dual = nx.Graph([(face[u, v], face[v, u], {"edge": edge}) for edge, (u, v) in enumerate(edges)])
    along, signs = [0] * faces, [1] * len(edges)
    for edge in edges:
        along[face[edge]] += 1
    for parent, child in reversed(list(nx.bfs_edges(dual, 0))):
        if along[child] % 2 == 0:
            signs[dual[parent][child]["edge"]] = -1
            along[parent] += 1
    return signs
