"""Distances in edges, in a fraction of the time of SciPy's and igraph's shortest paths."""

import numpy as np
from scipy.sparse import csgraph, csr_array


def hops_from(links: csr_array, start: int) -> np.ndarray:
    """Return each node's number of edges from `start`, or infinity."""
    order, parents = csgraph.breadth_first_order(links, start)
    place, parents[start] = np.empty_like(parents), start
    place[order] = np.arange(len(order))
    # Add up the steps towards the start, doubling the distance covered in each round.
    ancestors, steps = place.take(parents.take(order)), np.minimum(np.arange(len(order), dtype=np.int32), 1)
    while ancestors[-1]:
        steps += steps.take(ancestors)
        ancestors = ancestors.take(ancestors)
    hops = np.full(len(place), np.inf)
    hops[order] = steps
    return hops
