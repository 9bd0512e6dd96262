"""Edmonds' search for alternating paths: it finds a perfect matching, and the edges that lie in one.

A matching is an array `mate` with each vertex's partner, or -1. A graph is `(start, heads)`: vertex v has the
neighbours `heads[start[v]:start[v + 1]]`. `networkx.max_weight_matching` takes seconds where this takes a millisecond.
"""

from typing import Any

import numpy as np

from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.job import SLICE_WORK, Job

UNSEEN, EVEN, ODD = 0, 1, 2
LABEL, LINK, BASE, STAMP, QUEUE = range(5)  # the rows of the scratch array
ARC_WORK = 5


def perfect_matching(start: np.ndarray, heads: np.ndarray, job: Job, random: np.random.Generator | None) -> np.ndarray:
    """A perfect matching, or an array with a -1 if there is none. With `random`, one that differs from call to call."""
    n, degrees = len(start) - 1, np.diff(start)
    mate = np.full(n, -1, np.int32)
    if random is None:
        roots, turns = degrees.argsort(kind="stable"), np.zeros(n, np.int64)
    else:
        roots, turns = random.permutation(n), (random.random(n) * degrees).astype(np.int64)
    _match_greedily(start, heads, mate, roots, turns)
    roots, scratch, done = roots[mate[roots] < 0], _scratch(n), 0
    while 0 <= done < len(roots):
        done = _search_from(start, heads, mate, roots, done, np.zeros(0, bool), scratch)
        job.tick()
    return mate


def usable_arcs(
    start: np.ndarray, heads: np.ndarray, mate: np.ndarray, vertices: np.ndarray, work: float, job: Job
) -> np.ndarray:
    """False for the arcs from `vertices` that lie in no perfect matching, as far as `work` allows to tell.

    Take v away, and search from its partner. The graph less v and u has a perfect matching just if u becomes even.
    """
    usable, scratch, done = np.ones(len(heads), bool), _scratch(len(mate)), 0
    while done < len(vertices) and work > 0:
        done = _search_from(start, heads, mate, vertices, done, usable, scratch)
        work -= SLICE_WORK
        job.tick()
    return usable


def sides(start: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """The parity of each vertex's distance from the least of its component."""
    side = np.full(len(start) - 1, -1, np.int8)
    _colour(start, heads, side, np.empty(len(side), np.int32))
    return side == 1


def _scratch(n: int) -> np.ndarray:
    scratch = np.zeros((5, n + 1), np.int64)  # the last stamp is the latest in use
    scratch[BASE] = np.arange(n + 1)
    return scratch


@kernel
def list_arcs(ends: np.ndarray, place: np.ndarray, heads: np.ndarray, edges: np.ndarray) -> None:
    """A counting sort of both directions of each edge by tail. `place` begins as `start`."""
    for edge in range(len(ends)):
        for side in range(2):
            tail = ends[edge, side]
            heads[place[tail]], edges[place[tail]] = ends[edge, 1 - side], edge
            place[tail] += 1


@kernel
def _colour(start: np.ndarray, heads: np.ndarray, side: np.ndarray, queue: np.ndarray) -> None:
    done = queued = 0
    for root in range(len(side)):
        if side[root] < 0:
            side[root], queue[queued] = 0, root
            queued += 1
        while done < queued:
            v = queue[done]
            done += 1
            for arc in range(start[v], start[v + 1]):
                if side[heads[arc]] < 0:
                    side[heads[arc]], queue[queued] = 1 - side[v], heads[arc]
                    queued += 1


@kernel
def _match_greedily(
    start: np.ndarray, heads: np.ndarray, mate: np.ndarray, roots: np.ndarray, turns: np.ndarray
) -> None:
    for v in roots:
        arc, left = start[v] + turns[v], start[v + 1] - start[v]
        while left > 0 and mate[v] < 0:
            if mate[heads[arc]] < 0:
                mate[v], mate[heads[arc]] = heads[arc], v
            arc, left = arc + 1 if arc + 1 < start[v + 1] else start[v], left - 1


@kernel
def _search_from(
    start: np.ndarray,
    heads: np.ndarray,
    mate: np.ndarray,
    vertices: np.ndarray,
    done: int,
    usable: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """For a slice of work, take the next vertices and match them or, if `usable` is not empty, judge their arcs.

    Returns how many are done, or -1 if one cannot be matched.
    """
    label, link, base, queue = scratch[LABEL], scratch[LINK], scratch[BASE], scratch[QUEUE]
    judging, arcs_seen = len(usable) > 0, 0
    while done < len(vertices) and arcs_seen < SLICE_WORK // ARC_WORK:
        vertex = root = vertices[done]
        done += 1
        if judging:
            root = mate[vertex]
            mate[root], label[vertex] = -1, ODD  # an odd vertex is never entered again
        elif mate[root] >= 0:
            continue
        label[root], queue[0] = EVEN, root
        taken, queued, end, open_arc = 0, 1, -1, start[vertex]
        while taken < queued and end < 0 and not (judging and open_arc == start[vertex + 1]):
            v = queue[taken]
            taken += 1
            arcs_seen += start[v + 1] - start[v] + 1
            queued, end = _scan(start, heads, mate, v, queued, scratch)
            while judging and open_arc < start[vertex + 1] and label[heads[open_arc]] == EVEN:
                open_arc += 1
        if judging:
            for arc in range(open_arc, start[vertex + 1]):
                usable[arc] = label[heads[arc]] == EVEN
            mate[root] = vertex
        elif end < 0:
            return -1
        else:
            label[end] = UNSEEN
        while end >= 0:  # flip the path from there to the root
            v = link[end]
            mate[end] = v
            mate[v], end = end, mate[v]
        for place in range(queued):
            v = queue[place]
            label[v], base[v] = UNSEEN, v
            if mate[v] >= 0:
                label[mate[v]] = UNSEEN
    return done


@helper
def _scan(start: np.ndarray, heads: np.ndarray, mate: np.ndarray, v: int, queued: int, scratch: np.ndarray) -> tuple:
    """Grow the tree from an even vertex. Returns the length of the queue, and an unmatched vertex if it met one."""
    label, link, base, queue = scratch[LABEL], scratch[LINK], scratch[BASE], scratch[QUEUE]
    for arc in range(start[v], start[v + 1]):
        u: Any = np.int64(heads[arc])
        if label[u] == UNSEEN:
            label[u], link[u] = ODD, v
            if mate[u] < 0:
                return queued, u
            label[mate[u]], queue[queued] = EVEN, mate[u]
            queued += 1
        elif label[u] == EVEN and _find(base, u) != _find(base, v):
            top = _common_ancestor(mate, _find(base, u), _find(base, v), scratch)
            for x, y in ((u, v), (v, u)):  # shrink each side of the blossom; its odd vertices become even
                while _find(base, x) != top:
                    link[x], y = y, mate[x]
                    if label[y] == ODD:
                        label[y], queue[queued] = EVEN, y
                        queued += 1
                    base[x] = top if base[x] == x else base[x]
                    base[y] = top if base[y] == y else base[y]
                    x = link[y]
    return queued, -1


@helper
def _find(base: np.ndarray, v: int) -> int:
    while base[v] != v:
        base[v] = base[base[v]]
        v = base[v]
    return v


@helper
def _common_ancestor(mate: np.ndarray, x: int, y: int, scratch: np.ndarray) -> int:
    stamp = scratch[STAMP]
    stamp[-1] += 1
    while x < 0 or stamp[x] != stamp[-1]:
        if x >= 0:
            stamp[x] = stamp[-1]
            x = _find(scratch[BASE], scratch[LINK, mate[x]]) if mate[x] >= 0 else -1
        x, y = y, x
    return x
