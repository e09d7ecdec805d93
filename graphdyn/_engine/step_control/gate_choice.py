"""Choosing the gates of a plan that need watching, and writing the kernels of their ratios."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..._expressions import operations as op
from ..._expressions.expression import ZERO, Expr, Symbol, by_name, find, nodes, symbols_in
from ..._expressions.properties import degrees
from ..._system.equations import TIME, at_source, on_node
from ..codegen.loops import Generated, edge_kernel, node_kernel
from ..plan.plan import GATE, Plan
from .gates import ATOL, LEAST_SCALE, POINTS, SMOOTH, at_point, find_gates, worst_ratio
from .time_switches import time_switches

RATIO = Symbol("ratio")


class _Kernels(NamedTuple):
    """The kernel for the nodes under the key None, and for the edges of some layers under their positions."""

    by_place: dict[int | None, Generated]
    moving: list[Symbol]  # what they read at each of the points


class _Chooser:
    def __init__(self, plan: Plan, variables: Iterable[Symbol]) -> None:
        self._plan = plan
        self._definitions = {**plan.feature_formulas, **plan.slope_formulas}
        for layer in plan.layers:
            self._definitions |= {x.total: x.feature for x in layer.sums if x.varies} | dict(layer.formulas)
        links = [x for layer in plan.layers for x, _ in layer.formulas if x in layer.own]
        self._state = {*plan.variables, *links}
        self._behind = {x: self._read_by(x) for x in [*variables, *links]}
        moving = {*self._definitions, *(x for layer in plan.layers for x, _ in layer.past)}
        self.moving = {TIME, *moving, *map(at_source, moving)}
        self._inputs = {*self._definitions} - self._state
        self._steps = set[Expr]().union(*self._behind.values())

    def _read_by(self, variable: Symbol) -> set[Expr]:
        """Return every step behind a variable's slope, through its inputs too."""
        steps, pending = set[Expr](), [variable]
        while pending:
            formula = self._definitions[pending.pop()]
            pending += ({*map(on_node, formula.symbols - steps)} & self._definitions.keys()) - self._state
            steps.update(nodes([formula]))
        return steps

    def _relaxes(self, variable: Symbol) -> bool:
        """Return whether a variable's slope holds the variable itself outside any function."""
        return variable in nodes([self._definitions[variable]], lambda x: x.operation not in op.ARITHMETIC)

    def _needs_no_watching(self, gate: Expr, degree: dict[Expr, float], on_edge: bool) -> bool:
        """Return whether error control is sure to see a gate, as it sees Chua's diode or a neuron's sigmoid.

        It does where the gate is continuous, and acts back on the variables of its linear argument.
        """
        read = {*map(on_node, gate.symbols & self.moving)}
        if (
            gate.operation not in {*SMOOTH, *op.KINKS} - {"cosh"}
            or TIME in read
            or any(degree[x] > 1 for x in gate.args)
        ):
            return False
        if read & self._inputs and not any(x.operation in op.WAVES for x in self._steps):
            return True
        return all(gate in self._behind.get(x, ()) and (on_edge or self._relaxes(x)) for x in read)

    def gates(self, formulas: list[Expr], events: list[Expr], on_edge: bool) -> list[Expr]:
        """Return the gates to watch in some formulas and events, with the waves that they or others read."""
        solved = time_switches(self._plan, with_kinks=True)
        formulas = [x for x in formulas if x in self._steps]
        degree = degrees([*formulas, *events], self.moving)
        for node in find([*formulas, *events], "minimum", "maximum"):  # so that a clip counts as one gate
            degree[node] = max(degree[arg] for arg in node.args)
        gates = [gate for gate in find_gates(formulas, self.moving) if gate not in solved]
        # Two sigmoids of one variable can make a window, which a single one cannot.
        shared = Counter(gate.symbols & self.moving for gate in gates if gate.operation in SMOOTH)
        windows = {read for read, count in shared.items() if count > 1 and len(read & self._state) <= 1}
        gates = [
            x
            for x in gates
            if x.symbols & self.moving in windows or not self._needs_no_watching(x, degree, on_edge)
        ]
        gates += find_gates(events, self.moving)
        return [*dict.fromkeys(gates + self.waves([*gates, *events]))]

    def waves(self, formulas: list[Expr]) -> list[Expr]:
        """Return the sines and cosines of moving angles."""
        return [x for x in find(formulas, *op.WAVES) if x.symbols & self.moving]

    def reads_input(self, formulas: Iterable[Expr]) -> bool:
        """Return whether the formulas read a feature or a sum over edges."""
        return not self._inputs.isdisjoint(map(on_node, symbols_in(formulas)))


@lru_cache(maxsize=256)
def gate_kernels(plan: Plan, base: int | None) -> _Kernels:
    """Return the kernels. Tangent equations have the gates of their first `base` variables, if those move."""
    has_base = any(plan.slope_formulas[x] is not ZERO for x in plan.variables[:base])
    chooser = _Chooser(plan, plan.variables[: base if has_base else None])
    on_nodes, events = (
        [*plan.feature_formulas.values(), *plan.slope_formulas.values()],
        [*plan.event_formulas],
    )
    places: dict[int | None, list[Expr]] = {None: on_nodes}
    places |= {k: [formula for _, formula in layer.formulas] for k, layer in enumerate(plan.layers)}
    gates = {k: chooser.gates(x, events * (k is None), k is not None) for k, x in places.items()}
    if chooser.reads_input(gates[None]):
        gates = {k: [*dict.fromkeys(gates[k] + chooser.waves(formulas))] for k, formulas in places.items()}
    uniform = plan.uniform | {ATOL, LEAST_SCALE} | {at_point(point, TIME) for point in POINTS}
    kernels: dict[int | None, Generated] = {}
    for k, chosen in gates.items():
        crossings = [x for x in events if k is None and x.symbols & chooser.moving]
        if not (chosen or crossings):
            continue
        ratio = {RATIO: worst_ratio(chosen, crossings, chooser.moving)}
        if k is None:
            kernels[k] = node_kernel(ratio, uniform)
        else:
            layer = plan.layers[k]
            own = {at_point(point, x) for point in POINTS for x in layer.own} | {GATE}
            kernels[k] = edge_kernel(ratio, {}, uniform, layer.data, own, layer.both_ways)
    read = {on_node(x) for kernel in kernels.values() for x in kernel.inputs}
    moving = [
        x for x in by_name(chooser.moving) if on_node(x) is x and read & {at_point(p, x) for p in POINTS}
    ]
    return _Kernels(kernels, moving)
