"""The axes along which hit-and-run moves, chosen between two kinds by a forecast of their cost.

*Orthogonal* axes of the rounded body suit one with many facets. *Edge* axes take the slacks of d facets as the
coordinates, as a simplex tableau does: a move along one leaves d - 1 slacks alone, and often most of the others. Its
chord is then long and its step cheap. Both kinds follow the body under any affine map, so a skewed copy costs no more.
"""

import numpy as np

from countwalk.problems.polytope.algebra import factored, lengths, spanning_order
from countwalk.problems.polytope.body import Body
from countwalk.runtime.job import SECOND, Job

NEGLIGIBLE = 1e-8  # an entry of a pole that moves its slack by less than single precision can tell
EXCHANGE_WORK, PRODUCT_WORK = SECOND // 5, 0.1  # the limit on pivoting, and the work of one term in a matrix product
SMALLEST_PIVOT, SMALLEST_GAIN = 1e-3, 1e-4
SITE_WORK, ENTRY_WORK = 14, 1.1  # of moving one coordinate of a batch, and of each row that the move changes


def framed(body: Body, job: Job) -> Body:
    """A rounded body in its better axes, each scaled so that its coordinate has a variance near 1."""
    poles, d = body.poles, body.dimension
    normals = poles[_exchanged(poles, spanning_order(poles, job), job)]
    normals /= lengths(normals)[:, None]
    ln_determinant = -float(factored(job, np.linalg.slogdet, normals)[1])
    edged = body.mapped(factored(job, np.linalg.inv, normals), ln_determinant, job)
    distances = 1 / lengths(poles)
    return edged if _cost(edged.poles, distances, normals, job) < _cost(poles, distances, np.eye(d), job) else body


def _exchanged(poles: np.ndarray, order: np.ndarray, job: Job) -> np.ndarray:
    """From the first d facets in `order`, pivot greedily to shrink the tableau T, which writes the others in them.

    With G = I + T'T, a pivot on p = T[i, j] changes G's trace by G[j, j] (1 + |T[i]|^2) / p^2 - 2 (TG)[i, j] / p.
    """
    d = poles.shape[1]
    facets, others = np.split(order, [d])
    if not (exchanges := min(2 * d, int(EXCHANGE_WORK / (PRODUCT_WORK * len(others) * d * d + 1)))):
        return facets
    tableau = poles[others] @ np.linalg.inv(poles[facets])
    for _ in range(exchanges):
        job.tick()
        gram = np.eye(d) + tableau.T @ tableau
        pivots = np.where(np.abs(tableau) > SMALLEST_PIVOT, tableau, SMALLEST_PIVOT)
        changes = (np.outer(1 + (tableau**2).sum(axis=1), gram.diagonal()) / pivots - 2 * tableau @ gram) / pivots
        i, j = divmod(int(changes.argmin()), d)
        if changes[i, j] > -SMALLEST_GAIN * gram.trace():
            break
        row, column = tableau[i] / tableau[i, j], tableau[:, j].copy()
        row[j], column[i] = 1 - 1 / column[i], column[i] + 1
        tableau -= np.outer(column, row)
        facets[j], others[i] = others[i], facets[j]
    return facets


def sweep_work(poles: np.ndarray) -> float:
    return SITE_WORK * poles.shape[1] + ENTRY_WORK * float((np.abs(poles) > NEGLIGIBLE).sum())


def _cost(poles: np.ndarray, distances: np.ndarray, normals: np.ndarray, job: Job) -> float:
    """The work of a sweep times the sweeps to forget, for coordinates `normals @ z`.

    A facet at distance r stops a move at a rate of about exp(1 - r^2) times its pole's entry. The coordinates then
    diffuse with steps of one over the summed rate, and the time to cross is that of the slowest combination.
    """
    job.tick()
    rates = np.exp(-np.maximum(distances**2 - 1, 0) / 2) @ np.abs(poles)
    slowness, vector = normals * rates[:, None], np.ones(len(rates))
    for _ in range(8):
        job.tick()
        vector = slowness @ (vector @ slowness) / np.linalg.norm(vector)
    return sweep_work(poles) * (1 + float(np.linalg.norm(vector)) / 2)
