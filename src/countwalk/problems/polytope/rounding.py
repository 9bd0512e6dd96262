"""Coordinates in which a uniform point has mean near 0 and covariance near I, by expectation propagation.

Each constraint is replaced by a Gaussian factor, chosen so that the product has the mean and variance along its
normal that it would have with the true constraint in that factor's place. Unlike the analytic centre, the result
hardly depends on far or redundant rows. It only makes the walks faster: no answer assumes that it is right.
"""

import math

import numpy as np
from scipy.special import erfcx

from countwalk.problems.polytope.algebra import inverse_triangle, lengths, times_triangle
from countwalk.problems.polytope.body import Body
from countwalk.problems.polytope.lines import Lines
from countwalk.runtime.job import Job

MAX_ROUNDS, SETTLED = 60, 0.05  # the change in any slack's mean or spread, in spreads, at which to stop
DAMPING = 0.7  # the share of each update that is taken; halved whenever two in a row are opposed
DEEPEST = 300.0  # in standard deviations: a Gaussian cut further out is exponential, and its moments lose their digits


def rounded(body: Body, job: Job) -> Body:
    """`body` must be centred. A factor is exp(-precision u^2 / 2 + pull u), for u = pole @ z <= 1."""
    lines, m, damping = Lines.of(body.poles), len(body.b), DAMPING
    precisions, pulls = np.ones(m), np.zeros(m)
    centre, root, before = np.zeros(body.dimension), np.eye(body.dimension), np.zeros(2 * m)
    for _ in range(MAX_ROUNDS):
        if (trial := lines.root(precisions, job)) is None:
            break
        axes = inverse_triangle(trial, job)
        normals = times_triangle(lines.directions, axes, job)
        mean = lines.summed(pulls) @ normals
        means = lines.factors * (normals @ mean)[lines.groups]
        variances = (lines.factors * lengths(normals)[lines.groups]) ** 2
        if means.max() < 1:
            centre, root = axes @ mean, trial
        wanted_means, wanted_variances = _cut_moments(means, variances, precisions, pulls)
        change = np.r_[(wanted_means - means) / np.sqrt(variances), np.log(wanted_variances / variances) / 2]
        if not np.abs(change).max() > SETTLED:
            break
        damping, before = damping / 2 if change @ before < 0 else min(DAMPING, 1.2 * damping), change
        precisions = np.maximum(0, precisions + damping * (1 / wanted_variances - 1 / variances))
        pulls = pulls + damping * (wanted_means / wanted_variances - means / variances)
    body = body.shifted(centre).whitened(root, job)
    # Thousands of near facets overstate the precision. With unit covariance, a ball has the largest inner radius.
    excess = (body.b / lengths(body.A)).min() / math.sqrt(body.dimension + 2)
    return body if excess <= 1 else body.whitened(np.eye(body.dimension) / excess, job)


def _cut_moments(
    means: np.ndarray, variances: np.ndarray, precisions: np.ndarray, pulls: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each u, with its own factor taken out and u <= 1 put in."""
    variance = 1 / np.maximum(1 / variances - precisions, 1 / variances / DEEPEST**2)
    spread = np.sqrt(variance)
    room = np.maximum((1 - variance * (means / variances - pulls)) / spread, -DEEPEST)
    hazard = math.sqrt(2 / math.pi) / erfcx(-room / math.sqrt(2))
    return 1 - spread * (room + hazard), variance * (1 - hazard * (room + hazard))
