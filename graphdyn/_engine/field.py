"""A problem's right-hand side, bound to buffers for one run or for a run in each lane."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sympy import Symbol

from .._system.equations import TIME, Link
from .calls import GRAIN, Call, OverNodes, round_up, staggered, vectors
from .codegen import Generated
from .edges import Edges
from .forms import Form, Stage
from .gathering import Gathering
from .history import History
from .kernels import control as c
from .kernels import stepping, sums
from .kernels.lanes import WIDTH
from .kernels.noise import draw_noise
from .layout import Layout
from .own_graphs import OwnGraphs
from .plan import LayerPlan, Sum
from .problem import Problem


class Field:
    """The buffers and calls that turn a state into slopes. `own` has the layers that differ by lane.

    Node variables and per-node constants are `blocks` vectors apart. The `rows` node variables are
    followed by the links' variables, and the whole state takes `size`. Each row of `segments` gives the
    first vector and the count of nodes or arcs of one variable, and then of each constant.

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
        self.lanes, plan, system, counts = lanes, problem.plan, problem.system, problem.counts
        self._nodes = OverNodes(self._blocks_for(problem.nodes), GRAIN * lanes // WIDTH)
        self.rows, self.blocks = len(system.model.variables), staggered(self._nodes.iterations)
        firsts = np.cumsum([0, *[self.blocks] * self.rows, *map(self._blocks_for, counts[self.rows :])])
        self.size = round_up(int(firsts[-1]), stepping.UNROLL)
        self.is_large = lanes == 1 and problem.is_large
        self.control = vectors(c.ROWS + len(problem.settings))
        self.fields = vectors(self.size + len(plan.fields) * self.blocks)
        self.state = self.fields[: self.size]
        constants = [(self.size + k * self.blocks, problem.nodes) for k in range(len(plan.fields))]
        self.segments = np.array([*zip(firsts, counts, strict=False), *constants], np.int64)

        self.buffers: dict[Symbol, np.ndarray] = defaultdict(partial(vectors, self.blocks))
        self.buffers[TIME] = self.control[c.STAGE_TIME :]
        for row, symbol in enumerate(plan.scalars, problem.first_scalar_row):
            self.buffers[symbol] = self.control[row:]
        link_variables = [symbol for link in system.equations.links for symbol in link.variables]
        self._link_firsts = dict(zip(link_variables, firsts[self.rows :], strict=False))
        self.buffers |= {x: self.fields[first:] for x, (first, _) in zip(plan.fields, constants, strict=True)}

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
            calls += [
                Call(sums.scale_by_run, self.buffers[each.total], self.buffers[each.factor], self.blocks)
                for each in layer.sums
                if each.factor
            ]
        self._inputs: dict[tuple[int, ...], list[Call]] = {}
        self.needs_two_states = gathering is not None and gathering.needs_two_states
        # A kernel that makes the next stage's features reads one set of them, and writes the other.
        made = plan.feature_formulas if gathering and gathering.makes_features else {}
        self._feature_sets = [{x: vectors(self.blocks, zeroed=False) for x in made} for _ in range(2)]

    def load_graphs(self, problems: Sequence[Problem]) -> bool:
        """Give each lane its problem's own graphs, and return whether they fit."""
        return all(graphs.load(problems) for graphs in self._own.values())

    def _blocks_for(self, count: int) -> int:
        return round_up(count * self.lanes, WIDTH) // WIDTH

    def slope_calls(self, state: np.ndarray, slope: np.ndarray, stage: Stage, turn: int = 0) -> list[Call]:
        """Return the calls that find the slopes at `state` and take a stage, which may store them in `slope`.

        `turn` counts the stages just before this one, of which each led to the next. The caller must keep
        `state` for as long as the field, which knows it by its identity.
        """
        plan, step, calls = self.problem.plan, self.control[c.H :], []
        turn = turn if self._feature_sets[0] else 0
        self.buffers |= {symbol: state[first:] for symbol, first in self._link_firsts.items()}
        self.buffers |= self._feature_sets[turn % 2]
        # The state holds one copy of the equations' variables, or one for each tangent vector.
        for first in range(0, self.rows * self.blocks, len(plan.variables) * self.blocks):
            rows = [first + k * self.blocks for k in range(len(plan.variables))]
            self.buffers |= {symbol: state[row:] for symbol, row in zip(plan.variables, rows, strict=True)}
            key = id(state), first, turn % 2, turn > 0
            if key not in self._inputs:
                self._inputs[key] = self._input_calls(state, has_features=turn > 0)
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
            return self._node_call(self.problem.plan.slopes, outputs, form, step, *stage)
        kernel, shared = gathering.kernel, gathering.shared
        inputs = [self.buffers[x].ravel() if x in shared else self.buffers[x] for x in kernel.inputs]
        loop = self._nodes._replace(reach=gathering.rest.reach if gathering.rest else 0, ends_stage=True)
        leading = loop, self.blocks, step.ravel() if self.lanes == 1 else step, *stage
        return Call(kernel.source(form), *leading, *gathering.arguments, *inputs, *outputs)

    def _by_layer(self) -> Iterator[tuple[Link, LayerPlan, Edges]]:
        return zip(self.problem.system.equations.links, self.problem.plan.layers, self.layers, strict=True)

    def _input_calls(self, state: np.ndarray, has_features: bool) -> list[Call]:
        """Return the calls that find every node's inputs from the variables in `buffers`."""
        features, gathering, calls = self.problem.plan.features, self._gathering, self._recall_calls(state)
        if features and not has_features:
            calls.append(self._node_call(features, [self.buffers[symbol] for symbol in features.outputs]))
        for position, (link, layer, edges) in enumerate(self._by_layer()):
            if layer.kernel and not link.variables:
                calls += edges.kernel_calls(layer.kernel, self.buffers)
            varying = [each for each in layer.sums if each.varies]
            if not gathering or position != gathering.position:
                calls += self._sum_calls(edges, varying)
            elif gathering.rest:
                calls += self._sum_calls(edges, varying, gathering.rest)
        return calls

    def _sum_calls(self, edges: Edges, wanted: Sequence[Sum], part: Layout | None = None) -> list[Call]:
        totals, features = [self.buffers[x.total] for x in wanted], [self.buffers[x.feature] for x in wanted]
        return edges.sum_calls(totals, features, part)

    def _recall_calls(self, state: np.ndarray) -> list[Call]:
        problem, calls = self.problem, []
        for position, delay in problem.system.delays.items():
            for symbol, row in problem.plan.layers[position].past:
                assert self.history is not None
                if isinstance(delay, float):
                    calls.append(self.history.recall_nodes(row, self.buffers[symbol], self.clock(position)))
                else:
                    out = self.buffers.setdefault(symbol, vectors(self._blocks_for(len(delay))))
                    sources = problem.wirings[position].ends()[0]
                    calls.append(
                        self.history.recall_arcs(row, out, state[row * self.blocks :], sources, delay)
                    )
        return calls

    def throughout(self, kernel: Callable[..., None], *states: np.ndarray) -> list[Call]:
        """Return the calls that take a kernel through whole states; by variable, if they can be tiled."""
        if not self.is_large or len(self.problem.counts) > self.rows:
            return [Call(kernel, range(self.size), self.control, *states)]
        firsts = range(0, self.rows * self.blocks, self.blocks)
        return [Call(kernel, self._nodes, self.control, *(x[first:] for x in states)) for first in firsts]

    def clock(self, position: int) -> np.ndarray:
        """Return the rows of `control` that belong to a layer which switches or has a delay."""
        return self.control[self.problem.clock_rows[position] :]

    def _node_call(
        self, kernel: Generated, outputs: list[np.ndarray], form: Form | None = None, *stage: Any
    ) -> Call:
        inputs = (self.buffers[symbol] for symbol in kernel.inputs)
        return Call(kernel.source(form), self._nodes, self.blocks, *stage, *inputs, *outputs)
