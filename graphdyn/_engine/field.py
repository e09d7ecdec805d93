"""A problem's right-hand side, bound to buffers for one run or for a run in each lane."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

from .._system.equations import TIME, on_node
from .calls import Call, vectors
from .codegen import Generated
from .kernels import control as c
from .kernels import stepping, sums
from .kernels.lanes import WIDTH
from .plan import WEIGHT, LayerPlan
from .problem import Problem
from .switching import ArcList, Switcher


def round_up(count: int, multiple: int) -> int:
    """Return the least multiple that is not below the count."""
    return -(-count // multiple) * multiple


class Stage(NamedTuple):
    """How a state follows from slopes: ahead = base + h times their weighted sum. See `slope_kernel`."""

    ahead: np.ndarray
    base: np.ndarray
    earlier: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray
    terms: int


class Field:
    """The buffers and calls that turn the state in `now` into slopes.

    A variable or per-node constant takes `blocks` vectors, and a whole state `size`. `on_load` must
    be run when a lane gets a new run, `on_switch` when it reaches a switch, and `slope_calls` for
    each evaluation.
    """

    def __init__(self, problem: Problem, lanes: int, largest_p: Mapping[int, float]) -> None:
        self.problem, self.lanes, plan = problem, lanes, problem.plan
        self.rows = len(plan.variables)
        self.blocks = round_up(problem.nodes * lanes, WIDTH) // WIDTH
        self.size = round_up(self.rows * self.blocks, stepping.UNROLL)
        self.control = vectors(c.ROWS + len(problem.settings))
        self.fields = vectors(self.size + len(plan.fields) * self.blocks)
        self.now = self.fields[: self.size]
        starts = [k * self.blocks for k in range(self.rows)]
        starts += [self.size + k * self.blocks for k in range(len(plan.fields))]
        self.field_starts = np.array(starts)

        self._buffers: dict[Symbol, np.ndarray] = defaultdict(lambda: vectors(self.blocks))
        self._buffers[TIME] = self.control[c.STAGE_TIME :]
        for row, symbol in enumerate(plan.scalars, problem.first_scalar_row):
            self._buffers[symbol] = self.control[row:]
        for start, symbol in zip(starts, [*plan.variables, *plan.fields], strict=True):
            self._buffers[symbol] = self.fields[start:]

        self.on_load: list[Call] = []
        self.on_switch: list[Call] = []
        self._inputs: list[Call] = []
        if plan.features:
            self._inputs.append(
                self._node_call(plan.features, outputs=[self._buffers[s] for s in plan.features.outputs])
            )
        for position, layer in enumerate(plan.layers):
            self._add_layer(position, layer, largest_p.get(position, 0))

    def slope_calls(self, slope: np.ndarray, stage: Stage) -> list[Call]:
        """Return the calls that write the right-hand side to `slope`, and then take the next stage."""
        kernel = self.problem.plan.slopes
        outputs = [slope[k * self.blocks :] for k in range(self.rows)]
        return [*self._inputs, self._node_call(kernel, self.control[c.H :], *stage, outputs=outputs)]

    def _node_call(self, kernel: Generated, *leading: Any, outputs: list[np.ndarray]) -> Call:
        inputs = (self._buffers[symbol] for symbol in kernel.inputs)
        return Call(kernel.source, self.blocks, *leading, *inputs, *outputs)

    def _by_node(self, symbol: Symbol) -> np.ndarray:
        """Return a buffer as one vector for each node, as wide as there are runs."""
        return self._buffers[symbol].reshape(-1, self.lanes)

    def _add_layer(self, position: int, layer: LayerPlan, largest_p: float) -> None:
        wiring = self.problem.wirings[position]
        masks = on = None
        if wiring.blinks:
            switcher = Switcher(
                wiring, self.control, self.control[self.problem.clock_rows[position] :], self.lanes
            )
            # Masks pay only where one instruction serves several runs; a list gives the same bits.
            if wiring.draws_masks and self.lanes > 1 and not layer.kernel:
                masks = switcher.masks
            else:
                on = switcher.add_list(largest_p, spare=self.blocks * WIDTH)
            self.on_switch += switcher.calls
        if layer.kernel:
            self._inputs.append(self._edge_call(position, layer.kernel, on or self._all_arcs(position)))
            for total in layer.kernel.outputs:
                self._inputs += self._gain_calls(position, total)
        for each in layer.sums:
            calls = self._inputs if each.varies else self.on_switch if wiring.blinks else self.on_load
            calls.append(self._sum_call(position, each.total, each.feature, masks, on))
            calls += self._gain_calls(position, each.total)

    def _gain_calls(self, position: int, total: Symbol) -> list[Call]:
        gains = self.problem.wirings[position].gains
        return [] if gains is None else [Call(sums.scale_sums, self._by_node(total), gains, len(gains))]

    def _sum_call(
        self, position: int, total: Symbol, feature: Symbol, masks: np.ndarray | None, on: ArcList | None
    ) -> Call:
        wiring, nodes = self.problem.wirings[position], self.problem.nodes
        weights = self.problem.weights(position) if wiring.listed else None
        if on is not None:
            ends = on.sources.ravel(), on.targets.ravel(), on.arcs.ravel()
            buffers = self._buffers[total], self._buffers[feature]
            return Call(sums.sum_listed, *buffers, self.blocks, on.length, *ends, weights)
        buffers, size = (self._by_node(total), self._by_node(feature)), len(wiring.members)
        if masks is not None:
            edges = wiring.members, *wiring.by_first_end
            return Call(
                sums.sum_masked, *buffers, nodes, masks, *edges, weights, size, wiring.ways == 1 or None
            )
        if not wiring.listed:
            return Call(sums.sum_all_but, *buffers, wiring.members, *wiring.absent, size)
        runs, targets, sources, order = wiring.by_target
        weights = None if weights is None else weights[order]
        return Call(sums.sum_fixed, *buffers, runs, targets, sources, weights, len(runs) // 3)

    def _all_arcs(self, position: int) -> ArcList:
        """List a fixed layer: by node for an ensemble, and eight arcs to a row for a single run."""
        sources, targets, _ = self.problem.wirings[position].arcs
        columns = [sources, targets, np.arange(len(sources), dtype=np.int32)]
        if self.lanes == 1:
            rows = [vectors(round_up(len(sources), WIDTH) // WIDTH, np.int32) for _ in columns]
            rows[1][-1:] = self.blocks * WIDTH
            for padded, column in zip(rows, columns, strict=True):
                padded.ravel()[: len(column)] = column
            columns = rows
        return ArcList(np.array([len(columns[0])]), *columns)

    def _edge_call(self, position: int, kernel: Generated, on: ArcList) -> Call:
        def buffer(symbol: Symbol) -> np.ndarray | None:
            if symbol == WEIGHT:
                return self.problem.weights(position)
            per_arc = self.problem.system.values.get(symbol)
            return self._buffers[on_node(symbol)] if per_arc is None else per_arc

        buffers = map(buffer, kernel.inputs + kernel.outputs)
        return Call(kernel.source, self.blocks, on.length, on.sources, on.targets, on.arcs, *buffers)
