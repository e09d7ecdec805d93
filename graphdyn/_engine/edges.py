"""One layer's edges bound to buffers: the calls that switch them and sum over them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .._expressions.expression import Symbol
from .._system.equations import on_node
from .both_ways import forward
from .calls import GRAIN, Call, OverNodes, round_up, vectors
from .codegen import Generated
from .forms import Form
from .jacobian import ActiveArcs
from .kernels import sums
from .kernels.lanes import WIDTH
from .layout import Layout
from .own_graphs import OwnGraphs
from .plan import GATE, WEIGHT
from .problem import Problem
from .switching import ArcList, Switcher


class Edges:
    """Picks the kernel that suits a layer. `switch_calls` is empty for a layer that is fixed."""

    def __init__(
        self,
        problem: Problem,
        position: int,
        control: np.ndarray,
        lanes: int,
        blocks: int,
        capacity: int,
        own: OwnGraphs | None,
    ) -> None:
        self._problem, self._own = problem, own
        self._position, self._lanes, self._blocks = position, lanes, blocks
        self._wiring = wiring = problem.wirings[position]
        self._masks: np.ndarray | None = None
        self._on: ArcList | None = None
        self.switch_calls: list[Call] = []
        self._gates: np.ndarray | None = None
        self._data: dict[Symbol, np.ndarray] = {}
        if wiring.switches:
            plan = problem.plan.layers[position]
            switcher = Switcher(wiring, control, control[problem.clock_rows[position] :], lanes)
            self.switch_calls = switcher.calls
            # Masks pay only where one instruction serves several runs; a list gives the same bits.
            if wiring.draws_masks and lanes > 1 and not plan.kernel:
                self._masks = switcher.masks
            else:
                self._on = switcher.add_list(capacity, spare=blocks * WIDTH)
                if plan.in_full:
                    self.switch_calls.append(self._gate_call(self._on))

    @cached_property
    def _weights(self) -> np.ndarray | None:
        if self._own:
            return self._own.weights()
        return self._problem.weights(self._position) if self._wiring.listed else None

    def _gate_call(self, on: ArcList) -> Call:
        self._gates = vectors(int(self._all_arcs.length[0]))
        owners = np.arange(self._wiring.edges * self._wiring.ways)[self._wiring.owners]
        weights = np.ones(len(owners)) if self._weights is None else self._weights
        listed = self._blocks * WIDTH, on.length, on.targets.ravel(), on.arcs.ravel()
        return Call(sums.open_gates, self._gates, len(self._gates), *listed, owners, weights, self._lanes)

    def active_arcs(self) -> ActiveArcs:
        """Return the arcs that are on in a single run."""
        wiring, on = self._wiring, self._on
        if on is None:
            (sources, targets), weights = wiring.ends(), wiring.weights
            return (
                sources,
                targets,
                np.ones(len(sources)) if weights is None else weights,
                np.arange(len(sources)),
            )
        used = np.flatnonzero(on.targets[: on.length[0]] < wiring.nodes)
        sources, targets, arcs = (each.ravel()[used] for each in (on.sources, on.targets, on.arcs))
        if not wiring.listed:
            return (
                sources,
                targets,
                np.ones(len(used)) if wiring.gains is None else wiring.gains[targets],
                arcs,
            )
        weights = wiring.switched_weights
        return (
            sources,
            targets,
            np.ones(len(used)) if weights is None else weights[arcs],
            arcs if isinstance(wiring.owners, slice) else wiring.owners[arcs],
        )

    def sum_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        """Return the calls that sum each feature over the edges into each node."""
        if self._wiring.listed and not self._wiring.switches:
            return self._fixed_calls(totals, features) if totals else []
        pairs = zip(totals, features, strict=True)
        return [call for total, x in pairs for call in (self._sum_call(total, x), *self._gain_calls(total))]

    def kernel_calls(
        self,
        kernel: Generated,
        buffers: Mapping[Symbol, np.ndarray],
        form: Form | None = None,
        stage: Sequence[Any] = (),
    ) -> list[Call]:
        """Return the calls that evaluate a coupling edge by edge. Links with state need the last two."""
        listed = self._on is not None and self._gates is None
        on, owners = (self._on, self._wiring.owners) if listed else (self._all_arcs, slice(None))
        assert on is not None
        values, special = self._problem.system.values, {WEIGHT: self._weights, GATE: self._gates}

        def buffer(symbol: Symbol) -> np.ndarray | None:
            if symbol in special:
                return special[symbol]
            if symbol not in values:
                return buffers[on_node(symbol)]
            if symbol not in self._data:
                self._data[symbol] = self._own.data(symbol) if self._own else values[symbol][owners]
            return self._data[symbol]

        totals = [buffers[symbol] for symbol in kernel.outputs]
        arcs = self._blocks, on.length, on.sources, on.targets, on.arcs
        call = Call(kernel.source(form), *arcs, *stage, *map(buffer, map(forward, kernel.inputs)), *totals)
        return [call, *(gain for total in totals for gain in self._gain_calls(total))]

    def _by_node(self, buffer: np.ndarray) -> np.ndarray:
        """Return a buffer as one vector for each node, as wide as there are runs."""
        return buffer.reshape(-1, self._lanes)

    def _gain_calls(self, total: np.ndarray) -> list[Call]:
        gains = self._wiring.gains
        return [] if gains is None else [Call(sums.scale_sums, self._by_node(total), gains, len(gains))]

    def _sum_call(self, total: np.ndarray, feature: np.ndarray) -> Call:
        wiring, on = self._wiring, self._on
        if on is not None:
            ends = on.sources.ravel(), on.targets.ravel(), on.arcs.ravel()
            return Call(sums.sum_listed, total, feature, self._blocks, on.length, *ends, self._weights)
        buffers, size = (self._by_node(total), self._by_node(feature)), len(wiring.members)
        if self._masks is not None:
            edges = self._masks, wiring.members, *wiring.by_first_end, self._weights
            return Call(sums.sum_masked, *buffers, wiring.nodes, *edges, size, wiring.ways == 1 or None)
        return Call(sums.sum_all_but, *buffers, wiring.members, *wiring.absent, size)

    def _fixed_calls(self, totals: Sequence[np.ndarray], features: Sequence[np.ndarray]) -> list[Call]:
        layout, width = self._layout, 1 if self._own else self._lanes
        loop, nodes = OverNodes(layout.grains, 1, layout.reach), self._problem.nodes * self._lanes // width
        todo = [
            (total.reshape(-1, width), x.reshape(-1, width))
            for total, x in zip(totals, features, strict=True)
        ]
        pairing, calls = [], []
        if layout.stencils:
            calls += [
                Call(sums.sum_stencils, loop, total.ravel(), x.ravel(), *layout.stencils) for total, x in todo
            ]
        while width == 1 and len(todo) > 1 and layout.arcs_in_rows > 2 * nodes:
            (total, one), (second, other), *todo = todo
            pairs = vectors(nodes, width=2)
            pairing.append(
                Call(sums.pair_up, OverNodes(nodes, GRAIN), pairs.ravel(), one.ravel(), other.ravel())
            )
            calls.append(
                Call(sums.sum_fixed, loop, total.reshape(-1, 2), second.ravel(), pairs, *layout.rows)
            )
        return (
            pairing + calls + [Call(sums.sum_fixed, loop, total, None, x, *layout.rows) for total, x in todo]
        )

    @cached_property
    def _layout(self) -> Layout:
        if self._own:
            return self._own.layout()
        return self._problem.layout(self._position, with_stencils=self._lanes == 1)

    @cached_property
    def _all_arcs(self) -> ArcList:
        """The arcs as a list: by node for an ensemble, and eight arcs to a row for a single run."""
        stride, spare = 1 + self._problem.plan.layers[self._position].both_ways, self._blocks * WIDTH
        if self._own:
            return self._own.arc_list(stride, spare)
        sources, targets = self._wiring.ends()
        columns = [each[::stride] for each in (sources, targets, np.arange(len(sources), dtype=np.int32))]
        if self._lanes > 1:
            return ArcList(np.array([len(columns[0])]), *map(np.ascontiguousarray, columns))
        rows = [vectors(round_up(len(columns[0]), WIDTH) // WIDTH, np.int32) for _ in columns]
        rows[0][-1:] = rows[1][-1:] = spare
        for padded, column in zip(rows, columns, strict=True):
            padded.ravel()[: len(column)] = column
        return ArcList(np.array([len(rows[0])]), *rows)
