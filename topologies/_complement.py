"""The graph of the pairs that another leaves out."""

from typing import Any

from ._convert import as_topology
from ._topology import Topology, all_pairs_except


def complement(graph: Any) -> Topology:
    """Return the graph that joins, with weight 1, the pairs of distinct nodes that `graph` does not.

    The edges are not listed unless asked for, so the memory used follows the size of `graph`.

    Parameters
    ----------
    graph : object
        Anything that `as_topology` takes. Its weights and self-loops make no difference.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.complement(tp.ring(100_000))
    <Topology: 100,000 nodes, 4,999,850,000 edges, undirected>
    """
    topology = as_topology(graph)
    return all_pairs_except(topology.simple()) if topology.missing is None else topology.missing
