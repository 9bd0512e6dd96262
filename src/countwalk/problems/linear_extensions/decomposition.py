"""Splits a poset into series and parallel parts.

Every part is a module: any element outside it precedes all of it, follows all of it, or is unrelated to all of it.
So in a uniform linear extension the order within a part is uniform, and independent of everything else.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate, pairwise
from random import Random

from countwalk.problems.linear_extensions.poset import Poset
from countwalk.runtime.job import Job

ELEMENT_WORK = 2_000  # to pass an element through one step of the decomposition
TICK_STEPS = 4096  # steps between two looks at the clock


class Kind(Enum):
    ELEMENT = auto()
    SERIES = auto()  # each child precedes the next
    PARALLEL = auto()  # the children are unrelated
    TANGLED = auto()  # neither: the children are ordered as the elements of `outline` are


@dataclass(eq=False, repr=False, slots=True)
class Part:
    kind: Kind
    size: int
    children: list["Part"] = field(default_factory=list)
    element: int = -1
    outline: Poset | None = None


def decompose(poset: Poset, job: Job) -> Part:
    """The tree of parts. Joining from below takes near-linear time however deep the tree; the rest is split."""
    outline, modules = _Contraction(poset, job).run(job)
    root = Part(Kind.SERIES, len(poset))
    pending = [(root, outline, modules)]
    while pending:
        parent, outline, modules = pending.pop()
        job.tick(ELEMENT_WORK * len(outline))
        parent.kind, groups = _split(outline)
        if parent.kind is Kind.TANGLED:
            parent.children, parent.outline = modules, outline
            continue
        for group in groups:
            members = [modules[v] for v in group]
            child = members[0]
            if len(members) > 1:
                child = Part(Kind.TANGLED, sum(member.size for member in members))
                pending.append((child, outline.induced(group), members))
            parent.children.append(child)
    return root


def descendants(root: Part) -> list[tuple[Part, int]]:
    """Every part, after its parent, with the place of its first element when the leaves are read in order."""
    found, pending = [], [(root, 0)]
    while pending:
        part, start = pending.pop()
        found.append((part, start))
        stop = start + part.size
        for child in reversed(part.children):
            stop -= child.size
            pending.append((child, stop))
    return found


def _split(poset: Poset) -> tuple[Kind, list[list[int]]]:
    components = _components(poset)
    if len(components) != 1 or len(poset) == 1:
        return Kind.PARALLEL, components
    cuts = _series_cuts(poset)
    if cuts:
        return Kind.SERIES, [list(range(first, stop)) for first, stop in pairwise([0, *cuts, len(poset)])]
    return Kind.TANGLED, []


def _components(poset: Poset) -> list[list[int]]:
    components, seen = [], [False] * len(poset)
    for first in range(len(poset)):
        if not seen[first]:
            component, seen[first] = [first], True
            for u in component:
                for v in poset.above[u] + poset.below[u]:
                    if not seen[v]:
                        seen[v] = True
                        component.append(v)
            components.append(sorted(component))
    return components


def _series_cuts(poset: Poset) -> list[int]:
    """Each k such that the first k elements precede all others: all their maxima are covered by all the others' minima.

    Element u is one of those maxima while u < k <= first_above[u], and v is one of those minima while
    last_below[v] < k <= v. Each list holds the changes in a count as k rises.
    """
    n = len(poset)
    first_above = [min(successors, default=n) for successors in poset.above]
    last_below = [max(predecessors, default=-1) for predecessors in poset.below]
    maxima, minima, links = ([0] * (n + 2) for _ in range(3))
    for v in range(n):
        maxima[v + 1] += 1
        maxima[first_above[v] + 1] -= 1
        minima[last_below[v] + 1] += 1
        minima[v + 1] -= 1
        for u in poset.below[v]:
            if last_below[v] < first_above[u]:
                links[last_below[v] + 1] += 1
                links[first_above[u] + 1] -= 1
    counts = enumerate(zip(accumulate(maxima), accumulate(minima), accumulate(links), strict=True))
    return [k for k, (tops, bottoms, covers) in counts if 0 < k < n and covers == tops * bottoms]


class _Contraction:
    """Joins twins, and pairs in which each is the other's only neighbour on that side, until none are left.

    A joined part takes the place of one of its elements. A series-parallel order shrinks to a point.
    Twins are found by a hash of their neighbours, a sum of tags that is kept up to date.
    """

    def __init__(self, poset: Poset, job: Job) -> None:
        tags = Random(0)
        self._sides = [list(map(set, poset.below)), list(map(set, poset.above))]
        job.tick()
        self._tags = [[tags.getrandbits(48) for _ in poset.above] for _ in self._sides]
        self._hashes = [sum(self._tags[0][u] for u in below) for below in poset.below]
        for u, successors in enumerate(poset.above):
            self._hashes[u] += sum(self._tags[1][v] for v in successors)
        job.tick()
        self._parts = {v: Part(Kind.ELEMENT, 1, element=v) for v in range(len(poset))}
        self._pending = list(reversed(self._parts))

    def run(self, job: Job) -> tuple[Poset, list[Part]]:
        """The order among the parts that are left, and those parts."""
        below, above = self._sides
        by_hash: dict[int, int] = {}
        steps = 0
        while self._pending:
            v = self._pending.pop()
            steps += 1
            if steps % TICK_STEPS == 0:
                job.tick(ELEMENT_WORK * TICK_STEPS)
            if v not in self._parts or self._join_in_series(v):
                continue
            twin = by_hash.get(self._hashes[v], v)
            if twin != v and twin in self._parts and below[twin] == below[v] and above[twin] == above[v]:
                self._join_twins(twin, v)
            else:
                by_hash[self._hashes[v]] = v
        number = {v: position for position, v in enumerate(self._parts)}
        outline = Poset([sorted(map(number.__getitem__, above[v])) for v in number])
        return outline, list(self._parts.values())

    def _join_in_series(self, v: int) -> bool:
        below, above = self._sides
        pairs = [(u, v) for u in below[v]] if len(below[v]) == 1 else []
        pairs += [(v, w) for w in above[v]] if len(above[v]) == 1 else []
        for lower, upper in pairs:
            if len(above[lower]) == len(below[upper]) == 1:
                joined = _joined(Kind.SERIES, self._parts[lower], self._parts[upper])
                # The one with more outer neighbours stays, so that few links move.
                side, kept, gone = (1, lower, upper) if len(below[lower]) > len(above[upper]) else (0, upper, lower)
                for neighbour in self._sides[side][gone]:
                    self._link(kept, side, neighbour)
                    self._link(neighbour, 1 - side, kept)
                self._remove(gone)
                self._parts[kept] = joined
                return True
        return False

    def _join_twins(self, kept: int, gone: int) -> None:
        self._parts[kept] = _joined(Kind.PARALLEL, self._parts[kept], self._parts[gone])
        self._remove(gone)

    def _link(self, v: int, side: int, neighbour: int) -> None:
        self._sides[side][v].add(neighbour)
        self._hashes[v] += self._tags[side][neighbour]

    def _remove(self, v: int) -> None:
        del self._parts[v]
        for side in (0, 1):
            for neighbour in self._sides[1 - side][v]:
                self._sides[side][neighbour].remove(v)
                self._hashes[neighbour] -= self._tags[side][v]
                self._pending.append(neighbour)


def _joined(kind: Kind, first: Part, second: Part) -> Part:
    """Parallel parts are merged into one with many children, which a sample then shuffles just once."""
    if kind is Kind.SERIES:
        return Part(kind, first.size + second.size, [first, second])
    many, few = (part.children if part.kind is kind else [part] for part in (first, second))
    if len(many) < len(few):
        many, few = few, many
    many += few
    return Part(kind, first.size + second.size, many)
