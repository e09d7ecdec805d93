"""Graphs from networkx and igraph. Both keep their own order of nodes."""

from itertools import chain, compress
from typing import Any

import numpy as np

from ._keywords import Weight, weight_name
from ._topology import Topology


def from_networkx(graph: Any, weight: Weight) -> Topology:
    """Convert any of the four networkx classes. An edge that lacks the weight attribute has weight 1."""
    position = {label: place for place, label in enumerate(graph)}
    neighbours = [others for _, others in graph.adjacency()]
    # Whole columns at a time, which is several times as quick as networkx's view of the edges.
    starts = np.array([position[label] for label, _ in graph.adjacency()], np.int64)
    sources = starts.repeat(np.array(list(map(len, neighbours)), np.int64))
    targets = np.fromiter(map(position.__getitem__, chain.from_iterable(neighbours)), np.int64, len(sources))
    attributes = list(chain.from_iterable(others.values() for others in neighbours))
    if not graph.is_directed():
        once = sources <= targets
        sources, targets, attributes = sources[once], targets[once], list(compress(attributes, once.tolist()))
    if graph.is_multigraph():
        counts = np.array(list(map(len, attributes)), np.int64)
        sources, targets = sources.repeat(counts), targets.repeat(counts)
        attributes = [data for parallel in attributes for data in parallel.values()]
    spellings = dict.fromkeys(map(tuple, attributes)) if any(attributes) else {}
    name = weight_name({key: None for keys in spellings for key in keys}, weight) if attributes else None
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
