"""A perfect matching built vertex by vertex, with importance weights. docs/permanents.md has the argument.

Each vertex u that is still free carries a *promise* c(u), which falls as its neighbours take their turns, and the
product of the promises stands in for the weight of all the ways to finish. At its turn a free vertex picks a free later
neighbour in proportion to (edge weight) x (the product that would be left). The importance weight gains the sum of
those terms over the product before. This telescopes, so its mean is right whatever the promises are.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from countwalk.problems.permanent.scaling import scale
from countwalk.problems.permanent.support import Support
from countwalk.runtime.compiler import kernel
from countwalk.runtime.job import SLICE_WORK, Job

LEAST_PROMISE = 1e-12
STEPS_AT_ONCE = 16  # a product of so many factors of at most degree / LEAST_PROMISE stays within floats
RANK_WORK = 20  # for each arc
STEP_WORK, ARC_WORK = 6, 0.4  # for one lane


class Turns(NamedTuple):
    """Step t is the turn of `vertices[t]`, whose arcs to later vertices run from `start[t]` up to `start[t + 1]`."""

    vertices: np.ndarray
    start: np.ndarray
    heads: np.ndarray
    keeps: np.ndarray  # the head's promise after the step, over that before it; 0 at its last chance
    gains: np.ndarray  # the arc's weight over its head's promise after the step, or before it at the last chance
    owns: np.ndarray  # the promise of the vertex itself, at its turn


@dataclass(frozen=True, eq=False)
class Ordered:
    """The scaled edges of a graph, each directed from the end that has its turn first, in the order of the turns."""

    support: Support
    scaled: np.ndarray  # in the graph's own order of edges
    ln_unit: float
    vertices: np.ndarray
    start: np.ndarray
    heads: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, support: Support, job: Job) -> "Ordered":
        (scaled, ln_unit), arcs, n = scale(support, job), support.arcs, len(support.graph)
        rank, arc_weights = np.empty(n, np.int64), scaled[arcs.edges]
        tree = np.zeros(2 << n.bit_length())  # ties go to the left, so a spare leaf is never taken
        for first, stop in job.slices(n, RANK_WORK * (1 + len(arcs.heads) / n)):
            _rank_by_attachment(arcs.start, arcs.heads, arc_weights, tree, rank, first, stop)
        rank[support.side == 1] += n  # the columns of a bipartite component have no turn
        rank, degrees = rank.astype(np.int32), support.graph.degrees
        turns = rank.repeat(degrees)
        job.tick()
        onward = (turns < rank[arcs.heads]).nonzero()[0]
        job.tick()
        onward = onward[turns[onward].argsort(kind="stable")]
        job.tick()
        start = np.r_[0, np.diff(turns[onward]).nonzero()[0] + 1, len(onward)]
        vertices = arcs.start.searchsorted(onward[start[:-1]], "right") - 1
        return cls(support, scaled, ln_unit, vertices, start, arcs.heads[onward], arc_weights[onward])


class Sequence:
    """The steps, with promises that are either a good guess or large enough to keep every weight at most 1."""

    def __init__(self, ordered: Ordered, bounded: bool) -> None:
        self.size, self.steps = len(ordered.support.graph), len(ordered.vertices)
        self.lane_work = STEP_WORK * self.steps + ARC_WORK * len(ordered.heads)
        promises, (keeps, gains) = np.zeros(self.size), np.empty((2, len(ordered.heads)))
        self.turns = Turns(ordered.vertices, ordered.start, ordered.heads, keeps, gains, np.empty(self.steps))
        _promise(*self.turns, ordered.weights, bounded, promises)
        self.ln_start = ordered.ln_unit + math.fsum(np.log(promises))

    def start(self, lanes: int) -> np.ndarray:
        """Whether each vertex is free, in each lane."""
        return np.ones((self.size, lanes), bool)

    def extend(
        self,
        state: np.ndarray,
        steps: range,
        log_weights: np.ndarray,
        guides: np.ndarray | None,
        choices: np.ndarray | None,
        job: Job,
        random: np.random.Generator,
    ) -> None:
        """A choice is the partner that the step's vertex took, or -1 if it was taken itself."""
        lanes = state.shape[1]
        at_once = max(1, min(STEPS_AT_ONCE, int(SLICE_WORK * self.steps / (lanes * self.lane_work))))
        guides = np.zeros((self.steps, 0), np.int32) if guides is None else guides
        scratch, spare = np.empty((3, lanes)), np.empty((at_once, lanes), np.int32)
        for first in range(steps.start, steps.stop, at_once):
            stop = min(first + at_once, steps.stop)
            partners = spare if choices is None else choices[first:stop]
            _take_turns(*self.turns, first, state, random.random((stop - first, lanes)), guides, partners, *scratch)
            with np.errstate(divide="ignore"):
                log_weights += np.log(scratch[0])
            job.tick((stop - first) / self.steps * lanes * self.lane_work)

    def mates(self, choices: np.ndarray) -> np.ndarray:
        """The partner of each vertex, from the choices of lanes whose weight is not zero."""
        mates = np.empty((choices.shape[1], self.size), np.int32)
        step, lane = (choices >= 0).nonzero()
        mates[lane, self.turns.vertices[step]] = choices[step, lane]
        mates[lane, choices[step, lane]] = self.turns.vertices[step]
        return mates


@kernel
def _rank_by_attachment(
    start: np.ndarray,
    heads: np.ndarray,
    weights: np.ndarray,
    tree: np.ndarray,
    rank: np.ndarray,
    first: int,
    stop: int,
) -> None:
    """Take next the vertex with the most weight towards those taken, so that few are in doubt at any time.

    The second half of `tree` has those weights, and node k of the first half the larger of nodes 2k and 2k + 1.
    """
    leaves = len(tree) // 2
    for place in range(first, stop):
        node = 1
        while node < leaves:
            node = 2 * node + (tree[2 * node + 1] > tree[2 * node])
        v = node - leaves
        rank[v], tree[node] = place, -np.inf
        while node := node // 2:
            tree[node] = max(tree[2 * node], tree[2 * node + 1])
        for arc in range(start[v], start[v + 1]):
            node = leaves + heads[arc]
            tree[node] += weights[arc]
            while node > 1 and tree[node] > tree[node // 2]:
                tree[node // 2] = tree[node]
                node //= 2


@kernel
def _promise(
    vertices: np.ndarray,
    start: np.ndarray,
    heads: np.ndarray,
    keeps: np.ndarray,
    gains: np.ndarray,
    owns: np.ndarray,
    weights: np.ndarray,
    bounded: bool,
    promises: np.ndarray,
) -> None:
    """Work back from the last step, after which every promise is 0."""
    for step in range(len(vertices) - 1, -1, -1):
        own = LEAST_PROMISE
        for arc in range(start[step], start[step + 1]):
            own += weights[arc]
        promises[vertices[step]] = owns[step] = own
        for arc in range(start[step], start[step + 1]):
            after, weight = promises[heads[arc]], weights[arc]
            if bounded:
                share = weight / (math.e * own)
                raised = max(after, share, LEAST_PROMISE)
                before = raised * math.exp(share / raised)
            else:
                before = max(after + weight, LEAST_PROMISE)
            promises[heads[arc]], keeps[arc], gains[arc] = before, after / before, weight / (after or before)


@kernel
def _take_turns(
    vertices: np.ndarray,
    start: np.ndarray,
    heads: np.ndarray,
    keeps: np.ndarray,
    gains: np.ndarray,
    owns: np.ndarray,
    first: int,
    state: np.ndarray,
    uniforms: np.ndarray,
    guides: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
    products: np.ndarray,
    totals: np.ndarray,
) -> None:
    """One step for each row of `uniforms`. `weights` is set to the product of their factors."""
    lanes = np.uint64(len(weights))
    for lane in range(lanes):
        weights[lane] = 1
    for offset in range(len(uniforms)):
        step, partner, uniform = first + offset, partners[offset], uniforms[offset]
        active, reciprocal = state[vertices[step]], 1 / owns[step]
        for lane in range(lanes):
            products[lane], totals[lane], partner[lane] = 1, 0, -1
        for arc in range(start[step], start[step + 1]):
            head, free, keep, gain = heads[arc], state[heads[arc]], keeps[arc], gains[arc]
            if keep > 0:
                for lane in range(lanes):
                    products[lane] *= keep if free[lane] else 1.0
                    totals[lane] += gain if free[lane] else 0.0
            else:  # its last chance: it must be taken now, and the vertex can take only one
                for lane in range(lanes):
                    able = active[lane] & (partner[lane] < 0)
                    products[lane] *= (gain if able else 0.0) if free[lane] else 1.0
                    partner[lane] = head if free[lane] & able else partner[lane]
        for lane in range(lanes):
            choosing, total = active[lane] & (partner[lane] < 0), totals[lane]
            weights[lane] *= products[lane] * (total if choosing else 1.0) * (reciprocal if active[lane] else 1.0)
            totals[lane] = total * uniform[lane] if choosing else -1.0
        for arc in range(start[step], start[step + 1]):
            head, free, gain = heads[arc], state[heads[arc]], gains[arc]
            if keeps[arc] > 0:
                for lane in range(lanes):
                    left, held = totals[lane], partner[lane]
                    partner[lane] = head if free[lane] & (left >= 0) else held
                    totals[lane] = left - (gain if free[lane] else 0.0)
        for guide in range(guides.shape[1]):
            lane = guide * (len(weights) // guides.shape[1])
            partner[lane] = guides[step, guide] if active[lane] else -1
        for lane in range(lanes):
            if partner[lane] >= 0:
                state[np.uint32(partner[lane]), lane] = False
