"""Layers whose edges follow a record, a cycle of graphs or a Markov chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import topologies as tp

from .. import _checks
from .._errors import InputError
from .layers import Fixed, Layer
from .parts import Coupling


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Listing(Layer):
    """A layer that switches between listed pieces, each an edge of `graph` with a weight of its own.

    `graph` holds every pair that is ever joined, at weight 1.
    """

    edges: np.ndarray  # each piece's place in the graph's edge list
    weights: np.ndarray

    def __init__(self, pieces: tuple[Any, ...], coupling: Coupling, delay: Any) -> None:
        nodes, sources, targets, weights, directed = pieces
        if not directed:
            sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
        pairs, edges = np.unique(sources.astype(np.int64) * len(nodes) + targets, return_inverse=True)
        super().__init__(
            tp.Topology(nodes, *np.divmod(pairs, len(nodes)), directed=directed), coupling, delay
        )
        vars(self).update(edges=edges, weights=weights)

    def _fixed_at(self, shares: Any) -> Fixed:
        """Return the fixed layer in which each piece counts for its share of the time."""
        sources, targets, _ = self.graph.edge_arrays()
        ends = sources[self.edges], targets[self.edges]
        return self._fixed(
            tp.Topology(self.graph.nodes, *ends, self.weights * shares, directed=self.graph.directed)
        )


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Scheduled(Listing):
    """Edges that are on at recorded times.

    Parameters
    ----------
    contacts : DataFrame
        The columns ``source``, ``target``, ``start``, ``end`` and optionally ``weight``, as from
        `topologies.read_contacts`. A contact is on during [start, end), in the run's own time.
        Contacts that overlap add up; one that is listed once each way counts once. A run that meets
        no contact is refused.
    coupling : Coupling
    directed : bool
    delay : float or per-edge data, optional
        As for `Fixed`.

    Examples
    --------
    >>> contacts = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "start": [0, 1], "end": [1, 4]})
    >>> gd.Scheduled(contacts, gd.couplings.diffusive("x")).averaged().graph.to_frame()
      source target  weight
    0      a      b    0.25
    1      b      c    0.75
    """

    starts: np.ndarray  # in ascending order
    ends: np.ndarray

    def __init__(
        self, contacts: pd.DataFrame, coupling: Coupling, directed: bool = False, *, delay: Any = None
    ) -> None:
        table = _checked_contacts(contacts)
        nodes = tp.as_topology(table[["source", "target"]], directed=True, weight=None).nodes
        table = table.assign(
            source=nodes.get_indexer(table["source"]), target=nodes.get_indexer(table["target"])
        )
        table = (table if directed else _without_mirrors(table)).sort_values("start", kind="stable")
        sources, targets, starts, ends, weights = (table[name].to_numpy(copy=True) for name in table)
        super().__init__((nodes, sources, targets, weights, directed), coupling, delay)
        vars(self).update(starts=starts, ends=ends)

    @property
    def dwell(self) -> float:
        """The mean time between switches."""
        return self._span / len(np.union1d(self.starts, self.ends))

    @property
    def _span(self) -> float:
        return float(self.ends.max() - self.starts[0])

    def averaged(self) -> Fixed:
        """Return the fixed layer of mean weights, from the first start to the last end."""
        return self._fixed_at((self.ends - self.starts) / self._span)

    def check_meets(self, t_start: float, t_end: float) -> None:
        """Refuse a run during which no contact is ever on."""
        if not ((self.starts < t_end) & (self.ends > t_start)).any():
            shift = t_start - self.starts[0]
            raise InputError(
                f"No contact of the Scheduled layer lies within the run, from t = {t_start:.15g} to "
                f"{t_end:.15g}: they go from {self.starts[0]:.15g} to {self.ends.max():.15g}. Shift them "
                f"with contacts[['start', 'end']] {'-' if shift < 0 else '+'}= {abs(shift):.15g}, read them "
                "with tp.read_contacts(..., from_zero=True), or run for longer."
            )


def _checked_contacts(contacts: Any) -> pd.DataFrame:
    needed = ["source", "target", "start", "end"]
    table = (
        contacts.rename(columns=lambda name: str(name).strip().lower())
        if isinstance(contacts, pd.DataFrame)
        else None
    )
    if table is None or table.empty or table.columns.has_duplicates or not set(needed) <= set(table):
        raise InputError(
            f"contacts must be a DataFrame with at least one row and the columns {_checks.listed(needed)}."
        )
    if table["start"].dtype.kind in "mM":
        raise InputError("contacts must give times as numbers, as from (times - first).dt.total_seconds().")
    table = table.reindex(columns=[*needed, "weight"], fill_value=1.0).reset_index(drop=True)
    table = table.assign(
        **{name: _checks.finite_array(f"contacts[{name!r}]", table[name]) for name in table.columns[2:]}
    )
    if (backwards := table["end"] <= table["start"]).any():
        raise InputError(
            f"Row {backwards.argmax()} of contacts does not end after it starts: mend or drop it."
        )
    return table


def _without_mirrors(table: pd.DataFrame) -> pd.DataFrame:
    pairs = np.sort(table[["source", "target"]].to_numpy(), axis=1)
    unordered = table.assign(source=pairs[:, 0], target=pairs[:, 1])
    return table[~unordered.duplicated() | table.duplicated()]


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Periodic(Listing):
    """Edges that cycle through a list of graphs: graph k % len(graphs) is on during [k tau, (k + 1) tau).

    Parameters
    ----------
    graphs : sequence of graph-like
        They are matched by node label.
    coupling : Coupling
    tau : float
        The time for which each is on.
    delay : float or per-edge data, optional
        As for `Fixed`.

    Examples
    --------
    >>> layer = gd.Periodic([tp.path(3), tp.empty(3)], gd.couplings.diffusive("x"), tau=0.1)
    >>> layer.averaged().graph == tp.path(3).scaled(0.5)
    True
    """

    firsts: np.ndarray  # where each graph's pieces start, and the last one's end
    tau: float

    def __init__(self, graphs: Sequence[Any], coupling: Coupling, *, tau: float, delay: Any = None) -> None:
        if not isinstance(graphs, list | tuple) or not graphs:
            raise InputError(f"graphs must be a list of at least one graph, not {graphs!r}.")
        cycle = [tp.as_topology(graph) for graph in graphs]
        directed = any(graph.directed for graph in cycle)
        nodes = cycle[0].nodes.append([graph.nodes for graph in cycle[1:]]).unique()
        parts = []
        for graph in cycle:
            sources, targets, weights = (graph.to_directed() if directed else graph).edge_arrays()
            places = nodes.get_indexer(graph.nodes)
            parts.append((places[sources], places[targets], weights))
        super().__init__((nodes, *map(np.concatenate, zip(*parts, strict=True)), directed), coupling, delay)
        firsts = np.cumsum([0, *(len(weights) for _, _, weights in parts)])
        vars(self).update(firsts=firsts, tau=_checks.positive("tau", tau))

    @property
    def dwell(self) -> float:
        """The time between switches."""
        return self.tau

    def averaged(self) -> Fixed:
        """Return the fixed layer of mean weights over one cycle."""
        return self._fixed_at(1 / (len(self.firsts) - 1))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Markov(Layer):
    """Edges that turn on and off independently, after exponential waiting times.

    Each is on a share rate_on / (rate_on + rate_off) of the time, and starts on with that probability.
    Both directions of an undirected edge switch together.

    Parameters
    ----------
    graph : graph-like
    coupling : Coupling
    rate_on, rate_off : float
        The rates at which an edge that is off turns on, and one that is on turns off.
    delay : float or per-edge data, optional
        As for `Fixed`.

    Examples
    --------
    >>> layer = gd.Markov(tp.path(2), gd.couplings.diffusive("x"), rate_on=1, rate_off=3)
    >>> layer.averaged().graph.total_weight
    0.25
    """

    rate_on: float
    rate_off: float
    is_random = True

    def __init__(
        self, graph: Any, coupling: Coupling, *, rate_on: float, rate_off: float, delay: Any = None
    ) -> None:
        super().__init__(graph, coupling, delay)
        vars(self).update(
            rate_on=_checks.positive("rate_on", rate_on), rate_off=_checks.positive("rate_off", rate_off)
        )

    @property
    def dwell(self) -> float:
        """The mean time between switches of any edge."""
        return (1 / self.rate_on + 1 / self.rate_off) / (2 * max(self.graph.number_of_edges, 1))

    def averaged(self) -> Fixed:
        """Return the fixed layer in which every weight is multiplied by its share of the time."""
        return self._fixed(self.graph.scaled(self.rate_on / (self.rate_on + self.rate_off)))
