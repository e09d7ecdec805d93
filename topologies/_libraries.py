"""Graphs from networkx and igraph. Both keep their own order of nodes."""

from typing import Any

from ._keywords import Weight, weight_name
from ._topology import Topology


def from_networkx(graph: Any, weight: Weight) -> Topology:
    """Convert any of the four networkx classes. An edge that lacks the weight attribute has weight 1."""
    position = {label: place for place, label in enumerate(graph)}
    edges: list[tuple[Any, ...]]
    if graph.is_multigraph():
        edges = [(position[a], position[b], data) for a, b, data in graph.edges(data=True)]
    else:  # several times as quick as networkx's view of the edges
        is_directed = graph.is_directed()
        edges = [
            (start, end, data)
            for label, neighbours in graph.adjacency()
            for start in [position[label]]
            for other, data in neighbours.items()
            if (end := position[other]) >= start or is_directed
        ]
    sources, targets, attributes = ([edge[k] for edge in edges] for k in range(3))
    spellings = dict.fromkeys(map(tuple, attributes)) if any(attributes) else {}
    name = weight_name({key: None for keys in spellings for key in keys}, weight) if edges else None
    weights = None
    if name is not None:
        # Edges merged from several sources may spell the weight differently.
        names = {keys: weight_name(keys) if weight is ... else name for keys in spellings}
        weights = _one_if_absent([data.get(names[tuple(data)]) for data in attributes])
    return Topology(list(position), sources, targets, weights, directed=graph.is_directed())


def from_igraph(graph: Any, weight: Weight) -> Topology:
    """Convert an igraph Graph. The labels are the vertex attribute ``name``, else the vertex ids."""
    # Graph.from_networkx keeps the labels in _nx_name.
    named_by = [name for name in ("name", "_nx_name") if name in graph.vs.attributes()]
    labels = graph.vs[named_by[0]] if named_by else graph.vcount()
    edges = graph.get_edgelist()
    name = weight_name(graph.es.attributes(), weight) if edges else None
    weights = None if name is None else _one_if_absent(graph.es[name])
    sources, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    return Topology(labels, sources, targets, weights, directed=graph.is_directed())


def _one_if_absent(weights: list[Any]) -> list[Any]:
    return [1.0 if weight is None else weight for weight in weights]
