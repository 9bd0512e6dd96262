"""Sparse Gaussian elimination in floats, with tests of the two ways in which it goes wrong. They raise `TooCostly`.

The factors are those of the matrix plus some error E. With A for their inverse, the true determinant is theirs times
det(I - A E). So an error matters only where A is large, as it is where scales drift along a graph.
"""

import math
from typing import Any

import numpy as np
from scipy.sparse import csc_array, diags_array
from scipy.sparse.linalg import splu

from countwalk.problems.programme.budget import TooCostly
from countwalk.runtime.job import Job

AGREEMENT = 1e-9  # asked of the logarithms from several eliminations
MAX_INVERSE = 1e250  # an underflow puts about 1e-308 into E, and no smaller inverse can make that matter


def factors(matrix: csc_array, job: Job, order: str = "COLAMD") -> Any:
    """SciPy's LU, if nothing that counts has underflowed. Every order can lose the same terms, so none shows that."""
    try:
        found = job.aside(splu, matrix, order)
    except RuntimeError:  # singular, by rounding
        raise TooCostly from None
    if not abs(found.solve(np.random.default_rng(0).standard_normal(matrix.shape[0]))).max() < MAX_INVERSE:
        raise TooCostly
    return found


def ln_determinant(matrix: csc_array, job: Job) -> tuple[float, float]:
    """ln |det| if three eliminations agree, and the range of their answers. Fill-in can cancel in floats.

    Two that are both wrong agree by chance about once in a hundred times. Each has its own order and its own scales
    for the rows and columns, so that they do not round alike.
    """
    random, lns = np.random.default_rng(0), list[float]()
    for version, order in ((matrix, "COLAMD"), (matrix.T, "MMD_ATA"), (matrix.T, "COLAMD")):
        scales = random.uniform(1, 2, (2, matrix.shape[0]))
        scaled = csc_array(diags_array(scales[0]) @ version @ diags_array(scales[1]))
        pivots = factors(scaled, job, order).U.diagonal()
        lns.append(math.fsum(np.log(abs(pivots)) - np.log(scales).sum(axis=0)))
        if not np.ptp(lns) < AGREEMENT:
            raise TooCostly
    return float(np.median(lns)), float(np.ptp(lns))
