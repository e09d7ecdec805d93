"""A problem's right-hand side, bound to buffers for one run or for a run in each lane."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

from .._system.equations import TIME
from .calls import Call, round_up, vectors
from .codegen import Generated
from .edges import Edges
from .kernels import control as c
from .kernels import stepping
from .kernels.lanes import WIDTH
from .plan import LayerPlan
from .problem import Problem


class Stage(NamedTuple):
    """How a state follows from slopes: ahead = base + h times their weighted sum. See `slope_kernel`."""

    ahead: np.ndarray
    base: np.ndarray
    earlier: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray
    terms: int

    def from_block(self, first: int) -> "Stage":
        """Return the same stage for the part of the state that starts at a block."""
        return self._replace(ahead=self.ahead[first:], base=self.base[first:], earlier=self.earlier[first:])


class Field:
    """The buffers and calls that turn the state in `now` into slopes.

    A variable or per-node constant takes `blocks` vectors, and a whole state `size`. `on_load` must
    be run when a lane gets a new run, `on_switch` when it reaches a switch, and `slope_calls` for
    each evaluation.
    """

    def __init__(self, problem: Problem, lanes: int, largest_p: Mapping[int, float]) -> None:
        self.problem, self.lanes, plan = problem, lanes, problem.plan
        self.rows = len(problem.system.model.variables)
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
        for start, symbol in zip(starts[self.rows :], plan.fields, strict=True):
            self._buffers[symbol] = self.fields[start:]

        self.on_load: list[Call] = []
        self.on_switch: list[Call] = []
        self._layers = [self._add_layer(k, layer, largest_p.get(k, 0)) for k, layer in enumerate(plan.layers)]
        # The state holds one copy of the equations' variables, or one for each tangent vector.
        self._copies = range(0, self.rows * self.blocks, len(plan.variables) * self.blocks)
        self._inputs = [self._input_calls(first) for first in self._copies]

    def slope_calls(self, slope: np.ndarray, stage: Stage) -> list[Call]:
        """Return the calls that write the right-hand side to `slope`, and then take the next stage."""
        plan, calls = self.problem.plan, []
        for first, inputs in zip(self._copies, self._inputs, strict=True):
            self._select_copy(first)
            outputs = [slope[first + k * self.blocks :] for k in range(len(plan.variables))]
            leading = self.control[c.H :], *stage.from_block(first)
            calls += [*inputs, self._node_call(plan.slopes, *leading, outputs=outputs)]
        return calls

    def _select_copy(self, first: int) -> None:
        for k, symbol in enumerate(self.problem.plan.variables):
            self._buffers[symbol] = self.now[first + k * self.blocks :]

    def _input_calls(self, first: int) -> list[Call]:
        """Return the calls that find every node's inputs from one copy of the variables."""
        self._select_copy(first)
        plan, calls = self.problem.plan, []
        if plan.features:
            calls.append(
                self._node_call(plan.features, outputs=[self._buffers[s] for s in plan.features.outputs])
            )
        for layer, edges in zip(plan.layers, self._layers, strict=True):
            if layer.kernel:
                calls += edges.kernel_calls(layer.kernel, self._buffers)
            for each in layer.sums:
                if each.varies:
                    calls += edges.sum_calls(self._buffers[each.total], self._buffers[each.feature])
        return calls

    def _node_call(self, kernel: Generated, *leading: Any, outputs: list[np.ndarray]) -> Call:
        inputs = (self._buffers[symbol] for symbol in kernel.inputs)
        return Call(kernel.source, self.blocks, *leading, *inputs, *outputs)

    def _add_layer(self, position: int, layer: LayerPlan, largest_p: float) -> Edges:
        edges = Edges(self.problem, position, self.control, self.lanes, self.blocks, largest_p)
        self.on_switch += edges.switch_calls
        for each in layer.sums:
            if not each.varies:
                calls = self.on_switch if edges.switch_calls else self.on_load
                calls += edges.sum_calls(self._buffers[each.total], self._buffers[each.feature])
        return edges
