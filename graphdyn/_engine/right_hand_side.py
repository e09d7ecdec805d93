"""A problem's right-hand side, bound to buffers for one run or for a run in each lane."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._expressions.expression import Symbol
from .._system.equations import TIME
from .aggregate.base import Site
from .aggregate.choose import choose_aggregator
from .aggregate.edge_by_edge import EdgeByEdge
from .aggregate.fused_features import Features
from .aggregate.fusion import Fusion
from .aggregate.lane_graphs import LaneGraphs
from .codegen.loops import Generated, at_next_stage
from .codegen.plan_kernels import kernel_of_features, kernel_of_slopes
from .codegen.stage_updates import Stage, StageUpdate
from .dynamics.delays import History, falling_delays
from .dynamics.noise import noise_calls
from .dynamics.stepping import Stepping
from .memory import Memory
from .problem import Problem
from .runtime import control as c
from .runtime.buffers import vectors
from .runtime.calls import GRAIN, Call, OverNodes
from .simd.lanes import WIDTH

_OPERATIONS_PER_EDGE = 16


class RightHandSide:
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
        own: Mapping[int, LaneGraphs],
        fusion: Fusion | None = None,
        stepping: Stepping | None = None,
    ) -> None:
        self.problem, self._own, self._fusion = problem, own, fusion
        self._fused = fusion.position if fusion else None
        self.lanes, plan, system = lanes, problem.plan, problem.system
        self.memory = memory = Memory(problem, lanes, fusion.margin if fusion else 0)
        self.blocks, self.size, self.segments = memory.blocks, memory.size, memory.segments
        self._nodes = OverNodes(memory.blocks_for(problem.nodes), GRAIN * lanes // WIDTH)
        self.rows, firsts = len(system.model.variables), self.segments[:, 0]
        self.control = vectors(c.ROWS + len(problem.settings))
        self.loaded = memory.states(rows=len(plan.node_constants))
        self.state = self.loaded[: self.size]

        self.buffers = {x: memory.row() for x in self._per_node_symbols()}
        self.buffers[TIME] = self.control[c.STAGE_TIME :]
        for row, symbol in enumerate(plan.scalars, problem.first_scalar_row):
            self.buffers[symbol] = self.control[row:]
        self.buffers |= problem.tables
        link_variables = [symbol for link in system.equations.links for symbol in link.variables]
        self._link_firsts = dict(zip(link_variables, firsts[self.rows :], strict=False))
        constants = zip(plan.node_constants, firsts[len(problem.counts) :], strict=True)
        self.buffers |= {x: self.loaded[first:] for x, first in constants}

        delayed = sorted({row for layer in plan.layers for _, row in layer.past})
        self.history = (
            History(self.control, delayed, self.blocks, lanes, stepping or Stepping()) if delayed else None
        )
        self._delayed_arcs: dict[int, dict[str, Any]] = {}
        self.on_load: list[Call] = []
        self.on_switch: list[Call] = []
        self.on_step = noise_calls(self.control, problem.noises, self.buffers, self.blocks, lanes)
        self.layers = [
            choose_aggregator(
                Site(
                    problem,
                    k,
                    self.control,
                    lanes,
                    self.blocks,
                    capacities.get(k, 0),
                    own.get(k),
                    self.history,
                )
            )
            for k in range(len(plan.layers))
        ]
        for layer in self.layers:
            self.on_switch += layer.on_switch
            calls = self.on_switch if layer.on_switch else self.on_load
            calls += layer.total_calls(self.buffers, varying=False)
        self._inputs: dict[tuple[int, ...], list[Call]] = {}
        self.needs_two_states = fusion is not None and fusion.needs_two_states
        self._features = fusion.features if fusion else Features.APART
        # A kernel that makes the next stage's features reads one set of them, and writes the other.
        made = plan.feature_formulas if self._features is Features.AHEAD else {}
        self._feature_sets = [{x: memory.row(zeroed=False) for x in made} for _ in range(2)]

    def _per_node_symbols(self) -> Iterator[Symbol]:
        """Yield what has a row of its own: the features, the noises, and each layer's totals and pasts."""
        plan = self.problem.plan
        yield from (*plan.feature_formulas, *self.problem.noises)
        for layer in plan.layers:
            yield from (each.total for each in layer.sums)
            yield from (x for x, _ in layer.formulas + layer.past if x not in layer.own)

    @property
    def work(self) -> int:
        """About how many operations a stage takes. An edge counts for several, unless a stencil has it."""
        problem, fused = self.problem, self._fused
        work = problem.plan.operations * problem.nodes + sum(problem.counts)
        for k, wiring in enumerate(problem.wirings):
            if wiring.listed or wiring.switches:
                edges = wiring.capacity if wiring.switches else problem.edges_visited(k)
                work += edges * (1 if k == fused else _OPERATIONS_PER_EDGE)
        return work

    def load_graphs(self, problems: Sequence[Problem]) -> bool:
        """Give each lane its problem's own graphs, and return whether they fit."""
        return all(graphs.load(problems) for graphs in self._own.values())

    def slope_calls(self, state: np.ndarray, slope: np.ndarray, stage: Stage, turn: int = 0) -> list[Call]:
        """Return the calls that find the slopes at `state` and take a stage, which may store them in `slope`.

        `turn` counts the stages just before this one, of which each led to the next. `state` must come from
        `memory`, and be kept for as long as this object, which knows it by its identity.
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
                self._inputs[key] = self._input_calls(state, has_features, self._fused)
            calls += self._inputs[key]
            # Links go first: the nodes' kernel overwrites the state that they read.
            for link, layer in zip(self.problem.equations.links, self.layers, strict=True):
                if link.variables and isinstance(layer, EdgeByEdge):
                    own = self._link_firsts[link.variables[0]]
                    calls += layer.evaluation(
                        self.buffers, stage.update, step=step, slopes=slope[own:], **stage.arguments(own)
                    )
            made = {at_next_stage(x): row for x, row in self._feature_sets[1 - turn % 2].items()}
            calls.append(
                self._slope_call(
                    self.buffers | made, stage.update, slopes=slope[first:], **stage.arguments(first)
                )
            )
        return calls

    def _slope_call(self, buffers: dict[Symbol, np.ndarray], update: StageUpdate, **stage: Any) -> Call:
        step, fusion = self.control[c.H :], self._fusion
        if fusion is None:
            kernel = kernel_of_slopes(self.problem.plan)
            return kernel.call(self._nodes, buffers, update, pitch=self.blocks, step=step, **stage)
        buffers |= {x: buffers[x].ravel() for x in fusion.shared}
        loop = self._nodes._replace(reach=fusion.reach, ends_stage=True, block=fusion.block)
        step = step.ravel() if self.lanes == 1 else step
        return fusion.kernel.call(
            loop, buffers, update, pitch=self.blocks, step=step, **stage, **fusion.arguments
        )

    def input_calls(self, state: np.ndarray) -> list[Call]:
        """Return the calls that leave all features, pasts and totals at a state in `buffers`."""
        self._bind(state, 0)
        return self._recall_calls(state, summed=True) + self._input_calls(
            state, has_features=False, fused=None
        )

    def _bind(self, state: np.ndarray, first: int) -> None:
        """Point `buffers` at the links' variables in a state, and at the nodes' from a block on."""
        self.buffers |= {symbol: state[at:] for symbol, at in self._link_firsts.items()}
        self.buffers |= {
            x: state[first + k * self.blocks :] for k, x in enumerate(self.problem.plan.variables)
        }

    def _input_calls(self, state: np.ndarray, has_features: bool, fused: int | None) -> list[Call]:
        """Return the calls that find every node's inputs from the variables in `buffers`."""
        plan, calls = self.problem.plan, self._recall_calls(state, summed=False)
        if plan.feature_formulas and not has_features:
            calls.append(self.node_call(kernel_of_features(plan), self.buffers))
        for position, layer in enumerate(self.layers):
            calls += [] if position == fused else layer.total_calls(self.buffers, varying=True)
        return calls

    def _recall_calls(self, state: np.ndarray, summed: bool) -> list[Call]:
        """Return the calls that fill the pasts which the slopes read, or else those of `DelayedSums`."""
        problem, calls = self.problem, []
        for position, delay in problem.system.delays.items():
            layer = problem.plan.layers[position]
            for symbol, row in layer.past if layer.sources_alone == summed else ():
                assert self.history is not None
                if isinstance(delay, float):
                    calls.append(self.history.recall_nodes(row, self.buffers[symbol], self.clock(position)))
                else:
                    out = self.buffers.setdefault(symbol, vectors(self.memory.blocks_for(len(delay))))
                    if position not in self._delayed_arcs:
                        self._delayed_arcs[position] = falling_delays(
                            problem.wirings[position].ends()[0], delay
                        )
                    calls.append(
                        self.history.recall_arcs(
                            row, out, state[row * self.blocks :], self._delayed_arcs[position]
                        )
                    )
        return calls

    def throughout(self, kernel: Callable[..., None], **states: np.ndarray) -> list[Call]:
        """Return the calls that take a kernel through whole states; by variable, if they can be tiled."""
        if not self.memory.is_large or len(self.problem.counts) > self.rows:
            return [Call(kernel, range(self.size), control=self.control, **states)]
        return [
            Call(kernel, self._nodes, control=self.control, **{name: x[first:] for name, x in states.items()})
            for first in range(0, self.rows * self.blocks, self.blocks)
        ]

    def clock(self, position: int) -> np.ndarray:
        """Return the rows of `control` that belong to a layer which switches or has a delay."""
        return self.control[self.problem.clock_rows[position] :]

    def node_call(self, kernel: Generated, buffers: Mapping[Symbol, np.ndarray]) -> Call:
        """Return the call of a kernel over the nodes that takes no stage."""
        return kernel.call(self._nodes, buffers, pitch=self.blocks)
