"""A system made ready for the kernels: its plan, its wiring and the values of its constants."""

import hashlib
import itertools
import operator
from collections.abc import Callable, Hashable, Set
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from topologies._checks import MAX_EDGES

from .._errors import InputError
from .._expressions.expression import ZERO, Expr, Symbol, by_name, find, symbols_in
from .._system.equations import TIME, on_node
from .._system.system import System
from .._system.timed_layers import Listing
from .arcs.layout import Layout, lay_out
from .arcs.wiring import Wiring, wire
from .codegen.constants import constant_evaluator
from .plan.literals import is_table, lift_literals
from .plan.plan import Traits
from .plan.planner import make_plan
from .runtime import control as c
from .simd.tables import lay_out_table

_MOST_NODES_FOR_OWN_GRAPHS = 512  # a larger network fills the lanes just as well on its own
_LEAST_LARGE = 2**15  # numbers in the state; below this, a pass is over before another core has its data
_LEAST_LARGE_EDGES = 2**19  # or so many edges to sum over, as in a dense matrix


def _clock(wiring: Wiring, delay: Any) -> np.ndarray:
    rows = np.zeros(c.CLOCK_ROWS)
    rows[c.TAU], rows[c.INTERVAL], rows[c.DELAY] = wiring.layer.dwell, -1, np.max(delay)
    if wiring.switching:
        wiring.switching.fill_clock(rows)
    return rows


def _traits(wiring: Wiring, delay: Any) -> Traits:
    weighted = wiring.listed and (not wiring.graph.is_simple or isinstance(wiring.layer, Listing))
    delayed = None if delay is None else "layer" if isinstance(delay, float) else "edge"
    return Traits(weighted, wiring.switches, wiring.ways == 1, delayed)


class Structure(NamedTuple):
    """What tells problems apart for the kernels. Those of one outline can run side by side."""

    outline: Hashable
    graphs: tuple[tuple[Any, ...], ...] = ()  # of each layer that may differ by lane, led by its position


class _Update(NamedTuple):
    """Functions from the parameters' values to constants. None leaves a kind of constant as it is."""

    scalars: list[tuple[int, Callable[..., Any]]]  # with their places in `settings`
    node_constants: list[Callable[..., Any]] | None
    factors: list[Callable[..., Any]] | None


class Problem:
    """Everything about a network that is the same for all its runs."""

    def __init__(self, system: System) -> None:
        self.system, self.nodes = system, len(system.nodes)
        arrays = frozenset(symbol for symbol, value in system.values.items() if not isinstance(value, float))
        self._kinds = [*map(type, system.values.values())]
        equations, delays = system.equations, system.delays
        self.wirings = []
        for k, (layer, link) in enumerate(zip(system.layers, equations.links, strict=True)):
            per_arc = (
                bool(link.variables)
                or isinstance(delays.get(k), np.ndarray)
                or not arrays.isdisjoint(link.parameters)
            )
            self.wirings.append(wire(layer, system.members[k], self.nodes, per_arc))
        symbols = dict(zip(system.model.parameters, equations.parameters, strict=False))
        self.noises = {symbols[name]: is_common for name, is_common in system.model.noises}
        traits = tuple(_traits(wiring, delays.get(k)) for k, wiring in enumerate(self.wirings))
        events = tuple(watch.expression for watch in system.watches)
        self.equations, events, self._literals = lift_literals(equations, events)
        self.plan = make_plan(self.equations, arrays, traits, tuple(self.noises), events)
        self.tables = {x: lay_out_table(data) for x, data in self._literals.items() if is_table(x)}
        for layer, wiring, planned in zip(system.layers, self.wirings, self.plan.layers, strict=True):
            if planned.formulas and not (wiring.listed or wiring.switches) and wiring.edges > MAX_EDGES:
                raise InputError(
                    f"{layer.coupling.name} is no sum of terms f(source) g(target), so it must "
                    f"visit each of {wiring.edges:,} edges, and the limit is {MAX_EDGES:,}. "
                    "Rewrite it as one, or use fewer nodes."
                )
        self.clock_rows = {k: c.ROWS + c.CLOCK_ROWS * j for j, k in enumerate(system.switching | delays)}
        self._layouts: dict[tuple[int, bool], Layout] = {}
        self.first_scalar_row = c.ROWS + c.CLOCK_ROWS * len(self.clock_rows)
        clocks = [_clock(self.wirings[k], delays.get(k, 0)) for k in self.clock_rows]
        self.settings = np.concatenate([*clocks, np.zeros(len(self.plan.scalars))])
        self._updates: dict[tuple[bool, ...], _Update] = {}
        self._take_values(self._update(None))

    def _update(self, changed: Set[Symbol] | None) -> _Update:
        """Return what must be evaluated when some parameters have changed, or at first."""
        plan = self.plan

        def is_outdated(expression: Expr) -> bool:
            return changed is None or not changed.isdisjoint(expression.symbols)

        scalars = enumerate(plan.scalars.values(), self.first_scalar_row - c.ROWS)
        others = [*plan.node_constants.values()], [layer.edge_factor for layer in plan.layers]
        return _Update(
            [(row, self._evaluator(each)) for row, each in scalars if is_outdated(each)],
            *(
                [*map(self._evaluator, x)] if changed is None or any(map(is_outdated, x)) else None
                for x in others
            ),
        )

    def _evaluator(self, constant: Expr) -> Callable[..., Any]:
        return constant_evaluator(constant, self.plan.shared_functions)

    @np.errstate(all="ignore")
    def _take_values(self, update: _Update) -> None:
        values = self.system.values | self._literals
        for row, evaluate in update.scalars:
            self.settings[row] = evaluate(values)
        if update.node_constants is not None:
            self.node_constants = np.empty((len(update.node_constants), self.nodes))
            for row, evaluate in enumerate(update.node_constants):
                self.node_constants[row] = evaluate(values)
        if update.factors is not None:
            self.edge_factors = [evaluate(values) for evaluate in update.factors]

    def varied(self, system: System) -> "Problem":
        """Return the problem of a system that has these equations and nodes, and plain fixed layers.

        That is much quicker where only its numbers differ, as they often do from row to row of a sweep.
        """
        old, values = self.system, system.values.values()
        for a, b, before, members in zip(old.layers, system.layers, old.members, system.members, strict=True):
            if a.graph is not b.graph or before is not None or members is not None:
                return Problem(system)
        kinds, changes = [*map(type, values)], (*map(operator.is_not, values, old.values.values()),)
        if kinds != self._kinds or np.ndarray in kinds[len(system.equations.parameters) :]:
            return Problem(system)
        if changes not in self._updates:
            self._updates[changes] = self._update({*itertools.compress(system.values, changes)})
        _ = self.structure  # for the twin to inherit
        twin = object.__new__(Problem)
        twin.__dict__ = {**self.__dict__, "system": system, "settings": self.settings.copy()}
        twin._take_values(self._updates[changes])
        return twin

    def singular_parameters(self) -> list[str]:
        """Return the parameters behind constants that are not finite, as after a division by zero."""
        expressions = [*self.plan.scalars.values(), *self.plan.node_constants.values()]
        expressions += [layer.edge_factor for layer in self.plan.layers]
        divisors = {
            on_node(x) for each in find(self.plan.formulas, "divide") if isinstance(x := each.args[1], Symbol)
        }
        expressions += [
            1 / x for name, x in (self.plan.scalars | self.plan.node_constants).items() if name in divisors
        ]
        system = self.system
        with np.errstate(all="ignore"):
            singular = [
                x
                for x in expressions
                if not np.isfinite(self._evaluator(x)(system.values | self._literals)).all()
            ]
        return sorted(map(system.name_of, symbols_in(singular) & system.values.keys()))

    def weights(self, position: int) -> np.ndarray | None:
        """Return a listed layer's weight for each arc, with its per-edge factor; None if all are 1."""
        wiring, factor = self.wirings[position], self.edge_factors[position]
        weights = wiring.switched_weights
        if isinstance(factor, float):
            return weights
        return factor[wiring.owners] * (1 if weights is None else weights)

    def layout(self, position: int, with_stencils: bool) -> Layout:
        """Return a fixed, listed layer's arcs, laid out with their `weights`."""
        wiring, key = self.wirings[position], (position, with_stencils)
        if isinstance(self.edge_factors[position], float):
            return wiring.layout(with_stencils)
        if key not in self._layouts:
            self._layouts[key] = lay_out(self.nodes, *wiring.ends(), self.weights(position), with_stencils)
        return self._layouts[key]

    def edges_visited(self, position: int) -> int:
        """Return about how many edges a layer's sums go through. Those round a ring need next to none."""
        wiring = self.wirings[position]
        return self.nodes if not self.plan.layers[position].formulas and wiring.circulant else wiring.edges

    @cached_property
    def counts(self) -> list[int]:
        """How many numbers each variable has: those of the nodes, then those of the links."""
        links = [rows.stop - rows.start for rows in self.system.link_rows.values()]
        return [self.nodes] * len(self.system.model.variables) + links

    @property
    def is_large(self) -> bool:
        """Whether a single run of it goes tile by tile, on all cores."""
        summed = (k for k, x in enumerate(self.wirings) if x.listed and self.plan.layers[k].sums)
        edges = sum(self.edges_visited(k) for k in summed if not self.wirings[k].switches)
        return sum(self.counts) >= _LEAST_LARGE or edges >= _LEAST_LARGE_EDGES

    @cached_property
    def structure(self) -> Structure:
        """What problems must share for any of them to take over a lane from another."""
        system, shared, own = self.system, [], []
        for k, (link, wiring) in enumerate(zip(system.equations.links, self.wirings, strict=True)):
            values = [system.delays.get(k), *(system.values[symbol] for symbol in link.parameters)]
            digests: list[Any] = [
                hashlib.sha256(x.data).digest() for x in values if isinstance(x, np.ndarray)
            ]
            digests += [self._literals.get(x) for x in by_name(self.plan.layers[k].edge_factor.symbols)]
            layer = self.plan.layers[k]
            is_timed = any(TIME in x.symbols for _, x in layer.formulas)  # its data may decide when steps end
            may_differ = wiring.listed and not (wiring.switches or layer.in_full or is_timed)
            if (
                may_differ
                and self.nodes <= _MOST_NODES_FOR_OWN_GRAPHS
                and not (layer.sums and wiring.sums_alone)
            ):
                own.append((k, *wiring.identity, *digests))
            else:
                shared.append((k, *wiring.identity, *digests))
        watches = (x._replace(expression=ZERO) for x in system.watches)  # the plan has their formulas
        model = self.nodes, system.model.angles, system.tangents, *watches, *self.noises.values()
        shared += [self._literals[x] for x in self.tables]
        return Structure((self.plan, *model, *shared), tuple(own))
