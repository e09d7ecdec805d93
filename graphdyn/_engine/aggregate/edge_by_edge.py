"""Evaluating a coupling on each arc, where it does not split or its links have state."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..._expressions.expression import Symbol
from ..._system.equations import on_node
from ..codegen.loops import Generated
from ..codegen.plan_kernels import kernel_of_edges
from ..codegen.stage_updates import StageUpdate
from ..plan.plan import GATE, WEIGHT
from ..plan.reverse_arcs import forward
from ..runtime.buffers import round_up, vectors
from ..runtime.calls import Call
from ..runtime.records import ArcList
from ..simd.lanes import WIDTH, Numbers, Vectors, flat, zero
from .base import Aggregator, Site


class EdgeByEdge(Aggregator):
    """Runs a generated kernel over the arcs that are on, or over all of them if links have state."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._kernel = kernel_of_edges(site.problem.plan, site.position)
        self._data: dict[Symbol, np.ndarray | None] = {}
        on = self._list_active() if site.wiring.switches else None
        is_active_alone = on is not None and not site.plan.in_full
        self._arcs = on if on is not None and is_active_alone else self._all_arcs()
        self._owners = site.wiring.owners if is_active_alone else slice(None)
        if on is not None and not is_active_alone:
            self.on_switch.append(self._gate_call(on))

    def _gate_call(self, on: ArcList) -> Call:
        site = self.site
        gates = self._data[GATE] = vectors(int(self._arcs.length[0]))
        owners = np.arange(site.wiring.edges * site.wiring.ways)[site.wiring.owners]
        weights = np.ones(len(owners)) if site.weights is None else site.weights
        sizes = dict(blocks=len(gates), spare=site.blocks * WIDTH, lanes=site.lanes)
        return Call(open_gates, gates=gates, on=on.flat(), owners=owners, weights=weights, **sizes)

    def _all_arcs(self) -> ArcList:
        """Return the arcs as a list: by node for an ensemble, and eight arcs to a row for a single run."""
        site = self.site
        stride, spare = 1 + site.plan.both_ways, site.blocks * WIDTH
        if site.lane_graphs:
            return site.lane_graphs.arc_list(stride, spare)
        sources, targets = site.wiring.ends()
        columns = [each[::stride] for each in (sources, targets, np.arange(len(sources), dtype=np.int32))]
        if site.lanes > 1:
            return ArcList(np.array([len(columns[0])]), *map(np.ascontiguousarray, columns))
        rows = [vectors(round_up(len(columns[0]), WIDTH) // WIDTH, np.int32) for _ in columns]
        rows[0][-1:] = rows[1][-1:] = spare
        for padded, column in zip(rows, columns, strict=True):
            padded.ravel()[: len(column)] = column
        return ArcList(np.array([len(rows[0])]), *rows)

    def _per_edge(self, symbol: Symbol) -> np.ndarray | None:
        site = self.site
        if symbol is WEIGHT:
            return site.weights
        if symbol not in self._data:
            graphs, values = site.lane_graphs, site.problem.system.values
            self._data[symbol] = graphs.data(symbol) if graphs else values[symbol][self._owners]
        return self._data[symbol]

    def call(
        self,
        kernel: Generated,
        buffers: Mapping[Symbol, np.ndarray],
        update: StageUpdate | None = None,
        **stage: Any,
    ) -> Call:
        """Return the call of any kernel over this layer's arcs."""
        per_edge = self.site.plan.data | {GATE}
        own = {
            x: self._per_edge(forward(x)) if forward(x) in per_edge else buffers[on_node(x)]
            for x in kernel.inputs + kernel.outputs
        }
        return kernel.call(None, own, update, blocks=self.site.blocks, **self._arcs._asdict(), **stage)

    def evaluation(
        self, buffers: Mapping[Symbol, np.ndarray], update: StageUpdate | None = None, **stage: Any
    ) -> list[Call]:
        """Return the calls that evaluate the coupling. Links with state take a stage in passing."""
        totals = [buffers[x] for x in self._kernel.outputs]
        return [self.call(self._kernel, buffers, update, **stage), *self._gain_calls(totals)]

    def total_calls(self, buffers: Mapping[Symbol, np.ndarray], varying: bool) -> list[Call]:
        """Return the calls of a coupling whose links have no state."""
        has_state = any(x in self.site.plan.own for x, _ in self.site.plan.formulas)
        return self.evaluation(buffers) if varying and not has_state else []

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return nothing, since such a layer has no features to sum."""
        return []


def open_gates(
    gates: Vectors, blocks: int, spare: int, on: ArcList, owners: Numbers, weights: Numbers, lanes: int
) -> None:
    """Give every arc of the graph its present weight, from the list of those that are on."""
    length, _, targets, arcs = on
    for i in range(blocks):
        gates[i] = zero(gates)
    for slot in range(length[0] * WIDTH):
        if targets[slot] < spare:
            flat(gates)[owners[arcs[slot]] * lanes + slot % lanes] += weights[arcs[slot]]
