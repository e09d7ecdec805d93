"""The result of reading a file, and the step from a file's edges or matrix to that result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._direction import if_symmetric, with_direction
from .._edges import both_ways, real_weights
from .._from_edges import from_edges
from .._from_matrix import from_matrix
from .._keywords import Options, check_options
from .._topology import Topology


@dataclass(frozen=True)
class Reading:
    """What `inspect` made of a file.

    Attributes
    ----------
    topology : Topology
        The graph.
    format : str
        The format that the file was read as, spelled as ``format=`` takes it.
    notes : tuple of str
        One plain sentence for each decision about the header, labels, weights, direction and repeats.
    lengths : pandas.DataFrame or None
        The tract lengths in a zip of The Virtual Brain, by label, with row = source and column = target.
        Divided by a speed, they serve as a layer's ``delay``.
    """

    topology: Topology
    format: str
    notes: tuple[str, ...]
    lengths: pd.DataFrame | None = field(default=None, compare=False, repr=False)


Result = tuple[Topology, list[str]]  # a graph and the notes on it


def edges_result(
    sources: Any,
    targets: Any,
    weights: Any,
    options: Options,
    *,
    is_arc: bool | np.ndarray | None,
    nodes: Sequence[Any] | None = None,
    merge_mirrored: bool | None = None,
    times: Any = None,
    is_doubtful: bool = False,
) -> Result:
    """Apply the rules to edges by label. `is_arc` is what the file says, of all its edges or of each.

    If that `is_doubtful`, arcs that all stand once each way count as an undirected edge list.
    """
    check_options(options.directed, options.rows, is_matrix=False)
    listed, notes = len(sources), []
    stated = None if is_arc is None else bool(np.any(is_arc))
    if stated and not np.all(is_arc):
        each = np.asarray(is_arc)
        weights = np.ones(listed) if weights is None else real_weights(weights)
        columns = np.asarray(sources, dtype=object), np.asarray(targets, dtype=object), weights
        doubled = both_ways(*(column[~each] for column in columns))
        sources, targets, weights = (np.append(c[each], d) for c, d in zip(columns, doubled, strict=True))
        listed = len(sources)
        notes.append("The file mixes arcs and undirected edges: each undirected edge became two arcs.")
    merge_mirrored = stated is None if merge_mirrored is None else merge_mirrored
    graph = from_edges(
        sources,
        targets,
        weights,
        nodes=nodes,
        stated_directed=stated,
        directed=None if is_doubtful else options.directed,
        merge_mirrored=merge_mirrored,
        times=times,
    )
    if is_doubtful:
        has_repeats = graph.number_of_edges < (listed if weights is None else np.count_nonzero(weights))
        if graph.number_of_edges and not has_repeats and (pairs := if_symmetric(graph)):
            notes.append("A comment calls the graph directed, but every edge is listed both ways.")
            graph, stated = graph if options.directed else pairs, None
        graph = with_direction(graph, options.directed)
    notes.append(_direction_note(graph, options, stated, "an edge list is, unless directed=True is given"))
    if listed > graph.number_of_edges:
        mirrored = not graph.directed and (merge_mirrored or stated)
        notes.append(
            f"{listed:,} listed edges make {graph.number_of_edges:,}: "
            + ("a pair listed once each way is one edge, and other repeats" if mirrored else "repeats")
            + " add up."
            + (" A weight of 0 is no edge." if weights is not None and not np.all(weights) else "")
        )
    return graph, notes


def matrix_result(matrix: Any, labels: Sequence[Any] | None, options: Options) -> Result:
    """Apply the rules to an adjacency matrix."""
    graph = from_matrix(matrix, labels, sort_labels=True, **options.of_matrix())
    reason = "the matrix is not symmetric" if graph.directed else "the matrix is symmetric"
    notes = ["The entries are the weights." if options.weight is ... else weight_note(None, options)]
    notes.append(_direction_note(graph, options, None, reason))
    if graph.directed:
        notes.append(f"Each row holds the edges {'into' if options.rows == 'target' else 'out of'} its node.")
    return graph, notes


def weight_note(name: object, options: Options) -> str:
    """Say where the weights came from."""
    if name is not None:
        return f"The weights are taken from {name!r}."
    return (
        f"{'Weights are dropped, as asked' if options.weight is None else 'No weights'}: each edge counts 1."
    )


def _direction_note(graph: Topology, options: Options, stated: bool | None, otherwise: str) -> str:
    reason = "asked" if options.directed is not None else otherwise if stated is None else "the file says"
    return f"{'Directed' if graph.directed else 'Undirected'}, as {reason}."
