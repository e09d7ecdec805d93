"""A system made ready for the kernels: its plan, its wiring and the values of its constants."""

import hashlib
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, lru_cache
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


@lru_cache(maxsize=4096)
def _in_exponents(constant: Expr) -> frozenset[Symbol]:
    return frozenset(symbols_in([power.args[1] for power in find([constant], "power")]))


class Structure(NamedTuple):
    """What tells problems apart for the kernels. Those of one outline can run side by side."""

    outline: Hashable
    graphs: tuple[tuple[Any, ...], ...] = ()  # of each layer that may differ by lane, led by its position


class Problem:
    """Everything about a network that is the same for all its runs."""

    def __init__(self, system: System) -> None:
        self.system, self.nodes = system, len(system.nodes)
        arrays = frozenset(symbol for symbol, value in system.values.items() if not isinstance(value, float))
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
        values = system.values | self._literals
        with np.errstate(all="ignore"):
            scalars = [self._evaluator(x)(values) for x in self.plan.scalars.values()]
            self.node_constants = np.empty((len(self.plan.node_constants), self.nodes))
            for row, constant in enumerate(self.plan.node_constants.values()):
                self.node_constants[row] = self._evaluator(constant)(values)
            self.edge_factors = [self._evaluator(layer.edge_factor)(values) for layer in self.plan.layers]
        self.settings = np.concatenate([*clocks, scalars])

    def _evaluator(self, constant: Expr) -> Callable[..., Any]:
        return constant_evaluator(constant, self.plan.shared_functions)

    def values_of(self, columns: Mapping[Symbol, np.ndarray], run: int) -> dict[Symbol, Any]:
        """Return one run's values from columns, each of which is run x (1 or node)."""
        own = self.system.values
        return {x: column.item(run) if np.isscalar(own[x]) else column[run] for x, column in columns.items()}

    def fill_constants(
        self, columns: Mapping[Symbol, np.ndarray], settings: np.ndarray, node_constants: np.ndarray
    ) -> None:
        """Write `settings` and `node_constants` for each of some runs, which have their own values."""
        settings[:], node_constants[:] = self.settings, self.node_constants
        if not columns:
            return
        values = self.system.values | self._literals
        scalars = settings[:, self.first_scalar_row - c.ROWS :, None]
        with np.errstate(all="ignore"):
            for out, constants in [(scalars, self.plan.scalars), (node_constants, self.plan.node_constants)]:
                for row, constant in enumerate(constants.values()):
                    if constant.symbols.isdisjoint(columns):
                        continue
                    evaluate = self._evaluator(constant)
                    if _in_exponents(constant).isdisjoint(self.system.values):
                        out[:, row] = evaluate(values | {**columns})
                    else:  # NumPy rounds x ** 2.0 in another way where the exponent is an array
                        for run in range(len(out)):
                            out[run, row] = evaluate(values | self.values_of(columns, run))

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
