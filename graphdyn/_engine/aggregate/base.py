"""What the engine needs of a way to sum over a layer's edges.

Ways that may stand in for each other must add a node's terms in the same order, so that the choice changes
no bit. A way with an order of its own must be chosen by the graph alone, whatever the lanes.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._expressions.expression import Symbol
from ..arcs.wiring import Wiring
from ..dynamics.delays import History
from ..jacobian import ActiveArcs
from ..plan.plan import LayerPlan
from ..problem import Problem
from ..runtime.calls import Call
from ..runtime.records import ArcList
from ..simd.lanes import WIDTH, Numbers, Vector, Vectors, fma, inlined
from ..switching.arc_lists import list_active_arcs
from .lane_graphs import LaneGraphs


@dataclass(frozen=True, eq=False)
class Site:
    """One layer of a problem, where it is bound: for one run, or for a run in each lane."""

    problem: Problem
    position: int
    control: np.ndarray
    lanes: int
    blocks: int  # vectors in a row of nodes
    capacity: int  # of the list of edges that are on
    lane_graphs: LaneGraphs | None  # if the graph differs by lane
    history: History | None = None

    @property
    def wiring(self) -> Wiring:
        """The layer's edges."""
        return self.problem.wirings[self.position]

    @property
    def plan(self) -> LayerPlan:
        """What is computed on them."""
        return self.problem.plan.layers[self.position]

    @property
    def clock(self) -> np.ndarray:
        """A switching layer's rows of `control`."""
        return self.control[self.problem.clock_rows[self.position] :]

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Each listed arc's weight; None if all are 1."""
        if self.lane_graphs:
            return self.lane_graphs.weights()
        return self.problem.weights(self.position) if self.wiring.listed else None

    def by_node(self, buffer: np.ndarray) -> np.ndarray:
        """Return a buffer as one vector for each node, as wide as there are runs."""
        return buffer.reshape(-1, self.lanes)


class Aggregator(ABC):
    """Finds one layer's totals at each node. `on_switch` brings its edges up to the time in `control`."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.on_switch: list[Call] = []
        self._on: ArcList | None = None

    @abstractmethod
    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return the calls that sum each feature over the edges into each node."""

    def total_calls(self, buffers: Mapping[Symbol, np.ndarray], varying: bool) -> list[Call]:
        """Return the calls for the totals that vary with the state, or those that only a switch changes."""
        sums = [each for each in self.site.plan.sums if each.varies == varying]
        totals = [buffers[each.total] for each in sums]
        calls = self.sum_calls(totals, [buffers[each.feature] for each in sums]) if sums else []
        return calls + self._gain_calls(totals)

    def _gain_calls(self, totals: Sequence[np.ndarray]) -> list[Call]:
        if (gains := self.site.wiring.gains) is None:
            return []
        return [Call(_scale_sums, sums=self.site.by_node(x), gains=gains, nodes=len(gains)) for x in totals]

    def _list_active(self) -> ArcList:
        """Keep a list of the arcs that are on."""
        site = self.site
        self._on, self.on_switch = list_active_arcs(
            site.wiring, site.control, site.clock, site.lanes, site.capacity, spare=site.blocks * WIDTH
        )
        return self._on

    def active_arcs(self) -> ActiveArcs:
        """Return the arcs that are on in a single run."""
        wiring, on = self.site.wiring, self._on
        if on is None:
            (sources, targets), weights = wiring.ends(), wiring.weights
            arcs = np.arange(len(sources))
        else:
            used = np.flatnonzero(on.targets[: on.length[0]] < wiring.nodes)
            sources, targets, arcs = (each[used] for each in on.flat()[1:])
            listed, at = (wiring.switched_weights, arcs) if wiring.listed else (wiring.gains, targets)
            weights = None if listed is None else listed[at]
            arcs = arcs if isinstance(wiring.owners, slice) else wiring.owners[arcs]
        return sources, targets, np.ones(len(sources)) if weights is None else weights, arcs


@inlined
def add_weighted(total: Vector, value: Vector, weights: Numbers | None, arc: int) -> Vector:
    """Add an arc's term. Without weights, all are 1."""
    if weights is None:
        return total + value
    return fma(value, weights[arc], total)


def _scale_sums(sums: Vectors, gains: Numbers, nodes: int) -> None:
    """Apply an unlisted graph's weights, which depend on the target alone."""
    for node in range(nodes):
        sums[node] *= gains[node]
