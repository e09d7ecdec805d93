"""How hard each edge pulls on a perturbation, and the one weighted graph that a network's layers make."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

import topologies as tp

from .._expressions.evaluation import evaluator
from .._system.data import arc_ends
from .._system.layers import Fixed
from .._system.system import System
from ._linearise import source_slopes
from ._pilot import usable
from ._probes import sample_values

_MOST_VALUES = 2**20  # of one entry of H, over states and arcs
MOST_EDGES = 2**20  # of an unlisted graph that is worth listing
_FAINT = 1e-100  # stands for a pull of 0, which may be another at states that were not tried


def pulls(system: System, position: int, states: np.ndarray) -> np.ndarray:
    """Return a layer's matrix H as entry x state x arc, with one arc for all unless it has per-edge data."""
    link = system.equations.links[position]
    per_arc = {p: system.values[p] for p in link.parameters if np.ndim(system.values[p])}
    count = max([1, *map(len, per_arc.values())])
    drawn, most = sample_values(system, states, np.random.default_rng(0)), max(_MOST_VALUES // count, 4)
    values = {symbol: np.atleast_1d(x)[:most, None] for symbol, x in drawn.items()} | per_arc
    shape = len(values[system.equations.variables[0]]), count
    # Variables may differ in units, so measure each against its own range.
    ranges = [
        usable(max(b - a, np.ptp(x)))
        for (a, b), x in zip(system.model.start, states.swapaxes(0, 1), strict=True)
    ]
    with np.errstate(all="ignore"):
        return np.array(
            [
                np.broadcast_to(evaluator(entry)(values) * width / height, shape)
                for row, height in zip(
                    source_slopes(replace(system.equations, links=(link,))), ranges, strict=True
                )
                for entry, width in zip(row, ranges, strict=True)
            ]
        )


def ends(system: System, position: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the source and target of each arc of a layer, as positions in the network."""
    (sources, targets), members = arc_ends(system.layers[position].graph), system.members[position]
    return (sources, targets) if members is None else (members[sources], members[targets])


def has_per_edge_data(system: System) -> bool:
    """Return whether a coupling's parameter differs from arc to arc."""
    return any(np.ndim(system.values[p]) for link in system.equations.links for p in link.parameters)


def may_lean(system: System) -> bool:
    """Return whether one node may act on another more than that one does on it."""
    return any(layer.graph.directed for layer in system.layers) or has_per_edge_data(system)


def can_be_listed(system: System) -> bool:
    """Return whether the layers' edges are listed, or few enough to be."""
    return all(x.graph.missing is None or x.graph.number_of_edges <= MOST_EDGES for x in system.layers)


def _merged(system: System, factors: list[np.ndarray], signed: bool) -> tp.Topology:
    """Return the graph of all arcs, each with its mean weight times its factor."""
    parts = []
    for position, (layer, factor) in enumerate(zip(system.layers, factors, strict=True)):
        if layer.graph.number_of_edges:
            weights = layer.averaged().graph.adjacency()[arc_ends(layer.graph)] * factor
            parts.append((*ends(system, position), weights if signed else np.abs(weights) + _FAINT))
    arcs = map(np.concatenate, zip(*parts, strict=True))
    return tp.Topology(len(system.nodes), *arcs, directed=True)


def graph_of_rates(system: System, states: np.ndarray) -> tp.Topology:
    """Return every arc that is ever on, weighted roughly by the rate at which it pulls."""
    sizes = [np.abs(pulls(system, k, states)).mean(axis=1).max(axis=0) for k in range(len(system.layers))]
    return _merged(system, [np.nan_to_num(size, nan=1, posinf=1) for size in sizes], signed=False)


class OneLayer(NamedTuple):
    """A graph, and a lone node with the coupling on it, which together are linearised as a network is."""

    graph: tp.Topology
    node: System


def as_one_layer(system: System, vanishing: tuple[bool, ...], states: np.ndarray) -> OneLayer | None:
    """Merge fixed layers of identical nodes, if their arcs all pull alike but for a factor."""
    if system.switching or not system.layers:
        return None
    if len(system.layers) == 1 and system.members[0] is None and not has_per_edge_data(system):
        return OneLayer(system.layers[0].graph, _with_one_arc(system, 0, 0))
    if not all(vanishing) or system.equations.uses_time or not can_be_listed(system):
        return None
    each = [pulls(system, k, states) for k in range(len(system.layers))]
    each = [x[:, : min(y.shape[1] for y in each)].reshape(-1, x.shape[2]) for x in each]
    position = int(np.argmax([np.abs(x).max() for x in each]))
    arc = int(np.abs(each[position]).max(axis=0).argmax())
    pattern = each[position][:, arc]
    if not 0 < pattern @ pattern < np.inf:
        return None
    factors = [pattern @ x / (pattern @ pattern) for x in each]
    for x, factor in zip(each, factors, strict=True):
        if not (np.abs(x - np.outer(pattern, factor)) <= 1e-9 * np.abs(x).max(axis=0)).all():
            return None
    return OneLayer(_merged(system, factors, signed=True), _with_one_arc(system, position, arc))


def _with_one_arc(system: System, position: int, arc: int) -> System:
    link, values = system.equations.links[position], system.values
    own = {p: float(values[p][arc]) if np.ndim(values[p]) else values[p] for p in link.parameters}
    return replace(
        system,
        layers=(Fixed(tp.empty(1), system.layers[position].coupling),),
        members=(None,),
        nodes=pd.RangeIndex(1),
        equations=replace(system.equations, links=(link,)),
        values={p: values[p] for p in system.equations.parameters} | own,
    )
