"""The pulling triangulation of a simple polytope, read off the facets at its vertices with no further geometry.

The apex of a face is its first vertex. A face is the union of the cones from its apex over those of its own facets that
lack the apex. So the simplices of the boundary are the chains of faces, from a vertex up to a facet, in which each has
a new apex. In a simple polytope the faces at a vertex are the subsets of its d facets.
"""

import numpy as np

from countwalk.runtime.job import Job

FACE_WORK, SIMPLEX_WORK = 100, 40  # of a face at a vertex; of a simplex, times the square of the dimension


def pulled(facets: np.ndarray, work: float, job: Job) -> np.ndarray | None:
    """The d vertices of each simplex of the boundary, from the d facets of each vertex, if `work` is enough."""
    count, d = facets.shape
    if FACE_WORK * count * 2**d > work:
        return None
    bits = 1 << np.arange(d)
    # A face is known by the sum of its facets' random keys, modulo 2^64.
    keys = np.random.default_rng(0).bit_generator.random_raw(facets.max() + 1)[facets]
    faces = keys @ (np.arange(2**d) & bits[:, None] > 0).astype(np.uint64)
    _, firsts, numbers = np.unique(faces.ravel(), return_index=True, return_inverse=True)
    apexes = (firsts >> d).astype(np.int32)[numbers]  # at the place (vertex << d) + subset
    places = np.arange(count) << d | 2**d - 1
    chains = apexes[places, None]
    for _ in range(d - 1):
        job.tick()
        larger = places[:, None] & ~bits
        chain, dropped = np.nonzero(apexes[larger] != chains[:, -1:])
        if SIMPLEX_WORK * d * d * len(chain) > work:
            return None
        places = larger[chain, dropped]
        chains = np.column_stack([chains[chain], apexes[places]])
    return chains
