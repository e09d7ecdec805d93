"""Graphs from networkx and igraph. Both keep their own order of nodes."""

from typing import Any

from ._rules import Weight, weight_name
from ._topology import Topology


def from_networkx(graph: Any, weight: Weight) -> Topology:
    """Convert any of the four networkx classes. An edge that lacks the weight attribute has weight 1."""
    position = {label: place for place, label in enumerate(graph)}
    sources, targets, attributes = [], [], []
    for source, target, data in graph.edges(data=True):
        sources.append(position[source])
        targets.append(position[target])
        attributes.append(data)
    name = weight_name({key: None for data in attributes for key in data}, weight) if attributes else None
    weights = None
    if name is not None:
        # Edges merged from several sources may spell the weight differently.
        names = {keys: weight_name(keys) if weight is ... else name for keys in set(map(tuple, attributes))}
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
