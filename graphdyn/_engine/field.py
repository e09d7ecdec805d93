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
from .history import History
from .kernels import control as c
from .kernels import stepping
from .kernels.lanes import WIDTH
from .kernels.noise import draw_noise
from .plan import LayerPlan
from .problem import Problem


class Stage(NamedTuple):
    """How a state follows from slopes: ahead = base + h times their weighted sum. See `slope_kernel`."""

    ahead: np.ndarray
    base: np.ndarray
    earlier: np.ndarray
    offsets: np.ndarray | None
    weights: np.ndarray
    terms: int

    def from_block(self, first: int) -> "Stage":
        """Return the same stage for the part of the state that starts at a block."""
        return self._replace(ahead=self.ahead[first:], base=self.base[first:], earlier=self.earlier[first:])


class Field:
    """The buffers and calls that turn the state in `now` into slopes.

    A node variable or per-node constant takes `blocks` vectors. The `rows` node variables are followed
    by the links' variables, and the whole state takes `size`. Each row of `segments` gives the first
    vector and the count of nodes or arcs of one variable, and then of each constant.

    `on_load` must be run when a lane gets a new run, `on_switch` when it reaches a switch, `on_step`
    once a step is planned, and `slope_calls` for each evaluation.
    """

    def __init__(self, problem: Problem, lanes: int, capacities: Mapping[int, int]) -> None:
        self.problem, self.lanes, plan, system = problem, lanes, problem.plan, problem.system
        self.rows, self.blocks = len(system.model.variables), self._blocks_for(problem.nodes)
        counts = problem.counts
        firsts = np.cumsum([0, *map(self._blocks_for, counts)])
        self.size = round_up(int(firsts[-1]), stepping.UNROLL)
        self.control = vectors(c.ROWS + len(problem.settings))
        self.fields = vectors(self.size + len(plan.fields) * self.blocks)
        self.now = self.fields[: self.size]
        constants = [(self.size + k * self.blocks, problem.nodes) for k in range(len(plan.fields))]
        self.segments = np.array([*zip(firsts, counts, strict=False), *constants], np.int64)

        self.buffers: dict[Symbol, np.ndarray] = defaultdict(lambda: vectors(self.blocks))
        self.buffers[TIME] = self.control[c.STAGE_TIME :]
        for row, symbol in enumerate(plan.scalars, problem.first_scalar_row):
            self.buffers[symbol] = self.control[row:]
        link_variables = [symbol for link in system.equations.links for symbol in link.variables]
        self._firsts = dict(zip([*link_variables, *plan.fields], self.segments[self.rows :, 0], strict=True))
        self.buffers |= {symbol: self.fields[first:] for symbol, first in self._firsts.items()}

        delayed = sorted({row for layer in plan.layers for _, row in layer.past})
        self.history = History(self.control, delayed, self.blocks, lanes) if delayed else None
        self.on_load: list[Call] = []
        self.on_switch: list[Call] = []
        self.on_step = [
            Call(draw_noise, self.control, self.buffers[white], number, common, self.blocks, lanes)
            for number, (white, common) in enumerate(problem.noises.items())
        ]
        self.layers = [self._add_layer(k, layer, capacities.get(k, 0)) for k, layer in enumerate(plan.layers)]
        # The state holds one copy of the equations' variables, or one for each tangent vector.
        self._copies = range(0, self.rows * self.blocks, len(plan.variables) * self.blocks)
        self._inputs = [self._input_calls(first) for first in self._copies]

    def _blocks_for(self, count: int) -> int:
        return round_up(count * self.lanes, WIDTH) // WIDTH

    def slope_calls(self, slope: np.ndarray, stage: Stage) -> list[Call]:
        """Return the calls that write the right-hand side to `slope`, and then take the next stage."""
        plan, step, calls = self.problem.plan, self.control[c.H :], []
        for first, inputs in zip(self._copies, self._inputs, strict=True):
            self._select_copy(first)
            calls += inputs
            # Links go first: the nodes' kernel overwrites the state that they read.
            for link, layer, edges in zip(
                self.problem.system.equations.links, plan.layers, self.layers, strict=True
            ):
                if link.variables and layer.kernel:
                    own = [self._firsts[symbol] for symbol in link.variables]
                    advancing = step, *stage.from_block(own[0])
                    calls += edges.kernel_calls(
                        layer.kernel, self.buffers, advancing, [slope[k:] for k in own]
                    )
            outputs = [slope[first + k * self.blocks :] for k in range(len(plan.variables))]
            calls.append(self._node_call(plan.slopes, step, *stage.from_block(first), outputs=outputs))
        return calls

    def _select_copy(self, first: int) -> None:
        for k, symbol in enumerate(self.problem.plan.variables):
            self.buffers[symbol] = self.now[first + k * self.blocks :]

    def _input_calls(self, first: int) -> list[Call]:
        """Return the calls that find every node's inputs from one copy of the variables."""
        self._select_copy(first)
        plan, calls = self.problem.plan, self._recall_calls()
        if plan.features:
            calls.append(
                self._node_call(plan.features, outputs=[self.buffers[s] for s in plan.features.outputs])
            )
        for link, layer, edges in zip(
            self.problem.system.equations.links, plan.layers, self.layers, strict=True
        ):
            if layer.kernel and not link.variables:
                calls += edges.kernel_calls(layer.kernel, self.buffers)
            for each in layer.sums:
                if each.varies:
                    calls += edges.sum_calls(self.buffers[each.total], self.buffers[each.feature])
        return calls

    def _recall_calls(self) -> list[Call]:
        problem, calls = self.problem, []
        for position, delay in problem.system.delays.items():
            for symbol, row in problem.plan.layers[position].past:
                assert self.history is not None
                if isinstance(delay, float):
                    calls.append(self.history.recall_nodes(row, self.buffers[symbol], self.clock(position)))
                else:
                    out = self.buffers[symbol] = vectors(self._blocks_for(len(delay)))
                    sources = problem.wirings[position].arcs[0]
                    calls.append(
                        self.history.recall_arcs(row, out, self.now[row * self.blocks :], sources, delay)
                    )
        return calls

    def clock(self, position: int) -> np.ndarray:
        """Return the rows of `control` that belong to a layer which switches or has a delay."""
        return self.control[self.problem.clock_rows[position] :]

    def _node_call(self, kernel: Generated, *leading: Any, outputs: list[np.ndarray]) -> Call:
        inputs = (self.buffers[symbol] for symbol in kernel.inputs)
        return Call(kernel.source, range(self.blocks), self.blocks, *leading, *inputs, *outputs)

    def _add_layer(self, position: int, layer: LayerPlan, capacity: int) -> Edges:
        edges = Edges(self.problem, position, self.control, self.lanes, self.blocks, capacity)
        self.on_switch += edges.switch_calls
        for each in layer.sums:
            if not each.varies:
                calls = self.on_switch if edges.switch_calls else self.on_load
                calls += edges.sum_calls(self.buffers[each.total], self.buffers[each.feature])
        return edges
