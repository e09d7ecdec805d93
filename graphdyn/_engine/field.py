"""A problem's right-hand side, bound to buffers for one run or for a run in each lane."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._expressions.expression import Symbol
from .._system.equations import TIME, Link
from .calls import GRAIN, Call, OverNodes, vectors
from .codegen import Generated
from .edges import Edges
from .features import Features
from .forms import Form, Stage
from .gathering import Gathering
from .history import History
from .kernels import control as c
from .kernels.lanes import WIDTH
from .kernels.noise import draw_noise
from .memory import Memory
from .own_graphs import OwnGraphs
from .plan import LayerPlan, Sum
from .problem import Problem

_OPERATIONS_PER_EDGE = 16


class Field:
    """The buffers and calls that turn a state into slopes. `own` has the layers that differ by lane.

    Its `rows` node variables, the links' and the constants lie as in `Memory`.

    `on_load` must be run when a lane gets a new run, `on_switch` when it reaches a switch, `on_step`
    once a step is planned, and `slope_calls` for each evaluation.
    """

    def __init__(
        self,
        problem: Problem,
        lanes: int,
        capacities: Mapping[int, int],
        own: Mapping[int, OwnGraphs],
        gathering: Gathering | None = None,
    ) -> None:
        self.problem, self._own, self._gathering = problem, own, gathering
        self._gathered = gathering.position if gathering else None
        self.lanes, plan, system = lanes, problem.plan, problem.system
        self.memory = memory = Memory(problem, lanes, gathering.margin if gathering else 0)
        self.blocks, self.size, self.segments = memory.blocks, memory.size, memory.segments
        self._nodes = OverNodes(memory.blocks_for(problem.nodes), GRAIN * lanes // WIDTH)
        self.rows, firsts = len(system.model.variables), self.segments[:, 0]
        self.control = vectors(c.ROWS + len(problem.settings))
        self.fields = memory.states(rows=len(plan.fields))
        self.state = self.fields[: self.size]

        self.buffers: dict[Symbol, np.ndarray] = defaultdict(memory.row)
        self.buffers[TIME] = self.control[c.STAGE_TIME :]
        for row, symbol in enumerate(plan.scalars, problem.first_scalar_row):
            self.buffers[symbol] = self.control[row:]
        self.buffers |= problem.tables
        link_variables = [symbol for link in system.equations.links for symbol in link.variables]
        self._link_firsts = dict(zip(link_variables, firsts[self.rows :], strict=False))
        constants = zip(plan.fields, firsts[len(problem.counts) :], strict=True)
        self.buffers |= {x: self.fields[first:] for x, first in constants}

        delayed = sorted({row for layer in plan.layers for _, row in layer.past})
        self.history = History(self.control, delayed, self.blocks, lanes) if delayed else None
        self.on_load: list[Call] = []
        self.on_switch: list[Call] = []
        self.on_step = [
            Call(draw_noise, self.control, self.buffers[white], number, common, self.blocks, lanes)
            for number, (white, common) in enumerate(problem.noises.items())
        ]
        self.layers = [
            Edges(problem, k, self.control, lanes, self.blocks, capacities.get(k, 0), own.get(k))
            for k in range(len(plan.layers))
        ]
        for layer, edges in zip(plan.layers, self.layers, strict=True):
            self.on_switch += edges.switch_calls
            calls = self.on_switch if edges.switch_calls else self.on_load
            calls += self._sum_calls(edges, [each for each in layer.sums if not each.varies])
        self._inputs: dict[tuple[int, ...], list[Call]] = {}
        self.needs_two_states = gathering is not None and gathering.needs_two_states
        self._features = gathering.features if gathering else Features.APART
        # A kernel that makes the next stage's features reads one set of them, and writes the other.
        made = plan.feature_formulas if self._features is Features.AHEAD else {}
        self._feature_sets = [{x: memory.row(zeroed=False) for x in made} for _ in range(2)]

    @property
    def work(self) -> int:
        """About how many operations a stage takes. An edge counts for several, unless a stencil has it."""
        problem, gathered = self.problem, self._gathered
        work = problem.plan.operations * problem.nodes + sum(problem.counts)
        for k, wiring in enumerate(problem.wirings):
            if wiring.listed or wiring.switches:
                work += wiring.capacity * (1 if k == gathered else _OPERATIONS_PER_EDGE)
        return work

    def load_graphs(self, problems: Sequence[Problem]) -> bool:
        """Give each lane its problem's own graphs, and return whether they fit."""
        return all(graphs.load(problems) for graphs in self._own.values())

    def slope_calls(self, state: np.ndarray, slope: np.ndarray, stage: Stage, turn: int = 0) -> list[Call]:
        """Return the calls that find the slopes at `state` and take a stage, which may store them in `slope`.

        `turn` counts the stages just before this one, of which each led to the next. `state` must come from
        the field's `memory`, and be kept for as long as the field, which knows it by its identity.
        """
        plan, step, calls = self.problem.plan, self.control[c.H :], []
        turn = turn if self._feature_sets[0] else 0
        self.buffers |= self._feature_sets[turn % 2]
        # The state holds one copy of the equations' variables, or one for each tangent vector.
        for first in range(0, self.rows * self.blocks, len(plan.variables) * self.blocks):
            self._bind(state, first)
            key = id(state), first, turn % 2, turn > 0
            if key not in self._inputs:
                has_features = turn > 0 or self._features is Features.AFRESH
                self._inputs[key] = self._input_calls(state, has_features, self._gathered)
            calls += self._inputs[key]
            # Links go first: the nodes' kernel overwrites the state that they read.
            for link, layer, edges in self._by_layer():
                if link.variables and layer.kernel:
                    own = self._link_firsts[link.variables[0]]
                    advancing = step, slope[own:], *stage.arguments(own)
                    calls += edges.kernel_calls(layer.kernel, self.buffers, stage.form, advancing)
            outputs = [*self._feature_sets[1 - turn % 2].values()]
            calls.append(self._slope_call(outputs, stage.form, slope[first:], *stage.arguments(first)))
        return calls

    def _slope_call(self, outputs: list[np.ndarray], form: Form, *stage: Any) -> Call:
        step, gathering = self.control[c.H :], self._gathering
        if gathering is None:
            kernel = self.problem.plan.slopes
            inputs = [self.buffers[x] for x in kernel.inputs]
            return Call(kernel.source(form), self._nodes, self.blocks, step, *stage, *inputs, *outputs)
        kernel, shared = gathering.kernel, gathering.shared
        inputs = [self.buffers[x].ravel() if x in shared else self.buffers[x] for x in kernel.inputs]
        loop = self._nodes._replace(reach=gathering.reach, ends_stage=True, block=gathering.block)
        leading = loop, self.blocks, step.ravel() if self.lanes == 1 else step, *stage
        return Call(kernel.source(form), *leading, *gathering.arguments, *inputs, *outputs)

    def _by_layer(self) -> Iterator[tuple[Link, LayerPlan, Edges]]:
        return zip(self.problem.system.equations.links, self.problem.plan.layers, self.layers, strict=True)

    def input_calls(self, state: np.ndarray) -> list[Call]:
        """Return the calls that leave all features, pasts and totals at a state in `buffers`."""
        self._bind(state, 0)
        return self._input_calls(state, has_features=False, gathered=None)

    def _bind(self, state: np.ndarray, first: int) -> None:
        """Point `buffers` at the links' variables in a state, and at the nodes' from a block on."""
        self.buffers |= {symbol: state[at:] for symbol, at in self._link_firsts.items()}
        self.buffers |= {
            x: state[first + k * self.blocks :] for k, x in enumerate(self.problem.plan.variables)
        }

    def _input_calls(self, state: np.ndarray, has_features: bool, gathered: int | None) -> list[Call]:
        """Return the calls that find every node's inputs from the variables in `buffers`."""
        features, calls = self.problem.plan.features, self._recall_calls(state)
        if features and not has_features:
            calls.append(self.node_call(features, self.buffers))
        for position, (link, layer, edges) in enumerate(self._by_layer()):
            if layer.kernel and not link.variables:
                calls += edges.kernel_calls(layer.kernel, self.buffers)
            if position != gathered:
                calls += self._sum_calls(edges, [each for each in layer.sums if each.varies])
        return calls

    def _sum_calls(self, edges: Edges, wanted: Sequence[Sum]) -> list[Call]:
        totals, features = [self.buffers[x.total] for x in wanted], [self.buffers[x.feature] for x in wanted]
        return edges.sum_calls(totals, features)

    def _recall_calls(self, state: np.ndarray) -> list[Call]:
        problem, calls = self.problem, []
        for position, delay in problem.system.delays.items():
            for symbol, row in problem.plan.layers[position].past:
                assert self.history is not None
                if isinstance(delay, float):
                    calls.append(self.history.recall_nodes(row, self.buffers[symbol], self.clock(position)))
                else:
                    out = self.buffers.setdefault(symbol, vectors(self.memory.blocks_for(len(delay))))
                    sources = problem.wirings[position].ends()[0]
                    calls.append(
                        self.history.recall_arcs(row, out, state[row * self.blocks :], sources, delay)
                    )
        return calls

    def throughout(self, kernel: Callable[..., None], *states: np.ndarray) -> list[Call]:
        """Return the calls that take a kernel through whole states; by variable, if they can be tiled."""
        if not self.memory.is_large or len(self.problem.counts) > self.rows:
            return [Call(kernel, range(self.size), self.control, *states)]
        firsts = range(0, self.rows * self.blocks, self.blocks)
        return [Call(kernel, self._nodes, self.control, *(x[first:] for x in states)) for first in firsts]

    def clock(self, position: int) -> np.ndarray:
        """Return the rows of `control` that belong to a layer which switches or has a delay."""
        return self.control[self.problem.clock_rows[position] :]

    def node_call(self, kernel: Generated, buffers: Mapping[Symbol, np.ndarray]) -> Call:
        """Return the call of a kernel over the nodes that takes no stage."""
        return Call(
            kernel.source(None),
            self._nodes,
            self.blocks,
            *(buffers[x] for x in kernel.inputs + kernel.outputs),
        )
