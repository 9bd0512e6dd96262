"""Convex hulls by Qhull, within a limit on work, and the triangulations that give exact volumes and samples."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from countwalk.problems.polytope.algebra import BLOCK_WORK, blocks
from countwalk.problems.polytope.body import generic, near_groups
from countwalk.problems.polytope.pulling import pulled
from countwalk.runtime.job import Job

FACET_WORK = 200  # of one facet, times the square of the dimension
MERGE_WORK = 10  # of a facet that is not a simplex, times the square of its simplices
MAX_HULL_WORK = 4 * 10**9  # Qhull runs on after a stop, and holds every facet in memory
SAME_POINT, MAX_OVERLAP = 1e-9, 1e-8  # a distance in round coordinates, and a share of the volume


@dataclass(frozen=True, eq=False)
class Triangulation:
    """Simplices with one corner at zero, which is inside the body, and the others among `corners`."""

    corners: np.ndarray
    simplices: np.ndarray
    sizes: np.ndarray  # their determinants

    @property
    def ln_volume(self) -> float:
        return math.log(math.fsum(self.sizes)) - math.lgamma(self.corners.shape[1] + 1)

    def draw(self, n: int, random: np.random.Generator) -> np.ndarray:
        d = self.corners.shape[1]
        chosen = self.simplices[random.choice(len(self.sizes), n, p=self.sizes / self.sizes.sum())]
        shares = random.dirichlet(np.ones(d + 1), n)
        return sum((shares[:, [k]] * self.corners[chosen[:, k]] for k in range(d)), np.zeros((n, d)))


def triangulated(corners: np.ndarray, work: float, job: Job) -> Triangulation | None:
    """Qhull joggles the points so that every facet is a simplex. The simplices are measured on the true points."""
    d = corners.shape[1]
    if d == 1:
        simplices, joggle = np.array([[corners.argmin()], [corners.argmax()]]), 0.0
    elif (hull := _hull(corners, "QJ", work, job)) is not None:
        simplices, normals, offsets = hull.simplices, hull.equations[:, :-1], hull.equations[:, -1]
        joggle = np.abs((normals * corners[simplices[:, 0]]).sum(axis=1) / offsets + 1).max()
    else:
        return None
    sizes = _sizes(corners, simplices, job)
    # A simplex so thin that the joggle could turn it over may overlap others.
    if sizes[sizes < joggle * sizes.max()].sum() > MAX_OVERLAP * sizes.sum():
        return None
    return Triangulation(corners, simplices, sizes)


def triangulated_intersection(poles: np.ndarray, work: float, job: Job) -> Triangulation | None:
    """Of `poles @ z <= 1`."""
    if (found := polar(poles, work / 2, job)) is None:
        return None
    vertices, facets = found
    if len(facets) > len(vertices):
        return triangulated(vertices, work / 2, job)
    simplices = pulled(facets, min(work, MAX_HULL_WORK), job)
    return None if simplices is None else Triangulation(vertices, simplices, _sizes(vertices, simplices, job))


def _sizes(corners: np.ndarray, simplices: np.ndarray, job: Job) -> np.ndarray:
    sizes, d = np.empty(len(simplices)), corners.shape[1]
    for block in blocks(len(simplices), d * d, d, job):
        sizes[block] = np.abs(np.linalg.det(corners[simplices[block]]))
    return sizes


def polar(points: np.ndarray, work: float, job: Job) -> tuple[np.ndarray, np.ndarray] | None:
    """The vertices of `points @ z <= 1`, which are also the poles of the facets of the points' hull.

    Also the simplices of that hull. If there is one for each vertex, it lists the rows that are tight there.
    """
    if points.shape[1] == 1:
        ends = np.array([[points.argmin()], [points.argmax()]])
        return 1 / points[ends, 0], ends
    hull = _hull(points, "Qt Qx Qs", work, job)  # without Qs, symmetric points can give a flat first simplex
    if hull is None:
        return None
    vertices = -hull.equations[:, :-1] / hull.equations[:, -1:]
    return vertices[np.sort(np.unique(near_groups(vertices, SAME_POINT), return_index=True)[1])], hull.simplices


def _hull(points: np.ndarray, options: str, work: float, job: Job) -> Any:
    """Hulls of more and more of the points, until one is whole or the next is foreseen to be too dear."""
    (n, d), work = points.shape, min(work, MAX_HULL_WORK)
    added, spent = 1, 0.0
    while added < n and _most_work(d + 1 + 2 * added, d) <= work:
        added *= 2
    call = job.caller(_most_work(n, d) >= BLOCK_WORK)
    try:
        while d + 1 + added < n:
            job.tick()
            before, spent = spent, _work(call(ConvexHull, points, qhull_options=f"{options} TA{added}"))
            if spent > work / 2:
                return None
            if spent == before:
                break
            added += 1 + 2 * added // d  # at worst the facets grow as the power d / 2 of the vertices
        job.tick()
        return call(ConvexHull, points, qhull_options=options)
    except QhullError:
        return None


def _work(hull: Any) -> float:
    """The simplices of one merged facet have the same equation."""
    merged = np.unique(hull.equations @ generic(hull.ndim + 1), return_counts=True)[1].astype(float)
    return FACET_WORK * hull.ndim**2 * merged.sum() + MERGE_WORK * (merged**2).sum()


def _most_work(vertices: int, d: int) -> int:
    """By McMullen's upper bound theorem."""
    facets = math.comb(vertices - (d + 1) // 2, d // 2) + math.comb(vertices - d // 2 - 1, (d - 1) // 2)
    return max(FACET_WORK * d * d * facets, MERGE_WORK * facets**2)
