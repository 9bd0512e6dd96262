"""Rows that the others imply. Keeping one costs time and never accuracy, so the dear test has a limit on its work."""

import numpy as np

from countwalk.problems.polytope.algebra import lengths
from countwalk.problems.polytope.body import Body, near_groups
from countwalk.problems.polytope.centring import outer_radius
from countwalk.problems.polytope.matrices import Entries
from countwalk.problems.polytope.programs import Program, Unresolved
from countwalk.runtime.job import Job

PARALLEL = 1e-10  # the distance between unit normals in round coordinates, below which they are the same
OVERSHOOT = 1e-9  # relative: a row that cuts off less than this is implied
PROGRAM_WORK, ENTRY_WORK = 100_000, 100  # of one linear program: fixed, and for each entry of its matrix


def without_plain_repeats(body: Body) -> Body:
    """A centred body without the rows that miss its outer ball, or lie behind a parallel one."""
    norms = lengths(body.A)
    sizes = norms / body.b
    near = np.flatnonzero(sizes * outer_radius(body) >= 1)
    near = near[np.argsort(-sizes[near], kind="stable")]
    normals = body.A[near]
    normals /= norms[near, None]
    groups = near_groups(normals, PARALLEL)
    return body.keeping(np.sort(near[np.unique(groups, return_index=True)[1]]))


def without_implied(body: Body, work: float, job: Job) -> Body:
    """A round body without its implied rows, if testing them is foreseen to take no more than `work`."""
    if len(body.b) ** 2 * body.dimension > 10 * work:
        return body
    poles = body.poles
    doubtful = np.setdiff1d(np.arange(len(poles)), _seen_facets(poles))
    if not 0 < len(doubtful) * (PROGRAM_WORK + ENTRY_WORK * poles.size) <= work:
        return body
    ends = np.full(len(poles), -np.inf), np.ones(len(poles))
    program, kept = Program(Entries.of(poles), body.dimension, ends, job), np.ones(len(poles), bool)
    for row in doubtful.tolist():
        program.limit_row(row, 2)
        try:
            optimum = program.maximise(poles[row])
        except Unresolved:
            break
        kept[row] = optimum is None or poles[row] @ optimum.x > 1 + OVERSHOOT
        program.limit_row(row, 1 if kept[row] else np.inf)
    return body.keeping(kept)


def _seen_facets(poles: np.ndarray) -> np.ndarray:
    """The rows that a ray along some normal meets first."""
    return np.concatenate([(block @ poles.T).argmax(axis=1) for block in np.array_split(poles, 1 + len(poles) // 256)])
