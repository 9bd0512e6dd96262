"""The facets of a hull of points, as poles: the hull is `poles @ z <= 1`."""

import numpy as np
from scipy.spatial import KDTree

from countwalk.problems.polytope.hulls import FACET_WORK, MAX_HULL_WORK, SAME_POINT, polar
from countwalk.problems.polytope.matrices import Entries
from countwalk.problems.polytope.programs import Program, Unresolved
from countwalk.problems.polytope.redundancy import ENTRY_WORK, OVERSHOOT, PROGRAM_WORK
from countwalk.runtime.job import Job

QUICK_SHARE = 0.05  # of the limit on work, for a first try of Qhull
CROWD = 4  # points for each dimension; with fewer, a facet has hardly more vertices than a simplex
LEEWAY = 1e-7  # relative: how far a facet may cut into the hull, which is less than the walk can resolve
SPARE = 30  # an outer polytope with about so many vertices for each point is not closing in on them


def facet_poles(points: np.ndarray, job: Job) -> np.ndarray | None:
    """For points whose columns are orthonormal and sum to zero. None if the facets are too many."""
    found = polar(points, QUICK_SHARE * MAX_HULL_WORK, job)
    is_crowded = len(points) > CROWD * points.shape[1]
    if found is None and is_crowded and (poles := _from_outside(points, MAX_HULL_WORK, job)) is not None:
        return poles
    found = found or polar(points, MAX_HULL_WORK, job)
    return None if found is None else found[0]


def _from_outside(points: np.ndarray, work: float, job: Job) -> np.ndarray | None:
    """Cut a simplex that holds the points with facets of their hull, until it has no vertex outside that.

    Qhull splits each facet into simplices, 40,320 for one of the 9-cube. This way lists only facets and vertices.
    A linear program finds the facet that a vertex lies furthest beyond.
    """
    (n, d), tree = points.shape, KDTree(points)
    program = Program(Entries.of(points), d, (np.full(n, -np.inf), np.ones(n)), job)
    normals = np.random.default_rng(0).standard_normal((d + 1, d))  # in general position
    normals -= normals.mean(axis=0)
    poles, spent = normals / (2 * (normals @ points.T).max(axis=1, keepdims=True)), 0
    while (found := polar(poles, min(work / 2, SPARE * FACET_WORK * d * d * n), job)) is not None:
        vertices, known = found[0], len(poles)
        doubtful = vertices[tree.query(vertices, distance_upper_bound=SAME_POINT)[0] == np.inf]
        while len(doubtful) and len(poles) < 2 * known:  # so that the vertices are listed only a few times
            if (spent := spent + PROGRAM_WORK + ENTRY_WORK * points.size) > work:
                return None
            try:
                optimum = program.maximise(doubtful[0])
            except Unresolved:
                return None
            assert optimum is not None  # zero is feasible
            if (points @ optimum.x).max() > 1 + LEEWAY:  # points that are nearly in one plane can mislead the solver
                return None
            cut = doubtful @ optimum.x > 1 + OVERSHOOT
            poles = np.vstack([poles, optimum.x]) if cut[0] else poles
            doubtful = doubtful[1:][~cut[1:] | ~cut[0]]
        if len(poles) == known:
            return poles[d + 1 :]
    return None
